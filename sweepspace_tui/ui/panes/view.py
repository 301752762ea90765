"""The Agents view and its commands."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.limits import MAX_NAME, check_length
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.terminal import layout
from sweepspace_tui.terminal.events import LayoutChanged, PaneChanged
from sweepspace_tui.terminal.layout import Side
from sweepspace_tui.terminal.tabs import NUMBERS, Where
from sweepspace_tui.ui.console.driver import link_driver
from sweepspace_tui.ui.console.tokens import Paste
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import ask_text, ask_until_taken, confirm
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.selection import ShowsCode
from sweepspace_tui.ui.kit.view import Empty, View
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.ui.panes.controls import PaneInput
from sweepspace_tui.ui.panes.copy_keys import PaneGridWithCopyKeys
from sweepspace_tui.ui.panes.decorations import state_words
from sweepspace_tui.ui.team.chat import TeamChat
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.context.excerpts import Excerpt

_SIDES: dict[Side, str] = {"left": "H", "right": "L", "up": "K", "down": "J"}
_RESIZE_CELLS = {"left": -4, "right": 4, "up": -2, "down": 2}
# After the prefix a digit is a pane's, so each view has another key there.
_VIEW_KEYS = {
    "Board": "b",
    "Bots": "B",
    "Map": "M",
    "Savings": "$",
    "Settings": "comma",
    "Changes": "C",
}
_WITHOUT_A_PANE = ("start_agent", "add_agents", "shell", "leave_for")
_AMONG_SEVERAL = ("focus", "swap", "resize", "even", "zoom", "list")


class AgentsView(ShowsCode, View):
    PROMPT_BELOW = True
    KEYS = [
        Command("R", "Run this pane's program again", "run_again", "Run again"),
        Command("a", "Start an agent", "start_agent", "Agent"),
        Command("n", "New shell", "shell", "Shell"),
        Command("tab", "Next pane", "step_pane(1)", "Next"),
        Command("c", "Write in Team chat", "chat", "Chat"),
        Command("x", "Close this pane", "close", "Close"),
        Command("z", "Zoom this pane, or back", "zoom", "Zoom"),
        Command("[ pageup", "Scroll back, select and copy", "read", "Scroll"),
        Command("/", "Search this pane", "search", "Search"),
        Command(
            "| %", "Split: a shell to the right", "split('right')", "Split", name="split_right"
        ),
        Command('- "', "Split: a shell below", "split('down')", "Below", name="split_down"),
        Command("t", "New tab", "split('tab')", "Tab"),
        Command(">", "Next tab", "step_tab(1)", "Next tab"),
        Command("<", "Previous tab", "step_tab(-1)"),
        Command("shift+tab", "Previous pane", "step_pane(-1)"),
        Command("g", "Go to a pane by name", "go_to"),
        *(Command(it, f"Go to pane {it}", f"jump({it!r})", name=f"pane_{it}") for it in NUMBERS),
        *(
            Command(key, f"Leave for {view}", f"leave_for({view!r})", name=f"view_{view.lower()}")
            for view, key in _VIEW_KEYS.items()
        ),
        *(Command(side, f"Focus {side}", f"focus({side!r})") for side in _SIDES),
        *(
            Command(
                f"shift+{side}", f"Move this pane {side}", f"swap({side!r})", name=f"move_{side}"
            )
            for side in _SIDES
        ),
        *(
            Command(
                f"ctrl+{side} {letter}",
                f"Resize: move the edge {side}",
                f"resize({side!r})",
                name=f"resize_{side}",
            )
            for side, letter in _SIDES.items()
        ),
        Command("=", "Make the panes even", "even"),
        Command("l", "Stack the panes, or tile them", "list"),
        Command("m", "Move this pane to the next tab", "send_to_tab"),
        Command("r", "Rename this pane", "rename"),
        Command("T", "Rename this tab", "rename_tab"),
        Command("R", "Restart agent", "restart_agent"),
        Command("u", "Undo a turn of this agent", "undo"),
        Command("", "Add more agents", "add_agents"),
        Command("]", "Paste what was last copied here", "paste"),
    ]
    DEFAULT_CSS = """
    AgentsView { layers: base over; }
    AgentsView.with-chat > #terminals { margin-bottom: 1; }
    AgentsView > #terminals { layers: grid over; height: 1fr; }
    AgentsView > #terminals > PaneGrid { layer: grid; }
    AgentsView > #terminals > Empty { layer: over; background: $background; }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._panes, self._events = workspace, workspace.panes, workspace.events
        self._grid = PaneGridWithCopyKeys(self._panes, self._events)
        self._controls = PaneInput(self._grid)
        self._empty = Empty(
            "No panes yet",
            "Agents and shells run here side by side, and go on when you detach.",
            [
                ("agents.start_agent", "Start an agent"),
                ("agents.shell", "Open a shell"),
                ("everywhere.help", "See all keys"),
            ],
        )
        self._offered_for: object = None

    def compose(self) -> ComposeResult:
        yield Container(self._grid, self._empty, id="terminals")
        yield TeamChat(self._workspace.team, self._events)

    def on_mount(self) -> None:
        link_driver(self.app).router.programs.append(self._controls)
        listen(self, self._events, LayoutChanged, lambda _: self._changed())
        listen(self, self._events, PaneChanged, lambda _: self._changed())
        self._changed()

    @property
    def owns_keyboard(self) -> bool:
        scrollback = self._grid.scrollback
        in_pane = self.screen.focused is self._grid and self._panes.focused is not None
        return in_pane and not (scrollback and scrollback.by_keyboard)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        pane, tab_set = self._panes.focused, self._panes.tab_set
        if pane is None or tab_set.tab is None:
            return action in _WITHOUT_A_PANE
        if action == "jump":
            return parameters[0] in tab_set.numbers.values()
        if action in _AMONG_SEVERAL:
            return tab_set.tab.tree != pane.id or tab_set.tab.zoomed or tab_set.tab.listed
        return {
            "chat": self._workspace.team.in_use,
            "run_again": pane.state == "exited",
            "restart_agent": pane.state != "exited" and pane.agent is not None,
            "undo": pane.agent is not None,
            "step_pane": len(tab_set.ids()) > 1,
            "send_to_tab": len(tab_set.ids()) > 1,
            "step_tab": len(tab_set.tabs) > 1,
        }.get(action, True)

    @property
    def has_selection(self) -> bool:
        return bool(self._grid.scrollback and self._grid.scrollback.by_keyboard)

    def selected_code(self) -> "Excerpt | None":
        from sweepspace_tui.context.excerpts import Excerpt

        pane = self._panes.focused
        if not (pane and (text := self._grid.selection_in(pane).strip("\n").rstrip())):
            return None
        return Excerpt(f"{count(len(text.splitlines()), 'line')} from the pane {pane.title}", text)

    async def changes_shown(self) -> "Excerpt | None":
        """Those of the agent in front, if it has a branch of its own."""
        from sweepspace_tui.context.excerpts import of_diff

        services = await self._workspace.services()
        crew, pane = services.crew, self._panes.focused
        if not (pane and crew.agent_panes.at(name := pane.launch.cwd.name) is pane):
            return None
        task = crew.by_hand.task_at(name)
        diff = await (crew.merger.diff(task.id) if task else crew.agent_branches.diff(name))
        return await of_diff(diff, f"The changes of {pane.title}") if diff else None

    def code_used(self) -> None:
        self._grid.copied = None
        self._grid.leave_scrollback()
        self.screen.set_focus(self._grid)

    @flow
    async def action_start_agent(self) -> None:
        from sweepspace_tui.ui.agents.start import start_agent

        await start_agent(self, self._workspace.agents)

    @flow
    async def action_add_agents(self) -> None:
        from sweepspace_tui.ui.agents.install import add_more_agents

        await add_more_agents(self, self._workspace.agents)

    @flow
    async def action_shell(self) -> None:
        await attempt(self._panes.open_shell())

    @flow
    async def action_split(self, where: Where) -> None:
        folder = self._panes.focused.folder() if self._panes.focused else None
        await attempt(self._panes.open_shell(cwd=folder, split=where))

    @flow
    async def action_close(self) -> None:
        if pane := self._panes.focused:
            running = await asyncio.to_thread(pane.running)
            warning = f"{running} is still running. Closing ends it."
            if not running or await confirm(self, f"Close {pane.title}?", warning, "Close"):
                self._panes.dismiss(pane.id)

    @flow
    async def action_run_again(self) -> None:
        if pane := self._panes.focused:
            await attempt(self._panes.run_again(pane.id))

    @flow
    async def action_restart_agent(self) -> None:
        if pane := self._panes.focused:
            warning = "It is in the middle of a turn, which will stop. Its conversation is kept."
            title = f"Restart {pane.title}?"
            if pane.state == "idle" or await confirm(self, title, warning, "Restart"):
                await attempt(self._panes.run_again(pane.id))

    @flow
    async def action_undo(self) -> None:
        if (pane := self._panes.focused) and (driver := self._workspace.agents.driver_of(pane.id)):
            services = await self._workspace.services()
            await preload("sweepspace_tui.ui.undo.dialog")
            from sweepspace_tui.ui.undo.dialog import undo

            await undo(self, services.checkpoints, [driver.owner.key])

    @flow
    async def action_rename(self) -> None:
        if pane := self._panes.focused:

            async def take(name: str) -> None:
                self._panes.rename(pane.id, name)

            hint = "Empty for its own name"
            await ask_until_taken(self, "Rename this pane", pane.title, hint, take)

    @flow
    async def action_rename_tab(self) -> None:
        if tab := self._panes.tab_set.tab:
            name = await ask_text(self, "Rename this tab", tab.name, "Empty for its panes' names")
            if name is not None:
                check_length("A name", name, MAX_NAME)
                self._panes.change_tab(name=one_line(name))

    @flow
    async def action_go_to(self) -> None:
        numbers = self._panes.tab_set.numbers
        choices = [
            PickerItem(
                pane.id,
                f"{numbers.get(pane.id, ' ')} {pane.title}",
                f"{state_words(pane)}  {pane.reports.title}",
            )
            for pane in self._panes.all()
        ]
        if pane_id := await choose(self, "Go to a pane", choices):
            self._panes.focus(self._panes.get(pane_id).id)

    def action_jump(self, number: str) -> None:
        self._panes.focus({it: pane for pane, it in self._panes.tab_set.numbers.items()}[number])
        self.screen.set_focus(self._grid)

    async def action_leave_for(self, view: str) -> None:
        await self.app.run_action(f"show_view({view!r})", self.screen)

    def action_chat(self) -> None:
        self.query_one(TeamChat).write()

    def on_team_chat_left(self) -> None:
        self.screen.set_focus(self._grid)

    def action_step_pane(self, step: int) -> None:
        tab_set = self._panes.tab_set
        if tab_set.focus and (area := self._panes.area):
            ids = [pane for tab in tab_set.tabs for pane in tab.order(area)]
            self._panes.focus(ids[(ids.index(tab_set.focus) + step) % len(ids)])

    def action_step_tab(self, step: int) -> None:
        tab_set = self._panes.tab_set
        self._panes.arrange(replace(tab_set, current=(tab_set.current + step) % len(tab_set.tabs)))

    def action_focus(self, side: Side) -> None:
        tab, area = self._panes.tab_set.tab, self._panes.area
        if tab and area and (other := tab.neighbour(area, side)):
            self._panes.focus(other)

    def action_swap(self, side: Side) -> None:
        if (tab := self._panes.tab_set.tab) and (area := self._panes.area):
            self._panes.change_tab(tree=tab.move(area, side).tree)

    def action_resize(self, side: Side) -> None:
        if (tab := self._panes.tab_set.tab) and (area := self._panes.area):
            near: Side = "left" if side in ("left", "right") else "up"
            far: Side = "right" if near == "left" else "down"
            edge = far if layout.neighbour(tab.tree, area, tab.focus, far) else near
            self._panes.change_tab(
                tree=layout.move_edge(tab.tree, area, tab.focus, edge, _RESIZE_CELLS[side])
            )

    def action_even(self) -> None:
        if tab := self._panes.tab_set.tab:
            self._panes.change_tab(tree=layout.even(tab.tree))

    def action_zoom(self) -> None:
        if tab := self._panes.tab_set.tab:
            self._panes.change_tab(zoomed=not tab.zoomed)

    def action_list(self) -> None:
        if tab := self._panes.tab_set.tab:
            self._panes.change_tab(listed=not tab.listed, zoomed=False)

    def action_send_to_tab(self) -> None:
        tab_set = self._panes.tab_set
        if tab_set.focus and self._panes.area:
            self._panes.arrange(tab_set.send_to_next_tab(tab_set.focus, self._panes.area))

    def action_read(self) -> None:
        self._grid.read_by_keyboard()

    def action_search(self) -> None:
        self._grid.action_search()

    def action_paste(self) -> None:
        if self.app.clipboard:
            self._controls.take(Paste(self.app.clipboard))

    def _changed(self) -> None:
        pane, tab_set = self._panes.focused, self._panes.tab_set
        self._empty.display = pane is None
        # A pane after the ninth has no number, and so changes no key.
        facts = (pane, pane and pane.state == "exited", len(tab_set.numbers), len(tab_set.tabs))
        if facts != self._offered_for:
            self._offered_for = facts
            self.refresh_bindings()
