"""The guide's stories, with a real Chromium."""

import asyncio
import inspect
import logging
import re
import socket
import ssl
import subprocess
import sys

import pytest

from sweepspace_tui.browser import addresses, this_pc
from sweepspace_tui.core.screens import Pressed, Typed
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.workspace import open_workspace
from tests.support import shop
from tests.support.browsers import ref, shows
from tests.support.crew import on_claude, on_script, ready_task
from tests.support.model import Call, Hold, edit, read
from tests.support.projects import eventually, git, write_files
from tests.support.screens import Easel
from tests.support.sealing import needs
from tests.support.shop import COUPON, EMAIL, PAGES, PASSWORD, open_shop

pytestmark = pytest.mark.usefixtures("chromium", "patience", "brain")

GITHUB = "shop-test.github.com"
GUIDE_RULE = "- when: { host: '*.github.com', intent: submit }\n  do: block\n"


def on(tool, control, **arguments):
    """Uses a control of the latest page that showed it, as a model would."""

    def step(request):
        pages = [each for each in request.results if f'{control}" [' in each]
        assert pages, request.results
        return Call(f"browser_{tool}", ref=ref(pages[-1], control), **arguments)

    return step


def visit(url):
    return Call("browser_open", url=url)


def served(path):
    """Opens a page of the site that the first call serves."""
    return lambda request: visit(re.search(r"http://localhost:\d+/", request.results[0])[0] + path)


async def hire(workspace, name, where="this-pc"):
    text = f"---\nname: {name}\nwhere: {where}\ntools: [browser, shell, files]\n---\nYou check."
    await workspace.loaded.bots.library.create(name, "personal", text)


async def answer(workspace, choice):
    await eventually(lambda: workspace.asks.open, 120)
    card = workspace.asks.open[0]
    workspace.asks.answer(card.id, choice)
    return card


