"""Builds and owns the parts for one project."""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from sweepspace_tui.agents.agents import Agents
from sweepspace_tui.agents.seat import Companion, Seat
from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.savings import Savings
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.prompts import Prompts
from sweepspace_tui.core.background import Background, preload
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.notice_log import NoticeLog
from sweepspace_tui.core.text import count
from sweepspace_tui.core.tools import AgentDoor
from sweepspace_tui.git.relink import relink
from sweepspace_tui.installs import Installs
from sweepspace_tui.runs.asks import Asks, Question
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system import paths
from sweepspace_tui.team.team import Team
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes
from sweepspace_tui.terminal.saved import SavedLayout

log = logging.getLogger(__name__)

_SECOND_PART = ("bots.bots", "agents.checks_companion")
_FIRST_FRAME_SECONDS = 0.3


class Workspace:
    """The Agents view's parts come first. Rules, runs, crew and bots need `complete()`."""

    def __init__(self, root: Path, door: AgentDoor, database: Database, shared: Database) -> None:
        self.root = root
        self.events = events = Events()
        self.notice_log = NoticeLog(events)
        self.background = Background(events)
        self.preferences = Preferences(shared)
        self.settings = SettingsFile(paths.settings_file(), events)
        self.context = Context(root, self.preferences, events)
        self.prompts = Prompts(paths.prompts_file(), events)
        self.installs = Installs(events)
        self.panes = Panes(root, events, database, self.installs.path)
        self.code_map = CodeMap(root, paths.project_dir(root) / "map", events)
        self.savings = Savings(self.code_map, database, self.preferences, events)
        self.agents = Agents(
            root, self.panes, door, self.savings, self.installs, database, self.preferences, events
        )
        self.team = Team(self.code_map, database, events)
        self.agents.joiners.append(self.team.join)
        self.asks = Asks(events)
        self.agents.joiners += [self._join_context, self._join_checks]
        self._door, self._database, self._shared = door, database, shared
        self._completing: asyncio.Task[None] | None = None
        self._is_complete = False
        self.repairs: list[str] = []
        """News of a damaged database, for the next command to print."""
        self.view = ""
        """The screen that the window last showed."""
        self._shown_before = False
        self._restored: list[Pane] = []

    async def _complete(self) -> None:
        for module in _SECOND_PART:
            await preload(f"sweepspace_tui.{module}")
        from sweepspace_tui.bots.bots import Bots
        from sweepspace_tui.bots.serving import Servers
        from sweepspace_tui.checks.checks import Checks
        from sweepspace_tui.computer.computers import Computers
        from sweepspace_tui.crew.crew import Crew
        from sweepspace_tui.crew.means import Means
        from sweepspace_tui.runs.gate import Gatekeeper
        from sweepspace_tui.runs.rulebook import Rulebook
        from sweepspace_tui.runs.runs import Runs
        from sweepspace_tui.runs.trust import Trust

        root, events, door = self.root, self.events, self._door
        database, shared = self._database, self._shared
        self.rulebook = Rulebook(root, paths.app_dir())
        self.gatekeeper = Gatekeeper(self.rulebook, self.asks, database, events)
        self.trust = Trust(root, self.asks, database)
        self.checks = Checks(
            root, events, self.settings, self.installs.path, self.trust.require, self._confirm
        )
        self.runs = Runs(
            root,
            door,
            self.gatekeeper,
            self.asks,
            self.installs,
            database,
            shared,
            self.trust,
            self.settings,
            self.context,
            events,
        )
        means = Means(
            self.runs,
            self.savings,
            self.installs,
            self.checks,
            self.rulebook,
            self.panes,
            self.settings,
        )
        self.crew = Crew(root, means, database, events)
        self.computers = Computers(root, shared, events)
        self.bots = Bots(
            root,
            self.runs,
            self.crew,
            self.team,
            self.savings,
            self.checks,
            self.computers,
            self.installs,
            Servers(root, self.crew, self.gatekeeper, self.installs),
            self.trust,
            self.asks,
            database,
            events,
        )
        self._is_complete = True
        await self.gatekeeper.load()
        await self.runs.load()
        await self.crew.load()
        await self.bots.load()

    @property
    def running(self) -> list[str]:
        """What stopping would end, in words."""
        numbers = {
            "task": self.crew.at_work if self._is_complete else 0,
            "bot": len(self.bots.at_work) if self._is_complete else 0,
            "pane": sum(pane.used or pane not in self._restored for pane in self.panes.all()),
            "install": int(self.installs.busy),
        }
        return [count(number, noun) for noun, number in numbers.items() if number]

    def window_opened(self) -> None:
        """Starts the work that the first frame should not wait for."""
        self.background.start(self.preferences.opened(self.root), "Remembering this project")
        self.background.start(_soon(self.code_map.refresh), "Building the map")
        if not self._shown_before:
            self._shown_before = True
            self._restored = []
            self.agents.resume_saved()
            self.background.start(_soon(self.complete), "Opening the workspace")
            self.background.start(_soon(self.agents.setup.fetch_missing), "Getting ready")

    async def _confirm(self, title: str, text: str, detail: str) -> bool:
        return (await self.asks.ask(Question("Sweepspace", title, text, detail=detail))).yes

    async def load(self) -> None:
        await self.settings.reload()
        await self.panes.load()
        # Until a window shows them, they are no reason for a command's host to stay.
        self._restored = self.panes.all()
        await self.agents.load()
        for repair in filter(None, (self._shared.repair, self._database.repair)):
            log.warning("%s", repair)
            self.repairs.append(repair)
            self.events.emit(Notice(repair, "error"))

    async def complete(self) -> None:
        self._completing = self._completing or asyncio.create_task(
            self._complete(), context=contextvars.Context()
        )
        await asyncio.shield(self._completing)

    async def close(self) -> None:
        """Each part closes before those that it uses, even if an earlier one fails."""
        if self._completing:
            await asyncio.wait([self._completing])
        async with AsyncExitStack() as closing:
            closing.push_async_callback(self.installs.close)
            if self._is_complete:
                closing.push_async_callback(self.checks.close)
                closing.push_async_callback(self.computers.close)
            for first in (self.code_map, self.team, self.panes, self.agents):
                closing.push_async_callback(first.close)
            for second in (self.runs, self.crew, self.bots) if self._is_complete else ():
                closing.push_async_callback(second.close)
            closing.push_async_callback(self.background.close)

    async def _join_context(self, seat: Seat) -> Companion:
        await preload("sweepspace_tui.agents.context_companion")
        from sweepspace_tui.agents.context_companion import ContextCompanion

        return await ContextCompanion.join(self.context, self.background, seat)

    async def _join_checks(self, seat: Seat) -> Companion:
        await self.complete()
        from sweepspace_tui.agents.checks_companion import ChecksCompanion

        return await ChecksCompanion.join(self.checks, self.settings, self.background, seat)


async def _soon(work: Callable[[], Awaitable[object]]) -> None:
    await asyncio.sleep(_FIRST_FRAME_SECONDS)
    await work()


async def _follow_move(root: Path, database: Database) -> None:
    """Updates the stored paths if the project has moved. A crash leaves it to be done again."""
    if (old_root := paths.recorded_root(root)) != root:
        await asyncio.to_thread(relink, old_root, root)
        await (await SavedLayout.read(database)).after_move(old_root, root).write(database)
    await asyncio.to_thread(paths.record_project, root)


@asynccontextmanager
async def open_workspace(
    root: Path, door: AgentDoor, *, complete: bool = True
) -> AsyncIterator[Workspace]:
    folder = paths.made_project_dir(root)
    async with AsyncExitStack() as closing:
        shared = await Database.open(paths.shared_database(), "shared")
        closing.push_async_callback(shared.close)
        database = await Database.open(folder / "project.db", "project")
        closing.push_async_callback(database.close)
        await _follow_move(root, database)
        workspace = Workspace(root, door, database, shared)
        closing.push_async_callback(workspace.close)
        await workspace.load()
        if complete:
            await workspace.complete()
        yield workspace
