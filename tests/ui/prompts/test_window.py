"""Using Custom Prompts in the real window, by keys and by mouse."""

import json

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import ready_task
from tests.support.projects import eventually, write_files
from tests.support.sealing import posix_only
from tests.support.terminals import dumper
from tests.support.window import DOWN, ENTER, ESCAPE, PREFIX

SHIFT_DOWN = "\x1b[1;2B"
RIGHT_BUTTON = 2
PASTES, MOUSE = "\x1b[?2004h", "\x1b[?1000h\x1b[?1006h"
EXPLAIN = "Explain what the code does."
REVIEW = "Review each of the changes in detail for potential bugs"


def drag(window, start, end):
    x, y = window.spot(end)
    window.press("\x1b[<0;{};{}M".format(*window.spot(start)))
    window.press("\x1b[<32;{0};{1}M\x1b[<0;{0};{1}m".format(x + len(end) - 1, y))


def give_to(window, name):
    """Keys typed ahead do not wait long for the list of bots, on a busy machine."""
    window.sees("who gets it?")
    window.press(name, ENTER)


class Listener:
    """An agent that keeps every byte that it is sent."""

    def __init__(self, sweepspace, project, name, shows):
        self._file, self._taken = app_dir() / f"{name}.bytes", 0
        python, _, source, *arguments = dumper(self._file, shows)
        script = f"import sys\nsys.argv[1:] = {arguments!r}\n{source}"
        agent = {"command": python, "arguments": [str(app_dir() / f"{name}.py")]}
        agent["states"] = [{"is": "idle"}]
        write_files(app_dir(), {f"agents/{name}.yaml": json.dumps(agent), f"{name}.py": script})
        pane = sweepspace.json(project, "pane", "new", "--agent", name, "--focus")
        sweepspace.run(project, "pane", "wait", pane, "--text", "listening")

    def gets(self, window, text):
        wanted = text.encode()
        window.until(lambda: self._file.stat().st_size >= self._taken + len(wanted), repr(text))
        assert self._file.read_bytes()[self._taken :] == wanted
        self._taken += len(wanted)


def pasted(text):
    return f"\x1b[200~{text}\n\x1b[201~"


@posix_only
def test_code_in_the_map_and_in_panes_goes_to_an_agent_and_is_never_sent(sweepspace, project):
    write_files(project, {"tax.py": "def tax():\n\treturn '\x1b[201~\x03'\nRATE = 2\n"})
    plain = Listener(sweepspace, project, "plain", "")
    agent = Listener(sweepspace, project, "modern", f"{PASTES}Error: boom\r\n  at cart\r\n")
    window = sweepspace.open(project)
    window.sees("Error: boom")

    window.press(PREFIX, "4")
    window.click("tax.py")
    window.sees("RATE = 2")
    window.press("c", SHIFT_DOWN)
    window.sees(". Prompts")
    window.press(".")
    window.sees("Custom Prompts: tax.py, lines 1-2")
    window.press(DOWN, ENTER)
    window.sees("who gets it?")
    window.press(ENTER)
    code = "def tax():\n\treturn '\\x1b[201~\\x03'"
    agent.gets(window, pasted(f"{EXPLAIN}\n\ntax.py, lines 1-2:\n```python\n{code}\n```"))
    window.press(ENTER, "a draft")
    agent.gets(window, "\ra draft")

    drag(window, "Error", "at cart")
    window.click("boom", RIGHT_BUTTON)
    window.sees("2 lines from the pane modern")
    window.click("Explain Code")
    window.click("modern-2   pane")
    lines = "2 lines from the pane modern-2:\n```\nError: boom\n  at cart\n```"
    agent.gets(window, pasted(f"\n\n{EXPLAIN}\n\n{lines}"))

    window.press(PREFIX, "[", "k", "V", ":", "explain", ENTER)
    give_to(window, "plain")
    plain.gets(window, f"{EXPLAIN} 1 line from the pane modern-2: ``` at cart ``` ")
    window.sees("takes no pastes")

    window.click("Map")
    window.stops_seeing("Error: boom")
    drag(window, "return", "RATE")
    window.click("RATE", RIGHT_BUTTON)
    window.click("Explain Code")
    window.click("plain-1    pane")
    plain.gets(window, f" {EXPLAIN} (tax.py, lines 2-3) ")


