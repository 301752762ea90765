"""Builds and owns the parts for one project."""

import asyncio
import contextvars
import functools
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.core.background import Background, preload
from sweepspace_tui.core.events import Event, Events, Notice
from sweepspace_tui.core.notice_log import NoticeLog
from sweepspace_tui.core.text import count
from sweepspace_tui.core.tools import ToolServer
from sweepspace_tui.installs import Installs
from sweepspace_tui.policy.asks import Asks
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system import autostart, paths
from sweepspace_tui.team.team import Team
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes
from sweepspace_tui.terminal.saved import SavedLayout

if TYPE_CHECKING:
    from sweepspace_tui.codemap.savings import Savings
    from sweepspace_tui.context.context import Context
    from sweepspace_tui.context.prompts import Prompts
    from sweepspace_tui.services import Services
    from sweepspace_tui.sessions.plugin import Plugin

log = logging.getLogger(__name__)

_FIRST_FRAME_SECONDS = 0.3
_SELF_TEST_OFFERED = "self_test_offered"
_SELF_TEST_OFFER = (
    "To check that bots work here, run the self-test in Settings › Getting ready, or "
    "`sweepspace doctor --live`. It asks before it spends anything."
)


class ServicesLoaded(Event):
    pass


class Workspace:
    """Holds what the first frame needs. The other parts are imported when they are first used."""

    def __init__(
        self, root: Path, tool_server: ToolServer, database: Database, shared: Database
    ) -> None:
        self.root = root
        self.events = events = Events()
        self.notice_log = NoticeLog(events)
        self.background = Background(events)
        self.preferences = Preferences(shared)
        self.settings = SettingsFile(paths.settings_file(), events)
        self.installs = Installs(events)
        self.panes = Panes(root, events, database, self.installs.path)
        self.code_map = CodeMap(root, paths.project_dir(root) / "map", events)
        self.agents = Agents(
            root,
            self.panes,
            tool_server,
            self._plugins,
            self.installs,
            database,
            self.preferences,
            events,
        )
        self.team = Team(self.code_map, database, events)
        self.asks = Asks(events)
        self._tool_server, self._database, self._shared = tool_server, database, shared
        self._loading: asyncio.Task[Services] | None = None
        self.loaded: Services | None = None
        """The services, if anything has asked for them. Reading this never loads them."""
        self.repairs: list[str] = []
        """News of a damaged database, for the next command to print."""
        self.view = ""
        """The screen that the window last showed."""
        self.stopped_by_user = False
        """Then a night ends with this host. Otherwise the next host picks it up."""
        self._shown_before = self._picking_up_routines = False
        self._restored: list[Pane] = []

    @functools.cached_property
    def context(self) -> "Context":
        from sweepspace_tui.context.context import Context

        return Context(self.root, self.preferences, self.events)

    @functools.cached_property
    def prompts(self) -> "Prompts":
        from sweepspace_tui.context.prompts import Prompts

        return Prompts(paths.prompts_file(), self.events)

    @functools.cached_property
    def savings(self) -> "Savings":
        from sweepspace_tui.codemap.savings import Savings

        return Savings(self.code_map, self._database, self.preferences, self.events)

    async def services(self) -> "Services":
        """Returns the services, which the first call builds and loads."""
        self._loading = self._loading or asyncio.create_task(
            self._load_services(), context=contextvars.Context()
        )
        return await asyncio.shield(self._loading)

    async def _load_services(self) -> "Services":
        await preload("sweepspace_tui.services")
        from sweepspace_tui.services import Services

        self.loaded = Services(self, self._tool_server, self._database, self._shared)
        await self.loaded.load()
        self.events.emit(ServicesLoaded())
        return self.loaded

    @property
    def running(self) -> list[str]:
        """What stopping would end, in words."""
        routines = self.loaded.bots.routines.switched_on if self.loaded else 0
        routines = routines or int(self._picking_up_routines)
        return self.at_work + ([count(routines, "routine")] if routines else [])

    @property
    def at_work(self) -> list[str]:
        """Like `running`, but for the routines that only wait, which the next host picks up."""
        numbers = {
            "task": self.loaded.crew.at_work if self.loaded else 0,
            "bot": len(self.loaded.bots.at_work) if self.loaded else 0,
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
            self.background.start(_soon(self.services), "Opening the workspace")
            self.background.start(_soon(self._get_ready), "Getting ready")

    async def _get_ready(self) -> None:
        await preload("sweepspace_tui.agents.setup")
        await self.agents.setup.fetch_missing()
        if await self.preferences.get(_SELF_TEST_OFFERED):
            return
        for brain in (await self.services()).runs.brains.by_name.values():
            if await brain.version() is not None:
                await self.preferences.set(_SELF_TEST_OFFERED, True)
                self.events.emit(Notice(_SELF_TEST_OFFER))
                return

    async def load(self) -> None:
        await self.settings.reload()
        await self.panes.load()
        # Until a window shows them, they are no reason for a command's host to stay.
        self._restored = self.panes.all()
        await self.agents.load()
        if await self._database.row("SELECT 1 FROM nights WHERE ended_at IS NULL"):
            self.background.start(self.services(), "Picking up the night")
        if await asyncio.to_thread(autostart.is_marked, self.root):
            self._picking_up_routines = True
            self.background.start(self._pick_up_routines(), "Picking up the routines")
        for repair in filter(None, (self._shared.repair, self._database.repair)):
            log.warning("%s", repair)
            self.repairs.append(repair)
            self.events.emit(Notice(repair, "error"))

    async def _pick_up_routines(self) -> None:
        try:
            await self.services()
        finally:
            self._picking_up_routines = False

    async def close(self) -> None:
        """Each part closes before those that it uses, even if an earlier one fails."""
        if self._loading:
            await asyncio.wait([self._loading])
        async with AsyncExitStack() as closing:
            if self.loaded and self.stopped_by_user:
                closing.push_async_callback(self.loaded.crew.nights.end)
            closing.push_async_callback(self.installs.close)
            if self.loaded:
                closing.push_async_callback(self.loaded.checks.close)
                closing.push_async_callback(self.loaded.computers.close)
            for first in (self.code_map, self.team, self.panes, self.agents):
                closing.push_async_callback(first.close)
            for second in (
                (self.loaded.runs, self.loaded.crew, self.loaded.bots) if self.loaded else ()
            ):
                closing.push_async_callback(second.close)
            if self.loaded:
                closing.push_async_callback(self.loaded.scheduler.close)
            closing.push_async_callback(self.background.close)

    async def _plugins(self) -> "list[Plugin]":
        return (await self.services()).plugins


async def _soon(work: Callable[[], Awaitable[object]]) -> None:
    await asyncio.sleep(_FIRST_FRAME_SECONDS)
    await work()


async def _follow_move(root: Path, database: Database) -> None:
    """Updates the stored paths if the project has moved. A crash leaves it to be done again."""
    if (old_root := paths.recorded_root(root)) != root:
        from sweepspace_tui.git.relink import relink

        await asyncio.to_thread(relink, old_root, root)
        await (await SavedLayout.read(database)).after_move(old_root, root).write(database)
    await asyncio.to_thread(paths.record_project, root)


@asynccontextmanager
async def open_workspace(
    root: Path, tool_server: ToolServer, *, with_services: bool = True
) -> AsyncIterator[Workspace]:
    folder = paths.made_project_dir(root)
    async with AsyncExitStack() as closing:
        shared = await Database.open(paths.shared_database(), "shared")
        closing.push_async_callback(shared.close)
        database = await Database.open(folder / "project.db", "project")
        closing.push_async_callback(database.close)
        await _follow_move(root, database)
        workspace = Workspace(root, tool_server, database, shared)
        closing.push_async_callback(workspace.close)
        await workspace.load()
        if with_services:
            await workspace.services()
        yield workspace
