"""What an answer about a site covers."""

from dataclasses import replace

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.rules import Scope
from tests.support.browsers import ref
from tests.support.projects import eventually
from tests.support.shop import open_shop

WIKI = """<button onclick="post('/save')">Save</button>
<button onclick="post('/more')">Show more</button>
<button onclick="fetch('/pages/7', {method: 'DELETE'})">Tidy</button>
<button onclick="post('/do', {action: 'delete_selected'})">Go</button>
<button onclick="fetch('/layout', {method: 'PUT'})">Fold</button>
<button>Remove page</button><button onclick="post('/do')">Yes</button>
<button onclick="post('/order')">Pay now</button><input type=file aria-label=Photo>
<script>const post = (to, what) => fetch(to, {method: "POST", body: JSON.stringify(what)})
</script>"""
LIVE = """<button onclick="socket.send('[7]')">Show more</button>
<button onclick="socket.send('7')">Lamp</button>
<button onclick="socket.send('ping everyone')">Horn</button>
<form method=post action=/do><input type=hidden name=action value=fetch_orders><button>Go</button>
</form><form method=post action=/filters><input aria-label="Filter name"></form>
<script>const socket = new WebSocket(`ws://${location.host}/socket`)
socket.onopen = () => socket.send("[1]")</script>"""


@pytest.mark.parametrize("choice", ["run", "always"])
async def test_an_answer_covers_saving_on_one_port(drive, web_shop, gatekeeper, choice):
    web_shop.pages["/wiki"] = WIKI
    page = await drive("open", url=f"{web_shop.url}/wiki")
    assert "Held back" in await drive("click", ref=ref(page, "Show more"))
    saving, _ = await drive.answered(choice, "click", ref=ref(page, "Save"))
    assert f"send forms on 127.0.0.1:{web_shop.port}." in saving.for_run
    for button in ("Save", "Show more", "Remove page"):
        await drive("click", ref=ref(page, button))
    cards = [
        (await drive.answered("deny", "click", ref=ref(page, button)))[0]
        for button in ("Yes", "Tidy", "Go", "Pay now")
    ]
    cards += (await drive.answered("deny", "upload", ref=ref(page, "Photo"), path="README.md"))[:1]
    rules = [*["Deleting on a site"] * 3, "Payments", "Sending or uploading"]
    assert [(card.decision.rule, card.for_run) for card in cards] == [(it, "") for it in rules]
    assert cards[0].title == "Tester wants to delete something"
    assert [each.path for each in web_shop.sent] == ["/save", "/save", "/more"]
    told = [await drive("click", ref=ref(page, "Fold")) for _ in range(2)]
    assert ["Sent: PUT" in each for each in told] == [True, False]

    with open_shop() as other:
        other.pages["/wiki"] = WIKI
        page = await drive("open", url=f"{other.url}/wiki")
        await drive.answered("deny", "click", ref=ref(page, "Save"))
    async with gatekeeper.gate(2, "Tester", drive.gate.scope) as next_run:
        assert await next_run.allows(saving.action) == (choice == "always")


async def test_read_only_changes_nothing_but_its_own_site(drive, web_shop):
    drive.gate.scope = replace(drive.gate.scope, read_only=True)
    web_shop.pages["/live"] = LIVE
    page = await drive("open", url=f"{web_shop.url}/live")
    await eventually(lambda: web_shop.sent)
    assert "Held back" in await drive("click", ref=ref(page, "Show more"))
    for button in ("Lamp", "Horn", "Go"):
        assert "Read only" in await drive("click", ref=ref(page, button))
    assert "Read only" in await drive("type", ref=ref(page, "Filter name"), text="new", enter=True)
    assert [each.body for each in web_shop.sent] == ["[1]"]

    drive.gate.own_ports.add(web_shop.port)
    await drive("click", ref=ref(page, "Show more"))
    await eventually(lambda: web_shop.sent[-1].body == "[7]")
    page = await drive("open", url="/checkout")
    assert "Thank you" in await drive("click", ref=ref(page, "Pay now"))
    web_shop.redirects["/order"] = 307, "http://127.0.0.1:1/order"
    page = await drive("open", url="/checkout")
    assert "Read only" in await drive("click", ref=ref(page, "Pay now"))


async def test_on_its_own_computer_every_loopback_site_is_its_own(gatekeeper, project):
    def sending(*sites):
        return Action(Intent.SUBMIT, "Save", host="localhost", sites=sites, on_own_computer=True)

    async with gatekeeper.gate(1, "Ann", Scope("ann", project, own_computer="/work/shop")) as gate:
        assert await gate.allows(sending("localhost:8000", "127.0.0.1:8001"))
        assert not await gate.allows(sending("localhost:8000", "shop.test"))
