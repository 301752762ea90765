"""The browser's front tab, for the user to watch and drive."""

import asyncio
import base64
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from playwright.async_api import Error, Page

from sweepspace_tui.browser.tabs import BrowserTab
from sweepspace_tui.core.screens import Frame, Input, Pointed, Pressed, Scrolled, Typed

if TYPE_CHECKING:
    from sweepspace_tui.browser.browser import Browser

_LOOK_SECONDS = 0.25
_ANSWER_SECONDS = 3
_NOTCH_PIXELS = 100
_CAST = {"format": "jpeg", "quality": 70, "maxWidth": 1600, "maxHeight": 1200}
# Without a window, nothing else would act on these.
_NAVIGATION = {
    "Alt+ArrowLeft": "history.back()",
    "Alt+ArrowRight": "history.forward()",
    "F5": "location.reload()",
}
_JPEG_SIZE = re.compile(rb"\xff[\xc0\xc2]\x00\x11\x08(..)(..)", re.DOTALL)


class BrowserScreen:
    def __init__(self, browser: "Browser") -> None:
        self._browser = browser
        self._lines: list[str] = []
        self._reply = ""

    @property
    def _front(self) -> BrowserTab | None:
        return self._browser.tabs.front if self._browser.tabs else None

    async def frames(self) -> AsyncGenerator[Frame]:
        while self._browser.is_open:
            if tab := self._front:
                casting = self._cast(tab)
                try:
                    with suppress(Error):
                        async for frame in casting:
                            yield frame
                finally:
                    await casting.aclose()
            await asyncio.sleep(_LOOK_SECONDS)

    async def _cast(self, tab: BrowserTab) -> AsyncGenerator[Frame]:
        """Streams frames on a CDP session of its own. Chromium waits for each acknowledgement."""
        cdp = await tab.page.context.new_cdp_session(tab.page)
        arrived: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        cdp.on("Page.screencastFrame", arrived.put_nowait)
        last = ""
        try:
            await cdp.send("Page.startScreencast", _CAST)
            while self._front is tab:
                try:
                    events = [await asyncio.wait_for(arrived.get(), _LOOK_SECONDS)]
                except TimeoutError:
                    events = []
                events += [arrived.get_nowait() for _ in range(arrived.qsize())]
                for event in events:
                    await cdp.send("Page.screencastFrameAck", {"sessionId": event["sessionId"]})
                data = events[-1]["data"] if events else last
                # A still page sends nothing, and a change is lost while frames wait to be read.
                if len(events) > 1 or not data:
                    shot = {"format": "jpeg", "quality": _CAST["quality"]}
                    data = (await cdp.send("Page.captureScreenshot", shot))["data"]
                if data != last:
                    last = data
                    yield _frame(base64.b64decode(data))
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(cdp.detach(), _ANSWER_SECONDS)

    async def text(self) -> str:
        if not (tab := self._front):
            return ""
        if tab.dialog:
            lines = [tab.dialog.message, self._reply, "Enter answers OK, and Escape cancels."]
        else:
            # A page whose request waits for a card does not answer.
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    self._lines = await self._browser.lines(tab, for_user=True)
            lines = self._lines
        return self._browser.redact("\n".join([tab.page.url, *lines]))

    async def send(self, event: Input) -> None:
        if not (tab := self._front):
            return
        if not isinstance(event, Scrolled) and getattr(event, "what", "") != "move":
            self._browser.user_acted()
        # An error would quote the input.
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                await (self._answer(tab, event) if tab.dialog else _pass_on(tab.page, event))

    async def _answer(self, tab: BrowserTab, event: Input) -> None:
        assert tab.dialog
        if isinstance(event, Typed) and tab.dialog.type == "prompt":
            self._reply += event.text
        elif event == Pressed("Backspace"):
            self._reply = self._reply[:-1]
        elif event in (Pressed("Enter"), Pressed("Escape")):
            dialog, reply, tab.dialog, self._reply = tab.dialog, self._reply, None, ""
            await (dialog.accept(reply) if event == Pressed("Enter") else dialog.dismiss())


async def _pass_on(page: Page, event: Input) -> None:
    if isinstance(event, Typed):
        keyboard = page.keyboard
        await (keyboard.type if len(event.text) == 1 else keyboard.insert_text)(event.text)
    elif isinstance(event, Pressed):
        script = _NAVIGATION.get(event.key)
        await (page.evaluate(script) if script else page.keyboard.press(event.key))
    else:
        width, height = await page.evaluate("[innerWidth, innerHeight]")
        await page.mouse.move(event.x * width, event.y * height)
        if not isinstance(event, Pointed):
            await page.mouse.wheel(0, event.notches * _NOTCH_PIXELS)
        elif event.what != "move":
            await (page.mouse.down if event.what == "down" else page.mouse.up)(button=event.button)


def _frame(jpeg: bytes) -> Frame:
    found = _JPEG_SIZE.search(jpeg)
    assert found
    return Frame(jpeg, int.from_bytes(found[2]), int.from_bytes(found[1]))
