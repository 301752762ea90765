"""A computer's Chromium and its desktop, for the bot and for the user."""

import asyncio
import io
import os
import re
from base64 import b64decode
from contextlib import AsyncExitStack, aclosing

import pytest
from PIL import Image
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.computer import machine
from sweepspace_tui.computer.access import ComputerToolContext
from sweepspace_tui.computer.desktop import Desktop
from sweepspace_tui.computer.place import OnTheComputer, relay
from sweepspace_tui.computer.screen import DesktopScreen
from sweepspace_tui.core.screens import Pressed, ScreenControl, Typed
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.policy.gate import RunGate
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.system import paths
from sweepspace_tui.workspace import open_workspace
from tests.support.browsers import Driver, ref, shows
from tests.support.computers import hire, run, shop_on
from tests.support.containers import run_there
from tests.support.model import Call, Hold
from tests.support.projects import eventually, git
from tests.support.shop import EMAIL, PASSWORD

# With an empty cache, the first one waits for a root filesystem to be made.
pytestmark = pytest.mark.timeout(900)


@pytest.fixture(autouse=True)
def desktop_patience(patience, monkeypatch):
    """A click that did not wait for the pointer would be judged by where it was before."""
    for limit in ("desktop._ARRIVAL", "desktop._ANSWER", "pages._ANSWER"):
        monkeypatch.setattr(f"sweepspace_tui.computer.{limit}_SECONDS", 30)


@pytest.fixture(autouse=True)
def strangers_shop(monkeypatch):
    """The shop stands for a site on the web, though it is on the computer's loopback."""
    monkeypatch.setattr(RunGate, "_is_own", lambda *_: False)


def at_ref(tool, name, **more):
    return lambda request: Call(tool, ref=ref("\n".join(reversed(request.results)), name), **more)


class Once(Hold):
    """A step that waits until the screen has these texts, as a model would look first."""

    def __init__(self, *texts, then):
        super().__init__(then)
        self.texts = texts


def keys(*pressed):
    return Call("desktop_keys", keys=list(pressed))


def typing(text):
    return Call("desktop_type", text=text)


BAR = "▶ The browser's own bar"
BIG = "<style>button {position: fixed; inset: 300px 0 0; width: 100%}</style>"
NOTE = f"""{BIG}<textarea id=note style="position: fixed; inset: 0; width: 100%; height: 300px">
</textarea><button onclick="fetch('/order', {{method: 'POST'}})">Pay</button>"""
SLIDER = """<input type=range aria-label=Amount value=0
style="position: fixed; inset: 0; width: 100%; height: 100%">"""


