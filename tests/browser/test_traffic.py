import base64
import os
from contextlib import aclosing

from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.system import loopback_http
from tests.support.browsers import ref
from tests.support.projects import eventually, write_files

APP = """<input aria-label=Message id=message><input type=search aria-label=Find id=wanted
 oninput="post('/v2/hits', {text: this.value})">
<button onclick="post('/graphql', {query: 'query Teapots { teapots { name } }'})">Teapots</button>
<button onclick="post('/graphql', {query: 'mutation { wipe }'})">Tidy</button>
<button onclick="post('/rpc', {more: 1})">Show more</button>
<button onclick="post('/api/notes', {note: {text: message.value}})">Go</button>
<button onclick="navigator.sendBeacon('/b', message.value)">Beacon</button>
<button onclick="socket.send('say ' + message.value)">Chat</button>
<button onclick="later = () => post('/later', message.value)">Later</button>
<button onclick="fetch('/mail?text=' + message.value)">Send by GET</button>
<button onclick="onpagehide = () => navigator.sendBeacon('/bye', message.value)">Arm</button>
<button onclick="navigator.serviceWorker.controller.postMessage(message.value)">Worker</button>
<input type=file aria-label=Photo onchange="post('/files', this.files[0].name)">
<script>const post = (to, what) => fetch(to, {method: "POST", body: JSON.stringify(what)})
const socket = new WebSocket(`ws://${location.host}/socket`)
socket.onopen = () => socket.send("subscribe to prices")
post("/api/session", {})
navigator.serviceWorker.register("/worker.js")
navigator.serviceWorker.oncontrollerchange = () => document.body.append("Installed")
addEventListener("click", () => post("/api/telemetry", {clicked: Date.now()}))</script>"""

WORKER = """onactivate = () => clients.claim()
onmessage = (event) => fetch("/sync", {method: "POST", body: event.data})"""

WORKERS = """<button onclick="own.postMessage('7')">Own</button>
<button onclick="made.postMessage(new TextEncoder().encode('8'))">Made</button>
<button onclick="shared.postMessage('9')">Shared</button>
<button onclick="navigator.serviceWorker.controller.postMessage('10')">Service</button>
<button onclick="call(7)">Lamp</button>
<script>const own = new Worker("/talk.js"), shared = new SharedWorker("/talk.js").port
const made = new Worker(URL.createObjectURL(new Blob([`importScripts("${origin}/talk.js")`])))
const call = (op) => fetch("/rpc", {method: "POST", body: JSON.stringify({op})})
call(1)
navigator.serviceWorker.register("/talk.js")
navigator.serviceWorker.oncontrollerchange = () => document.body.append("Installed")</script>"""
TALK = """const socket = new WebSocket(`${origin}/socket`)
socket.onopen = () => socket.send("hello")
onmessage = (event) => socket.send(event.data)
onconnect = (event) => (event.ports[0].onmessage = onmessage)
onactivate = () => clients.claim()"""

NEWS = """<button onclick="fetch('/rpc', {method: 'POST'}); for (let n = 0; n < 12; n++)
 fetch(`//localhost:${location.port}/bids/add/${n}`, {method: 'POST'})">Accept all</button>
<button onclick="fetch('/stats', {method: 'POST'})">Figures</button>
<input type=checkbox id=gift style="position: absolute; z-index: -1; opacity: 0">
<label for=gift style="margin-left: -30px; padding: 30px">Gift wrap</label>
<button onclick="location = '/closing'">Delete account</button>
<a href=/sale>The ten best teapots to buy this spring</a>
<form method=post action=/profile><input aria-label="Research topic"></form>
<form method=post action=/go><input aria-label="Find your address"><input value=Ada>
<button>Continue</button></form>
<form action=/sale><input name=to aria-label="Where to?"><input type=hidden name=state value=%s>
<button>Search</button></form>"""


def paths(web_shop):
    sent, web_shop.seen[:] = [each.path for each in web_shop.sent], []
    return sent


