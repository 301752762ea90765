"""The one screen that is not a dialog: top bar, a view, status line and hints."""

import asyncio
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from sweepspace_tui.api.overview import AllProjects
from sweepspace_tui.core.screens import ScreenWanted
from sweepspace_tui.policy.asks import CardsChanged
from sweepspace_tui.terminal.events import PaneChanged
from sweepspace_tui.ui.cards.presenter import CardPresenter
from sweepspace_tui.ui.frame.dialogs import ExitRequest, Help, Notices, Quit
from sweepspace_tui.ui.frame.folder_picker import FolderPicker
from sweepspace_tui.ui.frame.navigator import Navigator
from sweepspace_tui.ui.frame.palette import Palette, run_in
from sweepspace_tui.ui.frame.status_line import StatusLine
from sweepspace_tui.ui.frame.top_bar import TopBar
from sweepspace_tui.ui.keys.keymap import KeyAction
from sweepspace_tui.ui.keys.spelling import key_label, types
from sweepspace_tui.ui.kit.commands import Command, HasCommands, available_commands, keymap
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.hints import Hints
from sweepspace_tui.ui.kit.picker import PickerItem
from sweepspace_tui.ui.kit.selection import MenuWanted, ShowsCode, code_in_front
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import flow, listen
from sweepspace_tui.ui.sidebar.sidebar import Sidebar
from sweepspace_tui.ui.views import VIEWS, make_view
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.context.prompts import Prompt


