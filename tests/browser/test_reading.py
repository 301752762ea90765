"""Pages are reported as they are, and editors take the text that they are given."""

import asyncio
import re
from contextlib import aclosing

from sweepspace_tui.browser import browser as browser_module
from sweepspace_tui.browser.screen import no_picture
from sweepspace_tui.core.screens import Typed
from tests.support.browsers import ref

CODE = "def total(items):\n\n    return sum(\n        items)"
LONG = "/sale?from=" + "spring-" * 30
BLOCKS = f"""<textarea aria-label=Body>{CODE}</textarea>
<pre><b>if</b> a:\n\t<a href=/b>b</a>()</pre>
<table><tr><td>7<td style="white-space: pre-wrap">one\n  two</table><p>just\n   prose</p>"""
PROSE = """<div>Welcome, <strong>ada</strong>. <button>Out</button></div>
<ol start=3><li>Open the <a href=/cart>cart</a><li>Type <code>SPRING20</code>.</ol><ul><li>Tea</ul>
<div aria-label=Cell><button>Copy</button><p>Notes</p></div><canvas></canvas>
<div class=cm-editor><div class=cm-content contenteditable role=textbox><div class=cm-line
>len<span>(</span><b style="display: inline-block">rows</b>)</div></div></div>"""
LINKS = f"""<a href=cart>Near</a> <a href=?page=2>Next</a> <a href={LONG}1>One</a>
<a href={LONG}2>Two</a> <iframe src="//localhost:PORT/deep/frame"></iframe>"""
# As CodeMirror and Monaco do, it keeps its text in a script and reads keys from an empty field.
EDITOR = """<div class=CodeMirror id=box><textarea aria-label=Source id=keys></textarea>
<div class=CodeMirror-code id=shown></div></div><script>
let text = "old 1\\n  old 2\\n  old 3", all = false
box.CodeMirror = {getValue: () => text}
function put(more) {
  text = (all ? "" : text) + more; all = false; keys.value = ""
  shown.innerHTML = `<div class=CodeMirror-line>${text.split("\\n")[0]}</div>`
}
keys.onkeydown = (it) => { if (it.key == "a") all = true; if (it.key == "Backspace") put("") }
keys.oninput = () => put(keys.value.replaceAll("(", "()"))
keys.onpaste = (it) => { it.preventDefault(); put(it.clipboardData.getData("text/plain")) }
put("")</script>"""
FAULTY = """<img src=/gone.png><button onclick="for (let n = 0; n < 9; n++) console.error(`No ${n}`)
">Log</button><button onclick="console.log('fine'); basket.total">Throw</button>
<button onclick="fetch('//127.0.0.1:1/rates?key=k').catch(() => {})">Rates</button>"""


async def test_text_links_editors_and_errors(drive, web_shop):
    web_shop.pages |= {
        "/blocks": BLOCKS,
        "/deep/links": LINKS.replace("PORT", str(web_shop.port)),
        "/deep/frame": "<a href=inner>Inner</a>",
        "/editor": EDITOR,
        "/prose": PROSE,
        "/faulty": FAULTY,
    }
    page = await drive("open", url=f"{web_shop.url}/blocks")
    for text in (f'= "{CODE}"', 'if a:\n\tb()\nlink "b" [', "7 | one\n  two", "just prose"):
        assert text in page

    page = await drive("open", url="/prose")
    for text in (
        "Welcome, ada.\n",
        "3. Open the",
        "4. Type SPRING20.\n- Tea",
        "len(rows)",
        "canvas",
    ):
        assert text in page
    assert not re.search(r"\] \[", page), "two references on one control"

    page = await drive("open", url="/deep/links")
    shown = dict(re.findall(r'link "(\w+)" \[\w+\] (\S+)', page))
    assert max(map(len, shown.values())) <= 100
    for name, address in {
        "Near": f"{web_shop.url}/deep/cart",
        "Next": f"{web_shop.url}/deep/links?page=2",
        "One": f"{web_shop.url}{LONG}1",
        "Two": f"{web_shop.url}{LONG}2",
        "Inner": f"http://localhost:{web_shop.port}/deep/inner",
    }.items():
        await drive("open", url=shown[name])
        assert drive.browser.tabs.front.page.url == address

    page = await drive("open", url=f"{web_shop.url}/editor")
    assert "old 1\n  old 2\n  old 3" in page
    for text in (CODE, ""):
        await drive("type", ref=ref(page, "Source"), text=text)
        assert await drive.browser.tabs.front.page.evaluate("text") == text

    page = await drive("open", url="/faulty")
    assert f"GET {web_shop.url}/gone.png answered with status 404." in page
    logged = await drive("click", ref=ref(page, "Log"))
    assert logged.count("Console error: No") == 5 and "And 4 more errors." in logged
    thrown = await drive("click", ref=ref(page, "Throw"))
    assert thrown.startswith("Uncaught ReferenceError: basket is not defined\nPage:")
    assert "GET http://127.0.0.1:1/rates failed" in await drive("click", ref=ref(page, "Rates"))


async def test_a_half_loaded_page_is_waited_for_or_called_so(drive, web_shop, monkeypatch):
    web_shop.pages["/late"] = """<p id=out>Loading…</p>
<script>setTimeout(() => out.textContent = "3 orders", 700)</script>"""
    monkeypatch.setattr("sweepspace_tui.browser.reporter._PLACEHOLDER_SECONDS", 30)
    page = await drive("open", url=f"{web_shop.url}/late")
    assert "3 orders" in page and "oading" not in page

    held = []
    monkeypatch.setattr(browser_module, "_DATA_SECONDS", 0.2)
    async with await asyncio.start_server(lambda _, it: held.append(it), "127.0.0.1") as silent:
        rows = f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}/rows"
        web_shop.pages["/half"] = f"<h1>Orders</h1><script>fetch('{rows}')</script>"
        assert f"(Still loading: it waits for {rows}." in await drive("open", url="/half")
        assert "Still loading" not in await drive("open", url="/cart")
        for each in held:
            each.close()


async def test_a_plain_password_is_not_given_away_and_a_closed_tab_is_not_shown(drive, web_shop):
    web_shop.pages["/admin/"] = """<h1>Site administration</h1><a href=/admin/users>Admin</a>
<p id=echo></p><input type=password autofocus oninput="echo.textContent = `Not ${this.value}.`">"""
    await drive("open", url=f"{web_shop.url}/admin/")
    screen, tabs = drive.browser.screen, drive.browser.tabs
    await tabs.front.page.focus("input")
    await screen.send(Typed("admin"))
    page = await drive("read")
    assert page.count("[hidden]") == 1 and "Not [hidden]." in page
    assert (await drive("screenshot")).jpeg

    async with aclosing(screen.frames()) as frames:
        assert await anext(frames) != no_picture()
        await tabs.close(tabs.front)
        async with asyncio.timeout(60):
            while await anext(frames) != no_picture():
                pass
