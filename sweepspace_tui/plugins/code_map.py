"""Gives a session the code map: as tools, or in the file that an agent without MCP reads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.savings import Savings
from sweepspace_tui.codemap.tools import INSTRUCTIONS
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.events import Events
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment, by_kind
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.terminal.events import PaneChanged

_WITH_MAP = {"with_map": True}
BRIEFING_TOKENS = 1500
BRIEFING_HEADING = (
    "# Project map\n\nThe project's main files and their definitions, kept up to date for you. "
    "Use it to ask for only the files that a task needs. Never edit this file.\n\n"
)


class MapPlugin:
    def __init__(self, savings: Savings, events: Events) -> None:
        self._savings, self._events = savings, events
        self.attach = by_kind(pane=self._in_pane, bot=self._in_run, role=self._in_run)

    @asynccontextmanager
    async def _in_pane(self, driver: TerminalDriver) -> AsyncIterator[Attachment]:
        if not driver.launch.connected or driver.session.who in await self._savings.switched_off():
            yield Attachment()
        elif driver.reads_briefing:
            async with Background(self._events) as background:
                background.start(self._keep_briefed(driver), "Writing an agent's map")
                yield Attachment(instructions=INSTRUCTIONS, launch_values=_WITH_MAP)
        else:
            yield await self._as_tools(driver.session)

    @asynccontextmanager
    async def _in_run(self, driver: HeadlessDriver) -> AsyncIterator[Attachment]:
        who, scope, off = driver.session.who, driver.scope, await self._savings.switched_off()
        earlier = [run.who for run in driver.setup.history.runs[-1:]]
        is_off = any(name in off for name in (who, *earlier))
        if is_off and who not in off:
            # The bot was renamed.
            await self._savings.switch(who, on=False)
        # The map reads this PC's files, and without a card.
        reads_freely = scope.files and not (scope.own_computer or scope.ask_all)
        yield await self._as_tools(driver.session) if reads_freely and not is_off else Attachment()

    async def _as_tools(self, session: Session) -> Attachment:
        meter = await self._savings.with_tools(session.who, session.folder)
        return Attachment(meter.tools, INSTRUCTIONS, meter.on, launch_values=_WITH_MAP)

    async def _keep_briefed(self, driver: TerminalDriver) -> None:
        """Writes the overview at the start, and again whenever the agent comes to rest."""
        idle, written, worked = asyncio.Event(), "", False
        meter = self._savings.meter(driver.agent.title)

        def pane_changed(changed: PaneChanged) -> None:
            nonlocal worked
            if driver.pane and driver.pane.id == changed.id:
                worked = worked or driver.pane.state == "working"
                if driver.pane.state == "idle":
                    idle.set()

        with self._events.listening(PaneChanged, pane_changed):
            while True:
                overview = await self._savings.code_map.overview(BRIEFING_TOKENS, driver.folder)
                if (text := BRIEFING_HEADING + overview) != written:
                    written = text
                    await driver.brief("map", text)
                meter.setup_tokens = tokens.estimate(text)
                turns, worked = int(worked), False
                await meter.charge(turns)
                await idle.wait()
                idle.clear()
