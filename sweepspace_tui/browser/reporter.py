"""What the bot is told after each step: the page, what changed in it, or what went wrong."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Error

from sweepspace_tui.browser import page_text
from sweepspace_tui.browser.browser import Browser, DialogOpen, first_line
from sweepspace_tui.browser.tabs import BrowserTab, Tabs
from sweepspace_tui.core.background import ignore_unheard_failure
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Picture

_LOAD_SECONDS = 3
_LOOK_AGAIN_SECONDS = 0.2
_NEW_PAGE_SECONDS = 15
_PLACEHOLDER_SECONDS = 3
_MOST_LOOKS = 3
_PDF = "It is a PDF, which has no text here. `browser_download` saves it as a file."


class _Moved(Exception):
    pass


class PageReporter:
    def __init__(self, browser: Browser) -> None:
        self._browser, self._traffic = browser, browser.traffic
        self._one_at_a_time = asyncio.Lock()
        self._began = 0.0

    async def take(self, step: Callable[[], Awaitable[str | Picture | None]]) -> str | Picture:
        """Runs one step. If it returns nothing, the result is the page or what changed in it."""
        browser = self._browser
        async with self._one_at_a_time:
            await browser.control.wait()
            self._began = browser.used_at = time.monotonic()
            try:
                result = await self._result(step)
            except UserError as error:
                raise UserError(self._with_notes(str(error))) from None
            except (Error, TimeoutError) as error:
                raise UserError(self._with_notes(_explained(error))) from None
            if isinstance(result, Picture):
                return replace(result, text=self._with_notes(result.text))
            return self._with_notes(result)

    async def _result(self, step: Callable[[], Awaitable[str | Picture | None]]) -> str | Picture:
        try:
            return await step() or await self._news()
        except DialogOpen:
            tab = await (await self.tabs()).current()
            return (
                f'The page asks: "{tab.dialog.message[:500] if tab.dialog else ""}"\nIt stands '
                "still until you call `browser_dialog`."
            )

    async def _news(self) -> str:
        tab, lines = await self.look()
        if not lines and await self.shows_pdf(tab):
            return f"{await self.heading(tab)}\n{_PDF}"
        before, tab.seen = tab.seen, lines
        changed = page_text.changes(before, lines) if before is not None else ""
        return f"{await self.heading(tab)}\n{changed or page_text.part(lines, 1)}"

    async def look(self) -> tuple[BrowserTab, list[str]]:
        """Reads the page, and again while it changes, so a quiet page costs no waiting."""
        browser, tabs = self._browser, await self.tabs()
        looks, first, changed_at = 0, 0.0, 0.0
        before: list[str] | None = None
        while True:
            await browser.settle(self._began)
            tab, change_count, self._began = await self.tab(), tabs.change_count, time.monotonic()
            looks, first = looks + 1, first or self._began
            is_new, waited = tab.seen is None, self._began - first
            is_last = looks >= _MOST_LOOKS and (not is_new or waited > _NEW_PAGE_SECONDS)
            try:
                if is_new:
                    with suppress(TimeoutError):
                        await browser.with_timeout(tab.page.wait_for_load_state(), _LOAD_SECONDS)
                lines = await browser.with_timeout((browser.lines if is_last else self._lines)(tab))
            except _Moved:
                continue
            except Error:
                if is_last or change_count == tabs.change_count:
                    raise
                continue
            changed = change_count != tabs.change_count or self._traffic.asking
            waits = tab.busy or page_text.shows_placeholder(lines)
            # A page that scripts build can pause between two steps, so it must read the same twice.
            grows = (
                is_new
                and tabs.data_at > max(tab.arrived_at, time.monotonic() - 2)
                and lines != before
            )
            if changed or lines != before:
                before, changed_at = lines, time.monotonic()
            if changed and not is_last:
                continue
            may_wait = lines != tab.seen and time.monotonic() - changed_at < _PLACEHOLDER_SECONDS
            if (grows or (waits and may_wait)) and waited < _NEW_PAGE_SECONDS:
                looks -= 1
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
                continue
            tab.unfinished = "it is not done" if changed or (waits and lines) else ""
            if awaited := tabs.awaited():
                address = browser.redact(awaited[0].url).partition("?")[0]
                tab.unfinished = f"it waits for {address[:100]}"
            return tab, lines

    async def _lines(self, tab: BrowserTab) -> list[str]:
        """Reads the page, giving up if it navigates. Playwright would wait a second and retry."""
        tab.moved.clear()
        reading = asyncio.create_task(self._browser.lines(tab))
        reading.add_done_callback(ignore_unheard_failure)
        moving = asyncio.create_task(tab.moved.wait())
        try:
            await asyncio.wait([reading, moving], return_when=asyncio.FIRST_COMPLETED)
            if not reading.done():
                raise _Moved
            return reading.result()
        finally:
            reading.cancel()
            moving.cancel()

    async def heading(self, tab: BrowserTab) -> str:
        tabs = await self.tabs()
        facts = [f"Page: {self._browser.redact(tab.page.url)[:300]}"]
        if len(tabs.all) > 1:
            facts.append(f"(tab {tabs.all.index(tab) + 1} of {len(tabs.all)})")
        if tab.phone:
            facts.append(await self._browser.with_timeout(tab.phone_fit()))
        if tab.unfinished:
            facts.append(f"(Still loading: {tab.unfinished}. `browser_wait` gets the rest.)")
        return " ".join(facts)

    async def shows_pdf(self, tab: BrowserTab) -> bool:
        kind: str = await self._browser.with_timeout(tab.page.evaluate("document.contentType"))
        return kind == "application/pdf"

    async def tabs(self) -> Tabs:
        if self._browser.tabs is None:
            raise UserError("No page is open. Call `browser_open`.")
        return self._browser.tabs

    async def tab(self) -> BrowserTab:
        tab = await self._browser.with_timeout((await self.tabs()).current())
        if tab.dialog:
            raise DialogOpen
        return tab

    def _with_notes(self, text: str) -> str:
        browser = self._browser
        return "\n".join([*browser.take_notes(), *browser.problems.take(), browser.redact(text)])


def _explained(error: Exception) -> str:
    text = str(error)
    if isinstance(error, TimeoutError):
        return "The page does not answer. Try `browser_read`, or close it with `browser_tabs`."
    if "intercepts pointer events" in text:
        return "Something covers that control, such as a banner. Read the page, and close that."
    if found := re.search(r"element is not (enabled|visible|editable)", text):
        return f"That control is not {found[1]} now. Read the page to see what it needs first."
    if re.search("has been closed|crashed", text):
        return "The page has closed or crashed. Call `browser_open` to go on."
    return f"The browser could not do that: {first_line(error)}"
