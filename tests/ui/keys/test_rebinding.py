"""Keys, from the terminal's bytes to what they do."""

import asyncio

import pytest

from sweepspace_tui.policy.asks import Question
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.ui.cards import guard
from sweepspace_tui.ui.kit.commands import set_overrides
from sweepspace_tui.workspace import open_workspace
from tests.support.projects import write_files
from tests.support.sealing import posix_only
from tests.support.snapshots import attached
from tests.support.window import ENTER, ESCAPE, PREFIX, TAB, UP

CTRL_G, CTRL_N, F2 = "\x07", "\x0e", "\x1bOQ"
CTRL_A, CTRL_S, CTRL_W = "\x01", "\x13", "\x17"
KEYS = """\
agents:
  start_agent: A
  rename: ","
  read: y
copy:
  leave: Z
board:
  new: N
  hand_over: g
  archive: q
form:
  save: f2
card:
  allow_once: j
lists:
  down: ctrl+n
"""


@pytest.fixture(autouse=True)
def brief_waits_and_defaults_afterwards(monkeypatch):
    for name in ("FIRST_QUIET_SECONDS", "QUIET_AFTER_TYPING_SECONDS", "ALONE_SECONDS"):
        monkeypatch.setattr(guard, name, 0.05)
    yield
    set_overrides({}, ())


@posix_only
async def test_the_keys_of_the_file_work_and_are_the_ones_shown(project, tool_server):
    write_files(app_dir(), {"keys.yaml": KEYS})
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        await terminal.sees("A  Start an agent", "A Agent", "keys.yaml, line 10: board.archive")
        terminal.app.clear_notifications()
        await workspace.panes.open(Launch(["cat"], project))
        await terminal.sees("1 pane")
        terminal.press(PREFIX, "r", PREFIX, ",", "mine", ENTER, PREFIX, "y")
        await terminal.sees("1 mine", "Z Back")
        terminal.press("q")  # No longer leaves, so it is Quit.
        await terminal.sees("Leave it running")
        terminal.press(ESCAPE, "Z", PREFIX, "?")
        await terminal.sees("A              Start an agent")

        terminal.press(ESCAPE, PREFIX, "2", "n", "N", "Tax")
        await terminal.sees("F2 Save")
        terminal.press(F2)
        await terminal.sees("Press g to hand it to the crew")
        assert [task.title for task in workspace.loaded.crew.board.all()] == ["Tax"]
        write_files(app_dir(), {"keys.yaml": KEYS.replace("over: g", "over: none")})
        await terminal.sees("Press : “Hand the task to the crew”")
        terminal.press(":", "go to", CTRL_N, CTRL_N, ENTER)
        await terminal.sees("No bots yet")

        asking = asyncio.create_task(workspace.asks.ask(Question("Ann", "Go on?", "Say.")))
        await terminal.sees("Go on?", " j ")
        await terminal.stops_seeing("in a moment")
        terminal.press("y")
        dialog = terminal.app.screen
        assert await terminal.until(lambda: dialog._guard.caught_typing and dialog._guard.ready)
        assert not asking.done()
        terminal.press("j")
        assert (await asking).yes


@posix_only
async def test_the_keys_that_edit_text_and_scroll_a_pane_follow_the_file(project, tool_server):
    overrides = "text:\n  delete_word_left: ctrl+g\n  line_start: f2\npane:\n  page_up: ctrl+n\n"
    write_files(app_dir(), {"keys.yaml": overrides})
    typing = ("two three", CTRL_G, CTRL_W, CTRL_A, "end", F2, "one ")
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        await workspace.loaded.bots.library.hire("researcher", "personal")
        terminal.press("2")
        await terminal.sees("No tasks yet")
        terminal.press("n", *typing, TAB, *typing, CTRL_S)
        await terminal.sees("To do  1")
        [task] = workspace.loaded.crew.board.all()
        assert task.title == task.body == "one two end"

        terminal.press("3")
        await terminal.sees("Message Researcher")
        terminal.press(ENTER, *typing)
        await terminal.sees("one two end")

        await workspace.panes.open(Launch(["sh", "-c", "seq 1000 1030; cat"], project))
        terminal.press(ESCAPE, "1")
        await terminal.sees("1030")
        terminal.press(CTRL_N)
        await terminal.sees("1000")


async def test_the_palette_reaches_other_views_and_the_tab_changes_keys(project, tool_server):
    file = app_dir() / "keys.yaml"
    write_files(app_dir(), {"keys.yaml": "# Mine\n"})
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        await workspace.loaded.crew.add("Tax")
        terminal.press(":", "archive the task", ENTER)
        await terminal.sees("Archive the task: press a here.")
        assert not workspace.loaded.crew.board.get(1).archived
        terminal.app.clear_notifications()

        terminal.press(":", "find an action", ENTER)
        await terminal.sees("Type to narrow", "everywhere: Go to Board")
        terminal.press("board new", ENTER, ENTER, UP)
        await terminal.sees("needed for lists")
        terminal.press("m")
        await terminal.sees("“Merge the task” would go from m to no key")
        terminal.press("y", "a", CTRL_G)
        await terminal.sees("m Ctrl+G")
        assert file.read_text() == "# Mine\nboard:\n  new: [m, ctrl+g]\n  merge: none\n"
        terminal.press("2", CTRL_G)
        await terminal.sees("Title")
        terminal.press(ESCAPE, "6", "r")
        assert await terminal.until(lambda: file.read_text() == "# Mine\nboard:\n  merge: none\n")

        terminal.press("\x1b[H", ENTER, "Ctrl+B", ENTER, TAB, "\x1b[Z")
        await terminal.sees("in a pane", "Ctrl+B")
        assert workspace.settings.current.keys.prefix == ["ctrl+b"]
