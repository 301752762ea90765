"""The Bots view: the list, a conversation, What it did, and Its screen."""

import asyncio
from typing import TYPE_CHECKING

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import OptionList

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.plugins.screens import ScreenChanged
from sweepspace_tui.policy.asks import CardsChanged
from sweepspace_tui.services import Services
from sweepspace_tui.sessions.headless.spending import SpendingChanged
from sweepspace_tui.sessions.headless.transcript import EntryChanged
from sweepspace_tui.ui.bots.actions import BotActions, hire
from sweepspace_tui.ui.bots.composer import Composer
from sweepspace_tui.ui.bots.conversation import BotPanel
from sweepspace_tui.ui.bots.pickers import FilePicker
from sweepspace_tui.ui.bots.reader import Reader
from sweepspace_tui.ui.bots.roster import DOCUMENT, Roster
from sweepspace_tui.ui.cards.what_it_did import WhatItDid
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.frames import framed
from sweepspace_tui.ui.kit.view import Empty
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.library import BotsChanged
from sweepspace_tui.work.bots.routines.routines import RoutinesChanged
from sweepspace_tui.work.crew.tasks import TaskChanged

if TYPE_CHECKING:
    from sweepspace_tui.ui.its_screen.panel import ScreenPanel

_FRAME_SECONDS = 0.1
_LOOK_SECONDS = 1.5
_WIDE, _WIDE_FOR_SCREEN = 120, 180
_NEWS = (
    BotsChanged,
    RoutinesChanged,
    CardsChanged,
    EntryChanged,
    ScreenChanged,
    SpendingChanged,
    TaskChanged,
)


