"""Picks each step's model and budget, by asking Ledger."""

from contextlib import suppress

from sweepspace_tui.brains.brain import Model
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import Budget, TeamBudget
from sweepspace_tui.sessions.headless.spending import dollars
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.work.crew import ledger
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.ledger import Funds, Pick, TaskBudget
from sweepspace_tui.work.crew.states import Role
from sweepspace_tui.work.crew.tasks import Reason, Task

ACCOUNT = "crew"
BUDGET_SOURCE = "Ledger set it, from `crew` and `budgets` in settings.yaml."


class StepBudgeter:
    """Counts a task's spending since the last hand-over or Continue."""

    def __init__(
        self, task: Task, board: Board, runs: Runs, settings: SettingsFile, team: TeamBudget | None
    ) -> None:
        # A night that picks up after a crash gets no new allowance.
        self._before = Funds(0, 0) if task.unattended else Funds(task.cost, task.tokens)
        self._night = team if team and team.night else None
        self._first_step = len(task.steps)
        self._board = board
        self._runs = runs
        self._settings = settings

    async def allow(self, task: Task, role: Role, reason: Reason) -> tuple[Pick, Budget]:
        """Raises `UserError` once the task's budget is spent."""
        brain, usual = await self._runs.brains.choose()
        settings = self._settings.current
        budget = Funds(settings.crew.task_usd, settings.crew.task_tokens)
        left = budget - (Funds(task.cost, task.tokens) - self._before)
        mending = [step.reason for step in task.steps[self._first_step :]] + [reason]
        failed = task.rounds + mending.count(Reason.MENDING)
        by_task = TaskBudget(role, budget, left, failed)
        if not by_task.allowance:
            kept = "" if role is Role.WARDEN else ", less what Ledger keeps for the review"
            raise UserError(
                f"The task has used its budget of {dollars(budget.usd)} or {budget.tokens:,} "
                f"tokens{kept}. Continue allows as much again. `crew` in settings.yaml sets it."
            )
        spending = self._runs.spending
        day = await (spending.of_team(self._night) if self._night else spending.today(ACCOUNT))
        today = Funds(day.usd_cap - day.usd, day.token_cap - day.tokens)
        whole = budget.within(Funds(day.usd_cap, day.token_cap))
        by_day = TaskBudget(role, whole, left.within(today), failed)
        # At the very end of the day's budget, the run itself stops, or asks for more.
        allowance = by_day.allowance or by_task.allowance

        pinned: str | None = getattr(settings.crew.models, role.lower())
        models: list[Model] = []
        if by_day.direction and not pinned:
            with suppress(UserError):
                models = await self._runs.brains.models()
        pick = ledger.pick(by_day, usual or self._last_used(brain), models, pinned)
        caps = allowance.within(Funds(settings.budgets.run_usd, settings.budgets.run_tokens))
        return pick, Budget(run_usd=caps.usd, run_tokens=caps.tokens)

    def _last_used(self, brain: str) -> str:
        """The brain's default model, as the latest run that used it reported."""
        runs = (step.run for task in self._board.all() for step in task.steps if step.usual_model)
        known = [(run.id, run.model) for run in runs if run.brain == brain and run.model]
        return max(known)[1] if known else ""
