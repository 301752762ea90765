"""Its screen: the picture, the page's text, and who has control."""

import asyncio
import logging
import time
from contextlib import aclosing

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static
from textual.worker import Worker

from sweepspace_tui.core.events import Events
from sweepspace_tui.core.screens import Input, Pressed, Screen
from sweepspace_tui.core.text import one_line
from sweepspace_tui.plugins.screens import ScreenChanged, Screens
from sweepspace_tui.ui.cards.presenter import HOLDS_CARDS
from sweepspace_tui.ui.console.driver import link_driver
from sweepspace_tui.ui.its_screen.controls import ScreenInput
from sweepspace_tui.ui.its_screen.page_text import PageText
from sweepspace_tui.ui.its_screen.picture import ScreenPicture
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.text import OptionalText
from sweepspace_tui.ui.kit.work import listen

log = logging.getLogger(__name__)

_TEXT_SECONDS, _AFTER_INPUT_SECONDS, _RETRY_SECONDS = 0.1, 0.3, 2.0
_NOTHING_OPEN = "Its screen shows here once it opens a page, or starts its computer."
_NOT_LIVE = "Its screen cannot be read now. Trying again."
_LOST = "Control went back to the bot. What you type goes nowhere until you press Esc."


class ScreenPanel(HasCommands, Vertical, can_focus=True):
    KEYS = [
        Command("g", "Show the page's text", "screen_text", "Text"),
        Command("g", "Show the picture in graphics", "screen_graphics", "Picture"),
        Command("up", "Scroll the page's text up", "scroll_text(-1)", name="scroll_up"),
        Command("down", "Scroll the page's text down", "scroll_text(1)", name="scroll_down"),
    ]
    DEFAULT_CSS = """
    ScreenPanel { width: 2fr; }
    ScreenPanel > #head { height: 1; }
    ScreenPanel.-yours > #head { background: $panel; }
    ScreenPanel #address { width: 1fr; text-wrap: nowrap; text-overflow: ellipsis; }
    ScreenPanel #control { width: auto; padding-left: 2; }
    ScreenPanel > #remark { height: auto; color: $accent; }
    ScreenPanel PageText { width: 1fr; min-width: 48; max-width: 64; }
    ScreenPanel ScreenPicture { width: 2fr; }
    """

    def __init__(self, screens: Screens, events: Events) -> None:
        super().__init__()
        self._screens, self._events = screens, events
        self._picture, self._text = ScreenPicture(), PageText()
        self._address, self._control = Static(id="address"), Static(id="control")
        self._remark = OptionalText(id="remark")
        self._bot = self._title = self._page = ""
        self._said: object = None
        self._watched: Screen | None = None
        self._watcher: Worker[None] | None = None
        self._text_stale = asyncio.Event()
        self._input_at = 0.0
        self._is_broken = False
        self._typed_here = False
        """Keys went to this screen, and the user has not said that they are done."""

    def compose(self) -> ComposeResult:
        yield Horizontal(self._address, self._control, id="head")
        yield self._remark
        yield Horizontal(self._picture, self._text)

    def on_mount(self) -> None:
        driver = link_driver(self.app)
        self._home = self.screen
        self._picture.wants_graphics = not driver.outer.graphics.multiplexed
        driver.router.programs.append(ScreenInput(self._picture, self._has_keyboard, self._send))
        listen(self, self._events, ScreenChanged, lambda _: self.update())
        self.app.screen_change_signal.subscribe(self, lambda _: self.update())

    @property
    def takes_keys(self) -> bool:
        """Stays true after control is lost, so the rest of a password cannot run as commands."""
        yours = self._screens.with_user(self._bot)
        return self._home.focused is self and (yours or self._typed_here)

    def turn_to(self, name: str, title: str) -> None:
        """Shows this bot's screen. The name is empty while the panel is hidden."""
        if name != self._bot:
            self._typed_here = False
        self._bot, self._title = name, title
        self.update()

    def let_go(self) -> None:
        self._typed_here = False
        self.update()

    def update(self) -> None:
        screen, yours = self._screens.of(self._bot), self._screens.with_user(self._bot)
        self._watch(screen if self._picture.on_top else None)
        self._text.display = bool(screen) and not self._picture.medium.protocol
        self.set_class(yours or self._typed_here, HOLDS_CARDS)
        remark = _NOTHING_OPEN if not screen else _NOT_LIVE if self._is_broken else ""
        remark = _LOST if self._typed_here and not yours else remark
        said = (self._title, self._page, remark, yours, bool(screen), self._text.display)
        if said != self._said:
            self._said = said
            title = Content.styled(one_line(f"{self._title}'s screen"), "bold")
            self._address.update(Content.assemble(title, "  ", (self._page, "$text-muted")))
            who = ("● You have control", "bold $accent") if yours else ("Watching", "$text-muted")
            self._control.update(Content.assemble(who) if screen else "")
            self._remark.show(remark)
            self.set_class(yours, "-yours")
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        picture = self._picture
        can_switch = bool(picture.offered.protocol and self._screens.of(self._bot))
        offered = {
            "screen_text": can_switch and picture.wants_graphics,
            "screen_graphics": can_switch and not picture.wants_graphics,
            "scroll_text": self._text.display,
        }
        return offered.get(action, True)

    def action_screen_text(self) -> None:
        self._use_graphics(False)

    def action_screen_graphics(self) -> None:
        self._use_graphics(True)

    def action_scroll_text(self, rows: int) -> None:
        self._text.scroll_relative(y=rows, animate=False)

    def _use_graphics(self, wanted: bool) -> None:
        self._picture.wants_graphics = wanted
        self._text_stale.set()
        self.update()

    def _has_keyboard(self) -> bool:
        return self._picture.on_top and self.takes_keys

    def _send(self, event: Input) -> None:
        if self._screens.with_user(self._bot):
            self._typed_here, self._input_at = True, time.monotonic()
            self._screens.send(self._bot, event)
            self._text_stale.set()
        elif event == Pressed("Escape"):
            self.let_go()

    def _watch(self, screen: Screen | None) -> None:
        if screen is not self._watched:
            if self._watcher:
                self._watcher.cancel()
            self._watched, self._is_broken = screen, False
            self._forget()
            self._watcher = self.run_worker(self._follow(screen)) if screen else None

    def _forget(self) -> None:
        """Removes what is shown, as nothing keeps it up to date."""
        self._page = ""
        self._picture.clear()
        self._text.show("")

    async def _follow(self, screen: Screen) -> None:
        while True:
            try:
                async with asyncio.TaskGroup() as both:
                    both.create_task(self._follow_frames(screen))
                    both.create_task(self._follow_text(screen))
            except Exception as error:
                # A browser that has crashed must not take the window with it.
                log.warning("A bot's screen could not be read: %r", error)
            self._is_broken = True
            self._forget()
            self.update()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow_frames(self, screen: Screen) -> None:
        async with aclosing(screen.frames()) as frames:
            async for frame in frames:
                self._is_broken = False
                self._text_stale.set()
                await self._picture.draw(frame)
        raise EOFError("Its pictures have ended.")

    async def _follow_text(self, screen: Screen) -> None:
        while True:
            self._text_stale.clear()
            started = time.monotonic()
            address, _, text = (await screen.text()).partition("\n")
            self._page = one_line(address[:500])
            self.update()
            if self._text.display:
                self._text.show(text.strip("\n"))
            # The focus can move, a little after its key, and change no pixel.
            is_settled = started > self._input_at + _AFTER_INPUT_SECONDS
            is_read = self._text.display and self._screens.with_user(self._bot)
            rest = max(time.monotonic() - started, _TEXT_SECONDS)
            await asyncio.sleep(rest if is_read else 5 * rest)
            if is_settled:
                await self._text_stale.wait()