@pytest.fixture
def github(tmp_path, monkeypatch):
    """The shop under a name of GitHub's, which browsers open only over TLS."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={GITHUB}"]
    command = [needs("openssl", "install it"), *request, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    mapped = [f"--host-resolver-rules=MAP {GITHUB} 127.0.0.1", "--ignore-certificate-errors"]
    monkeypatch.setattr(this_pc, "_ARGUMENTS", [*this_pc._ARGUMENTS, *mapped, "--no-proxy-server"])
    look_up = addresses._look_up
    monkeypatch.setattr(addresses, "_look_up", lambda _: look_up("127.0.0.1"))
    with open_shop(tls=tls) as served:
        yield served


async def test_the_coupon_job(project, tool_server, model, web_shop, github, home):
    write_files(project, {"coupons.txt": "SPRING2O\n"})
    write_files(home / "app", {"rules.yaml": GUIDE_RULE})
    web_shop.coupon_works = lambda: COUPON in (project / "coupons.txt").read_text()
    trying = [on("type", "Coupon", text=COUPON), on("click", "Apply")]
    model.script(
        "You are Fixer",
        visit(f"{web_shop.url}/cart"),
        *trying,
        read(project / "coupons.txt"),
        edit(project / "coupons.txt", "SPRING2O", COUPON),
        *trying,
        Call("browser_screenshot"),
        visit(f"{web_shop.url}/checkout"),
        on("click", "Pay now"),
        visit(f"https://{GITHUB}:{github.port}/contact"),
        on("type", "Message", text="The coupon works."),
        on("click", "Submit"),
        Call("post_to_team", text="The coupon works again."),
        "Fixed.",
    )
    async with open_workspace(project, tool_server) as workspace:
        await hire(workspace, "Fixer")
        job = "Check the coupon field on staging, fix it if it's broken, then tell the team."
        await workspace.loaded.bots.send("fixer", job)
        coupon = await answer(workspace, Choice.ALWAYS)
        paying = await answer(workspace, Choice.DENY)
        await workspace.loaded.bots.wait("fixer")
        log = await workspace.loaded.gatekeeper.log.entries(
            workspace.loaded.bots.records.run_ids("fixer")
        )
        entries = await workspace.loaded.runs.transcript(
            workspace.loaded.bots.runner.latest("fixer").id
        )

    results = model.results("You are Fixer")
    assert [it.text for it in entries if it.tool][1:3] == ['Type into "Coupon"', 'Click "Apply"']
    assert coupon.action.detail == f"POST {web_shop.url}/coupon\ncode: {COUPON}"
    assert paying.decision.rule == "Payments"
    assert "Unknown coupon" in results[2] and "Total: $40.00" in results[6]
    assert "/9j/" in model.turns("You are Fixer")[-1].text, "the model got a JPEG"
    assert [each.path for each in web_shop.sent] == ["/coupon", "/coupon"]
    assert "Your rules.yaml, line 1" in results[12]
    assert github.seen and not github.sent
    assert "Posted" in results[13]
    assert [each.do for each in log if "POST" in each.text] == ["ask", "allow", "ask", "block"]


@on_claude
async def test_the_sign_in_story(project, tool_server, model, web_shop, home, caplog):
    caplog.set_level(logging.DEBUG)
    account = visit(f"{web_shop.url}/account")
    typing = [on("type", "Email", text=EMAIL), on("type", "Password", text="a guess")]
    model.script("You are Clerk", account, *typing, "3 orders.")
    async with open_workspace(project, tool_server) as workspace:
        await hire(workspace, "Clerk")
        await hire(workspace, "Reader", "read-only")
        screens = workspace.loaded.bots.screens
        await workspace.loaded.bots.send("clerk", "How many orders are there?")
        card = await answer(workspace, Choice.ONCE)
        assert card.title == "Clerk needs you to sign in at 127.0.0.1"
        await eventually(lambda: screens.with_user("clerk"))
        screen = screens.of("clerk")
        for event in (Pressed("Tab"), *map(Typed, PASSWORD), Pressed("Enter")):
            await screen.send(event)
        await shows(screen, "3 orders")
        screens.hand_back("clerk")
        await workspace.loaded.bots.wait("clerk")
    assert "3 orders" in model.results("You are Clerk")[-1]

    contact = [visit(f"{web_shop.url}/contact"), on("click", "Submit")]
    model.script("You are Clerk", account, "Still 3.")
    model.script("You are Reader", account, *contact, "I cannot tell.")
    async with open_workspace(project, tool_server) as workspace:
        for name in ("clerk", "reader"):
            await workspace.loaded.bots.send(name, "And now?")
        await asyncio.gather(*map(workspace.loaded.bots.wait, ("clerk", "reader")))
        await workspace.loaded.bots.dismiss("clerk")
    assert "Signed in as" in model.results("You are Clerk")[-1]
    seen, _, sending = model.results("You are Reader")
    assert "# Sign in" in seen and "Read only" in sending
    assert [each.path for each in web_shop.sent] == ["/signin"]
    assert not (home / "app/bots/browsers/clerk").exists()

    assert not any(PASSWORD in request for request in model.requests)
    assert PASSWORD not in caplog.text
    files = [each for each in home.rglob("*") if each.is_file()]
    assert not [each for each in files if PASSWORD.encode() in each.read_bytes()]


@on_script
async def test_the_spring_sale_is_checked_on_a_phone_before_the_merge(project, tool_server, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    viewport = '<meta name=viewport content="width=device-width">'
    plan = Call("write_plan", title="Spring sale", plan="1. Check task 1 on a phone.")
    job = Call("give_job", bot="qa-tester", job="Check the sale page of task 1 on a phone.")
    model.script("You are CEO", plan, Call("hire", name="QA Tester"), job, "Waiting.", "Merge it.")

    model.script(
        "You are QA Tester",
        Call("serve", task=1),
        served("sale.html"),
        Call("browser_phone"),
        served("server.key"),
        Call("serve", task=1, command="printf %99999s; echo no server here", port=port),
        Call("serve", task=1, command=f"python3 web.py {port}", port=port),
        visit(f"localhost:{port}/cart"),
        *([on("type", "Coupon", text=COUPON), on("click", "Apply")] * (sys.platform == "linux")),
        "It fits a phone.",
    )
    async with open_workspace(project, tool_server) as workspace:
        files = {"sale.html": viewport + PAGES["/sale"], "web.py": inspect.getsource(shop)}
        task = await ready_task(workspace.loaded.crew, files, "Spring sale")
        write_files(workspace.loaded.crew.folder_of(task), {"server.key": "marmalade"})
        await workspace.loaded.bots.library.hire("ceo", "project")
        await workspace.loaded.bots.send(
            "ceo", "Get the spring sale ready, and check it on a phone."
        )
        await workspace.loaded.bots.wait("ceo")

    _, wide, narrow, key, failed, *_, by_command = model.results("You are QA Tester")
    assert "Wide banner" in wide and "On a desktop" in wide
    assert "Phone banner" in narrow and "On a phone" in narrow and "the page fits" in narrow
    assert "status 403" in key and "marmalade" not in key
    assert "It fits a phone." in model.turns("You are CEO")[-1]
    assert "sale.html" not in git(project, "ls-files")
    if sys.platform == "linux":
        assert "no server here" in failed and "Total: $40.00" in by_command
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))


@on_script
@pytest.mark.skipif(sys.platform != "linux", reason="only there has a run a network of its own")
async def test_a_routine_serves_on_the_users_port_and_waits_for_no_card(
    project, tool_server, model, web_shop
):
    needs("bwrap", "install bubblewrap")
    # The first line asks for the user's other site, which nobody is there to allow.
    with open_shop() as other:
        asking = f"import socket; socket.create_connection(('127.0.0.1', {other.port})).recv(1)"
        write_files(project, {"web.py": f"{asking}\n{inspect.getsource(shop)}"})
        model.script(
            "You are Ann",
            Call("serve", command=f"python3 web.py {web_shop.port}", port=web_shop.port),
            served("cart"),
            on("type", "Coupon", text=COUPON, enter=True),
            "It works.",
        )
        async with open_workspace(project, tool_server) as workspace:
            await hire(workspace, "Ann")
            bots = workspace.loaded.bots
            number = await bots.routines.save("ann", "Try the coupon.", "0 0 1 1 *", None)
            await workspace.loaded.scheduler.run_now(number)
            await eventually(
                lambda: workspace.asks.open or not bots.routines.is_running(number), 120
            )
            assert not workspace.asks.open
            [outcome] = bots.routines.records.outcomes_of(number)
    assert "Total: $40.00" in model.results("You are Ann")[-1], outcome.text
    assert [it.what for it in outcome.refused] == [f"127.0.0.1:{other.port}"]
    assert not web_shop.seen and not other.seen


@on_script
async def test_continue_gives_a_stopped_bot_its_screen_back(project, tool_server, model):
    model.script("You are Ann", thinking := Hold())
    async with open_workspace(project, tool_server) as workspace:
        bots = workspace.loaded.bots
        await hire(workspace, "Ann")
        await bots.send("ann", "Go.")
        await eventually(thinking.reached.is_set, 120)
        bots.screens.show("ann", Easel())
        bots.screens.take("ann")
        await bots.stop("ann")
        assert bots.screens.with_user("ann")
        await bots.resume("ann")
        assert not bots.screens.with_user("ann")