async def test_its_browser_and_desktop_are_judged_and_the_user_signs_in(
    engine, image, project, tool_server, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    hire("Ann", "browser, desktop, shell, files")
    site, started = "http://127.0.0.1:8000", Hold(Call("desktop_screenshot"))
    steps = {
        "start": started,
        "open": Call("browser_open", url=f"{site}/contact"),
        "type": at_ref("browser_type", "Message", text="Hello"),
        "by ref": at_ref("browser_click", "Submit"),
        "by pixel": Call("desktop_click", x=640, y=600),
        "allowed": Call("desktop_click", x=640, y=600),
        "files": Call("browser_open", url=f"{site}/files"),
        "download": at_ref("browser_download", "Prices", path="prices.csv"),
        "upload": at_ref("browser_upload", "Choose File", path="prices.csv"),
        "new tab": keys("Control+t"),
        "address": Once("about:blank", then=typing(f"{site}/slider\n")),
        "drag": Once("Amount", then=Call("desktop_drag", x=20, y=440, to_x=1270, to_y=440)),
        "dragged": Once('= "100"', then=Call("browser_read")),
        "first tab": keys("Control+1", "Control+l"),
        "to sign in": Once("/files", BAR, then=typing(f"{site}/account\n")),
        "guess": Once('▶ textbox "Email"', then=typing(f"{EMAIL}\tguess")),
        "key by key": keys("g"),
        "signed in": Call("browser_read"),
        "echo": Call("browser_open", url=f"{site}/echo"),
        "covered": Call("desktop_screenshot"),
        "to terminal": keys("Alt+Tab"),
        "command": Once("no web page", then=typing("touch /tmp/unjudged\n")),
        "spy": run("ls /tmp/unjudged"),
    }
    model.script("You are Ann", *steps.values(), "Done.")
    async with open_workspace(project, tool_server) as workspace:
        bots, asks = workspace.loaded.bots, workspace.asks

        async def answer(choice):
            await eventually(lambda: asks.open or looking.done() or not bots.at_work, 200)
            assert asks.open, looking.exception() if looking.done() else model.results()
            asks.answer((card := asks.open[0]).id, choice)
            return card

        async def let_each_go_on():
            for step in steps.values():
                if isinstance(step, Once):
                    await eventually(step.reached.is_set, 600)
                    await shows(screen, *step.texts)
                    step.release()

        await bots.send("ann", "Go.")
        await eventually(started.reached.is_set, 120)
        with shop_on(engine) as shop:
            shop.pages["/contact"] += BIG
            shop.pages["/echo"] = f"{BIG}<button style='background: red'>{PASSWORD}</button>"
            shop.pages["/slider"] = SLIDER
            shop.pages["/files"] = "<a href=/prices.csv>Prices</a><input type=file>"
            screen, looking = bots.screens.of("ann"), asyncio.create_task(let_each_go_on())
            started.release()
            for _ in ("by ref", "by pixel"):
                assert "Hello" in (await answer(Choice.DENY)).action.detail
            await eventually(lambda: asks.open)
            assert not shop.sent
            await answer(Choice.ONCE)
            assert "prices.csv (10 bytes)" in (await answer(Choice.ONCE)).action.detail
            assert [(it.path, it.body) for it in shop.sent] == [("/messages", "message=Hello")]

            assert "sign in at 127.0.0.1" in (await answer(Choice.DENY)).title
            await answer(Choice.ONCE)
            await eventually(lambda: bots.screens.with_user("ann"))
            await shows(screen, EMAIL)
            for key, text in (
                ("F8", "no web page"),
                ("F8", '▶ textbox "Password"'),
                ("Control+l", BAR),
                ("Control+F6", '▶ textbox "Password"'),
            ):
                bots.screens.send("ann", Pressed(key))
                await shows(screen, text)
            async with aclosing(screen.frames()) as frames:
                before = await anext(frames)
                bots.screens.send("ann", Typed(PASSWORD))
                bots.screens.send("ann", Pressed("Enter"))
                await shows(screen, "Signed in as")
                assert (await anext(frames)).jpeg != before.jpeg
            bots.screens.hand_back("ann")
            await looking
            await eventually(lambda: asks.open or not bots.at_work, 120)

        results = dict(zip(steps, model.results(), strict=True))
        assert "Start with `browser_open`" in model.turns()[0]
        assert "Not sent" in results["by ref"] and "Not sent" in results["by pixel"]
        assert '= "100"' in results["dragged"] and "/slider (tab 2 of 2)" in results["dragged"]
        assert "Nothing was typed" in results["guess"]
        assert "Signed in as" in results["signed in"]
        assert "`computer_shell`" in results["command"]
        assert "No such file" in results["spy"]
        shot = Image.open(io.BytesIO(b64decode(re.search(r"/9j/\S+", results["covered"])[0])))
        assert min(shot.getpixel((640, 600))) > 200
        assert git(project, "show", "sweep/ann:prices.csv") == "teapot,50"
        assert not (project / "prices.csv").exists()

    stored = b"".join(file.read_bytes() for file in paths.app_dir().rglob("*") if file.is_file())
    assert PASSWORD.encode() not in stored
    assert not model.turns(PASSWORD)

    async with open_workspace(project, tool_server) as workspace:
        model.script("You are Ann", again := Hold(Call("browser_open", url=f"{site}/account")))
        await workspace.loaded.bots.send("ann", "Again.")
        await eventually(again.reached.is_set, 120)
        with shop_on(engine):
            again.release()
            await workspace.loaded.bots.wait("ann")
        assert "Signed in as" in model.results()[-1]


async def test_a_command_has_no_way_to_the_browser_or_its_keys(engine, image):
    async with machine.running(Engine(engine), image, f"apart-{os.getpid()}") as started:
        _, said = await run_there(started.shell, "xdotool key a")
        assert "XTEST extension unavailable" in said
        async with relay(started.desk) as url:
            for wrong, origin in ((url[:-1], None), (url, "http://127.0.0.1")):
                with pytest.raises(InvalidStatus, match="403"):
                    await connect(wrong, origin=origin, proxy=None)
            async with connect(url, proxy=None) as browser:
                await browser.send('{"id": 1, "method": "Browser.getVersion"}')
                assert "Chrome/" in await browser.recv()
                with pytest.raises(InvalidStatus, match="403"):
                    await connect(url, proxy=None)
                # Nothing listens, so a command has no way to the browser.
                tables = await started.shell.ask("read", path="/proc/net/tcp")
                assert len(tables.splitlines()) == 1


async def test_what_is_typed_arrives_whole_in_any_script(engine, image, gatekeeper, project):
    async def holds(text):
        await page.wait_for_function("text => note.value == text", arg=text)

    async with (
        machine.running(Engine(engine), image, f"typing-{os.getpid()}") as started,
        gatekeeper.gate(1, "Ann", Scope("ann", project)) as gate,
        AsyncExitStack() as closing,
    ):
        driver, control = Driver(gate), ScreenControl()
        browser = Browser(OnTheComputer(started), control, driver.call_user, lambda _: None)
        closing.push_async_callback(browser.close)
        await closing.enter_async_context(browser.attending(driver))
        desktop = Desktop(started.desk, browser, ComputerToolContext(driver, control))
        tools = {tool.name: tool for tool in desktop.offered()}
        page = (await (await browser.start()).current()).page
        shop = closing.enter_context(shop_on(engine))
        shop.pages["/note"] = NOTE
        await page.goto(f"{shop.url}/note")
        await page.wait_for_function("outerWidth > 1200 && document.hasFocus()")
        await tools["desktop_click"].call({"x": 640, "y": 200})
        await page.wait_for_function("document.activeElement == note")

        text = "Grüße, ÉЖж €😀 <~|_> 漢字 한글\n" * 5
        await DesktopScreen(started.desk, browser).send(Typed(text))
        await holds(text)
        more = "A line that is too long to be typed key by key.\nA short one"
        await tools["desktop_type"].call({"text": more})
        await holds(text + more)

        for language in ("zh-cn", "zh-tw", "ja", "ko", "und-zsye"):
            _, fonts = await run_there(started.shell, f"fc-list :lang={language}")
            assert "/usr/share/fonts" in fonts, language

        paying = asyncio.create_task(tools["desktop_click"].call({"x": 640, "y": 600}))
        [card] = await eventually(lambda: driver.asks.open)
        assert (card.decision.rule, card.action.text) == ("Payments", 'Click "Pay" at 640, 600')
        driver.asks.answer(card.id, Choice.ONCE)
        [sending] = await eventually(lambda: [it for it in driver.asks.open if it.id != card.id])
        assert sending.decision.rule == "Payments" and "/order" in sending.action.detail
        driver.asks.answer(sending.id, Choice.DENY)
        assert "Not sent" in (await paying).text and not shop.sent