async def test_reading_and_searching_raise_no_card_and_sending_always_does(
    drive, web_shop, project
):
    page = await drive("open", url=web_shop.url)
    assert "1 result for tea" in await drive(
        "type", ref=ref(page, "Search the shop"), text="tea", enter=True
    )
    page = await drive("click", ref=ref(await drive("read"), "Cart"))
    assert paths(web_shop) == ["/search"]

    field = ref(page, "Coupon")
    card, result = await drive.answered("deny", "type", ref=field, text="SPRING20", enter=True)
    assert card.action.detail == f"POST {web_shop.url}/coupon\ncode: SPRING20"
    assert "Not sent" in result and "the user denied it" in result
    assert '= "SPRING20"' in await drive("read") and not paths(web_shop)
    web_shop.redirects["/coupon"] = 307, f"http://localhost:{web_shop.port}/elsewhere"
    clicking = drive.begin("click", ref=ref(page, "Apply"))
    for choice, to in ((Choice.ONCE, "127.0.0.1"), (Choice.DENY, "localhost")):
        await eventually(lambda: drive.asks.open)
        assert drive.asks.open[0].action.to == to
        drive.asks.answer(drive.asks.open[0].id, choice)
    await clicking
    assert paths(web_shop) == ["/coupon"]

    web_shop.pages |= {"/app": APP, "/worker.js": WORKER}
    page = await drive("open", url=f"{web_shop.url}/app")
    await eventually(lambda: len(web_shop.sent) == 2)
    await drive("wait", text="Installed", seconds=60)
    await drive("type", ref=ref(page, "Find"), text="blue cups")
    await drive("click", ref=ref(page, "Teapots"))
    assert "Held back" in await drive("click", ref=ref(page, "Show more"))
    await drive.answered("once", "click", ref=ref(page, "Show more"), sends=True)
    assert sorted(paths(web_shop)) == ["/api/session", "/graphql", "/rpc", "/socket", "/v2/hits"]

    await drive("type", ref=ref(page, "Message"), text="hello there")
    cards = {}
    for button in ("Tidy", "Go", "Beacon", "Chat", "Worker", "Send by GET"):
        card, _ = await drive.answered("deny", "click", ref=ref(page, f'"{button}'))
        cards[button] = card.action.detail.split("\n")[1]
    assert cards == {
        "Tidy": "query: mutation { wipe }",
        "Go": "note.text: hello there",
        "Beacon": "hello there",
        "Chat": "say hello there",
        "Worker": "hello there",
        "Send by GET": "text: hello there",
    }
    assert {each.path for each in web_shop.seen} <= {"/worker.js", "/favicon.ico"}
    await drive.answered("once", "click", ref=ref(page, "Chat"))
    await eventually(lambda: web_shop.sent)
    assert web_shop.sent[0].body == "say hello there"

    card, result = await drive.answered("once", "upload", ref=ref(page, "Photo"), path="README.md")
    assert card.decision.safety and "README.md is attached" in result
    (project / ".env").write_text("KEY=1")
    card, _ = await drive.answered("deny", "upload", ref=ref(page, "Photo"), path=".env")
    assert card.decision.rule == "Secret files"
    assert paths(web_shop) == ["/socket", "/files"]

    await drive("click", ref=ref(page, "Later"))
    await drive.browser.tabs.front.page.evaluate("void later()")
    await eventually(lambda: drive.asks.open)
    drive.browser.traffic.leave()
    await eventually(lambda: not drive.asks.open)
    drive.browser.traffic.gate = drive.browser
    await drive("click", ref=ref(page, "Arm"))
    card, _ = await drive.answered("deny", "open", url=f"{web_shop.url}/sale")
    assert card.action.detail == f"POST {web_shop.url}/bye\nhello there"
    assert not paths(web_shop)


async def test_a_button_cannot_send_through_a_worker_or_as_a_poll(drive, web_shop, monkeypatch):
    monkeypatch.setattr("sweepspace_tui.browser.traffic._PROMPT_SECONDS", 30)
    web_shop.pages |= {"/workers": WORKERS, "/talk.js": TALK}
    page = await drive("open", url=f"{web_shop.url}/workers")
    await drive("wait", text="Installed", seconds=60)
    await eventually(lambda: len(web_shop.sent) == 5)
    for button, message in (("Own", "7"), ("Made", "8"), ("Shared", "9"), ("Service", "10")):
        card, _ = await drive.answered("deny", "click", ref=ref(page, button))
        assert card.action.detail.split("\n")[1] == message
    assert "Held back" in await drive("click", ref=ref(page, "Lamp"))
    assert len(web_shop.sent) == 5
    await drive.answered("once", "click", ref=ref(page, "Own"))
    await eventually(lambda: web_shop.sent[-1].body == "7")


