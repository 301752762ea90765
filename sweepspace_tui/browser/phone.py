"""Emulates a phone in one tab, with the same profile and logins."""

from sweepspace_tui.browser.tabs import BrowserTab

WIDTH, HEIGHT = 390, 844
_AGENT = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{}.0.0.0 Mobile Safari/537.36"
)


async def emulate(tab: BrowserTab, on: bool) -> None:
    cdp, browser = await tab.cdp, tab.page.context.browser
    assert browser
    if on:
        screen = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": True}
        await cdp.send("Emulation.setDeviceMetricsOverride", screen)
    else:
        await cdp.send("Emulation.clearDeviceMetricsOverride")
    await cdp.send("Emulation.setTouchEmulationEnabled", {"enabled": on})
    agent = _AGENT.format(browser.version.partition(".")[0]) if on else ""
    await cdp.send("Emulation.setUserAgentOverride", {"userAgent": agent})
    tab.phone = on


async def fit(tab: BrowserTab) -> str:
    """Says whether the page fits a phone's width, which its text cannot show."""
    width = await tab.page.evaluate("document.documentElement.scrollWidth")
    fits = f"does not fit: it is {width} px wide" if width > WIDTH else "fits"
    return f"(as a phone, {WIDTH} px wide; the page {fits})"
