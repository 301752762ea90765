"""The life of one run: its start, its whispers, its stop and its outcome."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack

from sweepspace_tui.brains.failures import BrainFailure
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.sessions.headless.driver import TICK_SECONDS, HeadlessDriver
from sweepspace_tui.sessions.headless.history import CLOSED
from sweepspace_tui.sessions.headless.journal import LiveRecord
from sweepspace_tui.sessions.headless.setup import RunSetup
from sweepspace_tui.sessions.headless.spec import RunRecord, RunState
from sweepspace_tui.sessions.headless.transcript import TranscriptEntry

log = logging.getLogger(__name__)


class Run:
    """The handle by which bots and crew follow, steer and stop a headless session."""

    def __init__(self, journal: LiveRecord) -> None:
        self.id = journal.record.id
        self._journal = journal
        self._over = asyncio.Event()

    @property
    def record(self) -> RunRecord:
        return self._journal.record

    @property
    def entries(self) -> Sequence[TranscriptEntry]:
        return self._journal.transcript.entries

    @property
    def over(self) -> bool:
        return self._over.is_set()

    async def wait(self) -> RunRecord:
        """Returns once the brain and all that it started are gone. Cancelling stops nothing."""
        await self._over.wait()
        return self.record

    def whisper(self, text: str) -> bool:
        """Queues a message for after the next tool call. Returns False if the run is ending."""
        if self._journal.ending.done():
            return False
        self._journal.queue_whisper(text)
        return True

    async def save(self) -> None:
        """Writes the record and the transcript to the database."""
        await self._journal.save()

    async def stop(self) -> RunRecord:
        self._journal.end(RunState.STOPPED, "You stopped this run. Continue picks it up again.")
        return await self.wait()

    async def interrupt(self) -> RunRecord:
        self._journal.end(RunState.INTERRUPTED, CLOSED)
        return await self.wait()

    async def carry_out(self, setup: RunSetup, gatekeeper: Gatekeeper) -> None:
        """Opens the gate, runs the session, and stores how it ended."""
        journal, spec = self._journal, setup.spec
        try:
            async with gatekeeper.gate(
                self.id, spec.who, spec.scope, cut_calls=setup.history.cut_calls
            ) as gate:
                journal.update(unconfined=gate.unconfined)
                await self._run_session(HeadlessDriver(setup, journal, gate))
        except Exception as error:
            self._fail(error)
        finally:
            journal.end(RunState.INTERRUPTED, CLOSED)
            async with AsyncExitStack() as closing:
                closing.callback(self._over.set)
                closing.push_async_callback(journal.close)
                closing.push_async_callback(setup.budget.save)
                closing.push_async_callback(setup.redactor.close)

    async def _run_session(self, driver: HeadlessDriver) -> None:
        """A stop cancels the conversation, but never the session's clean-up."""
        journal, setup = self._journal, driver.setup
        cleaning_up = False

        async def talk() -> None:
            nonlocal cleaning_up
            with driver.waiting_for_user():
                await setup.budget.renew()
            if not await driver.supervisor.can_pay():
                return
            async with AsyncExitStack() as stack:
                try:
                    await driver.session.open(stack)
                    await driver.converse()
                    journal.end(RunState.DONE)
                except Exception as error:
                    self._fail(error)
                finally:
                    cleaning_up = True

        talking = asyncio.create_task(talk())
        try:
            while not (talking.done() or journal.ending.done()):
                await journal.save()
                await setup.budget.save()
                await asyncio.wait(
                    (talking, journal.ending),
                    timeout=TICK_SECONDS,
                    return_when=asyncio.FIRST_COMPLETED,
                )
        finally:
            if not cleaning_up:
                talking.cancel()
            await asyncio.wait([talking])
        if not talking.cancelled():
            talking.result()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, BrainFailure):
            self._journal.update(resets_at=error.resets_at)
        if isinstance(error, UserError):
            problem = str(error)
        else:
            log.error("Run %s failed", self.id, exc_info=error)
            problem = f"{self.record.who}'s run failed: {error}. Continue to try again."
        self._journal.end(RunState.FAILED, problem)
