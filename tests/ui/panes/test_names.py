"""An agent's one name, and finding its pane, through the real client and host."""

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.names import checked_name
from tests.support.projects import write_files
from tests.support.sealing import posix_only
from tests.support.window import ENTER, ESCAPE, PREFIX


@pytest.mark.parametrize("typed", ["API", "7", "-x", "User", "everyone", "a;b", "x" * 500])
def test_a_name_that_could_mean_something_else_is_refused(typed):
    with pytest.raises(UserError):
        checked_name(typed, ["api"])


def test_a_name_becomes_one_word():
    assert checked_name(" @登录  page ", []) == "登录-page"


@posix_only
def test_four_agents_in_a_small_window_are_named_stacked_and_one_key_away(sweepspace, folder):
    write_files(app_dir(), {"agents/fake.yaml": "title: Fake\ncommand: sh\n"})
    window = sweepspace.open(folder)
    window.sees("No panes yet")
    for options in (["--name", "api"], [], ["--name", "the docs"], []):
        sweepspace.run(folder, "agent", "start", "fake", *options)
    taken = sweepspace.run(folder, "agent", "start", "fake", "--name", "API", status=1)
    assert "Another pane is called API" in taken.stderr
    window.sees("┏━ 1 api", "▸─ 2 fake-2", "▸─ 3 the-docs", "▸─ 4 fake-4", "▸ Team chat")

    window.press(PREFIX, "2", PREFIX, "r", "\x15api", ENTER)
    window.sees("Another pane is called api")
    window.press("\x15web", ENTER)
    window.sees("▸─ 1 api", "┏━ 2 web", "fake-2 is now called web.")
    window.press(PREFIX, "c", "@web Hello", ENTER)
    window.sees("━ Team chat", "you → web  Hello  (not yet read by web)")
    window.press(ESCAPE, "stty size\r")
    window.sees("▸ Team chat", "┃15 78 ")

    # The tab must not put the mark of the agent that waits beside the name of the one in front.
    sweepspace.run(folder, "pane", "send", "api", r"printf '\033]7501;state=blocked\a'", "--enter")
    window.press(PREFIX, "t")
    window.sees("◆ api")
    assert "◆ web" not in window.text
    window.press(PREFIX, "b")
    window.sees("No tasks yet")

    sweepspace.run(folder, "pane", "rename", "the-docs", "manual")
    sweepspace.run(folder, "stop")
    names = [pane["title"] for pane in sweepspace.json(folder, "pane", "list")]
    assert sorted(names) == ["api", "fake-4", "manual", "sh", "web"]
