"""Who has control of a screen, and the page that shows it in the user's web browser."""

import asyncio
import http.client
import json
from contextlib import closing

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.screens import FOCUS_MARK, Pointed, Pressed, Typed
from sweepspace_tui.plugins.screens import Screens
from sweepspace_tui.plugins.user_input import MOST_PASTED
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.work.bots.viewer import tokens as passes
from sweepspace_tui.work.bots.viewer.viewer import Viewer
from tests.support.browsers import shows
from tests.support.projects import eventually
from tests.support.screens import Easel
from tests.support.shop import EMAIL, PASSWORD


@pytest.fixture
async def screens(asks, events):
    yield (opened := Screens(asks, events))
    await opened.close()


@pytest.fixture
async def viewer(screens, tmp_path, events):
    yield (opened := Viewer(screens, tmp_path, events))
    await opened.close()


async def test_the_bot_gets_control_back_only_after_the_last_key(screens):
    with pytest.raises(UserError, match="nothing to control"):
        screens.take("ann")
    screens.show("ann", easel := Easel())
    screens.send("ann", Typed("early"))
    screens.take("ann")
    moves = [Pointed("move", x / 10, 0) for x in range(10)]
    for event in (Typed("a"), *moves, Pressed("Enter")):
        screens.send("ann", event)
    screens.hand_back("ann")
    screens.send("ann", Typed("late"))
    await screens.control("ann").wait()
    assert easel.sent == [Typed("a"), moves[-1], Pressed("Enter")]


async def test_input_that_fails_is_reported_without_its_text(screens, events, caplog):
    async def refuse(event):
        easel.sent.append(event)
        raise RuntimeError(f"cannot type {event.text}")

    events.subscribe(Notice, (notices := []).append)
    screens.show("ann", easel := Easel())
    easel.send = refuse
    screens.take("ann")
    for event in (Typed("x" * (MOST_PASTED + 1)), Typed(PASSWORD), Pressed("Enter")):
        screens.send("ann", event)
    await eventually(lambda: len(notices) == 2)
    assert easel.sent == [Typed(PASSWORD)]
    assert "20,000" in notices[0].text and PASSWORD not in f"{notices}{caplog.text}"


@pytest.mark.parametrize(("ending", "done"), [("no", False), ("gone", False), ("taken", True)])
async def test_a_call_for_the_user_ends_with_its_card(screens, asks, ending, done):
    screens.show("ann", Easel())
    called = asyncio.create_task(screens.call_user("ann", "Ann", "sign in"))
    [card] = await eventually(lambda: asks.open)
    if ending == "no":
        asks.answer(card.id, Choice.DENY)
    elif ending == "gone":
        screens.hide("ann")
    else:
        screens.take("ann")
        await asyncio.sleep(0)
        screens.hand_back("ann")
    assert await called is done
    assert not asks.open and not screens.control("ann").with_user


async def test_the_viewer_refuses_strangers_and_bad_input(viewer, screens, monkeypatch):
    async def post(path, token, body="", **headers):
        def ask():
            with closing(http.client.HTTPConnection("127.0.0.1", ticket.port)) as connection:
                headers["Authorization"] = f"Bearer {token}"
                connection.request("POST", path, body, headers)
                response = connection.getresponse()
                return response.status, response.read().decode()

        return await asyncio.to_thread(ask)

    screens.show("ann", easel := Easel())
    ticket, old = await viewer.invite("ann", "Ann"), await viewer.invite("ann", "Ann")
    for stranger in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "shop.test:1"}):
        assert (await post("/enter", ticket.secret, **stranger))[0] == 403
    for path in ("/watch", "/take", "/input"):
        assert (await post(path, ticket.secret))[0] == 401
    status, token = await post("/enter", ticket.secret, Host="localhost:9000")
    assert status == 200 and (await post("/enter", ticket.secret))[0] == 401
    monkeypatch.setattr(passes.time, "time", lambda: old.expires + 1)
    assert (await post("/enter", old.secret))[0] == 401

    events = [{"what": "down", "x": 7, "y": 0}, {"x": 0, "y": 0, "notches": 10**9}, {"text": "a"}]
    assert await post("/input", token, json.dumps({"events": events})) == (
        409,
        "Take control first.",
    )
    await post("/take", token)
    for bad in ("", "[]", '{"events": [{"text": 1}]}', '{"events": [{"what": "jump"}]}'):
        assert (await post("/input", token, bad))[0] == 400
    await post("/input", token, json.dumps({"events": events}))
    assert await eventually(lambda: easel.sent) == [Typed("a")]


async def test_signing_in_from_the_users_own_web_browser(
    drive, chromium, viewer, screens, web_shop
):
    from playwright.async_api import async_playwright

    await drive("open", url=f"{web_shop.url}/signin")
    await shows(drive.browser.screen, f'{FOCUS_MARK} textbox "Email"')
    screens.show("ann", drive.browser.screen)
    ticket = await viewer.invite("ann", "<b>Ann")
    start = await viewer.start_page(ticket)
    async with async_playwright() as playwright:
        page = await (await playwright.chromium.launch(executable_path=chromium[1])).new_page()
        await page.goto(start)
        await page.wait_for_function("() => document.getElementById('picture')?.naturalWidth")
        assert ticket.secret not in page.url and await page.inner_text("#title") == "<b>Ann"
        await page.reload()
        await page.wait_for_function("() => document.getElementById('picture')?.naturalWidth")
        await page.get_by_role("button", name="Take control").click()
        await page.get_by_text("You have control").wait_for()
        await page.keyboard.type(f"{EMAIL}x")
        await page.keyboard.press("Backspace")
        await page.keyboard.press("Tab")
        await page.keyboard.insert_text(PASSWORD)
        before = await page.get_attribute("#picture", "src")

        bots_page = drive.browser.tabs.front.page
        button, box = (
            await bots_page.locator("button").bounding_box(),
            await page.locator("#picture").bounding_box(),
        )
        zoom = box["width"] / await bots_page.evaluate("innerWidth")
        await page.mouse.click(*(box[axis] + (button[axis] + 8) * zoom for axis in "xy"))
        await bots_page.get_by_text("Signed in as").wait_for()
        await page.wait_for_function("was => picture.src !== was", arg=before)
        await page.get_by_role("button", name="Hand back").click()
        await screens.control("ann").wait()

        screens.show("ann", easel := Easel())
        await eventually(lambda: easel.readers)
        await page.evaluate(
            "Object.defineProperty(document, 'hidden', {value: true});"
            "document.dispatchEvent(new Event('visibilitychange'))"
        )
        await eventually(lambda: not easel.readers)
    assert [action.intent for action in drive.actions] == ["read"]
    assert "no bot may open" in await drive("open", url=ticket.address)
