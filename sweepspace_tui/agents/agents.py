"""Agents in panes: starting, restarting and resuming them."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from pathlib import Path

from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.agents.map_companion import MapCompanion
from sweepspace_tui.agents.own_branches import OwnBranches
from sweepspace_tui.agents.places import Place, Places
from sweepspace_tui.agents.seat import Companion, Seat
from sweepspace_tui.agents.setup import Setup
from sweepspace_tui.agents.states import Judge
from sweepspace_tui.agents.templates import fill
from sweepspace_tui.agents.wiring import wire
from sweepspace_tui.codemap.savings import Savings
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.events import Events, Notice, Progress
from sweepspace_tui.core.tools import AgentDoor
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.installs import Installs
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.system.paths import project_dir
from sweepspace_tui.system.programs import script_command
from sweepspace_tui.system.removal import remove_tree
from sweepspace_tui.terminal.events import PaneChanged, PaneClosed, RestartWanted
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes, Size
from sweepspace_tui.terminal.tabs import Where

Open = Callable[[Launch], Awaitable[Pane]]


class Agents:
    def __init__(
        self,
        root: Path,
        panes: Panes,
        door: AgentDoor,
        savings: Savings,
        installs: Installs,
        database: Database,
        preferences: Preferences,
        events: Events,
    ) -> None:
        self.panes, self.events = panes, events
        self.setup = Setup(installs)
        self.joiners: list[Callable[[Seat], Awaitable[Companion]]] = []
        """Each gives a launch a companion beside the map, before its program starts."""
        self._savings = savings
        self._root, self._door, self._preferences = root, door, preferences
        self._files = project_dir(root) / "agents"
        self._places = Places(database)
        self.repository = Repository(root)
        self._branches = OwnBranches(self.repository, installs, events)
        self._seats: dict[str, Seat] = {}
        self._restarting: dict[str, asyncio.Task[Pane]] = {}
        self._saved: set[str] = set()
        self._unresumable: set[str] = set()
        self._background = Background(events)
        events.subscribe(RestartWanted, self._restart_wanted)
        events.subscribe(PaneClosed, self._pane_closed)

    async def load(self) -> None:
        """Call after the panes have loaded. No agent starts before `resume_saved`."""
        await self._places.load()
        self._saved = {pane.id for pane in self.panes.all() if pane.agent}
        for pane_id in self._places.by_pane.keys() - self._saved:
            self._pane_closed(PaneClosed(pane_id))

    def resume_saved(self, only: str | None = None) -> None:
        """In the background: the agents that were open at the last stop, or one pane's."""
        for pane in self.panes.all():
            if pane.id in self._saved and only in (None, pane.id):
                self._restart_wanted(RestartWanted(pane.id))

    async def close(self) -> None:
        await self._background.close()

    async def start(
        self,
        name: str,
        *,
        branch: str | None = None,
        focus: bool = True,
        size: Size | None = None,
        split: Where | None = None,
    ) -> Pane:
        """With `branch`, it works in a worktree of its own, on a new branch named after that."""
        name, agent = (await self.setup.catalog()).get(name)
        command = await self.setup.command(name, agent)
        place = Place(name)
        if branch is not None:
            place.worktree, place.base = await self._branches.create(name, branch or name)
        if await self.should_ask_to_connect(name, agent):
            self.events.emit(
                Notice(
                    f"{agent.title} starts without the map, your rules and your skills: it needs "
                    "an entry in its own config. Allow that with "
                    f"`sweepspace agent connect {name}`, and restart it."
                )
            )
        open_pane = functools.partial(self.panes.open, focus=focus, size=size, split=split)
        try:
            return await self._launch(agent, command, place, [], open_pane)
        except UserError:
            await self._clear_away(place)
            raise

    async def restart(self, pane_id: str) -> Pane:
        """Run the pane's agent again, in the same conversation, with fresh tools."""
        self._saved.discard(pane_id)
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
        """Only after the user has read `script`. It runs where they can watch it."""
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
        place = self._places.by_pane.get(pane_id) or Place(name)
        resume = [] if pane_id in self._unresumable else await self._resume(agent, place)
        self._unresumable.discard(pane_id)
        open_pane = functools.partial(self.panes.open, focus=False, replace=pane_id)
        return await self._launch(agent, command, place, resume, open_pane)

    async def _resume(self, agent: Agent, place: Place) -> list[str]:
        if agent.resume and place.conversation:
            return fill(agent.resume, {"conversation": place.conversation})
        if agent.hooks and await self.setup.is_connected(agent):
            return []
        # The folder's latest conversation is this pane's only if no other pane could have had it.
        alike = [
            other
            for other in self._places.by_pane.values()
            if (other.agent, other.worktree) == (place.agent, place.worktree)
        ]
        return agent.resume_latest if len(alike) == 1 else []

    async def _launch(
        self, agent: Agent, command: list[str], place: Place, resume: list[str], open_pane: Open
    ) -> Pane:
        folder, title = self._root, agent.title
        if place.worktree:
            worktree = await self._branches.open(place.worktree)
            folder, title = worktree.folder, f"{agent.title} on {worktree.branch}"
        connected = await self._refresh_entries(place.agent, agent)
        hooked = connected and bool(agent.hooks)
        files = self._files / place.files
        seat = Seat(agent, place, folder, files, hooked=hooked, on_conversation=self._remember)
        endings: list[Callable[[], object]] = [seat.leave]

        def ended() -> None:
            while endings:
                endings.pop()()
            if resume:
                self._notice_failed_resume(seat)

        progress = Progress(f"start {place.files}", f"Starting {agent.title}")
        self.events.emit(progress)
        try:
            mapped = connected and await MapCompanion.join(
                self._savings, self.events, self._background, seat
            )
            seat.companions += [mapped] if mapped else []
            for join in self.joiners:
                seat.companions.append(await join(seat))
            grant = await self._door.grant(
                seat.tools, instructions=seat.instructions, hook=seat.answer_hook
            )
            endings.append(grant.revoke)
            values = seat.values | {"instructions": seat.instructions}
            arguments, env = await asyncio.to_thread(
                wire, place.agent, agent, grant, files, values, bool(mapped)
            )
            seat.pane = await open_pane(
                Launch(
                    [*command, *resume, *arguments],
                    folder,
                    env,
                    title,
                    agent=place.agent,
                    on_end=ended,
                    judge=Judge(agent.states),
                )
            )
        except BaseException:
            ended()
            raise
        finally:
            self.events.emit(Progress(progress.key, progress.label, finished=True))
        self._seats[seat.pane.id] = seat
        # Companions learn from this that the seat has its pane.
        self.events.emit(PaneChanged(seat.pane.id))
        await self._remember(seat)
        return seat.pane

    async def _refresh_entries(self, name: str, agent: Agent) -> bool:
        """Entries that the user allowed name this Python, which an upgrade may have moved."""
        connected = await self.setup.is_connected(agent)
        if connected and agent.entries:
            try:
                await self.setup.connect(name, agent)
            except FileProblem as problem:
                self.events.emit(Notice(str(problem), "warning"))
        return connected

    async def _remember(self, seat: Seat) -> None:
        if seat.pane and not self.panes.was_closed(seat.pane.id):
            await self._places.save(seat.pane.id, seat.place)

    def _notice_failed_resume(self, seat: Seat) -> None:
        """The conversation is not forgotten, since the cause may be another."""
        if seat.pane and seat.pane.exit_code and not (seat.was_heard or seat.pane.used):
            self._unresumable.add(seat.pane.id)
            text = f"{seat.pane.title} could not resume. Restart it to begin a new conversation."
            self.events.emit(Notice(text, "warning"))

    def _restart_wanted(self, wanted: RestartWanted) -> None:
        if wanted.id not in self._restarting:
            self._background.start(self.restart(wanted.id), "Restarting an agent")

    def _pane_closed(self, closed: PaneClosed) -> None:
        async def tidy(place: Place) -> None:
            # Whether its worktree holds work is known only once nothing writes there.
            if (seat := self._seats.pop(closed.id, None)) and seat.pane:
                await seat.pane.end()
            await self._clear_away(place)
            await self._places.forget(closed.id)

        if place := self._places.by_pane.get(closed.id):
            self._background.start(tidy(place), "Tidying up after an agent")

    async def _clear_away(self, place: Place) -> None:
        await asyncio.to_thread(remove_tree, self._files / place.files)
        if place.worktree and place.base:
            await self._branches.remove_if_spent(place.worktree, place.base)
