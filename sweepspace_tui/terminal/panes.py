"""All the panes of a project."""

import asyncio
import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.limits import MAX_NAME, check_length
from sweepspace_tui.core.text import one_line
from sweepspace_tui.store.database import Database
from sweepspace_tui.system.pty import default_shell
from sweepspace_tui.system.ssh_agent import SshAgentLink
from sweepspace_tui.terminal.engines import Colors
from sweepspace_tui.terminal.events import LayoutChanged, PaneChanged, PaneClosed, RestartWanted
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.terminal.names import as_word, checked_name, unique_name
from sweepspace_tui.terminal.pane import Pane, end_panes
from sweepspace_tui.terminal.saved import SavedLayout, SavedPane
from sweepspace_tui.terminal.tabs import TabSet, Where

Size = tuple[int, int]

DEFAULT_SIZE = (80, 24)
LARGEST_SIZE = (1000, 500)
MOST_PANES = 64
# Where new panes are placed while no window says how much room there is.
_USUAL_AREA = Rect(0, 0, 200, 48)
_SAVE_SECONDS = 0.3


class Panes:
    def __init__(
        self,
        root: Path,
        events: Events,
        database: Database,
        path: Callable[[], str] = lambda: os.environ.get("PATH", os.defpath),
    ) -> None:
        """`path` gives the PATH that programs start with."""
        self.root = root
        self.tab_set = TabSet()
        self.area: Rect | None = None
        """The room that the attached window has for panes."""
        self._events, self._database, self._path = events, database, path
        self._panes: dict[str, Pane] = {}
        self._last_id = 0
        self._colors = Colors()
        self._background = Background(events)
        self._ending: set[Pane] = set()
        self._turn = asyncio.Lock()
        self._save_due = self._closed = False
        self.ssh_agent = SshAgentLink(root)
        self._saved_turns: dict[str, tuple[bool, bool]] = {}
        events.subscribe(PaneChanged, self._changed)

    def all(self) -> list[Pane]:
        """In the order of their tabs and places."""
        return [self._panes[pane_id] for pane_id in self.tab_set.ids()]

    def get(self, pane_id: str) -> Pane:
        if pane_id not in self._panes:
            raise UserError(f"There is no pane {one_line(pane_id)}. See `sweepspace pane list`.")
        return self._panes[pane_id]

    def id_of(self, id_or_name: str) -> str:
        """The id of the pane with this name. Anything else, such as an id, is returned as it is."""
        wanted = id_or_name.casefold()
        named = [pane.id for pane in self.all() if pane.title.casefold() == wanted]
        if id_or_name.isdigit() or not named:
            return id_or_name
        if named[1:]:
            raise UserError(f"Panes {', '.join(named)} have that name. Give the id of one.")
        return named[0]

    def agent_name(self, typed: str, pane_id: str = "") -> str:
        """Returns it as that pane's agent, or a new one, would have it. Raises `UserError`."""
        return checked_name(typed, self._names_but(pane_id))

    def was_closed(self, pane_id: str) -> bool:
        """Whether a pane had this id. Ids are never used twice."""
        return pane_id not in self._panes and pane_id in map(str, range(1, self._last_id + 1))

    def is_starting(self, pane_id: str) -> bool:
        """Whether its program is being replaced, or is an agent that has yet to resume."""
        pane = self._panes.get(pane_id)
        return bool(pane and pane.exit_code is None and (pane.agent or self._turn.locked()))

    @property
    def focused(self) -> Pane | None:
        return self._panes.get(self.tab_set.focus or "")

    def user_shell_pids(self) -> set[int]:
        """The processes of panes that are not an agent's."""
        return {pane.pid for pane in self._panes.values() if pane.pid and not pane.agent}

    async def load(self) -> None:
        """Bring back the last layout. Shells start afresh; nothing else runs unasked."""
        saved = await SavedLayout.read(self._database)
        self._last_id = saved.last_id
        for kept in saved.panes:
            folder = Path(kept.cwd)
            launch = Launch(kept.argv, folder, title=kept.title, agent=kept.agent)
            pane = self._make(kept.id, self._shell(folder) if kept.shell else launch, kept.size)
            self._name(pane, kept.name)
            pane.interrupted, pane.unseen = kept.interrupted, kept.unseen
            if not kept.shell and not kept.agent:
                command = one_line(shlex.join(kept.argv))
                pane.emulator.feed(
                    f"Stopped with Sweepspace, and not run again:\r\n{command}".encode()
                )
            self._panes[pane.id] = pane
        self.arrange(saved.tab_set)
        for pane in self.all():
            if pane.launch.shell:
                try:
                    await pane.start(self._variables(), self._exited)
                except UserError as error:
                    self._events.emit(Notice(str(error), "error"))
                self._events.emit(PaneChanged(pane.id))

    async def open(
        self,
        launch: Launch,
        *,
        focus: bool = True,
        size: Size | None = None,
        split: Where | None = None,
        replace: str | None = None,
        name: str = "",
    ) -> Pane:
        """With `replace`, the program takes the id, name and place of that pane's, which ends."""
        _check_size(size)
        # Once a process has started it must get an owner, even if the caller stops waiting.
        pane = await asyncio.shield(self._open(launch, focus, size, split, replace, name))
        await self._save()
        return pane

    async def open_shell(
        self,
        *,
        cwd: Path | None = None,
        focus: bool = True,
        size: Size | None = None,
        split: Where | None = None,
    ) -> Pane:
        return await self.open(self._shell(cwd or self.root), focus=focus, size=size, split=split)

    async def run_again(self, pane_id: str) -> None:
        pane = self.get(pane_id)
        if pane.agent:
            self._events.emit(RestartWanted(pane_id))
        else:
            await self.open(changed(pane.launch, on_end=None), replace=pane_id)

    async def close_pane(self, pane_id: str) -> None:
        """Returns when its processes are gone."""
        await self.dismiss(pane_id)

    def dismiss(self, pane_id: str) -> asyncio.Task[None]:
        """Removes the pane at once, and ends its processes in the background."""
        pane = self.get(pane_id)
        del self._panes[pane_id]
        self._ending.add(pane)
        self.arrange(self.tab_set.remove(pane_id))
        self._events.emit(PaneClosed(pane_id))
        return self._background.start(self._end(pane), "Closing a pane")

    def rename(self, pane_id: str, name: str) -> None:
        check_length("A name", name, MAX_NAME)
        pane = self.get(pane_id)
        agents = [it.title.casefold() for it in self.all() if it.agent]
        # A shell may share a name with other shells, but never with an agent.
        if pane.agent or name.casefold() in agents:
            name = self.agent_name(name, pane_id)
        self._name(pane, name)
        self._events.emit(PaneChanged(pane_id))
        self._save_soon()

    def arrange(self, tab_set: TabSet) -> None:
        self.tab_set = tab_set
        self._fit()
        self._save_soon()

    def focus(self, pane_id: str) -> None:
        self.arrange(self.tab_set.focus_on(pane_id))

    def change_tab(self, **changes: Any) -> None:
        """Replaces fields of the current tab."""
        if tab := self.tab_set.tab:
            self.arrange(self.tab_set.with_tab(replace(tab, **changes)))

    def set_area(self, area: Rect | None) -> None:
        """None when the window has gone."""
        self.area = area
        self._fit()

    def set_colors(self, colors: Colors) -> None:
        """Sets the colours that programs are told when they ask."""
        if colors != self._colors:
            self._colors = colors
            for pane in self._panes.values():
                pane.emulator.set_colors(colors)

    async def close(self) -> None:
        async with self._turn:
            await self._save()
            self._closed = True
            await self._background.close()
            await end_panes([*self._panes.values(), *self._ending])

    async def _open(
        self,
        launch: Launch,
        focus: bool,
        size: Size | None,
        split: Where | None,
        old_id: str | None,
        name: str,
    ) -> Pane:
        async with self._turn:
            if self._closed:
                raise UserError("Sweepspace is stopping.")
            if old_id:
                old = self.get(old_id)
                await old.end()
                pane = self._make(old_id, launch, size or old.own_size)
                pane.name, pane.interrupted = old.name, old.interrupted
                pane.unseen = old.unseen and old.exit_code is None
                pane.resize(old.emulator.size)
            elif len(self._panes) >= MOST_PANES:
                raise UserError(
                    f"{MOST_PANES} panes are open, which is the limit. Close one first."
                )
            else:
                pane = self._make(str(self._last_id + 1), launch, size)
                self._name(pane, name)
            before, placed = self.tab_set, self._placed(pane.id, split, focus)
            if self.area and not old_id:
                # The program starts at the size that it will have.
                pane.resize(placed.places(self.area).get(pane.id, self.area).body[2:])
            try:
                await pane.start(self._variables(), self._exited)
            finally:
                if old_id:
                    self._events.emit(PaneChanged(old_id))
            if old_id and old_id not in self._panes:
                await pane.end()
                raise UserError(f"Pane {old_id} was closed while it started again.")
            self._last_id = max(self._last_id, int(pane.id))
            self._panes[pane.id] = pane
            self.arrange(placed if self.tab_set is before else self._placed(pane.id, split, focus))
            return pane

    def _variables(self) -> dict[str, str]:
        return {"PATH": self._path(), **self.ssh_agent.refresh()}

    def _changed(self, event: PaneChanged) -> None:
        """Saves how each agent stands as that changes, since a crash gives no later chance."""
        pane = self._panes.get(event.id)
        if pane and pane.agent and self._saved_turns.get(pane.id) != _turn_of(pane):
            self._saved_turns[pane.id] = _turn_of(pane)
            self._save_soon()

    def _placed(self, pane_id: str, split: Where | None, focus: bool) -> TabSet:
        tab_set = self.tab_set
        if pane_id not in tab_set.ids():
            tab_set = tab_set.add(pane_id, split, self.area or _USUAL_AREA)
        return tab_set.focus_on(pane_id) if focus else tab_set

    def _make(self, pane_id: str, launch: Launch, size: Size | None) -> Pane:
        pane = Pane(pane_id, launch, size or DEFAULT_SIZE, self._events)
        pane.own_size = size
        pane.emulator.set_colors(self._colors)
        return pane

    def _name(self, pane: Pane, name: str) -> None:
        if pane.agent:
            name = unique_name(as_word(name) or pane.address, self._names_but(pane.id))
        pane.name = one_line(name)

    def _names_but(self, pane_id: str) -> list[str]:
        others = [pane for pane in self._panes.values() if pane.id != pane_id]
        return [pane.title for pane in others] + [pane.address for pane in others if pane.agent]

    def _shell(self, folder: Path) -> Launch:
        return Launch(default_shell(), folder if folder.is_dir() else self.root, shell=True)

    def _fit(self) -> None:
        places = self.tab_set.places(self.area) if self.area else {}
        for pane in self._panes.values():
            if pane.id in places:
                pane.resize(places[pane.id].body[2:])
            elif pane.own_size and not self.area:
                pane.resize(pane.own_size)
        self._events.emit(LayoutChanged())

    def _exited(self, pane: Pane) -> None:
        if self._panes.get(pane.id) is not pane:
            return
        # `exit` passes on the last command's failure. A shell that was killed, or that failed
        # before anything was typed, has something to tell.
        code = pane.exit_code or 0
        if pane.launch.shell and (code == 0 or (code > 0 and pane.used)):
            self.dismiss(pane.id)
        else:
            self._events.emit(PaneChanged(pane.id))

    async def _end(self, pane: Pane) -> None:
        await pane.end()
        self._ending.discard(pane)
        await self._save()

    def _save_soon(self) -> None:
        async def save() -> None:
            await asyncio.sleep(_SAVE_SECONDS)
            if self._save_due:
                await self._save()

        if not self._save_due and not self._closed:
            self._save_due = True
            self._background.start(save(), "Saving the layout")

    async def _save(self) -> None:
        self._save_due = False
        if not self._closed:
            panes = list(map(_to_keep, self.all()))
            await SavedLayout(self.tab_set, panes, self._last_id).write(self._database)


def _turn_of(pane: Pane) -> tuple[bool, bool]:
    """Whether a stop now would interrupt its agent, and whether that has finished unseen."""
    if not pane.agent or pane.exit_code is not None:
        return False, False
    return pane.in_turn or pane.interrupted, pane.unseen


def _to_keep(pane: Pane) -> SavedPane:
    launch = pane.launch
    interrupted, unseen = _turn_of(pane)
    return SavedPane(
        id=pane.id,
        # An agent's arguments may hold its token, and are made anew at each start.
        argv=[launch.agent] if launch.agent else list(launch.argv),
        cwd=str(pane.folder() if launch.shell else launch.cwd),
        title=launch.title,
        name=pane.name,
        agent=launch.agent,
        shell=launch.shell,
        size=pane.own_size,
        interrupted=interrupted,
        unseen=unseen,
    )


def _check_size(size: Size | None) -> None:
    if size and not (2 <= size[0] <= LARGEST_SIZE[0] and 1 <= size[1] <= LARGEST_SIZE[1]):
        raise UserError("A pane's size is from 2x1 to {}x{}.".format(*LARGEST_SIZE))
