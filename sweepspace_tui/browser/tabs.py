"""The tabs of one running browser, and the handling of their events."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import (
    BrowserContext,
    CDPSession,
    Dialog,
    Download,
    Error,
    Frame,
    Page,
    Request,
    WebSocket,
)

from sweepspace_tui.browser import controls
from sweepspace_tui.browser.secrets import Secrets, has_card_number
from sweepspace_tui.browser.traffic import Traffic
from sweepspace_tui.core.background import ignore_unheard_failure

MOST_TABS = 12
_REPLY_SECONDS = 2
_WORLD = "sweepspace"
_PHONE_WIDTH = 390
_PHONE_SCREEN = {"width": _PHONE_WIDTH, "height": 844, "deviceScaleFactor": 1, "mobile": True}
_PHONE_AGENT = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{}.0.0.0 Mobile Safari/537.36"
)


@dataclass(eq=False)
class BrowserTab:
    page: Page
    cdp: "asyncio.Task[CDPSession]" = field(init=False)
    seen: list[str] | None = None
    """Its lines as the bot last got them. None on a page that is new to the bot."""
    moved: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when it goes to another page."""
    dialog: Dialog | None = None
    phone: bool = False
    arrived_at: float = 0
    busy: bool = False
    """When it was last read, it was marked as loading."""
    unfinished: str = ""
    """Why its last reading may not be the whole page."""

    async def emulate_phone(self, on: bool) -> None:
        """It keeps the same profile and logins."""
        cdp, browser = await self.cdp, self.page.context.browser
        assert browser
        if on:
            await cdp.send("Emulation.setDeviceMetricsOverride", _PHONE_SCREEN)
        else:
            await cdp.send("Emulation.clearDeviceMetricsOverride")
        await cdp.send("Emulation.setTouchEmulationEnabled", {"enabled": on})
        agent = _PHONE_AGENT.format(browser.version.partition(".")[0]) if on else ""
        await cdp.send("Emulation.setUserAgentOverride", {"userAgent": agent})
        self.phone = on

    async def phone_fit(self) -> str:
        """Says whether the page fits a phone's width, which its text cannot show."""
        width = await self.page.evaluate("document.documentElement.scrollWidth")
        fits = f"does not fit: it is {width} px wide" if width > _PHONE_WIDTH else "fits"
        return f"(as a phone, {_PHONE_WIDTH} px wide; the page {fits})"


