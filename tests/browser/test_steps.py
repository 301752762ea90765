"""Each test is a long walk, since starting Chromium costs more than any step."""

import io
import os
import sys
import time
from contextlib import aclosing
from functools import partial

import psutil
import pytest
from PIL import Image

from sweepspace_tui.browser import browser as browser_module
from sweepspace_tui.browser import controls
from sweepspace_tui.core.screens import FOCUS_MARK, Pointed, Pressed, Typed
from sweepspace_tui.system.processes import spawn
from tests.support.browsers import ref
from tests.support.projects import eventually
from tests.support.sealing import needs
from tests.support.shop import CARD, EMAIL, PASSWORD

WIDGETS = """<h1>Widgets</h1><p id=out>Ready</p><p>Some words that stay the same.</p>
<button onclick="out.textContent = 'Counted'">Count</button>
<button onclick="alert('Hello'); out.textContent = 'Alerted'">Warn</button>
<button onclick="out.textContent = confirm('Sure?') ? 'Agreed' : 'Declined'">Check</button>
<button onclick="out.textContent = prompt('Name?')">Name</button>
<button onclick="setTimeout(() => out.textContent = 'Late', 400)">Slow</button>
<button onclick="this.remove()">Vanish</button>
<button onclick="for (;;);">Freeze</button>
<a href=/sale target=_blank>Pop</a> <a href=/prices.csv>Prices</a>
<select aria-label=Size onchange="out.textContent = this.value"><option>S<option>L</select>
<input aria-label=Note onkeydown="out.textContent = event.key">
<iframe src="http://localhost:{port}/cart"></iframe>"""


async def test_reading_and_acting(drive, web_shop, project, monkeypatch):
    web_shop.pages["/w"] = WIDGETS.replace("{port}", str(web_shop.port))
    web_shop.pages["/long"] = "".join(
        f"<p>Paragraph {n} of the long story.</p>" for n in range(900)
    )
    assert "Call `browser_open`" in await drive("read")
    page = await drive("open", url=f"127.0.0.1:{web_shop.port}/w")
    assert "# Widgets" in page and '  textbox "Coupon" [' in page

    counted = await drive("click", ref=ref(page, "Count"))
    assert counted.endswith("gone: Ready\nnew: Counted")
    await drive("type", ref=ref(page, "Coupon"), text="framed")
    assert (drive.actions[-1].intent, drive.actions[-1].host) == ("type", "localhost")
    assert "new: L" in await drive("select", ref=ref(page, "Size"), options="l")
    assert "There are: S, L" in await drive("select", ref=ref(page, "Size"), options="XL")
    await drive("click", ref=ref(page, "Note"))
    assert "new: Escape" in await drive("keys", keys="esc")
    assert "new: PageDown" in await drive("keys", keys=["arrowdown", "PAGE_DOWN"])
    assert "clipboard" in await drive("keys", keys="ctrl+v")

    assert 'alert: "Hello"' in await drive("click", ref=ref(page, "Warn"))
    assert 'The page asks: "Sure?"' in await drive("click", ref=ref(page, "Check"))
    assert "browser_dialog" in await drive("read")
    assert "new: Declined" in await drive("dialog", accept=False)
    await drive("click", ref=ref(page, "Name"))
    assert "new: Ada" in await drive("dialog", accept=True, text="Ada")

    await drive("click", ref=ref(page, "Slow"))
    assert "did not appear" not in await drive("wait", text="late", seconds=60)
    await drive("click", ref=ref(page, "Vanish"))
    assert "Call `browser_read`" in await drive("click", ref=ref(page, "Vanish"))

    assert await drive("download", ref=ref(page, "Prices")) == "Saved as prices.csv."
    assert (project / "prices.csv").read_text() == "teapot,50\n"
    assert "Give another path" in await drive("download")

    await drive("click", ref=ref(page, "Pop"))
    await drive("wait", text="20% off", seconds=60)
    assert "2. " + web_shop.url + "/sale (you are here)" in await drive("tabs")
    on_phone = await drive("phone")
    assert "Phone banner" in on_phone and "On a phone" in on_phone and "page fits" in on_phone
    assert Image.open(io.BytesIO((await drive("screenshot")).jpeg)).size == (390, 844)
    assert "Phone banner" in await drive("read")
    assert "Wide banner" in await drive("phone", on=False)

    assert "(Part 1 of 3." in await drive("open", url=f"{web_shop.url}/long")
    assert "Paragraph 899" in await drive("read", part=3)
    assert "-- in part 2\nParagraph 499" in await drive("read", find="paragraph 500 LONG")
    await drive("scroll", direction="bottom")
    await drive.browser.tabs.front.page.wait_for_function("scrollY > 10_000")
    assert "# Spring sale" in await drive("back")
    assert "status 404" in await drive("open", url=f"{web_shop.url}/nothing")
    await drive("tabs", close=2)

    with monkeypatch.context() as patch:
        patch.setattr(browser_module, "STEP_SECONDS", 1)
        assert "does not answer" in await drive("click", ref=ref(page, "Freeze"))
    await drive("tabs", close=1)
    assert "# Cart" in await drive("open", url=f"{web_shop.url}/cart")

    started = psutil.Process().children(recursive=True)
    # This walk passes over a renderer that ends meanwhile.
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or ()
        is_main = not any("--type=" in each for each in words)
        if process in started and is_main and "--remote-debugging-pipe" in words:
            *_, theirs, ours = (
                {*it[19:].split(",")} for it in words if "--disable-features=" in it
            )
            assert ours - theirs == {"msImplicitSignin"} and theirs < ours
            process.kill()
            break
    await eventually(lambda: not drive.browser.is_open)
    assert "closed, or crashed" in await drive("read")
    assert "# Cart" in await drive("open", url=f"{web_shop.url}/cart")