class MainScreen(HasCommands, Screen[None]):
    AUTO_FOCUS = ""
    KEYS = [
        *(
            Command(str(number), f"Go to {title}", f"show_view({title!r})")
            for number, title in enumerate(VIEWS, 1)
        ),
        Command("w ctrl+w", "Go to the next thing that waits for you", "next_waiting", "Waiting"),
        Command("I", "Inbox: all that waits for you", "inbox", "Inbox"),
        Command("O", "Projects and machines", "projects", "Projects"),
        Command("S", "Search all panes and conversations", "search_all"),
        Command("!", "Show the waiting cards", "cards", "Cards"),
        Command(".", "Use a Custom Prompt", "prompts", "Prompts"),
        Command("~", "Clear the notices, and read them again", "notices"),
        Command("", "Show the running servers", "servers"),
        Command("o", "Open a folder", "open_folder"),
        Command("d", "Detach, and leave everything running", "detach", "Detach"),
        Command("q", "Quit", "quit", "Quit"),
        Command(":", "Command palette", "palette", "Commands"),
        Command("?", "Help: all keys", "help", "Help"),
    ]
    DEFAULT_CSS = """
    MainScreen { layers: base over; overflow: hidden; }
    MainScreen > #views { height: 1fr; }
    MainScreen #opening {
        layer: over; height: 100%; content-align: center middle; color: $text-muted;
        background: $background;
    }
    MainScreen > #hints { height: 1; padding: 0 1; background: $panel; }
    MainScreen > #after-prefix {
        layer: over; dock: bottom; display: none; min-height: 2; padding: 0 1;
        background: $panel; color: $foreground;
    }
    """

    def __init__(self, workspace: Workspace, overview: AllProjects) -> None:
        super().__init__()
        self._overview = overview
        self._sidebar = Sidebar(overview)
        self._navigator = Navigator(overview, self.action_show_view)
        self._workspace = workspace
        self._views: dict[str, View] = {}
        self.view: View | None = None
        self._opening = Static(id="opening")
        self._switching = asyncio.Lock()
        self._hinted_for: object = None

    def compose(self) -> ComposeResult:
        yield TopBar(list(VIEWS), self._workspace.root.name)
        yield Container(self._sidebar, self._opening, id="views")
        yield self._navigator
        yield StatusLine(self._workspace)
        yield CardPresenter(self._workspace.asks, self._workspace.events)
        yield Hints(id="hints")
        yield Hints(id="after-prefix")

    async def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._show_hints())
        listen(self, self._workspace.events, CardsChanged, lambda _: self._show_hints())
        listen(self, self._workspace.events, PaneChanged, lambda _: self._pane_changed())
        listen(self, self._workspace.events, ScreenWanted, lambda _: self._show_soon("Bots"))
        await self.action_show_view(self._workspace.view or next(iter(VIEWS)))
        self._show_hints()

    def on_top_bar_chosen(self, event: TopBar.Chosen) -> None:
        self._show_soon(event.title)

    def on_project_list_chosen(self, event: Sidebar.Chosen) -> None:
        self._navigator.go_to(event.entry)

    def on_resize(self) -> None:
        self._sidebar.update()

    def _show_soon(self, title: str) -> None:
        # On the app's queue, as for a key: the screen cannot draw while it handles a message.
        self.app.call_later(self.action_show_view, title)

    def show_prefix(self, pending: bool) -> None:
        """The prefix was pressed in a pane, and the next key is a command."""
        bar = self.query_one("#after-prefix", Hints)
        if pending:
            bar.show(available_commands(self))
        bar.display = pending

    async def action_show_view(self, title: str) -> None:
        """Shows a view. Switches are serialised, so on return it is mounted and in front."""
        async with self._switching:
            await self._switch_to(title)

    async def _switch_to(self, title: str) -> None:
        if self.view:
            self.view.left()
            self.view.display = False
        self._workspace.view = self.query_one(TopBar).current = title
        if title not in self._views:
            await self._make_view(title)
        self.view = self._views[title]
        self.view.display, self._opening.display = True, False
        # Only the notices depend on it, and Textual would style every widget of every view anew.
        self.set_class(self.view.PROMPT_BELOW, "prompt-below", update=False)
        for rack in self.query_children("ToastRack"):
            rack.update_node_styles()
        self.view.entered()
        self.refresh_bindings()

    def set_focus(
        self, widget: Widget | None, scroll_visible: bool = True, from_app_focus: bool = False
    ) -> None:
        """Refuses focus to a hidden view, whose keys would then act out of sight."""
        around = widget.ancestors_with_self if widget else ()
        if all(node.display for node in around if isinstance(node, View)):
            super().set_focus(widget, scroll_visible, from_app_focus)

    async def _make_view(self, title: str) -> None:
        self._opening.update(f"Opening {title}…")
        self._opening.display = title != "Agents"
        self._views[title] = await make_view(title, self._workspace)
        await self.query_one("#views").mount(self._views[title])

    def on_flow_started(self) -> None:
        self.query_one(StatusLine).follow_flows()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cards":
            return self._workspace.asks.busy
        if action == "notices":
            return bool(self._workspace.notice_log.shown)
        return action != "next_waiting" or bool(self._overview.inbox)

    def action_cards(self) -> None:
        self.query_one(CardPresenter).bring_back()

    @flow
    async def action_servers(self) -> None:
        gatekeeper = (await self._workspace.services()).gatekeeper
        from sweepspace_tui.ui.cards.servers import ServersDialog

        self.app.push_screen(ServersDialog(gatekeeper))

    @flow
    async def action_search_all(self) -> None:
        await self._workspace.services()
        from sweepspace_tui.ui.search.dialog import search_everything

        await search_everything(self, self._workspace)

    def action_notices(self) -> None:
        self.app.clear_notifications()
        self.app.push_screen(Notices(self._workspace.notice_log.shown))

    def action_next_waiting(self) -> None:
        self._navigator.go_to_next()

    def action_inbox(self) -> None:
        self._navigator.show_inbox()

    def action_projects(self) -> None:
        self._navigator.show_projects()

    def on_menu_wanted(self, event: MenuWanted) -> None:
        self.action_prompts(source=event.source)

    @flow
    async def action_prompts(
        self, prompt: "Prompt | None" = None, source: ShowsCode | None = None
    ) -> None:
        from sweepspace_tui.ui.prompts.use import use_prompt

        await use_prompt(self, self._workspace, prompt, source or code_in_front(self))

    @flow
    async def action_palette(self) -> None:
        from sweepspace_tui.context.prompts import Prompt

        await self._workspace.prompts.refresh()
        prompts = [PickerItem(it, it.name, "Custom Prompt") for it in self._workspace.prompts.all]
        chosen = await show(self, Palette(available_commands(self), prompts))
        if isinstance(chosen, Prompt):
            self.action_prompts(chosen)
        elif isinstance(chosen, KeyAction):
            await self.action_show_view(chosen.group.view)
            await run_in(self._views[chosen.group.view], chosen)
        elif chosen:
            chosen.run()

    def action_help(self) -> None:
        groups: dict[str, list[Command]] = {}
        for bound in available_commands(self):
            title = "Everywhere" if bound.node is self else self._workspace.view
            groups.setdefault(title, []).append(bound.command)
        self.app.push_screen(Help(self._prefix, groups))

    @flow
    async def action_open_folder(self) -> None:
        root = self._workspace.root
        recent = [
            each for each in await self._workspace.preferences.recent_projects() if each != root
        ]
        folder = await show(self, FolderPicker(recent, root.parent))
        if folder and folder != root:
            self.app.exit(ExitRequest(open_folder=str(folder), machine=self._overview.machine))

    def action_detach(self) -> None:
        self.app.exit(ExitRequest())

    @flow
    async def action_quit(self) -> None:
        running = self._workspace.running
        if choice := await show(self, Quit(running)) if running else "stop":
            self.app.exit(ExitRequest(stop=choice == "stop"))

    @property
    def _prefix(self) -> str:
        return " or ".join(map(key_label, self._workspace.settings.current.keys.prefix))

    def _pane_changed(self) -> None:
        """Redraws the hints only if they changed, as busy agents send many events a second."""
        panes = self._workspace.panes
        facts = [
            (pane.state if pane is panes.focused else pane.state == "exited", pane.agent)
            for pane in panes.all()
        ]
        hinted = (facts, self._workspace.team.in_use)
        if hinted != self._hinted_for:
            self._hinted_for = hinted
            self._show_hints()

    def _show_hints(self) -> None:
        in_pane = self.view is not None and self.view.owns_keyboard
        self.query_one(TopBar).show_keys(self._view_keys(in_pane))
        usable = [
            bound
            for bound in available_commands(self)
            if in_pane or bound.command.priority or not self._typed_as_text(bound.command)
        ]
        if code_in_front(self).has_selection:
            usable.sort(key=lambda bound: bound.command.action != "prompts")
        self.query_one("#hints", Hints).show(
            usable, lead=f"{self._prefix}, then" if in_pane else "", pinned=2
        )

    def _view_keys(self, in_pane: bool) -> dict[str, str]:
        """The key of each view. Among panes the digits are theirs, so views have other keys."""
        among_panes = in_pane and self._workspace.view == "Agents"
        name = "agents.view_{}" if among_panes else "everywhere.go_to_{}"
        in_force, keys = keymap(), {}
        for title in VIEWS:
            if (action := name.format(title.lower())) in in_force.actions:
                keys[title] = "".join(map(key_label, in_force.keys(action)[:1]))
        return keys

    def _typed_as_text(self, command: Command) -> bool:
        key = command.keys.partition(" ")[0]
        return bool(self.focused and types(key) and self.focused.check_consume_key(key, key[0]))
