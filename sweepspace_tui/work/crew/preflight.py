"""Finds what would go wrong in a night, before anything is spent."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from sweepspace_tui.brains.brain import Supervisor, empty_job
from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spending import dollars, short_count
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system import paths
from sweepspace_tui.system.awake import can_keep_awake
from sweepspace_tui.work.crew.budgeter import ACCOUNT
from sweepspace_tui.work.crew.ledger import Funds
from sweepspace_tui.work.crew.nights import Nights
from sweepspace_tui.work.crew.start import Start
from sweepspace_tui.work.evidence.tester import Tester

TEST_SECONDS = 120
MAX_BUDGET_USD = 1_000_000
LEAST_FREE_BYTES = 200 << 20
BYTES_FOR_DEPENDENCIES = 300 << 20
"""A guess at what one worktree's installed packages take."""


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    STOP = "stop"
    """No task could get done, so the night does not start."""


@dataclass(frozen=True)
class PreflightFinding:
    name: str
    level: Level
    detail: str


Outcome = tuple[Level, str]


@dataclass(frozen=True)
class Preflight:
    runs: Runs
    checks: Checks
    tester: Tester
    nights: Nights
    settings: SettingsFile
    _starting_brain: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    """Every preflight starts the brain in the same folder."""

    async def run(self, start: Start, tasks: int, usd: float | None) -> list[PreflightFinding]:
        """The base's tests are slow, and are left out once the night cannot start."""
        budget = await _finding("budget", lambda: self._budget(tasks, usd))
        if usd is not None and budget.level is Level.STOP:
            # A mistyped amount is refused before a brain is installed or started.
            return [budget]
        *found, sleep = await asyncio.gather(
            _finding("sign-in", self._brain),
            _finding("checks", self._trust),
            _finding("disk", lambda: self._disk(start, tasks)),
            _finding("sleep", _sleep),
        )
        found += [budget, sleep]
        if any(each.level is Level.STOP for each in found):
            return found
        base = PreflightFinding(
            "base", Level.WARNING if start.note else Level.OK, start.note or start.base
        )
        return [*found, base, await _finding("tests", lambda: self._tests(start), Level.WARNING)]

    async def caps(self, usd: float | None) -> Funds:
        """The night's budget: `usd`, else the open night's, else what is left of today's."""
        if usd is not None:
            if not 0 < usd <= MAX_BUDGET_USD:
                raise UserError(f"A budget is above $0, and {dollars(MAX_BUDGET_USD)} at most.")
            day = self.settings.current.budgets
            # Plans report no cost, so the cap on tokens keeps step.
            return Funds(usd, min(max(round(day.day_tokens * usd / day.day_usd), 1), 10**12))
        if night := self.nights.current:
            return Funds(night.usd_cap, night.token_cap)
        today = await self.runs.spending.today(ACCOUNT)
        if today.spent:
            raise UserError(
                f"The crew has used today's budget: {today}. Give the night a budget of its own."
            )
        return Funds(today.usd_cap - today.usd, today.token_cap - today.tokens)

    async def _brain(self) -> Outcome:
        """Starts the brain, and sends nothing to its model."""
        brains = self.runs.brains
        await brains.check_ready()
        name, model = await brains.choose()
        job = empty_job(await asyncio.to_thread(brains.state_folder, f"preflight-{name}"))
        async with (
            self._starting_brain,
            brains.by_name[name].open(replace(job, model=model), Supervisor()) as opened,
        ):
            used, account = opened.model, opened.account
        if not await self.runs.consent.covers("The crew", used):
            return Level.STOP, f"{used.id} is a free model, which needs your consent."
        return Level.OK, ", ".join(filter(None, (name, used.id, account)))

    async def _trust(self) -> Outcome:
        config = await self.checks.trusted_config()
        return Level.OK, "Trusted." if config.files_to_trust else "Nothing needs your trust."

    async def _disk(self, start: Start, tasks: int) -> Outcome:
        git = Repository(self.runs.root).git
        sizes = await git.fields("ls-tree", "-r", "-z", "--format=%(objectsize)", start.commit)
        wanted = tasks * (sum(int(it) for it in sizes if it.isdigit()) + BYTES_FOR_DEPENDENCIES)
        free = (await asyncio.to_thread(shutil.disk_usage, paths.app_dir())).free
        text = f"{free / 2**30:.1f} GB free."
        if free >= wanted:
            return Level.OK, text
        text += f" {count(tasks, 'worktree')} may take {wanted / 2**30:.1f} GB."
        return Level.STOP if free < LEAST_FREE_BYTES else Level.WARNING, text

    async def _budget(self, tasks: int, usd: float | None) -> Outcome:
        caps, each = await self.caps(usd), self.settings.current.crew.task_usd
        text = f"The night stops at {dollars(caps.usd)} or {short_count(caps.tokens)} tokens."
        if caps.usd >= tasks * each:
            return Level.OK, text
        return Level.WARNING, (
            f"{text} {count(tasks, 'task')} may use up to {dollars(tasks * each)}, so some may "
            "not finish."
        )

    async def _tests(self, start: Start) -> Outcome:
        """Also shows whether the dependencies install."""
        try:
            async with asyncio.timeout(TEST_SECONDS):
                result = await self.tester.on_base(start.commit)
        except TimeoutError:
            return Level.WARNING, f"The install and tests gave no result in {TEST_SECONDS} seconds."
        if result.problem:
            return Level.WARNING, f"Every task would be untested. {result.problem}"
        if result.passed:
            return Level.OK, f"`{result.command}` passes on {start.base}."
        which = f": {listing(list(result.failures), 5)}" if result.failures else ""
        return Level.WARNING, f"`{result.command}` already fails on {start.base}{which}."


async def _sleep() -> Outcome:
    if await can_keep_awake():
        return Level.OK, "The machine is kept awake. Closing a laptop's lid may still suspend it."
    return Level.WARNING, "This machine cannot be kept awake. If it sleeps, so does the work."


async def _finding(
    name: str, check: Callable[[], Awaitable[Outcome]], on_error: Level = Level.STOP
) -> PreflightFinding:
    try:
        return PreflightFinding(name, *await check())
    except UserError as error:
        return PreflightFinding(name, on_error, str(error))
