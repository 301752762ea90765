"""One run of a brain, from its prompt to its last word."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from sweepspace_tui.brains.brain import BrainJob, Conversation
from sweepspace_tui.brains.failures import ANOTHER_MODEL, BrainFailure, ModelBusy
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.listing import listing
from sweepspace_tui.runs.history import CLOSED
from sweepspace_tui.runs.journal import Journal
from sweepspace_tui.runs.outfit import Outfit
from sweepspace_tui.runs.spec import RunRecord, RunState
from sweepspace_tui.runs.supervision import Supervision
from sweepspace_tui.runs.transcript import Entry, EntryKind
from sweepspace_tui.runs.undo.checkpoints import Checkpoints

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
FREE_MODELS_TRIED = 4

HOW_A_RUN_WORKS = (
    "You work inside Sweepspace, and nobody reads along to answer questions. The run ends when you "
    "reply without calling a tool, and background commands end with it, so run in the foreground "
    "whatever you must wait for. Sweepspace checks each tool call, and may ask the user before it "
    "runs. A refusal is final: do not look for another way to do the same thing."
)
TAKE_OVER = "The model before you became unavailable. Carry on with the work from where it stopped."
UNDONE = (
    "Since your last turn, the user has used Undo on your changes to these files: {files}. Read "
    "them again before you rely on them, and do not redo that work unless you are asked to.\n\n"
)


class Run:
    def __init__(self, journal: Journal) -> None:
        self.id = journal.record.id
        self._journal = journal
        self._over = asyncio.Event()

    @property
    def record(self) -> RunRecord:
        return self._journal.record

    @property
    def entries(self) -> Sequence[Entry]:
        return self._journal.transcript.entries

    @property
    def over(self) -> bool:
        return self._over.is_set()

    async def wait(self) -> RunRecord:
        """Returns once the brain and all that it started are gone. Cancelling stops nothing."""
        await self._over.wait()
        return self.record

    def whisper(self, text: str) -> bool:
        """The model hears it after its next tool call, or before it ends. False if too late."""
        if self._journal.ending.done():
            return False
        self._journal.queue_whisper(text)
        return True

    async def save(self) -> None:
        """Returns once all that it has been told is on disk."""
        await self._journal.save()

    async def stop(self) -> RunRecord:
        self._journal.end(RunState.STOPPED, "You stopped this run. Continue picks it up again.")
        return await self.wait()

    async def interrupt(self) -> RunRecord:
        self._journal.end(RunState.INTERRUPTED, CLOSED)
        return await self.wait()

    async def carry_out(self, outfit: Outfit) -> None:
        journal = self._journal
        try:
            async with outfit.gate as gate:
                journal.update(unconfined=gate.unconfined)
                parts = [outfit.job.role, HOW_A_RUN_WORKS, gate.instructions]
                role = await outfit.redactor.redact("\n\n".join(filter(None, parts)))
                job = replace(outfit.job, role=role)
                await self._attend(outfit, job, Supervision(journal, gate, outfit))
        except Exception as error:
            self._fail(error)
        finally:
            journal.end(RunState.INTERRUPTED, CLOSED)
            async with AsyncExitStack() as closing:
                closing.callback(self._over.set)
                closing.push_async_callback(journal.close)
                closing.push_async_callback(outfit.purse.bank)
                closing.push_async_callback(outfit.redactor.close)
                if outfit.checkpoints:
                    closing.push_async_callback(self._end_checkpoint, outfit.checkpoints)

    async def _end_checkpoint(self, checkpoints: Checkpoints) -> None:
        if note := await checkpoints.finish(self.id):
            self._journal.transcript.add(EntryKind.NOTE, note)

    async def _attend(self, outfit: Outfit, job: BrainJob, supervision: Supervision) -> None:
        """Only the talk is ever cancelled, so that nothing cuts the brain's clean-up short."""
        journal = self._journal
        cleaning_up = False

        async def talk() -> None:
            nonlocal cleaning_up
            with supervision.waiting_for_the_user():
                await outfit.purse.renew()
                if not await supervision.can_pay():
                    return
                servers = await outfit.servers(supervision.noted) if outfit.servers else {}
            await supervision.take_checkpoint()
            async with AsyncExitStack() as leaving:
                tools = list(job.tools)
                for kit in outfit.kits:
                    tools += await leaving.enter_async_context(kit(supervision))
                conversation = await leaving.enter_async_context(
                    outfit.brain.open(replace(job, tools=tools, servers=servers), supervision)
                )
                try:
                    supervision.conversation_id = conversation.conversation_id
                    resumed = conversation.conversation_id == job.conversation_id
                    missed = await outfit.history.briefing(self.record.brain, resumed)
                    text = missed + await _news_of_undo(outfit) + outfit.prompt
                    text = await outfit.redactor.redact(text)
                    while text:
                        await self._turn_with_fallbacks(conversation, supervision, text)
                        # A whisper that the budget leaves no room for waits for Continue.
                        more = journal.has_whispers and await supervision.can_pay()
                        text = supervision.take_whispers() if more else ""
                    journal.end(RunState.DONE)
                except Exception as error:
                    self._fail(error)
                finally:
                    cleaning_up = True

        talking = asyncio.create_task(talk())
        try:
            while not (talking.done() or journal.ending.done()):
                await journal.save()
                await outfit.purse.bank()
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

    async def _turn_with_fallbacks(
        self, conversation: Conversation, supervision: Supervision, text: str
    ) -> None:
        tried = []
        while True:
            tried.append(conversation.model.id)
            self._journal.update(state=RunState.WORKING, model=conversation.model.id)
            try:
                return await self._turn(conversation, supervision, text)
            except ModelBusy as busy:
                others = [model for model in conversation.fallbacks if model.id not in tried]
                if others and len(tried) < FREE_MODELS_TRIED:
                    supervision.noted(f"{tried[-1]} is busy. Moving to {others[0].id}.")
                    await conversation.switch(others[0])
                    text = TAKE_OVER
                elif len(tried) > 1:
                    raise BrainFailure(
                        f"The free models are busy ({', '.join(tried)}). Continue later, or "
                        f"{ANOTHER_MODEL}."
                    ) from busy
                else:
                    raise

    async def _turn(self, conversation: Conversation, supervision: Supervision, text: str) -> None:
        if not (await supervision.before_model_call(conversation.model)).allowed:
            return
        turn = asyncio.create_task(conversation.turn(text))
        try:
            while not turn.done():
                if supervision.silent:
                    raise ModelBusy(
                        f"{conversation.model.id} has gone silent, so the run was stopped. "
                        "Continue to try again."
                    )
                await asyncio.wait([turn], timeout=TICK_SECONDS)
                self._journal.update(model=conversation.model.id)
            turn.result()
        finally:
            turn.cancel()
            await asyncio.gather(turn, return_exceptions=True)
            supervision.end_reply()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, UserError):
            problem = str(error)
        else:
            log.error("Run %s failed", self.id, exc_info=error)
            problem = f"{self.record.who}'s run failed: {error}. Continue to try again."
        self._journal.end(RunState.FAILED, problem)


async def _news_of_undo(outfit: Outfit) -> str:
    heard = [record for record in outfit.history.runs if record.session]
    if not (outfit.checkpoints and heard):
        return ""
    files = await outfit.checkpoints.undone({each.id for each in heard}, heard[-1].started_at)
    return UNDONE.format(files=listing(files)) if files else ""