class Tabs:
    def __init__(
        self,
        context: BrowserContext,
        traffic: Traffic,
        secrets: Secrets,
        on_input: Callable[[], None],
    ) -> None:
        self.all: list[BrowserTab] = []
        self.front: BrowserTab | None = None
        self.download: Download | None = None
        self.loading: dict[Request, float] = {}
        """Requests for pages and data, by when they began."""
        self.data_at = 0.0
        """When a page last got data or a script."""
        self.leaving_at = 0.0
        """When a tab's page asked for another, until the request for that begins."""
        self.pointer: tuple[int, int] | None = None
        """Where on the screen a page last saw the mouse pointer."""
        self.presses = 0
        """Counts the keys and buttons that pages have got."""
        self.change_count = 0
        """Counts what could have changed a page."""
        self.changed = asyncio.Event()
        self._context, self._traffic, self._secrets = context, traffic, secrets
        self._on_input = on_input
        context.on("page", self._opened)
        context.on("request", self._began)
        context.on("requestfinished", self._ended)
        context.on("requestfailed", self._ended)
        for page in context.pages:
            self._opened(page)

    async def current(self) -> BrowserTab:
        tab = self.front or await self.new()
        await asyncio.shield(tab.cdp)
        return tab

    async def new(self) -> BrowserTab:
        page = await self._context.new_page()
        return next(tab for tab in self.all if tab.page is page)

    async def close(self, tab: BrowserTab) -> None:
        """Opens a blank tab first if this is the last, or the browser would exit."""
        if self.all == [tab]:
            await self.new()
        await tab.page.close()

    def awaited(self, since: float = 0) -> list[Request]:
        """What the front tab still waits for, of the requests that began after `since`."""
        tab, found = self.front, []
        for request, at in self.loading.items():
            if not tab or at < since or request.url in self._traffic.shared_workers:
                continue
            try:
                is_here = request.frame.page is tab.page and not request.frame.is_detached()
            except Error:
                # It is a worker's, or the first of a new tab.
                is_here = bool(since)
            # What the page before waited for may never be reported as failed.
            if is_here and (at > tab.arrived_at - 1 or request.resource_type == "document"):
                found.append(request)
        return found

    def _note_change(self) -> None:
        self.change_count += 1
        self.changed.set()

    def _arrived(self) -> None:
        self.leaving_at = 0
        self.changed.set()

    def _opened(self, page: Page) -> None:
        tab = self.front = BrowserTab(page)
        if self.all:
            self._traffic.note(f"Tab {len(self.all) + 1} has opened, and you are in it now.")
        self.all.append(tab)
        tab.cdp = asyncio.create_task(self._prepare(tab))
        tab.cdp.add_done_callback(ignore_unheard_failure)
        page.on("close", lambda _: self._closed(tab))
        page.on("crash", lambda _: self._crashed(tab))
        page.on("dialog", lambda dialog: self._asked(tab, dialog))
        page.on("dialogclosed", lambda _: setattr(tab, "dialog", None))
        page.on("websocket", self._connected)
        page.on("download", self._downloading)
        page.on("framenavigated", self._frame_moved)
        self._note_change()

    async def _prepare(self, tab: BrowserTab) -> CDPSession:
        def moved(event: dict[str, Any]) -> None:
            self._arrived()
            if "parentId" not in event["frame"]:
                tab.seen, tab.arrived_at = None, time.monotonic()
                tab.moved.set()
                self._left(tab)

        def leaving(event: dict[str, Any]) -> None:
            if event["disposition"] == "currentTab" and event["url"].startswith("http"):
                self.leaving_at = time.monotonic()
                self._note_change()

        cdp = await self._context.new_cdp_session(tab.page)
        cdp.on("Page.frameNavigated", moved)
        cdp.on("Page.frameRequestedNavigation", leaving)
        cdp.on("Page.navigatedWithinDocument", lambda _: self._arrived())
        await self._listen(cdp)
        if len(self.all) > MOST_TABS:
            self._traffic.note(f"The oldest tab was closed, as {MOST_TABS} is the most.")
            await self.all[0].page.close()
        return cdp

    async def _frame_moved(self, frame: Frame) -> None:
        if frame.parent_frame and frame.url.startswith("http"):
            # Only a frame in a process of its own has a session, and needs one.
            with suppress(Error):
                await self._listen(await self._context.new_cdp_session(frame))

    async def _listen(self, cdp: CDPSession) -> None:
        cdp.on("Runtime.bindingCalled", self._told)
        script = {"source": controls.WATCH, "worldName": _WORLD, "runImmediately": True}
        await asyncio.gather(
            cdp.send("Page.enable"),
            cdp.send("Runtime.enable"),
            cdp.send(
                "Runtime.addBinding", {"name": controls.BINDING, "executionContextName": _WORLD}
            ),
            cdp.send("Page.addScriptToEvaluateOnNewDocument", script),
        )

    def _told(self, event: dict[str, Any]) -> None:
        if event["name"] != controls.BINDING:
            return
        if not (told := json.loads(event["payload"])):
            self.presses += 1
            self._on_input()
        elif "at" in told:
            self.pointer = round(told["at"][0]), round(told["at"][1])
        elif told["secret"] or has_card_number(told["value"]):
            self._secrets.typed(told["value"], told["field"])

    def _left(self, tab: BrowserTab) -> None:
        if (interaction := self._traffic.interactions.get(tab.page)) and interaction.left is None:
            interaction.left = time.monotonic()
        self._note_change()

    def _closed(self, tab: BrowserTab) -> None:
        self.all.remove(tab)
        self.loading.clear()
        self._left(tab)
        if self.front is tab:
            self.front = self.all[-1] if self.all else None
            if self.front:
                self.front.seen = None
                self._traffic.note(f"The tab has closed. You are in tab {len(self.all)} now.")

    async def _crashed(self, tab: BrowserTab) -> None:
        self._traffic.note("The tab crashed. Open its address again.")
        with suppress(Error):
            await self.close(tab)

    async def _asked(self, tab: BrowserTab, dialog: Dialog) -> None:
        if self._traffic.by_user or dialog.type in ("confirm", "prompt"):
            tab.dialog = dialog
            self._note_change()
            return
        if dialog.type == "alert":
            self._traffic.note(f'The page showed an alert: "{dialog.message[:500]}"')
        with suppress(Error):
            await dialog.accept()

    def _downloading(self, download: Download) -> None:
        self.download = download
        self._traffic.note(
            f'The page offers the file "{download.suggested_filename}". To keep it, call '
            "`browser_download`."
        )
        self._note_change()

    def _began(self, request: Request) -> None:
        if request.resource_type == "document":
            self.leaving_at = 0
        if request.resource_type in ("document", "xhr", "fetch", "script"):
            self.loading[request] = time.monotonic()
            self._note_change()

    def _ended(self, request: Request) -> None:
        if self.loading.pop(request, None):
            if request.resource_type != "document":
                self.data_at = time.monotonic()
            self._note_change()

    def _connected(self, socket: WebSocket) -> None:
        """Counts replies as data. What a server sends by itself would never let a page rest."""
        asked_at = time.monotonic()

        def sent(_: object) -> None:
            nonlocal asked_at
            asked_at = self.data_at = time.monotonic()

        def received(_: object) -> None:
            if time.monotonic() - asked_at < _REPLY_SECONDS:
                self.data_at = time.monotonic()
                self._note_change()

        socket.on("framesent", sent)
        socket.on("framereceived", received)
