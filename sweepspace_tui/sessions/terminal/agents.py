"""Agents in panes: starting, restarting and resuming them."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.agents.templates import fill
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.tools import ToolServer
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.installs import Installs
from sweepspace_tui.sessions.terminal.saved import SavedAgent, SavedAgents
from sweepspace_tui.sessions.terminal.starting import Presets
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.system.paths import project_dir
from sweepspace_tui.system.programs import script_command
from sweepspace_tui.system.removal import remove_tree
from sweepspace_tui.terminal.events import PaneChanged, PaneClosed, RestartWanted
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes, Size
from sweepspace_tui.terminal.prompts import submit_when_ready
from sweepspace_tui.terminal.tabs import Where

# The first frame needs none of these, and they are slow to import.
if TYPE_CHECKING:
    from sweepspace_tui.agents.definition import Agent
    from sweepspace_tui.agents.setup import AgentSetup
    from sweepspace_tui.sessions.plugin import Plugin
    from sweepspace_tui.sessions.terminal.driver import TerminalDriver
    from sweepspace_tui.sessions.terminal.own_branches import OwnBranches


class Agents:
    def __init__(
        self,
        root: Path,
        panes: Panes,
        tool_server: ToolServer,
        plugins: Callable[[], Awaitable[Sequence[Plugin]]],
        installs: Installs,
        database: Database,
        preferences: Preferences,
        events: Events,
    ) -> None:
        self.panes, self.events = panes, events
        self.presets = Presets(preferences)
        self._plugins = plugins
        self._root, self._tool_server, self._preferences = root, tool_server, preferences
        self._files = project_dir(root) / "agents"
        self._saved = SavedAgents(database)
        self.repository, self._installs = Repository(root), installs
        self._drivers: dict[str, TerminalDriver] = {}
        self._restarting: dict[str, asyncio.Task[Pane]] = {}
        self._to_resume: set[str] = set()
        self._unresumable: set[str] = set()
        self._background = Background(events)
        events.subscribe(RestartWanted, self._restart_wanted)
        events.subscribe(PaneClosed, self._pane_closed)

    @functools.cached_property
    def setup(self) -> AgentSetup:
        from sweepspace_tui.agents.setup import AgentSetup

        return AgentSetup(self._installs)

    @functools.cached_property
    def branches(self) -> OwnBranches:
        from sweepspace_tui.sessions.terminal.own_branches import OwnBranches

        return OwnBranches(self.repository, self._installs, self.events)

    async def load(self) -> None:
        """Call after the panes have loaded. No agent starts before `resume_saved`."""
        await self._saved.load()
        self._to_resume = {pane.id for pane in self.panes.all() if pane.agent}
        for pane_id in self._saved.by_pane.keys() - self._to_resume:
            self._pane_closed(PaneClosed(pane_id))

    def resume_saved(self, only: str | None = None) -> None:
        """Starts, in the background, the agents that were open at the last stop."""
        for pane in self.panes.all():
            if pane.id in self._to_resume and only in (None, pane.id):
                self._restart_wanted(RestartWanted(pane.id))

    def driver_of(self, pane_id: str) -> TerminalDriver | None:
        return self._drivers.get(pane_id)

    async def close(self) -> None:
        await self._background.close()

    async def start(
        self,
        name: str,
        *,
        called: str = "",
        branch: str | None = None,
        on: str | None = None,
        prompt: str = "",
        arguments: Sequence[str] = (),
        focus: bool = True,
        size: Size | None = None,
        split: Where | None = None,
    ) -> Pane:
        """Opens an agent in a pane. With `branch`, it gets a worktree on a new branch.

        `name` is its kind, such as `claude`, and `called` the name that this one goes by.
        With `on`, the worktree is on that existing branch. `prompt` is sent once it is ready.
        """
        called = self.panes.agent_name(called)
        name, agent = (await self.setup.catalog()).get(name)
        command = await self.setup.command(name, agent)
        prompt = prompt.encode(errors="replace").decode()
        saved = SavedAgent(name, prompt=prompt, arguments=list(arguments), title=branch or "")
        if branch is not None or on is not None:
            saved.worktree, saved.base = await self.branches.create(name, branch or name, on)
        if await self.should_ask_to_connect(name, agent):
            self.events.emit(
                Notice(
                    f"{agent.title} starts without the map, your rules and your skills: it needs "
                    "an entry in its own config. Allow that with "
                    f"`sweepspace agent connect {name}`, and restart it."
                )
            )
        open_pane = functools.partial(
            self.panes.open, focus=focus, size=size, split=split, name=called
        )
        try:
            return await self._launch(agent, command, saved, [], open_pane)
        except UserError:
            await self._clear_away(saved)
            raise

    async def restart(self, pane_id: str) -> Pane:
        """Runs the pane's agent again, in the same conversation, with fresh tools."""
        self._to_resume.discard(pane_id)
        if pane_id not in self._restarting:
            self._restarting[pane_id] = asyncio.create_task(self._restart(pane_id))
        try:
            return await self._restarting[pane_id]
        finally:
            self._restarting.pop(pane_id, None)

    def install_in_background(self, agent: Agent, *, update: bool = False) -> None:
        async def install() -> None:
            await self.setup.install(agent, update=update)
            self.events.emit(Notice(f"{agent.title} is installed. Start an agent now lists it."))

        self._background.start(install(), f"Installing {agent.title}")

    async def run_install_script(self, agent: Agent, script: str) -> Pane:
        """Runs an install script in a pane. Call it only after the user has read `script`."""
        launch = Launch(script_command(script), Path.home(), title=f"Install {agent.title}")
        return await self.panes.open(launch)

    async def should_ask_to_connect(self, name: str, agent: Agent) -> bool:
        if await self.setup.is_connected(agent):
            return False
        return not await self._preferences.get(f"agents.{name}.asked")

    async def answer_connect(self, name: str, agent: Agent, yes: bool) -> None:
        await (self.setup.connect(name, agent) if yes else self.setup.disconnect(agent))
        await self._preferences.set(f"agents.{name}.asked", True)

    async def _restart(self, pane_id: str) -> Pane:
        pane = self.panes.get(pane_id)
        if not pane.agent:
            raise UserError(f"Pane {pane_id} does not run an agent.")
        name, agent = (await self.setup.catalog()).get(pane.agent)
        command = await self.setup.command(name, agent)
        saved = self._saved.by_pane.get(pane_id) or SavedAgent(name)
        resume = [] if pane_id in self._unresumable else await self._resume(agent, saved)
        self._unresumable.discard(pane_id)
        open_pane = functools.partial(self.panes.open, focus=False, replace=pane_id)
        return await self._launch(agent, command, saved, resume, open_pane)

    async def _resume(self, agent: Agent, saved: SavedAgent) -> list[str]:
        if agent.resume and saved.conversation:
            return fill(agent.resume, {"conversation": saved.conversation})
        if agent.hooks and await self.setup.is_connected(agent):
            return []
        # The folder's latest conversation is this pane's only if no other pane could have had it.
        alike = [
            other
            for other in self._saved.by_pane.values()
            if (other.agent, other.worktree) == (saved.agent, saved.worktree)
        ]
        return agent.resume_latest if len(alike) == 1 else []

    async def _launch(
        self,
        agent: Agent,
        command: list[str],
        saved: SavedAgent,
        resume: list[str],
        open_pane: Callable[[Launch], Awaitable[Pane]],
    ) -> Pane:
        folder, title = self._root, agent.title
        if saved.worktree:
            worktree = await self.branches.open(saved.worktree)
            folder, title = worktree.folder, f"{agent.title} on {worktree.branch}"
        connected = await self._refresh_entries(saved.agent, agent)
        files = self._files / saved.files
        argv = [*command, *resume, *_without_resume(saved.arguments, agent, bool(resume))]
        with self.events.progress(f"start {saved.files}", f"Starting {agent.title}"):
            plugins = await self._plugins()
            from sweepspace_tui.sessions.terminal.driver import AgentLaunch, TerminalDriver

            launch = AgentLaunch(agent, saved, argv, folder, title, files, connected, open_pane)
            driver = TerminalDriver(launch, plugins, self._tool_server, self.events, self._remember)
            async with AsyncExitStack() as opening:
                await driver.session.open(opening)
                session = opening.pop_all()
        self._background.start(self._follow(driver, session, bool(resume)), agent.title)
        assert driver.pane
        self._drivers[driver.pane.id] = driver
        # Plugins learn from this that the driver has its pane.
        self.events.emit(PaneChanged(driver.pane.id))
        await self._remember(driver)
        if saved.prompt:
            self._background.start(self._send_first_prompt(driver), "Sending the first prompt")
        return driver.pane

    async def _send_first_prompt(self, driver: TerminalDriver) -> None:
        pane = driver.pane
        assert pane
        if await submit_when_ready(pane, driver.saved.prompt):
            driver.saved.prompt = ""
            await self._remember(driver)
        elif pane.exit_code is not None:
            text = f"{pane.title} exited before it took your prompt. Restart it to send that."
            self.events.emit(Notice(text, "warning"))

    async def _follow(self, driver: TerminalDriver, session: AsyncExitStack, resumed: bool) -> None:
        """Closes the session once its program ends, and reports a resume that failed."""
        async with aclosing(session):
            await driver.ended.wait()
            pane = driver.pane
            if resumed and pane and pane.exit_code and not (driver.was_heard or pane.used):
                # The conversation is not forgotten, since the cause may be another.
                self._unresumable.add(pane.id)
                text = f"{pane.title} could not resume. Restart it to begin a new conversation."
                self.events.emit(Notice(text, "warning"))

    async def _refresh_entries(self, name: str, agent: Agent) -> bool:
        """Updates the agent's config entries, whose paths an upgrade may have changed."""
        connected = await self.setup.is_connected(agent)
        if connected and agent.entries:
            try:
                await self.setup.connect(name, agent)
            except FileProblem as problem:
                self.events.emit(Notice(str(problem), "warning"))
        return connected

    async def _remember(self, driver: TerminalDriver) -> None:
        if driver.pane and not self.panes.was_closed(driver.pane.id):
            await self._saved.save(driver.pane.id, driver.saved)

    def _restart_wanted(self, wanted: RestartWanted) -> None:
        if wanted.id not in self._restarting:
            self._background.start(self.restart(wanted.id), "Restarting an agent")

    def _pane_closed(self, closed: PaneClosed) -> None:
        async def tidy(saved: SavedAgent) -> None:
            # Whether its worktree holds work is known only once nothing writes there.
            if (driver := self._drivers.pop(closed.id, None)) and driver.pane:
                await driver.pane.end()
            await self._clear_away(saved)
            await self._saved.forget(closed.id)

        if saved := self._saved.by_pane.get(closed.id):
            self._background.start(tidy(saved), "Tidying up after an agent")

    async def _clear_away(self, saved: SavedAgent) -> None:
        await asyncio.to_thread(remove_tree, self._files / saved.files)
        if saved.worktree and saved.base:
            await self._plugins()  # This loads the Board, where the branch is a task.
            await self.branches.remove_if_spent(saved.worktree, saved.base)


def _without_resume(arguments: list[str], agent: Agent, resumed: bool) -> list[str]:
    """Drops the conversation that the user first named, once the pane resumes its own."""
    for words in (agent.resume, agent.resume_latest) if resumed else ():
        if words and words[0] in arguments:
            at = arguments.index(words[0])
            arguments = arguments[:at] + arguments[at + len(words) :]
    return arguments
