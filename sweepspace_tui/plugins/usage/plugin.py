"""Collects what each session's agent reports of its usage."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from sweepspace_tui.core.background import Background, CoalescedJob
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.moments import AfterTool, Moment, StateChanged, TurnEnded, TurnStarted
from sweepspace_tui.plugins.usage.ledger import Grouping, Ledger, Total, UsageChanged
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Driver, Owner, Session

_WRITTEN_SECONDS = 1.0
"""An agent may write its transcript a moment after it has come to rest."""


class UsagePlugin:
    def __init__(self, ledger: Ledger, events: Events) -> None:
        self.ledger, self._events = ledger, events
        self._drivers: set[Driver] = set()
        self._of_panes: dict[str, Total] = {}
        self._collecting = asyncio.Lock()

    @asynccontextmanager
    async def attach(self, session: Session) -> AsyncIterator[Attachment]:
        driver = session.driver

        async def collect_soon() -> None:
            await asyncio.sleep(_WRITTEN_SECONDS)
            await self._collect(driver)

        async def on(moment: Moment) -> None:
            if isinstance(moment, TurnStarted | AfterTool | TurnEnded | StateChanged):
                collecting.wanted()
            is_at_work = isinstance(moment, StateChanged) and moment.state == "working"
            if is_at_work and not driver.reports_usage:
                await self.ledger.add_unknown(driver.owner)
                self._events.emit(UsageChanged())

        await self._remember(driver.owner)
        self._drivers.add(driver)
        try:
            async with Background(self._events) as background:
                collecting = CoalescedJob(background, collect_soon, "Counting tokens")
                yield Attachment(on=on)
        finally:
            self._drivers.discard(driver)
            await self._collect(driver)

    def of_pane(self, owner: Owner) -> Total:
        return self._of_panes.get(owner.key) or Total(owner.name)

    async def totals(self, by: Grouping, *, collect: bool = True) -> list[Total]:
        """A live session that has reported nothing is listed as unknown."""
        for driver in list(self._drivers) if collect else ():
            await self._collect(driver)
        totals = await self.ledger.totals(by)
        if by != "who":
            return totals
        found = {(it.kind, it.key): it for it in totals}
        for kind, key, name in sorted(driver.owner for driver in self._drivers):
            found[kind, key] = replace(found.get((kind, key)) or Total(name, kind, key), name=name)
        return list(found.values())

    async def _collect(self, driver: Driver) -> None:
        async def collect() -> None:
            async with self._collecting:
                if reported := await driver.usage():
                    await self.ledger.add(driver.owner, reported)
                    await self._remember(driver.owner)
                    self._events.emit(UsageChanged())

        # What the driver has handed over, it does not hand over again.
        await asyncio.shield(collect())

    async def _remember(self, owner: Owner) -> None:
        for total in await self.ledger.totals("who", owner) if owner.kind == "pane" else ():
            self._of_panes[owner.key] = total
