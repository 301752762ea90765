"""What the desktop shows of the browser: which tab, which control, and which secrets."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from playwright.async_api import Error, JSHandle

from sweepspace_tui.browser import controls
from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.browser.controls import PageControl
from sweepspace_tui.browser.tabs import BrowserTab
from sweepspace_tui.core.errors import UserError

_ANSWER_SECONDS = 3
_PAINT_SECONDS = 0.3
# On a page without a doctype, a bare `:hover` matches only links.
_HOVERED = ":hover:nth-child(n)"
_COVER = "(element) => element.animate({opacity: [0, 0]}, 60000)"


async def shown_tabs(browser: Browser) -> list[BrowserTab]:
    """The visible tab of each window. Also updates which tab the browser takes as current."""
    if not (tabs := browser.tabs):
        return []
    listed = list(tabs.all)
    ranks = dict(zip(listed, await asyncio.gather(*map(_prominence, listed)), strict=True))
    shown = [tab for tab in listed if ranks[tab] and tab in tabs.all]
    shown.sort(key=lambda tab: (ranks[tab], tab is tabs.front), reverse=True)
    if shown and tabs.front is not shown[0]:
        tabs.front, shown[0].seen = shown[0], None
    return shown


async def lacks_keyboard(tab: BrowserTab) -> bool:
    """True if the keys are known to go to the address bar or a menu."""
    if not tab.dialog:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                return not await tab.page.evaluate("document.hasFocus()")
    return False


async def hovered(browser: Browser) -> PageControl | None:
    """The element under the pointer. None if the pointer is on no page."""
    for tab in await shown_tabs(browser):
        if tab.dialog:
            return PageControl(tab.dialog.message[:100], tab.page.url)
        for frame in reversed([frame for frame in tab.page.frames if frame.url]):
            if await frame.locator(_HOVERED).count():
                if control := await controls.describe(frame, f"{_HOVERED} >> nth=-1"):
                    return control
                raise UserError("The page has just changed. Look again first.")
    return None


async def focused(browser: Browser) -> PageControl | None:
    """The element with the keyboard focus. None if the keys go to no page."""
    for tab in await shown_tabs(browser):
        if dialog := tab.dialog:
            secret = "password" * (dialog.type == "prompt" and "pass" in dialog.message.lower())
            return PageControl(dialog.message[:100], tab.page.url, secret=secret)
        if await tab.page.evaluate("document.hasFocus()"):
            return await controls.focused(tab.page)
    return None


@asynccontextmanager
async def secrets_covered(browser: Browser) -> AsyncIterator[bool]:
    """Covers secret fields for a screenshot. Yields False if one might still show."""
    async with AsyncExitStack() as uncovering:
        is_safe = True
        try:
            async with asyncio.timeout(2 * _ANSWER_SECONDS):
                for tab in await shown_tabs(browser):
                    is_safe &= await _cover(browser, tab, uncovering)
        except (Error, TimeoutError):
            is_safe = not browser.secrets.pattern
        yield is_safe


async def _cover(browser: Browser, tab: BrowserTab, uncovering: AsyncExitStack) -> bool:
    page, secrets = tab.page, browser.secrets
    fields = None if tab.dialog else await controls.fields(page, secrets)
    hidden, sure = (fields.secret, fields.sure) if fields else ([], False)
    if not (pattern := secrets.pattern) and not hidden:
        return True
    if not sure or (pattern and pattern.search(f"{page.url} {await page.title()}")):
        return False
    if pattern:
        hidden += [frame.get_by_text(pattern) for frame in page.frames if frame.url]
    for element in [each for locator in hidden for each in await locator.element_handles()]:
        uncovering.push_async_callback(_uncover, await element.evaluate_handle(_COVER))
    await asyncio.sleep(_PAINT_SECONDS)
    return True


async def _uncover(cover: JSHandle) -> None:
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(cover.evaluate("(cover) => cover.cancel()"), _ANSWER_SECONDS)


async def _prominence(tab: BrowserTab) -> int:
    """0 if hidden, 1 if shown, and 2 with the keyboard. A page that is busy may be shown."""
    if tab.dialog:
        return 2
    asking = tab.page.evaluate("document.hidden ? 0 : 1 + document.hasFocus()")
    try:
        return int(await asyncio.wait_for(asking, _ANSWER_SECONDS))
    except (Error, TimeoutError, TypeError, ValueError):
        return 1
