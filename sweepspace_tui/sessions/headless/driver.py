"""Runs a brain with no terminal, and takes it through the turns of one run."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import replace

from sweepspace_tui.brains.failures import OTHER_CHOICES, BrainFailure, ModelBusy, local_time
from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.moments import TurnEnded, TurnStarted, UserSaid
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.core.usage import UsageReport
from sweepspace_tui.policy.asks import on_behalf_of
from sweepspace_tui.policy.gate import Gatekeeper, RunGate
from sweepspace_tui.sessions.headless.history import CLOSED
from sweepspace_tui.sessions.headless.retries import Retries, sleep_until
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.setup import RunSetup
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.sessions.headless.supervisor import RunSupervisor
from sweepspace_tui.sessions.session import Owner, Session

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
FREE_MODELS_TRIED = 4

HOW_A_RUN_WORKS = (
    "You work inside Sweepspace, and nobody reads along to answer questions. The run ends when you "
    "reply without calling a tool, and background commands end with it, so run in the foreground "
    "whatever you must wait for. Sweepspace checks each tool call, and may ask the user before it "
    "runs. A refusal is final: do not look for another way to do the same thing."
)
TRY_AGAIN = "The model was unavailable for a while. Begin the work, or go on from where it stopped."
TAKE_OVER = "The model before you became unavailable. Whatever it did is above. Go on from there."


class HeadlessDriver:
    def __init__(self, setup: RunSetup, run: Run, gate: RunGate) -> None:
        spec, folder = setup.spec, setup.job.folder
        self.setup, self.gate, self.scope = setup, gate, spec.scope
        self.run_id, self.brain = run.id, run.record.brain
        self.session = Session(spec.kind, spec.scope.bot, spec.who, folder, self, setup.plugins)
        self.supervisor = RunSupervisor(setup, run, gate, self.session)
        self.owner = spec.owner or Owner("bot", spec.scope.bot, spec.who)
        self.reports_turns = self.reports_usage = True
        self._run = run

    async def usage(self) -> list[UsageReport]:
        """The whole run is one report, which grows."""
        used, record = self.supervisor.usage, self._run.record
        report = UsageReport(
            f"run {record.id} {record.started_at}",
            record.started_at,
            used.fresh + used.cached,
            cache_read=used.cached,
            cost=record.cost or None,
        )
        return [report] if report.tokens else []

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Leaving ends all that the brain started, and the brain unless it is kept warm."""
        setup, session = self.setup, self.session
        role = [setup.job.role, session.system_prompt, HOW_A_RUN_WORKS, self.gate.instructions]
        job = replace(
            setup.job,
            role=await setup.redactor.redact(paragraphs(*role)),
            tools=session.tools,
            instructions=session.instructions,
            servers={k: v for each in session.attachments for k, v in each.mcp_servers.items()},
        )
        keep = self._run.ends_well if setup.spec.keeps_brain else None
        async with setup.warm.open(setup.brain, job, self.supervisor, keep) as self._conversation:
            self.supervisor.conversation_id = self._conversation.conversation_id
            yield

    async def check(self, action: Action) -> Ruling:
        return await self.supervisor.check(action)

    async def allows(self, action: Action) -> bool:
        return await self.gate.allows(action)

    def note(self, text: str) -> None:
        self.supervisor.note(text)

    def waiting_for_user(self) -> AbstractContextManager[None]:
        return self.supervisor.waiting_for_user()

    async def run_session(self) -> None:
        """A stop cancels the conversation, but never the session's clean-up."""
        run, setup = self._run, self.setup
        cleaning_up = False

        async def talk() -> None:
            nonlocal cleaning_up
            with self.waiting_for_user():
                await setup.budget.renew()
            if not await self.supervisor.can_pay():
                return
            async with AsyncExitStack() as stack:
                try:
                    await self.session.open(stack)
                    await self._converse()
                    run.end(RunState.DONE)
                except Exception as error:
                    _fail(run, error)
                finally:
                    cleaning_up = True

        talking = asyncio.create_task(talk())
        try:
            while not (talking.done() or run.ending.done()):
                await run.save()
                await setup.budget.save()
                await asyncio.wait(
                    (talking, run.ending),
                    timeout=TICK_SECONDS,
                    return_when=asyncio.FIRST_COMPLETED,
                )
        finally:
            if not cleaning_up:
                talking.cancel()
            await asyncio.wait([talking])
        if not talking.cancelled():
            talking.result()

    async def _converse(self) -> None:
        """Sends the prompt, then takes more turns for as long as there is more to say."""
        run, publish = self._run, self.session.publish
        text = await self._first_message()
        while text:
            await self._turn_with_retries(await self.setup.redactor.redact(text))
            reply = "" if run.ending.done() else await publish(TurnEnded())
            # A whisper that the budget leaves no room for waits for Continue.
            if not ((reply or run.has_whispers) and await self.supervisor.can_pay()):
                break
            if text := paragraphs(reply, await self.supervisor.take_whispers()):
                text = paragraphs(await publish(TurnStarted()), text)

    async def _first_message(self) -> str:
        setup, publish = self.setup, self.session.publish
        resumed = self._conversation.conversation_id == setup.job.conversation_id
        missed = await setup.history.briefing(
            self.brain, resumed, with_prompts=setup.spec.kind != "role"
        )
        added = [await publish(UserSaid(text)) for text in dict.fromkeys(setup.spec.typed)]
        prompt = paragraphs(setup.spec.prompt, *added)
        if any(added):
            self._run.transcript.reword(0, prompt)
        return missed + paragraphs(await publish(TurnStarted()), prompt)

    async def _turn_with_retries(self, text: str) -> None:
        run, retries = self._run, Retries(self.setup.spec)
        while True:
            try:
                return await self._turn_with_fallbacks(text)
            except BrainFailure as failure:
                if not (moment := retries.next_try(failure, run.record.tokens)):
                    raise
                cause = failure.cause if isinstance(failure, ModelBusy) else failure
                self.note(f"{cause} This run waits, and goes on by itself on {local_time(moment)}.")
            run.update(resets_at=moment)
            await sleep_until(moment)
            run.update(resets_at=None)
            text = TRY_AGAIN

    async def _turn_with_fallbacks(self, text: str) -> None:
        conversation, supervisor, tried = self._conversation, self.supervisor, []
        while True:
            tried.append(conversation.model.id)
            self._run.update(
                state=RunState.WORKING, model=conversation.model.id, account=conversation.account
            )
            try:
                return await self._turn(text)
            except ModelBusy as busy:
                others = [model for model in conversation.fallbacks if model.id not in tried]
                if others and len(tried) < FREE_MODELS_TRIED:
                    supervisor.note(f"{busy.cause} Moving to {others[0].id}.")
                    await conversation.switch(others[0])
                    text = TAKE_OVER
                elif len(tried) > 1:
                    failure = ModelBusy(
                        f"The free models are busy ({', '.join(tried)}). {busy.cause}",
                        f"Continue later. {OTHER_CHOICES}",
                    )
                    failure.resets_at, failure.is_limit = busy.resets_at, busy.is_limit
                    raise failure from busy
                else:
                    raise

    async def _turn(self, text: str) -> None:
        conversation, supervisor = self._conversation, self.supervisor
        if not (await supervisor.before_model_call(conversation.model)).allowed:
            return
        turn = asyncio.create_task(conversation.turn(text))
        try:
            while not turn.done():
                if supervisor.silent:
                    raise ModelBusy(
                        f"{conversation.model.id} has gone silent, so the run was stopped.",
                        "Continue to try again.",
                    )
                await asyncio.wait([turn], timeout=TICK_SECONDS)
                self._run.update(model=conversation.model.id)
            turn.result()
        finally:
            await cancel_all(turn)
            supervisor.end_reply()


