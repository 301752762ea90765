"""A real Chromium behind a real gate, driven through the tools that a model gets."""

import asyncio
import re
from contextlib import nullcontext

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.screens import ScreenControl
from sweepspace_tui.installs import Installs
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.rules import Scope
from sweepspace_tui.system.chromium import find_chromium
from tests.support.projects import eventually
from tests.support.sealing import WINE, missing
from tests.support.shop import open_shop


@pytest.fixture
def chromium():
    if WINE:
        pytest.skip("Wine has no browser")
    return find_chromium() or missing("Chromium", "apt-get install chromium")


@pytest.fixture
def web_shop():
    with open_shop() as shop:
        yield shop


def ref(page, control):
    """The reference of the first control whose line has these words."""
    return re.search(rf'{re.escape(control)}"? \[(\w+)\]', page)[1]


async def shows(screen, *texts):
    """Waits until a screen's text has them all."""
    shown = ""
    try:
        async with asyncio.timeout(60):
            while not all(text in shown for text in texts):
                await asyncio.sleep(0.05)
                shown = await screen.text()
    except TimeoutError:
        raise AssertionError(f"never saw {texts} in:\n{shown}") from None


class Driver:
    """Stands where the run and its model stand."""

    def __init__(self, gate):
        self.gate, self.asks = gate, gate.keeper.asks
        self.actions, self.wishes, self.tools = [], [], {}

    async def check(self, action):
        self.actions.append(action)
        return await self.gate.check(action)

    async def allows(self, action):
        return await self.gate.allows(action)

    def note(self, text):
        pass

    def waiting_for_user(self):
        return nullcontext()

    async def call_user(self, wish):
        self.wishes.append(wish)
        return False

    async def __call__(self, tool, **arguments):
        """Fails if a card comes."""
        calling = self.begin(tool, **arguments)
        while not (await asyncio.wait([calling], timeout=0.02))[0]:
            assert not self.asks.open, self.asks.open[0]
        return calling.result()

    def begin(self, tool, **arguments):
        async def call():
            try:
                return await self.tools[f"browser_{tool}"].call(arguments)
            except UserError as error:
                return f"Failed: {error}"

        return asyncio.create_task(call())

    async def answered(self, choice, tool, **arguments):
        """Returns the call's one card, and its result."""
        calling = self.begin(tool, **arguments)
        await eventually(lambda: self.asks.open)
        card = self.asks.open[0]
        self.asks.answer(card.id, Choice(choice))
        await eventually(lambda: self.asks.open or calling.done())
        assert not self.asks.open, self.asks.open[0]
        return card, calling.result()


@pytest.fixture
def patience(monkeypatch):
    """Where a step would go on without a slow page, it waits, as a test's machine may be busy."""
    for limit in ("reporter._LOAD", "browser._DATA", "controls._FRAME", "screen._ANSWER"):
        monkeypatch.setattr(f"sweepspace_tui.browser.{limit}_SECONDS", 30)
    monkeypatch.setattr("sweepspace_tui.browser.steps._CONTROL_MS", 30_000)


@pytest.fixture
async def drive(chromium, patience, gatekeeper, project, events):
    from sweepspace_tui.browser.browser import Browser
    from sweepspace_tui.browser.profiles import Profile
    from sweepspace_tui.browser.steps import browser_tools
    from sweepspace_tui.browser.this_pc import ThisPC
    from sweepspace_tui.system.loopback_http import is_own_port

    async with gatekeeper.gate(1, "Tester", Scope("tester", project)) as gate:
        driver = Driver(gate)
        place = ThisPC(Profile("tester"), project, Installs(events), is_own_port)
        driver.browser = browser = Browser(
            place, ScreenControl(), driver.call_user, lambda _: None, has_window=True
        )
        driver.tools = {tool.name: tool for tool in browser_tools(browser)}
        try:
            async with browser.attending(driver):
                yield driver
        finally:
            await browser.close()
