"""What a bot's step costs, against bare Playwright doing the same and taking a snapshot.

Ours has the rules, the log on disk, the judging of requests and the hiding of secrets. Run from the
repository's root: `uv run python -m benchmarks.browser [ROUNDS]`.
"""

import asyncio
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from playwright.async_api import async_playwright

from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.browser.profiles import Profile
from sweepspace_tui.browser.steps import browser_tools
from sweepspace_tui.browser.this_pc import ThisPC
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.screens import ScreenControl
from sweepspace_tui.installs import Installs
from sweepspace_tui.policy.asks import Asks
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.rules import Scope
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths
from tests.support.browsers import Driver
from tests.support.shop import open_shop

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 20
ROW = "<tr><td><a href=/item/{0}>Item {0}</a><td>${0}.00<td>{1}"
CATALOG = (
    "<input aria-label=Note><button onclick='count.textContent++'>Count</button><p id=count>0</p>"
    "<table>"
    + "".join(ROW.format(n, f"<img alt=x src=/{n}.png>" * (n < 20)) for n in range(200))
    + "</table>"
)


def ref(page, name):
    return re.search(rf'"{name}".*?\[(?:ref=)?((?:f\d+)?e\d+)\]', page)[1]


async def walk(act, url, times):
    async def timed(name, tool, **arguments):
        start = time.perf_counter()
        page = await act(tool, **arguments)
        times[name].append(time.perf_counter() - start)
        return page

    page = await timed("Open a small page", "open", url=f"{url}/cart")
    await timed("Follow a link", "click", ref=ref(page, "Checkout"))
    page = await timed("Open 200 rows and 20 images", "open", url=f"{url}/catalog")
    await timed("Click a button there", "click", ref=ref(page, "Count"))
    await timed("Type there", "type", ref=ref(page, "Note"), text="blue")
    await timed("Read it again", "read")
    await timed("Screenshot", "screenshot")


def bare(page):
    async def act(tool, url="", ref="", text=""):
        if tool == "screenshot":
            return await page.screenshot(type="jpeg", quality=70)
        if tool == "open":
            await page.goto(url)
        elif tool == "click":
            await page.get_by_ref(ref).click()
            await page.wait_for_load_state()
        elif tool == "type":
            await page.get_by_ref(ref).fill(text)
        return await page.aria_snapshot(mode="ai")

    return act


async def main(folder):
    os.environ["SWEEPSPACE_HOME"] = str(folder / "app")
    os.environ["SSH_CONNECTION"] = "so that both are headless"
    events, root = Events(), folder / "project"
    root.mkdir()
    database, installs = await Database.open(folder / "log.db", "project"), Installs(events)
    keeper = Gatekeeper(
        Rulebook(root, paths.app_dir()), Asks(events), database, events, installs.path
    )
    browser = Browser(
        ThisPC(Profile("bot"), root, installs, lambda _: False), ScreenControl(), None, id
    )
    tools = {tool.name: tool for tool in browser_tools(browser)}
    ours, theirs = defaultdict(list), defaultdict(list)
    async with (
        keeper.gate(1, "Bot", Scope("bot", root)) as gate,
        async_playwright() as playwright,
        AsyncExitStack() as closing,
    ):
        closing.push_async_callback(browser.close)
        context = await playwright.chromium.launch_persistent_context(
            folder / "bare", executable_path=await installs.browser()
        )
        async with browser.attending(Driver(gate)):
            with open_shop() as shop:
                shop.pages["/catalog"] = CATALOG
                for _ in range(ROUNDS + 1):
                    await walk(bare(context.pages[0]), shop.url, theirs)
                    await walk(
                        lambda tool, **given: tools[f"browser_{tool}"].call(given), shop.url, ours
                    )
        print(f"{platform.platform()}, Chromium {context.browser.version}, {ROUNDS} rounds\n")
    await database.close()
    print("| Step | Playwright, ms | Sweepspace, ms | Ratio |\n|---|---|---|---|")
    rows = {
        name: [statistics.median(each[name][1:]) * 1000 for each in (theirs, ours)] for name in ours
    }
    rows["All"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, (peer, own) in rows.items():
        print(f"| {name} | {peer:.0f} | {own:.0f} | {own / peer:.2f}x |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch).resolve()))
