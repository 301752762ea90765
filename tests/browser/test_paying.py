"""Pay buttons that a script stands behind."""

from sweepspace_tui.browser import traffic
from sweepspace_tui.policy.asks import Choice
from tests.support.browsers import ref
from tests.support.projects import eventually

TILL = """<form onsubmit="pay(); return false"><input aria-label=Name>
<button>Pay now</button></form>
<button onclick="confirm('Pay $50?') && pay()">Next</button>
<button onclick="fetch('/notes', {method: 'POST'})">Note</button>
<button onclick="localStorage.owed && pay()">Refresh</button>
<form method=post onsubmit="localStorage.owed = 1; location.search = 'next'; return false">
<button>Place order</button></form>
<script>function pay() {
  localStorage.owed = 1
  fetch("/order", {method: "POST", body: '{"sum": 50}'}).catch(() => document.body.append("Failed"))
}
if (location.search && localStorage.owed) pay()</script>"""


async def test_a_denied_click_is_never_made_though_the_sites_forms_are_allowed(drive, web_shop):
    web_shop.pages["/till"] = TILL
    page = await drive("open", url=f"{web_shop.url}/till")
    await drive.answered("always", "click", ref=ref(page, "Note"))
    by_click, _ = await drive.answered("deny", "click", ref=ref(page, "Pay now"))
    by_key, _ = await drive.answered("deny", "type", ref=ref(page, "Name"), text="Ada", enter=True)
    in_a_form, _ = await drive.answered("deny", "click", ref=ref(page, "Place order"))
    await drive("click", ref=ref(page, "Next"))
    by_dialog, _ = await drive.answered("deny", "dialog", accept=True)
    await drive("dialog", accept=False)
    assert {card.decision.rule for card in (by_click, by_key, in_a_form, by_dialog)} == {"Payments"}
    assert await drive.browser.tabs.front.page.evaluate("localStorage.owed") is None


async def test_an_order_that_the_page_has_kept_asks_and_stays_denied(drive, web_shop, monkeypatch):
    monkeypatch.setattr(traffic, "LATE_SECONDS", 600)
    web_shop.pages["/till"] = TILL
    page = await drive("open", url=f"{web_shop.url}/till")
    live = drive.browser.tabs.front.page
    await drive.answered("always", "click", ref=ref(page, "Note"))

    async def answer(choice, detail):
        [card] = await eventually(
            lambda: [it for it in drive.asks.open if it.action.detail == detail]
        )
        assert card.decision.rule == "Payments"
        drive.asks.answer(card.id, choice)

    order = f"POST {web_shop.url}/order\nsum: 50"
    clicking = drive.begin("click", ref=ref(page, "Place order"))
    await answer(Choice.ONCE, "")
    await answer(Choice.DENY, order)
    await clicking
    clicking = drive.begin("click", ref=ref(await drive("read"), "Refresh"))
    await answer(Choice.DENY, order)
    await clicking
    # So that no earlier click answers for what the page sends next.
    drive.browser.traffic.interactions.clear()
    await drive("open", url=f"{web_shop.url}/till?later")
    await live.get_by_text("Failed").wait_for()
    assert "/order" not in [each.path for each in web_shop.seen]