class BotsView(BotActions):
    PROMPT_BELOW = True
    KEYS = [
        Command("t", "Hand its screen back to the bot", "hand_back", "Hand back"),
        Command("enter m", "Write a message", "write", "Write"),
        Command("c", "Continue the bot's work", "resume", "Continue"),
        Command("s", "Stop the bot", "stop", "Stop"),
        Command("v", "Show or hide Its screen", "its_screen", "Its screen"),
        Command("t", "Take control of its screen", "take_control", "Take control"),
        Command("V", "Open Its screen in your web browser", "full_size", "Full size"),
        Command("S", "Stop all bots", "stop_all", "Stop all"),
        Command("h", "Hire a bot, or write your own", "hire", "Hire"),
        Command("e", "Edit the bot", "edit", "Edit"),
        Command("u", "Undo the bot's changes", "undo", "Undo"),
        Command("a", "Show or hide What it did", "actions", "What it did"),
        Command("y", "Copy the last reply on screen", "copy_reply", "Copy"),
        Command("f", "Open or fold all tool calls", "unfold", "Unfold"),
        Command("b", "Pick its brain and model", "brain"),
        Command("r", "Show and set the bot's routines", "routines", "Routines"),
        Command("M", "Show the bot's notes", "notes", "Notes"),
        Command("K", "Show the crew's notes", "crew_notes"),
        Command("E", "Edit the bot's file as text", "edit_file"),
        Command("N", "Start a new conversation", "forget"),
        Command("R", "Reset the bot's own computer", "reset_computer", "Reset"),
        Command("x delete", "Dismiss the bot", "dismiss", "Dismiss"),
        Command("escape", "Back to the list", "back", "Back"),
        Command("pageup", "Scroll the conversation up", "page(-1)", priority=True, name="page_up"),
        Command(
            "pagedown", "Scroll the conversation down", "page(1)", priority=True, name="page_down"
        ),
        Command(
            "ctrl+c",
            "Stop the bot",
            "typing('stop')",
            "Stop",
            priority=True,
            name="stop_while_typing",
        ),
        Command(
            "ctrl+r",
            "Continue the bot's work",
            "typing('resume')",
            "Continue",
            priority=True,
            name="resume_while_typing",
        ),
        Command(
            "ctrl+o",
            "Pick its brain and model",
            "typing('brain')",
            priority=True,
            name="brain_while_typing",
        ),
    ]
    DEFAULT_CSS = """
    BotsView #did { width: 30%; min-width: 32; max-width: 64; }
    """

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._roster, self._bot_panel = framed(Roster(services.bots), "Bots"), BotPanel(services)
        self._log = WhatItDid(services.gatekeeper.log, services.workspace.events, brief=True)
        self._log_column = framed(Vertical(self._log, id="did"), "What it did")
        self._columns = Horizontal(self._roster, self._bot_panel, self._log_column)
        self._empty = Empty(
            "No bots yet",
            "A bot is a coworker with a job and a budget, who remembers\n"
            "your conversation. The CEO takes a whole goal, and runs a team.",
            [("bots.hire", "Hire one, or write your own")],
        )
        self._panel: ScreenPanel | None = None
        self._to_panel = False
        """It gets the keyboard once it shows."""
        self._documents: dict[str, int] = {}
        self._log_toggled = self._stale = False
        self._offered: object = None
        self._drawing = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield from (self._empty, self._columns)

    async def on_mount(self) -> None:
        for kind in _NEWS:
            listen(self, self._services.workspace.events, kind, lambda _: self._show_soon())
        self.set_interval(_LOOK_SECONDS, self._look)
        await self._look()

    @property
    def owns_keyboard(self) -> bool:
        return bool(self._panel and self._panel.takes_keys)

    def entered(self) -> None:
        self._view_state.watching, self._to_panel = True, self._view_state.on_its_screen
        self.screen.set_focus(self._roster if self._view_state.selected else self)
        self.call_later(self._look)

    def left(self) -> None:
        self._view_state.watching = False
        if self._panel:
            self._panel.turn_to("", "")

    def on_unmount(self) -> None:
        self._view_state.watching = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        bots, bot, name = self._bots, self._bot, self._view_state.selected
        is_typing = self._bot_panel.composer.has_focus
        offered: object = True
        match action:
            case "typing":
                offered = is_typing and self.check_action(str(parameters[0]), ())
            case "its_screen":
                may_get_one = bot and ("browser" in bot.settings.tools or self._has_computer)
                has_one = bots.screens.of(name) or self._view_state.on_its_screen
                offered = bot and (has_one or (may_get_one and name in bots.at_work))
            case "take_control":
                offered = bots.screens.of(name) and not bots.screens.with_user(name)
            case "hand_back":
                offered = bots.screens.with_user(name)
            case "full_size":
                offered = bots.screens.of(name)
            case "write":
                offered = bot and not (bot.problem or is_typing or self.owns_keyboard)
            case "resume":
                offered = bot and bots.can_continue(name)
            case "stop":
                offered = name in bots.at_work
            case "stop_all":
                offered = bots.at_work
            case "brain":
                offered = bot and not bot.problem
            case "back":
                offered = name and (self._view_state.on_its_screen or not self._roster.has_focus)
            case "page":
                offered = not self._log.has_focus_within
            case "actions":
                offered = bot
            case "reset_computer":
                offered = self._has_computer and name not in bots.at_work
            case "edit" | "edit_file" | "dismiss" | "routines" | "notes":
                offered = name in bots.library.bots
            case "undo":
                offered = bots.records.run_ids(name)
            case "copy_reply":
                offered = self._bot_panel.display and self.check_action("unfold", ())
            case "unfold" | "forget":
                offered = bots.records.last_turn(name) or bots.records.routine_turn(name)
        return bool(offered)

    def on_click(self, event: events.Click) -> None:
        if event.widget and event.widget.id == "brain":
            self.action_brain()

    @flow
    async def on_composer_sent(self, event: Composer.Sent) -> None:
        name, text = self._view_state.selected, event.text
        try:
            await attempt(self._bots.send(name, text))
        except UserError:
            self._bot_panel.give_back(name, text)
            raise
        self._bot_panel.reader.action_scroll_end()

    @flow
    async def on_composer_mentioned(self) -> None:
        if path := await show(self, FilePicker(self._services.workspace.code_map)):
            self._bot_panel.composer.insert(f"{visible(path)} ")

    async def prefill(self, name: str, text: str) -> None:
        """Puts `text` in the bot's message box, after any draft."""
        self._view_state.selected = name
        self.action_write()
        box = self._bot_panel.composer
        gap = "\n\n" if box.text.strip() else ""
        box.move_cursor(box.insert(f"{gap}{text}\n", box.document.end).end_location)
        await self._show()

    @on(OptionList.OptionSelected)
    def action_write(self) -> None:
        self._view_state.on_its_screen &= self._bot_panel.display
        self._bot_panel.display = True
        if self._bot and not self._bot.problem:
            self._bot_panel.turn_to(self._bot.name)
            self._bot_panel.composer.display = True
            self.screen.set_focus(self._bot_panel.composer)
        else:
            self.screen.set_focus(self._bot_panel.reader)

    @on(Composer.Left)
    def action_back(self) -> None:
        self._view_state.on_its_screen &= self._bot_panel.composer.has_focus
        self._show_soon()
        self._log_toggled &= self._roster.display
        self._roster.display = True
        self.screen.set_focus(self._roster)

    async def action_typing(self, action: str) -> None:
        await self.run_action(action)

    def action_page(self, step: int) -> None:
        reader = self._bot_panel.reader
        reader.scroll_relative(y=step * (reader.size.height - 1), animate=False)

    def action_copy_reply(self) -> None:
        self._bot_panel.reader.copy_reply()

    def action_unfold(self) -> None:
        self._bot_panel.reader.toggle_all()

    async def action_actions(self) -> None:
        if self._view_state.on_its_screen:
            self._view_state.on_its_screen, self._log_toggled = False, self.size.width < _WIDE
        else:
            self._log_toggled = not self._log_toggled
        await self._show()
        if self._log_column.display:
            self.screen.set_focus(self._log.query_one("OptionList"))

    async def action_its_screen(self) -> None:
        self._view_state.on_its_screen = self._to_panel = not self._view_state.on_its_screen
        await self._show()

    async def action_take_control(self) -> None:
        self._bots.screens.take(self._view_state.selected)
        self._view_state.on_its_screen = self._to_panel = True
        await self._show()

    async def action_hand_back(self) -> None:
        self._bots.screens.hand_back(self._view_state.selected)
        if self._panel:
            self._panel.let_go()
        await self._show()

    @flow
    async def action_hire(self) -> None:
        if name := await hire(self, self._services):
            self._view_state.selected = name
            # First, since what is typed at a list that still has the keyboard runs as commands.
            self.action_write()
            await self._show()

    async def _look(self) -> None:
        """Rereads the bots' files and documents, which other programs may have changed."""
        if self.display:
            await self._bots.library.refresh()
            self._documents = await asyncio.to_thread(self._bots.documents.stamps)
            await self._show()

    @on(events.Resize)
    @on(events.DescendantFocus)
    @on(Reader.AtEdge)
    @on(Reader.LatestWanted)
    def _show_soon(self) -> None:
        if self.display and not self._stale:
            self._stale = True
            self.set_timer(_FRAME_SECONDS, self._show)

    @on(OptionList.OptionHighlighted)
    async def _show(self) -> None:
        async with self._drawing:
            self._stale = False
            self._roster.show(self._documents)
            name, bot, wide = self._view_state.selected, self._bot, self.size.width >= _WIDE
            self._empty.display, self._columns.display = not name, bool(name)
            on_screen = await self._show_screen(bot if self._view_state.on_its_screen else None)
            beside = self.size.width >= _WIDE_FOR_SCREEN and not self.owns_keyboard
            self._log_column.display = (
                bot is not None and wide != self._log_toggled and not on_screen
            )
            self._roster.display = beside if on_screen else wide or not self._log_column.display
            self._bot_panel.display = beside or not on_screen
            if bot:
                self._bot_panel.turn_to(bot.name)
                await self._bot_panel.show_bot(bot)
                if self._view_state.watching and self._bot_panel.display and self.app.app_focus:
                    await self._bots.routines.mark_read(self._bots.routines.unread(bot.name))
                if self._log_column.display:
                    await self._log.show(self._bots.records.run_ids(bot.name))
            elif document := name.removeprefix(DOCUMENT):
                await self._bot_panel.show_document(document, self._documents.get(document, 0))
            self._keep_focus()
            offered = [self.check_action(command.action, ()) for command in self.KEYS]
            if offered != self._offered:
                self._offered = offered
                self.refresh_bindings()

    async def _show_screen(self, bot: Bot | None) -> bool:
        if bot and not self._panel:
            await preload("sweepspace_tui.ui.its_screen.panel")
            from sweepspace_tui.ui.its_screen.panel import ScreenPanel

            panel = ScreenPanel(self._bots.screens, self._services.workspace.events)
            await self._columns.mount(framed(panel, "Its screen"))
            self._panel = panel
        if self._panel:
            self._panel.display = bot is not None
            watched = (bot.name, bot.title) if bot and self._view_state.watching else ("", "")
            self._panel.turn_to(*watched)
            if (
                bot
                and self._view_state.watching
                and (self._to_panel or not self._bot_panel.display)
            ):
                self.screen.set_focus(self._panel)
        self._to_panel = False
        return bot is not None

    def _keep_focus(self) -> None:
        focused = self.screen.focused
        shown = focused and all(node.display for node in focused.ancestors_with_self)
        if self._view_state.watching and (not shown or focused is self):
            inside = self._roster if self._roster.display else self._bot_panel.reader
            panel = None if self._bot_panel.display else self._panel
            self.screen.set_focus(panel or (inside if self._view_state.selected else self))