async def test_what_real_sites_put_in_a_readers_way(drive, web_shop, project):
    noise = os.urandom(100).hex()
    web_shop.pages["/news"] = NEWS % noise
    page = await drive("open", url=f"{web_shop.url}/news")
    held = await drive("click", ref=ref(page, "Accept all"))
    assert held.count("Held back") == 1 and f"asked:\nPOST 127.0.0.1:{web_shop.port}/rpc" in held
    assert "takes for analytics" in await drive("click", ref=ref(page, "Figures"))
    for name in ("Research topic", "Find your address"):
        await drive.answered("deny", "type", ref=ref(page, name), text=name[::-1], enter=True)
    assert "(checked)" in await drive("click", ref=ref(page, "Gift wrap"))
    assert "# Spring sale" in await drive("click", ref=ref(page, "this spring"))

    field = ref(await drive("back"), "Where to?")
    card, _ = await drive.answered("deny", "type", ref=field, text=noise[::-1], enter=True)
    assert card.decision.rule == "Web addresses stuffed with data"
    assert "# Spring sale" in await drive("type", ref=field, text="Lisbon", enter=True)

    web_shop.pages["/closing"] = "<script>fetch('/account', {method: 'DELETE'})</script>"
    button = ref(await drive("back"), "Delete account")
    card, _ = await drive.answered("deny", "click", ref=button)
    assert card.action.text.startswith('Click "Delete account": DELETE')

    assert "It is a PDF" in await drive("open", url=f"{web_shop.url}/manual.pdf")
    assert "Saved as manual.pdf." in await drive("download")
    assert (project / "manual.pdf").read_text() == "%PDF-1.4\n"
    assert not web_shop.sent


async def test_addresses(drive, web_shop, project, home):
    stuffed = f"{web_shop.url}/sale?d={base64.urlsafe_b64encode(os.urandom(300)).decode()}"
    web_shop.redirects["/hop"] = 302, stuffed
    for address in (stuffed, f"{web_shop.url}/hop"):
        card, _ = await drive.answered("deny", "open", url=address)
        assert card.decision.rule == "Web addresses stuffed with data"
    assert [each.path for each in web_shop.seen if "favicon" not in each.path] == ["/hop"]
    assert "# Spring sale" in (await drive.answered("once", "open", url=stuffed))[1]

    (project / ".env").write_text("KEY=marmalade")
    (project / "a page.html").write_text("<h1>Local</h1><iframe src=.env></iframe>")
    card, page = await drive.answered("deny", "open", url=(project / "a page.html").as_uri())
    assert card.decision.rule == "Secret files" and "# Local" in page and "marmalade" not in page
    for address in ("chrome://settings", "javascript:alert(1)", f"view-source:{web_shop.url}"):
        assert "Give a whole address" in await drive("open", url=address)

    write_files(home / "app", {"rules.yaml": "- when: {host: localhost}\n  do: block\n"})
    web_shop.pages["/framed"] = f"<h1>Out</h1><iframe src=//localhost:{web_shop.port}/cart>"
    page = await drive("open", url=f"{web_shop.url}/framed")
    assert "# Out" in page and "/cart" not in [each.path for each in web_shop.seen]
    write_files(home / "app", {"rules.yaml": "- when: {host: 127.0.0.1}\n  do: block\n"})
    assert "it is blocked" in await drive("read")
    (home / "app/rules.yaml").unlink()

    visits = []

    async def answer(scope, receive, send):
        visits.append(scope)

    async with aclosing(loopback_http.LoopbackServer(answer)) as own:
        port = own.port
        web_shop.redirects["/own"] = 302, f"http://localhost:{port}/"
        web_shop.pages["/probe"] = f"""<img src="http://127.1:{port}/">
            <script>new WebSocket("ws://127.0.0.1:{port}/")</script>"""
        for address in (f"http://127.0.0.1:{port}", f"{web_shop.url}/own", f"{web_shop.url}/probe"):
            assert "Sweepspace's own" in await drive("open", url=address)
    assert not visits