async def execute(run: Run, setup: RunSetup, gatekeeper: Gatekeeper) -> None:
    """Opens the gate, runs the session, and stores how it ended."""
    spec = setup.spec
    unattended = gatekeeper.asks.unattended(("run", run.id), run.record_refusal)
    try:
        with on_behalf_of(("run", run.id)), unattended if spec.unattended else nullcontext():
            async with gatekeeper.gate(
                run.id, spec.who, spec.scope, cut_calls=setup.history.cut_calls
            ) as gate:
                run.update(unconfined=gate.unconfined)
                await HeadlessDriver(setup, run, gate).run_session()
    except Exception as error:
        _fail(run, error)
    finally:
        run.end(RunState.INTERRUPTED, CLOSED)
        async with AsyncExitStack() as closing:
            closing.push_async_callback(run.close)
            closing.push_async_callback(setup.budget.save)
            closing.push_async_callback(setup.redactor.close)


def _fail(run: Run, error: Exception) -> None:
    if isinstance(error, BrainFailure):
        run.update(resets_at=error.resets_at)
    if isinstance(error, UserError):
        problem = str(error)
    else:
        log.error("Run %s failed", run.id, exc_info=error)
        cause = in_words(error).rstrip(".")
        problem = f"{run.record.who}'s run failed: {cause}. Continue to try again."
    run.end(RunState.FAILED, problem)
