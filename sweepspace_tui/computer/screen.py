"""The computer's desktop, for the user to watch and to drive."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.browser.screen import no_picture
from sweepspace_tui.computer import pages
from sweepspace_tui.computer.inside.constants import HEIGHT, WIDTH
from sweepspace_tui.computer.keys import x_chord
from sweepspace_tui.core.screens import FOCUS_MARK, Frame, Input, Pointed, Pressed, Scrolled, Typed
from sweepspace_tui.sandbox.containers.link import ContainerLink, ContainerStopped

BUTTONS = {"left": 1, "middle": 2, "right": 3}
_LOOK_SECONDS = 0.15
_DIGEST = 16
_NO_TEXT = (
    "Its desktop\nThe window in front is no web page, so there is only its picture. Full size "
    "shows it in your web browser. While you have control, F8 goes to the next window."
)
_OFF_THE_PAGE = f"{FOCUS_MARK} The browser's own bar. Ctrl+F6 goes back to the page."


async def picture(desk: ContainerLink, unless: str = "") -> tuple[str, bytes]:
    """A digest and a JPEG. Both are empty if the digest would be `unless`."""
    data = await desk.ask("picture", unless=unless)
    return data[:_DIGEST].decode(), data[_DIGEST:]


def wheel_turn(notches: int) -> str:
    return f"click --repeat {abs(notches)} --delay 20 {5 if notches > 0 else 4}" if notches else ""


class DesktopScreen:
    def __init__(self, desk: ContainerLink, browser: Browser) -> None:
        self._desk, self._browser = desk, browser
        self._in_order = asyncio.Lock()

    async def frames(self) -> AsyncGenerator[Frame]:
        last = ""
        with suppress(ContainerStopped):
            while True:
                digest, jpeg = await picture(self._desk, last)
                if jpeg:
                    last = digest
                    yield Frame(jpeg, WIDTH, HEIGHT)
                await asyncio.sleep(_LOOK_SECONDS)
        yield no_picture()

    async def text(self) -> str:
        with suppress(ContainerStopped):
            if self._browser.is_open and await self._desk.ask("front_window") == "browser":
                shown = await pages.shown_tabs(self._browser)
                text = await self._browser.screen.text()
                if shown and FOCUS_MARK not in text and await pages.lacks_keyboard(shown[0]):
                    return text.replace("\n", f"\n{_OFF_THE_PAGE}\n", 1)
                return text
        return _NO_TEXT

    async def send(self, event: Input) -> None:
        if not isinstance(event, Scrolled) and getattr(event, "what", "") != "move":
            self._browser.user_acted()
        async with self._in_order:
            if isinstance(event, Typed):
                await self._desk.ask("type_text", text=event.text)
            elif isinstance(event, Pressed):
                await self._desk.ask("act", script=f"key {x_chord(event.key)}\n")
            else:
                x, y = round(event.x * (WIDTH - 1)), round(event.y * (HEIGHT - 1))
                if not isinstance(event, Pointed):
                    then = wheel_turn(event.notches)
                else:
                    then = (
                        "" if event.what == "move" else f"mouse{event.what} {BUTTONS[event.button]}"
                    )
                await self._desk.ask("act", script=f"mousemove {max(x, 0)} {max(y, 0)} {then}\n")
