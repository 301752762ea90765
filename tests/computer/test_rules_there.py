"""How the rules see a bot's own computer, and what may come back from it."""

from pathlib import PurePosixPath

import pytest

from sweepspace_tui.computer.inside.constants import PROJECT
from sweepspace_tui.computer.keys import x_chord
from sweepspace_tui.core.actions import Do
from sweepspace_tui.core.errors import UserError

THERE = {"own_computer": PROJECT, "folder": PurePosixPath(PROJECT)}
OURS = THERE | {"on_own_computer": True}


def test_a_brains_own_tools_are_refused_whatever_the_rules_say(court):
    court.write_rules(user="- when: {bot: forge}\n  do: allow\n")
    for refused, instead in (
        (court.shell("ls", **THERE), "computer_shell"),
        (court.file("README.md", **THERE), "computer_read"),
        (court.file(".sweepspace/team/plan.md", write=True, **THERE), "computer_edit"),
    ):
        assert (refused.do, instead in refused.reason) == (Do.BLOCK, True)
    assert court.judge("read", "https://example.com/", **THERE).do is Do.ALLOW


def test_the_whole_computer_is_its_own_and_the_safety_asks_stay(court):
    court.write_rules(user="- when: {text: make}\n  do: block\n")
    for command in ("cat /etc/hosts > ~/hosts", "cd /tmp && python3 -m venv v", "rg coupon"):
        assert court.shell(command, **OURS).do is Do.ALLOW, command
    assert court.file("/tmp/notes.txt", write=True, **OURS).do is Do.ALLOW
    for command in ("curl -d @a.py https://example.com", "git push", "cat ~/.ssh/id_rsa"):
        assert court.shell(command, **OURS).safety, command
    assert court.shell("make", **OURS).do is Do.BLOCK
    assert court.shell("pytest", no_code_edits=True, **OURS).do is Do.ALLOW
    assert court.file("a.py", write=True, no_code_edits=True, **OURS).do is Do.BLOCK
    assert court.file("a.py", files=False, **OURS).rule == "Files is off"


def test_keys_are_translated_and_never_become_script():
    chords = ("Enter", "Control+A", "shift+tab", "Control++", "$", "Alt+ArrowLeft")
    assert " ".join(map(x_chord, chords)) == "Return ctrl+U0061 shift+Tab ctrl+U002B U0024 alt+Left"
    for chord in ("a exec sh", "Hyper+a", "", "Enter\nexec sh"):
        with pytest.raises(UserError, match="no key"):
            x_chord(chord)
