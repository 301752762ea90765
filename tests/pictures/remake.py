"""Follows the guide in the real window, with a scripted model, and remakes docs/images.

    uv run pytest tests/pictures/remake.py -s

It prints the output that the guide quotes. The suite does not run it.
"""

import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.pictures import drawing
from tests.support.browsers import ref
from tests.support.clis import trust_in_claude
from tests.support.crew import FORGE, SCOUT, WARDEN, script, verdict
from tests.support.model import Call, Reply, edit, read, shell
from tests.support.projects import git, until, write_files
from tests.support.shop import EMAIL, PASSWORD
from tests.support.window import ENTER, ESCAPE, PREFIX, TAB

ROOT = Path(__file__).parents[2]
SIZE = (110, 30)
CART, COUPONS, TESTS = "src/cart.js", "src/coupons.js", "test/cart.test.js"
TOTAL = "this.subtotal() - discount(this.subtotal(), code)"
TENOFF = '  ["TENOFF", { percent: 10 }],\n'
WINTER = '  ["WINTER", { percent: 15 }],\n'
CTRL_R = "\x12"


@pytest.fixture
def shop(sweepspace, home, model, claude, monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setenv("PS1", "$ ")
    model.serve_claude(monkeypatch)
    folder = home / "my-shop"
    trust_in_claude(home, folder)
    sweepspace.folders.add(folder)
    copy = [sys.executable, ROOT / "examples/run_task.py", folder, "--copy-only"]
    subprocess.run(copy, check=True)
    return folder


@pytest.fixture
def typed(sweepspace, shop):
    def run(line):
        done = sweepspace.run(shop, *shlex.split(line))
        print(f"$ sweepspace {line}\n{done.stderr}{done.stdout}")

    return run


def rest(window):
    """Long enough for the screen to be complete, and for a card to take a key."""
    end = time.monotonic() + 3
    window.until(lambda: time.monotonic() > end)


def picture(window, name, *texts):
    window.sees(*texts)
    rest(window)
    drawing.save(window._emulator.frame()[0], ROOT / f"docs/images/{name}.png")


@pytest.fixture
def open_window(sweepspace, shop):
    def opened(size):
        window = sweepspace.open(shop, size)
        window.sees("self-test")
        clear_notices(window)
        return window

    return opened


def clear_notices(window):
    window.press("~")
    window.sees("Notices")
    window.press(ESCAPE)
    window.stops_seeing("Notices")


def script_task(model, title, file, old, new, test, before, *more):
    """`test` is a name and an assertion, which go above the test that `before` starts."""
    place = f'test("{before}'
    script(model, SCOUT, title, read(file), f"1. Change `{file}`.\n2. Add a test to `{TESTS}`.")
    script(
        model,
        FORGE,
        title,
        [read(file), read(TESTS)],
        edit(file, old, new),
        edit(TESTS, place, f'test("{test[0]}", () => {{\n  {test[1]};\n}});\n\n{place}'),
        *more,
        "Done, with a test.",
    )
    script(model, WARDEN, title, verdict("pass", "It does what the task asks, and has a test."))


def test_first_five_minutes(shop, model, typed, open_window):
    title = "Never let a total go below zero"
    test = "a total stops at zero", 'assert.equal(new Cart().add("tea", 300).total("SPRING"), 0)'
    script_task(model, title, CART, TOTAL, f"Math.max(0, {TOTAL})", test, "an unknown")
    window = open_window(SIZE)
    window.resize(110, 14)
    picture(window, "start", "No panes yet")
    window.resize(*SIZE)
    window.press("4", "/", "total")
    picture(window, "map", "Cart.total")
    window.press(ESCAPE, "2", "n")
    window.sees("New task")
    window.press(title, CTRL_R)
    picture(window, "trust", "node --test")
    window.press("y")
    window.sees("proven", seconds=200)
    clear_notices(window)
    window.resize(110, 24)
    window.press("v")
    picture(window, "task", "Math.max")
    window.press("m")
    window.sees("Squash")
    window.press("y")
    until(lambda: "Math.max" in (shop / CART).read_text())
    window.sees("Merged into")
    window.press("q")
    assert window.exit_status() == 0


def test_several_agents(opencode, sweepspace, shop, model, home, typed, open_window):
    model.serve_opencode(home)
    model.script(
        "Add the coupon WINTER",
        Call("search", query="COUPONS"),
        edit(COUPONS, TENOFF, TENOFF + WINTER),
        "`WINTER` now takes 15% off.",
    )
    model.script(
        "Can a total go below zero",
        Call("search", query="total"),
        "Yes. `Cart.total` subtracts the discount without a floor.",
    )
    window = open_window((140, 38))
    typed("agent start opencode --name coupons")
    typed("agent start claude --name cart --focus")
    window.press(PREFIX, "\x1b[1;2C")
    window.read(1)
    window.press(PREFIX, "-", "git log --oneline --no-decorate\r")
    typed('pane send coupons "Add the coupon WINTER, 15% off" --enter')
    typed('pane send cart "Can a total go below zero?" --enter')
    window.sees("now takes 15% off", "without a floor", seconds=120)
    typed("pane wait coupons --state idle")
    window.press(PREFIX, "2")
    picture(window, "agents")
    window.resize(110, 18)
    window.press(PREFIX, "C")
    picture(window, "changes", "percent: 15")
    typed("undo")
    typed(f"undo {sweepspace.json(shop, 'undo')[0]['id']}")
    assert "WINTER" not in (shop / COUPONS).read_text()
    typed('agent start claude --branch "Fix the total"')
    typed("task list")


def test_a_night_of_tasks(sweepspace, shop, model, typed, open_window):
    winter = "WINTER takes 15% off", 'assert.equal(new Cart().add("a", 100).total("WINTER"), 85)'
    script_task(model, "Add the coupon", COUPONS, TENOFF, TENOFF + WINTER, winter, "a total")
    push = "    this.#items.push("
    guard = '    if (quantity < 1) throw new RangeError("A quantity is at least one.");\n'
    none = "a quantity is at least one", 'assert.throws(() => new Cart().add("tea", 450, 0))'
    install = shell("npm install validator")
    script_task(model, "Refuse a", CART, push, guard + push, none, "a percentage", install)
    total = "  total(code) {"
    count = "  count() {\n    return this.#items.reduce((n, it) => n + it.quantity, 0);\n  }\n\n"
    two = "a cart counts its items", 'assert.equal(new Cart().add("tea", 450, 2).count(), 2)'
    script_task(model, "Count the", CART, total, count + total, two, "an unknown")
    typed("task add --from TODO.md")
    typed("trust")
    typed("task run --all --unattended --budget 15")
    until(lambda: len(sweepspace.json(shop, "digest")["ready"]) == 3 or time.sleep(5), 280)
    typed("digest")
    typed('task add "Add gift cards"')
    window = open_window((110, 26))
    window.press("2")
    picture(window, "digest", "Refused")
    window.press(ESCAPE)
    picture(window, "board", "Add gift cards")
    typed("task merge --all --wait")


def test_a_bot(model, typed, open_window):
    test = (
        'test("an empty cart costs nothing", () => {\n  assert.equal(new Cart().total(), 0);\n});'
    )
    place = 'test("an unknown'
    model.script(
        "Test the empty cart",
        read(TESTS),
        edit(TESTS, place, f"{test}\n\n{place}"),
        shell("npm test"),
        "I added a test for the empty cart. All five tests pass.",
    )
    model.script(
        "Check the cart",
        read(CART),
        "src/cart.js, line 17: a cart of 300 cents with SPRING totals -200. It should be 0.",
    )
    typed("trust")
    window = open_window((110, 26))
    window.press("3", "h")
    window.sees("Write your own")
    window.press("Test Writer", ENTER)
    window.sees("Keep it where?")
    window.press(ENTER)
    window.sees("Message Test Writer")
    window.press("Test the empty cart", ENTER)
    picture(window, "bots", "five tests pass")
    typed("bot log test-writer")
    typed("undo")
    typed('bot run price-checker "Check the cart" --wait')
    typed('bot routine add price-checker "Check the cart" --cron "0 9 * * mon-fri"')
    typed("bot routine run 1 --wait")
    typed('bot memory add test-writer "Prices in tests are whole cents."')
    typed("bot routine remove 1")


def test_staying_safe(shop, model, typed, open_window):
    for line in ("npm test", "npm test && git push", "cat .env", "npm publish"):
        typed(f'rules check --intent shell "{line}"')
    git(shop, "remote", "add", "origin", "../origin.git")
    model.script("Push the tests", Reply("The tests pass.", [shell("npm test && git push origin")]))
    typed("trust")
    typed("bot hire test-writer")
    window = open_window((100, 24))
    window.press("3")
    window.sees("Test Writer")
    window.click("Test Writer")
    typed('bot run test-writer "Push the tests"')
    picture(window, "card", "wants to push")
    typed("asks list")
    window.press("n")
    window.stops_seeing("wants to push")
    window.sees("Done.")
    typed("bot log test-writer")
    window.press(ESCAPE, "6", TAB)
    picture(window, "settings", "SWEEP.md")


def test_signing_in(chromium, shop, model, web_shop, typed, open_window):
    bot = "---\nname: Shopper\ntools: [browser]\n---\nUse the shop as a customer would.\n"
    write_files(shop, {".sweepspace/bots/shopper.md": bot})
    typed("trust")

    def password(request):
        return Call("browser_type", ref=ref(request.results[-1], 'textbox "Password"'), text="x")

    model.script("my orders", Call("browser_open", url=f"{web_shop.url}/account"), password)
    window = open_window((100, 24))
    typed('bot run shopper "Count my orders"')
    window.sees("needs you to sign in")
    rest(window)
    window.press("y")
    window.sees("Hand back", "Email")
    window.press(EMAIL, TAB, PASSWORD)
    picture(window, "its-screen", EMAIL)
    window.press(ENTER)
    window.sees("3 orders")
