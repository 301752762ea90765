"""The browser's front tab, for the user to watch and drive."""

import asyncio
import base64
import io
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from PIL import Image, ImageDraw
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
_SILENT = "(The page does not answer now. Any text below is from before.)"
_JPEG_SIZE = re.compile(rb"\xff[\xc0\xc2]\x00\x11\x08(..)(..)", re.DOTALL)


class BrowserScreen:
    def __init__(self, browser: "Browser") -> None:
        self._browser = browser
        self._last: tuple[BrowserTab | None, str, list[str]] = None, "", []
        self._reply = ""

    @property
    def _front(self) -> BrowserTab | None:
        return self._browser.tabs.front if self._browser.tabs else None

    async def frames(self) -> AsyncGenerator[Frame]:
        while self._browser.is_open:
            if tab := self._front:
                casting = self._cast(tab)
                try:
                    with suppress(Error, TimeoutError):
                        async for frame in casting:
                            yield frame
                finally:
                    await casting.aclose()
            # That tab has gone, or gives no picture.
            yield no_picture()
            await asyncio.sleep(_LOOK_SECONDS)

    async def _cast(self, tab: BrowserTab) -> AsyncGenerator[Frame]:
        """Streams frames on a CDP session of its own. Chromium waits for each acknowledgement."""
        cdp = await tab.page.context.new_cdp_session(tab.page)
        arrived: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        cdp.on("Page.screencastFrame", arrived.put_nowait)

        # Python 3.11's `wait_for` drops a cancellation that comes together with the result.
        async def send(method: str, given: dict[str, Any]) -> Any:
            async with asyncio.timeout(_ANSWER_SECONDS):
                return await cdp.send(method, given)

        last, last_cast, is_checked = "", "", False
        try:
            await send("Page.startScreencast", _CAST)
            while self._front is tab:
                try:
                    async with asyncio.timeout(_LOOK_SECONDS):
                        events = [await arrived.get()]
                except TimeoutError:
                    events = []
                events += [arrived.get_nowait() for _ in range(arrived.qsize())]
                for event in events:
                    await send("Page.screencastFrameAck", {"sessionId": event["sessionId"]})
                data = last
                if events and events[-1]["data"] != last_cast:
                    data = last_cast = events[-1]["data"]
                    is_checked = False
                # The stream drops frames, the last too, and a still page sends none.
                if len(events) > 1 or not (events or is_checked):
                    shot = {"format": "jpeg", "quality": _CAST["quality"]}
                    data, is_checked = (
                        (await send("Page.captureScreenshot", shot))["data"],
                        not events,
                    )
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
            url = tab.page.url
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    lines = await self._browser.lines(tab, for_user=True)
                self._last = tab, url, lines
            except (Error, TimeoutError):
                lines = [_SILENT, *(self._last[2] if self._last[:2] == (tab, url) else ())]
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


@cache
def no_picture() -> Frame:
    """Takes the place of a picture that is no longer live."""
    picture, file = Image.new("RGB", (1280, 800), "#303030"), io.BytesIO()
    ImageDraw.Draw(picture).text((640, 400), "No live picture", "white", anchor="mm", font_size=96)
    picture.save(file, "JPEG")
    return Frame(file.getvalue(), *picture.size)


def _frame(jpeg: bytes) -> Frame:
    found = _JPEG_SIZE.search(jpeg)
    assert found
    return Frame(jpeg, int.from_bytes(found[2]), int.from_bytes(found[1]))
