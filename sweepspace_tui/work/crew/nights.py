"""A night is one unattended hand-over. It has one budget, and lasts until its tasks rest."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.events import Attention, Event, Events, Notice
from sweepspace_tui.sessions.headless.spec import Budget, TeamBudget
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import from_row
from sweepspace_tui.system.awake import keep_awake
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.budgeter import ACCOUNT
from sweepspace_tui.work.crew.ledger import Funds
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Task


@dataclass(frozen=True)
class Night:
    id: int
    started_at: float
    ended_at: float | None
    usd_cap: float
    token_cap: int

    @property
    def budget(self) -> TeamBudget:
        caps = Budget(run_usd=self.usd_cap, run_tokens=self.token_cap)
        # Spending outlives a project's database, whose ids would then start again.
        return TeamBudget(f"night-{self.id}-{self.started_at:.0f}", caps, ACCOUNT, night=True)


@dataclass(frozen=True)
class NightChanged(Event):
    pass


class Nights:
    def __init__(self, board: Board, database: Database, events: Events) -> None:
        self.latest: Night | None = None
        self._board, self._database, self._events = board, database, events
        self._awake = Background(events)
        self._changing = asyncio.Lock()

    @property
    def current(self) -> Night | None:
        return self.latest if self.latest and self.latest.ended_at is None else None

    @property
    def budget(self) -> TeamBudget | None:
        return self.latest.budget if self.latest else None

    async def load(self) -> None:
        if row := await self._database.row("SELECT * FROM nights ORDER BY id DESC LIMIT 1"):
            self.latest = from_row(Night, row)
        if self.current:
            self._awake.start(keep_awake(), "Keeping the machine awake")

    async def close(self) -> None:
        """Lets the machine sleep. The night stays open for the next host."""
        await self._awake.close()

    @asynccontextmanager
    async def adding(self, caps: Funds) -> AsyncIterator[Night]:
        """Opens a night, or sets the open one's budget. It cannot end inside the block."""
        limits: dict[str, Any] = {"usd_cap": caps.usd, "token_cap": caps.tokens}
        async with self._changing:
            if night := self.current:
                await self._database.update("nights", night.id, **limits)
                self.latest = replace(night, **limits)
            else:
                now = time.time()
                number = await self._database.insert("nights", started_at=now, **limits)
                self.latest = Night(number, now, None, **limits)
                self._awake.start(keep_awake(), "Keeping the machine awake")
            try:
                yield self.latest
            finally:
                self._events.emit(NightChanged())

    async def end_if_done(self, has_work: Callable[[Task], bool]) -> None:
        async with self._changing:
            night = self.current
            if not night or any(task.unattended and has_work(task) for task in self._board.all()):
                return
            await self._end(night)
        text = self.outcome(night)
        self._events.emit(Attention(text))
        self._events.emit(Notice(f"{text} The digest has the details."))

    def outcome(self, night: Night) -> str:
        tasks = [task for task in self._board.all() if task.night == night.id]
        ready = sum(task.state in (State.READY, State.MERGED) for task in tasks)
        return f"The night is over: {ready} ready, {len(tasks) - ready} stuck."

    async def end(self) -> None:
        """Ends it now, so that the next host does not pick it up."""
        async with self._changing:
            if self.current:
                await self._end(self.current)

    async def _end(self, night: Night) -> None:
        for task in self._board.all():
            if task.unattended:
                await self._board.set_attended(task.id)
        now = time.time()
        await self._database.update("nights", night.id, ended_at=now)
        self.latest = replace(night, ended_at=now)
        await self._awake.close()
        self._events.emit(NightChanged())