async def test_secrets_come_back_to_the_user_and_show_nowhere(drive, web_shop):
    web_shop.pages["/signin"] += """<p id=echo></p><button onclick="
        const field = document.querySelector('[name=password]'); field.type = 'text';
        field.name = 'x'; echo.textContent = 'You typed ' + field.value">Show</button>"""
    screen = drive.browser.screen
    page = await drive("open", url=f"{web_shop.url}/account")
    assert "Nothing was typed" in await drive("type", ref=ref(page, "Password"), text="guess")
    await drive("type", ref=ref(page, "Email"), text=EMAIL)
    assert "Nothing was typed" in await drive("keys", keys=["Tab", "a"])
    assert drive.wishes == ["sign in at 127.0.0.1"] * 2

    async with aclosing(screen.frames()) as frames:
        first = await anext(frames)
        assert Image.open(io.BytesIO(first.jpeg)).size == (first.width, first.height)
        for character in PASSWORD:
            await screen.send(Typed(character))
        assert (await anext(frames)).jpeg != first.jpeg
    assert f'{FOCUS_MARK} textbox "Password" = "{"•" * len(PASSWORD)}"' in await screen.text()

    shown = await drive("click", ref=ref(page, "Show"))
    assert "You typed [hidden]" in shown and "••••" in shown and PASSWORD not in shown
    picture = Image.open(io.BytesIO((await drive("screenshot")).jpeg))
    live = drive.browser.tabs.front.page
    for selector in ("#echo", "[name=x]"):
        box = await live.locator(selector).bounding_box()
        red, green, blue = picture.getpixel((box["x"] + 40, box["y"] + box["height"] / 2))
        assert green < 60 and min(red, blue) > 200, "covered in magenta"
    card, _ = await drive.answered("deny", "click", ref=ref(page, 'button "Sign in'))
    assert card.decision.rule == "Passwords" and "x: [hidden]" in card.action.detail

    # In the bot's own window, the user needs neither Take control nor a card.
    await drive("open", url=f"{web_shop.url}/signin")
    await eventually(lambda: time.monotonic() > drive.browser._own_input_until)
    logged = len(drive.actions)
    await live.fill("[name=email]", EMAIL)
    await live.fill("[name=password]", PASSWORD)
    await live.keyboard.press("Enter")
    await live.wait_for_url("**/account")
    assert len(drive.actions) == logged

    page = await drive("open", url=f"{web_shop.url}/checkout")
    await drive("type", ref=ref(page, "Name"), text=CARD)
    await drive("type", ref=ref(page, "Number"), text="1")
    assert drive.wishes[2:] == ["enter the card at 127.0.0.1"] * 2
    box = await live.locator("[name=number]").bounding_box()
    width, height = await live.evaluate("[innerWidth, innerHeight]")
    for what in ("down", "up"):
        await screen.send(Pointed(what, (box["x"] + 9) / width, (box["y"] + 9) / height))
    await screen.send(Typed(CARD))
    await screen.send(Pressed("Tab"))
    page = await drive("read")
    assert "••••" in page and "4242" not in page
    card, _ = await drive.answered("once", "click", ref=ref(page, "Pay now"))
    assert card.decision.rule == "Payments" and "number: [hidden]" in card.action.detail
    assert "4242" in web_shop.sent[-1].body
    assert not [each for each in drive.actions if "4242" in repr(each) or PASSWORD in repr(each)]

    # No word of this field says what it is for, and the page repeats it before the bot looks.
    web_shop.pages["/kasse"] = """<p id=echo></p><input aria-label=Nummer
        onkeydown="if (event.key == 'Enter') { echo.textContent = this.value; this.remove() }">"""
    await drive("open", url=f"{web_shop.url}/kasse")
    await live.focus("input")
    for event in (Typed("5555 5555 5555 4444"), Pressed("Enter")):
        await screen.send(event)
    assert (await drive("read")).endswith("[hidden]")

    await drive.browser.close()
    assert "Signed in as" in await drive("open", url=f"{web_shop.url}/account")
    assert len(drive.browser.tabs.all) == 1
    assert os.name == "nt" or not drive.browser.place.profile.folder.stat().st_mode & 0o077


