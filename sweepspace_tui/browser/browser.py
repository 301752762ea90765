"""One bot's browser. It starts when first needed, and outlasts a run."""

import asyncio
import contextvars
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from playwright.async_api import Error, Playwright, async_playwright

from sweepspace_tui.browser import controls, page_text, repairs
from sweepspace_tui.browser.addresses import AddressFilter, host_of
from sweepspace_tui.browser.links import ShortLinks
from sweepspace_tui.browser.location import BrowserLocation
from sweepspace_tui.browser.problems import Problems
from sweepspace_tui.browser.screen import BrowserScreen
from sweepspace_tui.browser.secrets import Secrets
from sweepspace_tui.browser.sending import Interaction, Purpose, TypedText, names_a_deletion
from sweepspace_tui.browser.tabs import BrowserTab, Tabs
from sweepspace_tui.browser.traffic import Traffic
from sweepspace_tui.core.actions import Action, Intent, Ruling
from sweepspace_tui.core.background import ignore_unheard_failure
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.screens import Screen, ScreenControl
from sweepspace_tui.core.tools import ToolContext

T = TypeVar("T")

STEP_SECONDS = 30.0
_DATA_SECONDS = 3
_DRIVER_SECONDS = 3
_ECHO_SECONDS = 0.5
_LEAVING_SECONDS = 3
_QUIET_SECONDS = 0.2
_TICK_SECONDS = 0.05
_MOST_ENTRIES = 50
_CANVAS = "(A part is drawn on a canvas, which has no text. `browser_screenshot` shows it.)"


class DialogOpen(Exception):
    """Raised while a dialog blocks the page."""


