"""Runs one step after another for a task, and keeps its whispers."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.policy.asks import on_behalf_of
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import (
    RunRecord,
    RunSpec,
    RunState,
    TeamBudget,
)
from sweepspace_tui.sessions.headless.transcript import EntryKind, EntryState
from sweepspace_tui.sessions.plugin import Attachment, Plugin
from sweepspace_tui.sessions.session import Owner
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.work.crew import prompts
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.budgeter import ACCOUNT, BUDGET_SOURCE, StepBudgeter
from sweepspace_tui.work.crew.dependencies import Builds
from sweepspace_tui.work.crew.review_tools import ReviewTools
from sweepspace_tui.work.crew.states import Role
from sweepspace_tui.work.crew.tasks import Reason, Task, TaskStep, Whisper

T = TypeVar("T")


class TaskRunner:
    """Runs the steps of one task, from a hand-over or a Continue until the task stops."""

    def __init__(
        self,
        task: Task,
        board: Board,
        runs: Runs,
        settings: SettingsFile,
        team: TeamBudget | None,
        by_continue: bool,
        after_crash: bool = False,
    ) -> None:
        self._after_crash = after_crash
        self.task_id = task.id
        self._series = f"task-{task.id}"
        self.stopping = False
        self._board = board
        self.runs = runs
        self._budgeter = StepBudgeter(task, board, runs, settings, team)
        self._team = team
        self._by_continue = by_continue
        self._side_work: asyncio.Future[Any] | None = None
        self._live: tuple[Run, TaskStep] | None = None
        self._run_id: int | None = None
        self._passing_on = asyncio.Lock()
        self._heard_by_verdict: set[str] | None = None

    @property
    def task(self) -> Task:
        return self._board.get(self.task_id)

    def show_asking(self) -> None:
        """Call when the cards change."""
        asks = self.runs.asks
        in_step = self._run_id is not None and asks.holds_up(("run", self._run_id))
        self._board.show_asking(self.task_id, in_step or asks.holds_up(("task", self.task_id)))

    async def between_steps(self, doing: str, work: Callable[[], Awaitable[T]]) -> T:
        """Does work that is no role's, and shows `doing` on the Board. A stop cancels it."""
        if self.stopping:
            raise UserError(stopped("the crew"))
        self._board.show_doing(self.task_id, doing)
        with on_behalf_of(("task", self.task_id)):
            side_work = asyncio.ensure_future(work())
        self._side_work = side_work
        try:
            return await side_work
        except asyncio.CancelledError:
            current = asyncio.current_task()
            if not self.stopping or (current and current.cancelling()):
                raise
            raise UserError(stopped("the crew")) from None
        finally:
            self._board.show_doing(self.task_id, "")

    async def step(
        self,
        role: Role,
        reason: Reason,
        worktree: Worktree,
        prompt: Callable[[Task], str],
        *plugins: Plugin,
    ) -> RunRecord:
        """Returns how the run ended. Warden starts afresh, unless it is being reminded."""
        if finished := self._finished_before_crash(role):
            return finished
        pick, budget = await self.between_steps(
            "", lambda: self._budgeter.allow(self.task, role, reason)
        )
        folder = worktree.folder
        gatekeeper = self.runs.gatekeeper
        read_only = role is not Role.FORGE
        builds = Builds(worktree, gatekeeper, read_only=read_only)
        task = self.task
        earlier = task.last_step(role)
        fresh = role is Role.WARDEN and reason is not Reason.REMINDED
        before = None if fresh else earlier
        run = await self.runs.start(
            RunSpec(
                who=role.value,
                role=prompts.ROLES[role],
                prompt=prompt(task),
                scope=Scope(bot=role.lower(), folder=folder, read_only=read_only),
                kind="role",
                owner=Owner("task", str(task.id), task.title),
                typed=[
                    whisper.text
                    for whisper in task.whispers
                    if not before or whisper.step_id is None or whisper.step_id > before.id
                ],
                plugins=[*plugins, Attachment(on=builds.on).attach],
                continues=before.run.id if before else None,
                keeps_brain=role is not Role.WARDEN,
                series=self._series,
                later_tools=ReviewTools(Diff(worktree.repository, "", "", [])).tools,
                model=pick.model,
                budget=budget,
                budget_source=BUDGET_SOURCE,
                account=ACCOUNT,
                team=self._team,
                by_continue=self._by_continue,
                unattended=task.unattended,
                waits_for_limits=True,
            )
        )
        self._by_continue, self._run_id = False, run.id
        self.show_asking()
        try:
            step = await self._board.add_step(task.id, role, reason, run.record, pick)
            self._board.show_run(run.record)
            for whisper in task.waiting_whispers:
                await self._board.assign_whisper(task.id, whisper, step.id)
            self._live, self._heard_by_verdict = (run, step), None
            await self.pass_on_whispers()
        except Exception:
            await run.stop()
            raise
        if self.stopping:
            await run.stop()
        outcome = await run.wait()
        self._board.show_run(outcome)
        async with self._passing_on:
            self._live = None
            await self._take_back_unheard(run, step, task.waiting_whispers)
        return outcome

    async def end_brain(self) -> None:
        """Ends the brain that waits for the next step."""
        await self.runs.end_series(self._series)

    async def pass_on_whispers(self) -> None:
        async with self._passing_on:
            for whisper in self.task.waiting_whispers:
                if self._live and self._live[0].whisper(whisper.text):
                    await self._board.assign_whisper(self.task_id, whisper, self._live[1].id)

    def verdict_given(self) -> None:
        """Records which whispers Warden had read when it gave its verdict."""
        self._heard_by_verdict = _heard(self._live[0]) if self._live else set()

    async def stop(self) -> None:
        self.stopping = True
        if self._side_work:
            self._side_work.cancel()
        if self._live:
            await self._live[0].stop()

    def require_done(self, outcome: RunRecord) -> None:
        if outcome.state is not RunState.DONE:
            raise UserError(stopped(outcome.who) if self.stopping else outcome.problem)

    def _finished_before_crash(self, role: Role) -> RunRecord | None:
        """Returns the last step's run, if it was done but the host died before acting on it."""
        after_crash, self._after_crash = self._after_crash, False
        last = self.task.steps[-1] if after_crash and self.task.steps else None
        # Warden's verdict is a tool call, which only a live step hears.
        if last and last.role is role is not Role.WARDEN and not last.note:
            return last.run if last.run.state is RunState.DONE else None
        return None

    async def _take_back_unheard(self, run: Run, step: TaskStep, in_prompt: list[Whisper]) -> None:
        heard = _heard(run) if self._heard_by_verdict is None else self._heard_by_verdict
        if run.record.state is RunState.DONE or run.record.tokens:
            heard |= {whisper.text for whisper in in_prompt}
        for whisper in self.task.whispers:
            if whisper.step_id == step.id and whisper.text not in heard:
                await self._board.assign_whisper(self.task_id, whisper, None)


def _heard(run: Run) -> set[str]:
    return {
        entry.text
        for entry in run.entries
        if entry.kind is EntryKind.WHISPER and entry.state is EntryState.DONE
    }


def stopped(who: str) -> str:
    return f"You stopped {who}. Its work so far is kept, and Continue picks it up."