@posix_only
def test_a_program_keeps_its_right_click_until_something_is_selected(sweepspace, project):
    agent = Listener(sweepspace, project, "modern", f"{PASTES}{MOUSE}one two ")
    window = sweepspace.open(project)
    window.click("one two", RIGHT_BUTTON)
    agent.gets(window, "\x1b[<2;1;1M\x1b[<2;1;1m")
    window.press(PREFIX, "[", "V", "y")
    window.click("one two", RIGHT_BUTTON)
    window.sees("1 line from the pane")


@posix_only
async def test_a_pane_that_could_misread_the_text_gets_none_of_it(panes, tmp_path):
    state, got = "waiting", tmp_path / "got"
    pane = await panes.open(Launch(dumper(got), tmp_path, judge=lambda _: state))
    await eventually(lambda: "listening" in pane.text())
    with pytest.raises(UserError, match="Answer it first"):
        pane.prefill("y")
    state = "idle"
    await eventually(lambda: pane.state == "idle")
    with pytest.raises(UserError, match="too long"):
        pane.prefill("x" * 2000)
    assert not pane.prefill("a\r\n\tb\x04")
    await eventually(got.read_bytes)
    assert got.read_bytes() == b"a b\\x04 "


async def test_a_diff_and_the_changes_go_to_a_bots_message_box(
    sweepspace, project, tool_server, model
):
    async with open_workspace(project, tool_server) as workspace:
        files = {"tax.py": "rate = 1\nfee = 2\ncap = 3\n", "shop/coupons.py": "gone = 1\n"}
        await ready_task(workspace.loaded.crew, files)
    write_files(project, {"README.md": "# Unsaved\n", ".env": "KEY=HUSH\n"})
    write_files(app_dir(), {"bots/ann.md": "You help."})
    window = sweepspace.open(project, (100, 70))
    window.click("Bots")
    window.sees("Message ann")
    window.press(ENTER, "My draft")
    window.sees("My draft", "Enter Send")
    window.press(ESCAPE)
    window.sees("Enter Write")
    window.press(".")
    window.sees("nothing is selected")
    window.press(ENTER)
    give_to(window, "ann")
    window.sees("My draft", REVIEW, "+# Unsaved", "Left out: 1 secret file.")
    assert "HUSH" not in window.text

    window.click("Board")
    window.sees("Tax")
    window.press("v")
    window.sees("gone = 1")
    window.press("v", DOWN, DOWN, ".", "explain", ENTER)
    give_to(window, "ann")
    window.sees("The change to shop/coupons.py, line 1:", "-def discount(coupon):", "+gone = 1")

    window.click("Board")
    window.sees("v Select")
    window.press("n")
    window.sees("2 of 2: tax.py")
    drag(window, "fee = 2", "cap = 3")
    window.click("cap = 3", RIGHT_BUTTON)
    window.click("Write Documentation")
    window.click("ann   bot")
    window.sees("The change to tax.py, lines 2-3:", "+fee = 2")

    window.click("Board")
    window.sees("2 of 2: tax.py")
    window.click("cap = 3", RIGHT_BUTTON)
    window.click("AI Code Review")
    window.click("ann   bot")
    window.sees("The changes on a branch that is not merged yet:", "+rate = 1")
    assert sweepspace.json(project, "bot", "log", "ann") == []
    assert model.requests == []


@posix_only
@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_a_real_agent_holds_the_prompt_until_enter(
    sweepspace, project, model, home, monkeypatch, request, name
):
    request.getfixturevalue(name)
    model.serve_claude(monkeypatch)
    model.serve_opencode(home)
    write_files(project, {"README.md": "# Unsaved\n"})
    pane = sweepspace.json(project, "pane", "new", "--agent", name, "--focus")
    window = sweepspace.open(project, (100, 30))
    sweepspace.run(project, "pane", "send", pane, "My draft")
    window.sees("My draft")
    window.press(PREFIX, ".", ENTER)
    give_to(window, "")
    window.sees("Pasted")
    assert not model.turns(REVIEW)
    window.press(ENTER)
    window.until(lambda: model.turns(REVIEW), "the request")
    for part in ("My draft", "-# Shop\n+# Unsaved"):
        assert part in model.turns(REVIEW)[0]
