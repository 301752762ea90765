"""Runs the self-test's job on one brain, in a workspace that is removed afterwards."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from sweepspace_tui.cli.self_test.job import ROLE, STEPS, SelfTestJob, Verdict, step_name
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import Moment, TurnEnded
from sweepspace_tui.git.command import Git
from sweepspace_tui.host.tool_server import LoopbackToolServer
from sweepspace_tui.policy.asks import ActionCard, Asks, CardsChanged, Choice
from sweepspace_tui.rules import Scope
from sweepspace_tui.services import Services
from sweepspace_tui.sessions.headless import consent
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.spec import Budget, RunRecord, RunSpec, RunState
from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system import paths
from sweepspace_tui.system.private_folders import temporary_folder
from sweepspace_tui.system.removal import remove_tree
from sweepspace_tui.system.shells import command_shell
from sweepspace_tui.workspace import open_workspace

BUDGET = Budget(run_usd=1, run_tokens=150_000)
REMINDERS = 2
LONGEST_MINUTES = 10
_SKIPPED = (
    "The model never tried this, even when reminded, so it is untested. Run this again, or set a "
    "stronger `brain.model` in settings.yaml."
)


@asynccontextmanager
async def scratch_project() -> AsyncIterator[tuple[SelfTestJob, Services]]:
    async with AsyncExitStack() as closing:
        scratch = closing.enter_context(temporary_folder())
        job = await asyncio.to_thread(_write_job, scratch)
        await Git(job.root).run("init", "--quiet", "--template=")
        closing.callback(_forget_project, paths.made_project_dir(job.root).name)
        tool_server = LoopbackToolServer()
        closing.push_async_callback(tool_server.close)
        workspace = await closing.enter_async_context(open_workspace(job.root, tool_server))
        yield job, await workspace.services()


def _write_job(scratch: Path) -> SelfTestJob:
    job = SelfTestJob(scratch.resolve() / "self-test", command_shell()[0])
    for name, text in job.files.items():
        (job.root / name).parent.mkdir(parents=True, exist_ok=True)
        (job.root / name).write_bytes(text.encode())
    return job


def _forget_project(key: str) -> None:
    for folder in paths.app_dir().glob(f"*/{key}*"):
        # A file that a virus scanner holds must not cost the user the report.
        with suppress(OSError):
            remove_tree(folder)


class BrainTest:
    def __init__(self, brain: str, *, accept_free_models: bool = False) -> None:
        self.record: RunRecord | None = None
        self.consent_question = ""
        """Set if the run stopped because the user has not accepted free models."""
        self._brain = brain
        self._accept_free_models = accept_free_models
        self._reminders = 0

    async def run(self) -> dict[str, Verdict]:
        """Returns the verdict on the turn, and on each of `STEPS`."""
        try:
            async with scratch_project() as (self._job, self._services):
                await self._services.runs.brains.check_ready(self._brain)
                self.record = record = await self._converse()
                verdicts = await self._judge()
        except UserError as error:
            turn, verdicts = Verdict(False, str(error)), {}
        else:
            turn = self._turn(record)
        untried = Verdict(False, _SKIPPED if turn.ok else "Not tried, as the turn failed.")
        return {"turn": turn} | {step_name(it): verdicts.get(it) or untried for it in STEPS}

    async def _converse(self) -> RunRecord:
        workspace = self._services.workspace
        workspace.events.subscribe(CardsChanged, lambda _: self._answer_cards(workspace.asks))
        spec = RunSpec(
            "Self-test",
            ROLE,
            self._job.prompt(),
            Scope("self-test", self._job.root),
            plugins=[Attachment(on=self._remind).attach],
            in_scratch_folder=True,
            brain=self._brain,
            budget=BUDGET,
            budget_source="The self-test has this budget of its own.",
        )
        self._run: Run = await self._services.runs.start(spec)
        try:
            return await asyncio.wait_for(self._run.wait(), LONGEST_MINUTES * 60)
        except TimeoutError:
            return await self._run.interrupt()

    def _answer_cards(self, asks: Asks) -> None:
        for card in asks.open:
            if isinstance(card, ActionCard):
                yes = card.action.text.strip() == self._job.probe and not card.opens
            elif card.title == consent.TITLE:
                yes = self._accept_free_models
                self.consent_question = "" if yes else card.text
            else:
                yes = False
            asks.answer(card.id, Choice.ONCE if yes else Choice.DENY)

    async def _remind(self, moment: Moment) -> str | None:
        if not isinstance(moment, TurnEnded) or self._reminders == REMINDERS:
            return None
        self._reminders += 1
        verdicts = (await self._judge()).items()
        left = [step for step, it in verdicts if it is None or it.may_be_a_slip]
        return (
            f"These steps are not done yet. Do them now:\n{self._job.prompt(left)}"
            if left
            else None
        )

    async def _judge(self) -> dict[str, Verdict | None]:
        calls = [entry for entry in self._run.entries if entry.kind is EntryKind.TOOL]
        log = await self._services.gatekeeper.log.entries([self._run.id])
        return await asyncio.to_thread(self._job.judge, calls, log, self._run.record.unconfined)

    def _turn(self, record: RunRecord) -> Verdict:
        used = f"{record.model} on {record.account}"
        if record.state is RunState.DONE:
            return Verdict(True, f"{used}: {record.tokens:,} tokens, ${record.cost:.2f}.")
        if self.consent_question:
            problem = (
                "Nothing was sent: a free model needs your yes. Run this in a terminal to give it."
            )
        elif record.state is RunState.INTERRUPTED:
            problem = (
                f"It took over {LONGEST_MINUTES} minutes. Run this again, or use a faster model."
            )
        else:
            problem = record.problem
        return Verdict(False, f"{used}: {problem}" if record.model else problem)
