"""A Textual driver whose terminal is at the other end of a link."""

import asyncio
import contextvars
from typing import Any

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.geometry import Size
from textual.message import Message

from sweepspace_tui.core.link import ClientTerminal
from sweepspace_tui.ui.console.outer import OuterTerminal
from sweepspace_tui.ui.console.private import driver_of, use_true_colour
from sweepspace_tui.ui.console.router import Router
from sweepspace_tui.ui.console.tokens import TerminalReply, Token, Tokeniser
from sweepspace_tui.ui.kit.base_app import BaseApp


class LinkDriver(Driver):
    link: ClientTerminal

    def __init__(self, app: BaseApp[Any], **options: Any) -> None:
        super().__init__(app, **options)

        def has_true_colour() -> None:
            use_true_colour(app)
            app.theme_selector.set_depth("truecolor")

        self.outer = OuterTerminal(self.link, app.paint.depth, has_true_colour)
        self.router = Router(app, self.process_message)
        self._tokeniser = Tokeniser()
        self._unfinished: asyncio.TimerHandle | None = None
        self._written: list[str] = []

    def write(self, data: str) -> None:
        if not self._written:
            # Textual flushes its frames, but not its bell or its clipboard.
            self._loop.call_soon(self.flush)
        self._written.append(data)

    def flush(self) -> None:
        if self._written:
            text, self._written = "".join(self._written), []
            self.outer.textual_frame(text)

    def send_message(self, message: Message) -> None:
        """Posts directly, as input is read on the app's own thread."""
        self._app.post_message(message)

    def start_application_mode(self) -> None:
        self.outer.start()
        # Textual finds its app through context variables.
        context = contextvars.copy_context()
        self.link.listen(
            lambda data: context.run(self._take, data), lambda: context.run(self._resized)
        )
        self._resized()

    def disable_input(self) -> None:
        self.router.close()

    def stop_application_mode(self) -> None:
        self.disable_input()
        self.outer.painter = self.outer.overlay = None

    def close(self) -> None:
        """Textual calls this last, after the app has waited for the terminal's replies."""
        self.link.close()

    def _take(self, data: bytes) -> None:
        if self._unfinished:
            self._unfinished.cancel()
            self._unfinished = None
        self._deliver(self._tokeniser.feed(data))
        if seconds := self._tokeniser.patience:
            self._unfinished = self._loop.call_later(
                seconds, lambda: self._deliver(self._tokeniser.give_up())
            )

    def _deliver(self, tokens: list[Token]) -> None:
        self.router.feed(token for token in tokens if not isinstance(token, TerminalReply))
        for token in tokens:
            if isinstance(token, TerminalReply):
                self.outer.take_reply(token.text)

    def _resized(self) -> None:
        self._size = self.link.size
        self.outer.resized()
        self.process_message(events.Resize(Size(*self._size), Size(*self._size)))
        # A window that shrank and grew back between two looks has lost what it showed.
        self._app.call_later(self._app.refresh)


def driver_for(link: ClientTerminal) -> type[Driver]:
    return type("LinkDriver", (LinkDriver,), {"link": link})


def typed_ahead(app: App[Any]) -> bool:
    """Whether keys have arrived that the app has yet to see."""
    driver = driver_of(app)
    return isinstance(driver, LinkDriver) and driver.router.holds_keys


def link_driver(app: App[Any]) -> LinkDriver:
    driver = driver_of(app)
    assert isinstance(driver, LinkDriver)
    return driver