class Browser:
    def __init__(
        self,
        place: BrowserLocation,
        control: ScreenControl,
        call_user: Callable[[str], Awaitable[bool]],
        shown: Callable[[Screen | None], object],
        *,
        has_window: bool = False,
    ) -> None:
        """`call_user` waits for Hand back. `shown` is called when the browser opens or closes.

        With `has_window`, the user may be able to act in it without taking control.
        """
        self._has_window = has_window
        self.place, self.control, self._call_user = place, control, call_user
        self.secrets = Secrets()
        self.bounds = AddressFilter(place.is_own_port)
        self.traffic = Traffic(self.bounds, self.secrets, control)
        self.problems = Problems(self.secrets, lambda: self.traffic.by_user or not self.run)
        self.links = ShortLinks()
        self.screen = BrowserScreen(self)
        self.tabs: Tabs | None = None
        self.run: ToolContext | None = None
        self.used_at = time.monotonic()
        """When the bot or the user last used it."""
        self._shown = shown
        self._lifetime: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._ending = asyncio.Event()
        self._own_input_until = 0.0

    @property
    def is_open(self) -> bool:
        return self.tabs is not None

    @asynccontextmanager
    async def attending(self, run: ToolContext) -> AsyncIterator[None]:
        self.run, self.traffic.gate = run, self
        try:
            yield
        finally:
            self.run, self.used_at = None, time.monotonic()
            self.traffic.leave()

    async def start(self) -> Tabs:
        async with self._starting:
            if self.tabs is None:
                await self.close()
                if self.run is None:
                    raise UserError("This run has ended.")
                ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
                self._ending = asyncio.Event()
                self._lifetime = asyncio.create_task(
                    self._live(ready), context=contextvars.Context()
                )
                await ready
            assert self.tabs
            return self.tabs

    async def close(self) -> None:
        if lifetime := self._lifetime:
            if not (self.is_open or self._ending.is_set()):
                lifetime.cancel()
            self._ending.set()
            await asyncio.wait([lifetime])

    async def check(self, action: Action) -> Ruling:
        """Asks the run's gate about the action, with its secrets hidden."""
        if self.run is None:
            return Ruling(False, "This run has ended.")
        # A path with a piece hidden would be judged as another file.
        text = action.text if action.intent is Intent.FILE else self.redact(action.text)
        detail = self.redact(action.detail)
        return await self.run.check(replace(action, text=text, detail=detail, tool="browser"))

    async def allows(self, action: Action) -> bool:
        return bool(self.run and await self.run.allows(replace(action, tool="browser")))

    def redact(self, text: str) -> str:
        return self.secrets.redact(text)

    def typed(self, text: str, *, search: bool = False) -> None:
        if text.strip():
            entered = self.traffic.entered
            others = [each for each in entered[-_MOST_ENTRIES:] if each.text != text]
            entered[:] = [*others, TypedText(text, search)]

    def user_acted(self) -> None:
        self.traffic.by_user, self.used_at = True, time.monotonic()
        self.traffic.interactions.clear()
        self.traffic.entered.clear()

    async def hand_over(self, request: str, page: str) -> None:
        """Returns after Hand back. Raises `UserError` if the user declines."""
        assert self.run
        with self.run.waiting_for_user():
            done = await self._call_user(f"{request} at {host_of(page) or 'its page'}")
        if not done:
            raise UserError(
                "Nothing was typed there: passwords and card numbers are the user's to enter, and "
                "the user has not done so now. Do not try again. Say what you could not do."
            )
        self.traffic.note(f"The user took control to {request}, and has handed the page back.")

    @asynccontextmanager
    async def acting(
        self, label: str, purpose: Purpose = Purpose.OTHER, page: str = ""
    ) -> AsyncIterator[Interaction]:
        """Counts input in this block as the bot's. Leaving waits for the cards that it raises."""
        tabs = await self.start()
        tab, began = await tabs.current(), time.monotonic()
        interaction, interactions = (
            Interaction(label, page or tab.page.url, purpose),
            self.traffic.interactions,
        )
        if purpose in (Purpose.SEND, Purpose.OTHER):
            # A button that only says Yes may confirm the deletion that the last one began.
            last = interactions.get(tab.page)
            begun = (
                last.label if last and last.deletes and not (last.allowed or last.refused) else ""
            )
            interaction.deletes = names_a_deletion(f"{begun} {label}")
        self.traffic.by_user, self._own_input_until = False, float("inf")
        for closed in [each for each in interactions if each is tab.page or each.is_closed()]:
            del interactions[closed]
        interactions[tab.page] = interaction
        try:
            yield interaction
            await self.settle(began)
        finally:
            interaction.ended = time.monotonic()
            self._own_input_until = interaction.ended + _ECHO_SECONDS
        interaction.notes = self.take_notes()

    def take_notes(self) -> list[str]:
        notes, self.traffic.notes = self.traffic.notes, []
        return list(map(self.redact, notes))

    async def with_timeout(self, work: Coroutine[Any, Any, T], seconds: float = 0) -> T:
        """Awaits `work`, not counting time on cards. Raises `DialogOpen` and `TimeoutError`."""
        task, left = asyncio.create_task(work), seconds or STEP_SECONDS
        task.add_done_callback(ignore_unheard_failure)
        try:
            while not (await asyncio.wait([task], timeout=_TICK_SECONDS))[0]:
                if self.tabs and self.tabs.front and self.tabs.front.dialog:
                    raise DialogOpen
                if (left := left - _TICK_SECONDS * (not self.traffic.asking)) < 0:
                    raise TimeoutError
            return task.result()
        finally:
            task.cancel()

    async def settle(self, since: float) -> None:
        """Waits for cards, and for the pages and data that were requested after `since`."""
        waited = 0.0
        while (tabs := self.tabs) and not (tabs.front and tabs.front.dialog):
            kinds = {each.resource_type for each in tabs.awaited(since)}
            limit = STEP_SECONDS / 3 if "document" in kinds else _DATA_SECONDS
            # Reading a page that is about to go would be for nothing.
            leaving = time.monotonic() - tabs.leaving_at < _LEAVING_SECONDS
            # A script needs a moment to draw its data, or to ask for more.
            drawing = time.monotonic() - tabs.data_at < _QUIET_SECONDS
            if not self.traffic.asking and (not (kinds or leaving or drawing) or waited > limit):
                return
            tabs.changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await tabs.changed.wait()
            waited = 0 if self.traffic.asking else waited + _TICK_SECONDS

    async def lines(self, tab: BrowserTab, *, for_user: bool = False) -> list[str]:
        with self.secrets.recording() as secrets:
            page = tab.page
            tree, *layouts = await asyncio.gather(
                page.aria_snapshot_json(mode="ai", timeout=0),
                *(controls.layout(frame) for frame in page.frames if frame.url),
            )
            sure = True
            if page_text.has_filled_field(tree):
                fields = await controls.fields(tab.page, self.secrets)
                sure = fields.sure
                for value in page_text.typed_values(tree):
                    # Its field has gone, perhaps with the page, so it may have been a password.
                    if sure and not fields.hold(value):
                        secrets.typed(value, value)
        if not for_user:
            tab.busy = any(each.busy for each in layouts)
            await repairs.complete_links(page, tree, layouts[0].base if layouts else page.url)
        link = partial(self.links.shown, page=page.url, redact=secrets.redact)
        renderer = page_text.Renderer(
            lambda value: not sure or value in secrets, secrets.redact, link, for_user
        )

        def render() -> list[str]:
            repairs.number_lists(tree, [first for each in layouts for first in each.numbered])
            repairs.keep_line_breaks(tree, [block for each in layouts for block in each.blocks])
            has_canvas = not for_user and any(each.canvas for each in layouts)
            return renderer.lines(tree) + [_CANVAS] * has_canvas

        return await asyncio.to_thread(render)

    async def _live(self, ready: asyncio.Future[None]) -> None:
        failure = UserError("The browser was closed while it started.")
        try:
            assert self.run
            async with (
                async_playwright() as playwright,
                self.place.open(playwright, self.run) as context,
            ):
                context.on("close", lambda _: self._lost())
                await self.traffic.watch(context)
                self.problems.watch(context)
                self.tabs = Tabs(context, self.traffic, self.secrets, self._input_seen)
                self._shown(self.screen)
                if not ready.done():
                    ready.set_result(None)
                watching = asyncio.create_task(self._watch_driver(playwright))
                try:
                    await self._ending.wait()
                finally:
                    watching.cancel()
                    self.tabs = None
                    self._shown(None)
        except UserError as error:
            failure = error
        except Exception as error:
            failure = UserError(f"The browser did not start: {first_line(error)}")
        finally:
            await self.traffic.close()
            if not ready.done():
                ready.set_exception(failure)

    async def _watch_driver(self, playwright: Playwright) -> None:
        """Polls Playwright's own process, as no event reports its death."""
        with suppress(Error):
            while True:
                await asyncio.sleep(_DRIVER_SECONDS)
                await (await playwright.request.new_context()).dispose()
        self._lost()

    def _lost(self) -> None:
        if not self._ending.is_set():
            self.tabs = None
            self._ending.set()
            self.traffic.note(
                "The browser was closed, or crashed. Its tabs are gone, and its logins are kept."
            )

    def _input_seen(self) -> None:
        in_window = self._has_window and time.monotonic() > self._own_input_until
        if self.control.with_user or in_window:
            self.user_acted()


def first_line(error: Exception) -> str:
    """The error's message without Playwright's log, which quotes the page."""
    return re.sub(r"^\w+\.\w+: (Error: )?", "", str(error).strip().partition("\n")[0])[:300]