@pytest.mark.skipif(sys.platform != "linux", reason="needs X")
async def test_with_a_display_it_has_a_window(drive, web_shop, monkeypatch):
    argv = [
        needs("Xvfb", "apt-get install xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x1000x24",
    ]
    async with spawn(argv) as server:
        monkeypatch.setenv("DISPLAY", f":{int(await server.stdout.readline())}")
        assert "# Cart" in await drive("open", url=f"{web_shop.url}/cart")
        assert "Headless" not in await drive.browser.tabs.front.page.evaluate("navigator.userAgent")
        await drive.browser.close()


async def test_a_password_that_changes_while_the_page_is_read_is_hidden_as_it_was(
    drive, web_shop, monkeypatch
):
    async def one_key_later(page, secrets):
        await page.keyboard.type("x")
        return await fields(page, secrets)

    web_shop.pages["/half"] = "<input type=password aria-label=Word value=tangerine>"
    await drive("open", url=f"{web_shop.url}/cart")
    live, fields = drive.browser.tabs.front.page, controls.fields
    await live.goto(f"{web_shop.url}/half")
    await live.press("input", "End")
    monkeypatch.setattr(controls, "fields", one_key_later)
    for read in (drive.browser.screen.text, lambda: drive("read")):
        assert "•••" in (text := await read()) and "tangerine" not in text


async def test_a_prefilled_password_is_hidden_though_its_field_goes_while_the_page_is_read(
    drive, web_shop, monkeypatch
):
    async def too_late(go, page, secrets):
        await go()
        return await fields(page, secrets)

    web_shop.pages["/kept"] = """<input type=password value=tangerine><p>Yours is tangerine</p>"""
    web_shop.pages["/plain"] = """<input value="tea  pot"><textarea>two\nlines</textarea>
<input type=color value=#123456><input type=number value=7>
<div role=spinbutton>May</div>"""
    page = await drive("open", url=f"{web_shop.url}/plain")
    assert all(f'= "{it}"' in page for it in ("tea pot", "two\nlines", "#123456", "7", "May")), page
    tab, fields = drive.browser.tabs.front, controls.fields
    for go in (lambda: tab.page.set_content(""), lambda: tab.page.goto(web_shop.url)):
        monkeypatch.setattr(controls, "fields", partial(too_late, go))
        await tab.page.goto(f"{web_shop.url}/kept")
        text = "\n".join(await drive.browser.lines(tab))
        assert "•••" in text and "Yours is [hidden]" in text and "tangerine" not in text


async def test_a_form_that_is_slow_to_leave_is_answered_with_the_page_that_follows(
    drive, web_shop, monkeypatch
):
    async def leaving_meanwhile(tab):
        monkeypatch.setattr(drive.browser, "lines", lines)
        old = await lines(tab)
        await tab.page.evaluate("setTimeout(() => document.forms[0].submit())")
        await eventually(lambda: drive.browser.tabs.leaving_at or "/sale" in tab.page.url)
        return old

    # The handler keeps the request from beginning until after the page has asked to leave.
    web_shop.pages["/slow"] = """<form action=/sale></form><button>Go</button><script>
onbeforeunload = () => { for (const end = Date.now() + 1000; Date.now() < end; ); }</script>"""
    page, lines = await drive("open", url=f"{web_shop.url}/slow"), drive.browser.lines
    monkeypatch.setattr(drive.browser, "lines", leaving_meanwhile)
    monkeypatch.setattr(browser_module, "_LEAVING_SECONDS", 30)
    assert "20% off" in await drive("click", ref=ref(page, "Go"))
