"""Each routine's progress and past results. Stored at once, and read from memory."""

from dataclasses import dataclass, replace
from typing import Any

from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import from_row, to_row

RESULTS_KEPT = 30
FAILURES_TO_PAUSE = 3


@dataclass(frozen=True)
class RoutineProgress:
    id: int
    key: str
    """Its file and a digest of what it says."""
    since: float | None = None
    """All that was due by then has been started. None while the routine is off."""
    base: str = ""
    tip: str = ""
    """The commit of `base` that it last knew of."""
    merged: tuple[int, ...] = ()
    """The merged tasks that it knows of."""
    failures: int = 0
    """In a row."""
    paused: str = ""
    """Why, in a sentence."""

    @property
    def gave_up(self) -> bool:
        return self.failures >= FAILURES_TO_PAUSE


@dataclass(frozen=True)
class RoutineOutcome:
    id: int
    routine: int
    started_at: float
    tip: str = ""
    """Where the base branch was when it began."""
    state: str = RunState.WORKING
    run: int | None = None
    goal: int | None = None
    """What a CEO made of it."""
    text: str = ""
    """The answer, or why there is none."""
    refused: tuple[Refusal, ...] = ()
    unread: bool = False


class RoutineRecords:
    def __init__(self, database: Database) -> None:
        self.progress: dict[int, RoutineProgress] = {}
        self.outcomes: dict[int, RoutineOutcome] = {}
        self._database = database

    async def load(self) -> None:
        for row in await self._database.rows("SELECT * FROM routines ORDER BY id"):
            self.progress[row["id"]] = from_row(RoutineProgress, row)
        for row in await self._database.rows("SELECT * FROM routine_runs ORDER BY id"):
            self.outcomes[row["id"]] = from_row(RoutineOutcome, row)

    def outcomes_of(self, routine: int) -> list[RoutineOutcome]:
        """The latest comes first."""
        return [it for it in reversed(self.outcomes.values()) if it.routine == routine]

    def find(self, key: str) -> int | None:
        return next((it.id for it in self.progress.values() if it.key == key), None)

    async def id_of(self, key: str) -> int:
        if known := self.find(key):
            return known
        number = await self._database.insert("routines", key=key)
        self.progress[number] = RoutineProgress(number, key)
        return number

    async def update(self, routine: int, **changes: Any) -> None:
        if (new := replace(self.progress[routine], **changes)) != self.progress[routine]:
            await self._database.update("routines", routine, **to_row(new))
            self.progress[routine] = new

    async def update_outcome(self, number: int, **changes: Any) -> None:
        if number in self.outcomes:
            self.outcomes[number] = replace(self.outcomes[number], **changes)
            await self._database.update("routine_runs", number, **changes)

    async def begin(self, routine: int, started_at: float, **changes: Any) -> RoutineOutcome:
        """Stores in one step that it runs and is no longer due, so a kill repeats nothing."""
        new = replace(self.progress[routine], **changes)
        old = self.outcomes_of(routine)[RESULTS_KEPT - 1 :]
        async with self._database.transaction() as database:
            await database.update("routines", routine, **to_row(new))
            for each in old:
                await database.execute("DELETE FROM routine_runs WHERE id = ?", (each.id,))
            number = await database.insert(
                "routine_runs", routine=routine, started_at=started_at, tip=new.tip
            )
        for each in old:
            del self.outcomes[each.id]
        self.progress[routine] = new
        self.outcomes[number] = RoutineOutcome(number, routine, started_at, new.tip)
        return self.outcomes[number]

    async def delete(self, routine: int) -> None:
        await self._database.execute("DELETE FROM routines WHERE id = ?", (routine,))
        del self.progress[routine]
        self.outcomes = {key: it for key, it in self.outcomes.items() if it.routine != routine}
