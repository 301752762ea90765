"""Changes, undo and usage from the keyboard and the command line, for an agent without hooks."""

import json
import sys

from sweepspace_tui.agents.catalog import users_folder
from sweepspace_tui.system.paths import app_dir
from tests.support.model import write
from tests.support.projects import git, until, write_files
from tests.support.sealing import posix_only
from tests.support.window import ENTER, PREFIX

AGENT = r"""
import os, pathlib, sys, time
print("\033]7501;state=idle\aready", flush=True)
for line in sys.stdin:
    print("\033]7501;state=working\a", flush=True)
    while not os.path.exists("../go"):
        time.sleep(0.05)
    pathlib.Path("plain.txt").write_text("by plain\n")
    print("\033]7501;state=idle\awritten", flush=True)
"""


@posix_only
def test_changes_and_usage(sweepspace, project, model, claude, monkeypatch):
    model.serve_claude(monkeypatch)
    write_files(project.parent, {"plain.py": AGENT})
    plain = {"title": "Plain", "command": sys.executable, "arguments": ["../plain.py"]}
    write_files(users_folder(), {"plain.yaml": json.dumps(plain)})
    write_files(app_dir(), {"bots/scribe.md": "---\nname: Scribe\n---\nYou write notes.\n"})
    model.script("You write notes", write(project / "note.txt", "spring\n"))
    sweepspace.run(project, "bot", "run", "scribe", "Write a note", "--wait")
    window = sweepspace.open(project, size=(120, 30))
    sweepspace.run(project, "agent", "start", "plain", "--name", "pat")
    window.sees("ready")
    window.press("x", ENTER)
    # The fourth is the start of pat's turn. One that is being written starts with a dot.
    until(lambda: len(list(app_dir().glob("projects/*/checkpoints/snapshots/[!.]*"))) > 3)
    used = {it["who"]: (it["kind"], it["tokens"]) for it in sweepspace.json(project, "usage")}
    assert used == {"Scribe": ("bot", 220), "pat": ("pane", None)}
    (project.parent / "go").touch()
    window.sees("written")
    until(lambda: len(sweepspace.json(project, "undo")) == 2)
    readme = (project / "README.md").read_text()
    write_files(project, {"README.md": readme + "mine\n"})
    found = {it["path"]: (it["by"], it["maybe"]) for it in sweepspace.json(project, "changes")}
    assert found == {
        "README.md": ([], []),
        "note.txt": (["Scribe"], []),
        "plain.txt": ([], ["pat"]),
    }

    window.press(PREFIX, "u")
    window.sees("[ ] A plain.txt", "maybe by pat")
    window.press("\x1b")
    window.stops_seeing("maybe by pat")
    window.press(PREFIX, "C")
    window.sees("note.txt  +1  Scribe", "plain.txt  +1  pat?", "+ mine")
    window.press("]", "r")
    window.sees("Reverted in README.md", "+ spring")
    assert (project / "README.md").read_text() == readme
    window.press("u")
    window.sees("Revert README.md")
    window.press(ENTER)
    window.sees("[x] M README.md")
    window.press("r")
    until(lambda: (project / "README.md").read_text() == readme + "mine\n")

    window.press("a")
    window.sees("Whose changes?")
    window.press(*"Scribe", ENTER)
    window.sees("Files · Scribe", "1 of 1: note.txt")
    window.press(ENTER)
    window.sees("Comment on note.txt:1")
    window.press(*"Why spring", ENTER)
    window.sees("For which agent?", "a bot, which")
    window.press(*"pat", ENTER)
    window.sees("pat's prompt")
    window.press("c")
    window.sees("Commit 1 file", "Write a note")
    window.press(*"Now: ", "\x13")
    window.sees("Committed")
    assert git(project, "show", "--format=%s", "--name-only") == "Now: Write a note\n\nnote.txt"
    window.press("t")
    window.sees("Which turn's changes?")
    window.press(*"pat", ENTER)
    window.sees("1 of 1: plain.txt")
    window.press("s")
    window.sees("pat?  staged")

    window.press("5")
    window.sees("Usage by pane, task and bot", "Scribe", "220", "unknown")
    window.press("g")
    window.sees("Usage by day", "220+")
    window.press("1")
    window.sees("note.txt:1: Why spring")
