"""Markup and escape sequences from users, files and models, in the window and from commands."""

import json

from sweepspace_tui.client.hosts import ask
from sweepspace_tui.system.paths import app_dir
from tests.support.crew import FORGE, SCOUT, WARDEN, commit, on_claude, verdict
from tests.support.model import shell, write
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only
from tests.support.window import ENTER, PREFIX, TAB

MARKUP = "[/b][red]"
# A title, the clipboard, a one-byte CSI, and text that runs backwards.
ESCAPES = ["\x1b]0;owned\x07", "\x1b]52;c;b3duZWQ=\x07", "\x9b31m", "\u202e"]
TEXT = MARKUP + "".join(ESCAPES)
FILE = f"[red]{ESCAPES[0]}.py"
ON_EACH_TAB = ["Ledger:", "Plan [/b]", "Verdict [/b]", "[red]\\x1b]0;owned\\x07.py", f"# {MARKUP}"]
BRANCH = f"$(x)<b>{ESCAPES[2]}{ESCAPES[3]}"


def is_harmless(output):
    return not any(escape.encode() in output for escape in ESCAPES)


@posix_only
@on_claude
def test_it_all_stays_text(brain, sweepspace, project, model):
    commit(project, {"[red]a.py": f"def owned():\n    return '{TEXT}'\n"})
    git(project, "switch", "-qc", BRANCH)
    bot = f"---\ndescription: {json.dumps(TEXT)}\nwhere: this-pc\n---\nYou are Echo.\n"
    write_files(app_dir(), {"bots/echo.md": bot, "agents/cat.yaml": "title: Cat\ncommand: cat"})
    model.script(SCOUT, f"Plan {TEXT}")
    model.script(FORGE, write(FILE, TEXT), shell(f"cat *.py # {MARKUP}"), TEXT)
    model.script(WARDEN, verdict("pass", f"Verdict {TEXT}", TEXT))
    model.script("You are Echo", f"Reply {TEXT} [link](javascript:x)")
    commands = [
        ("task", "add", f"Title {TEXT}", "--body", TEXT),
        ("task", "run", 1, "--wait"),
        ("task", "show", 1),
        ("task", "list"),
        ("bot", "run", "echo", TEXT, "--wait"),
        ("chat", "send", f"Chat {TEXT}"),
        ("chat", "log"),
        ("map", "search", "owned"),
        ("map", "read", "[red]a.py", "owned"),
    ]
    for command in commands:
        done = sweepspace.run(project, *command)
        assert is_harmless((done.stdout + done.stderr).encode()), command
    assert is_harmless(sweepspace.run(project, "pane", "read", TEXT, status=1).stderr.encode())
    assert ask(project, "task.show", task=1)["body"] == TEXT

    window = sweepspace.open(project, size=(200, 50))
    window.sees("? Help")
    window.press(PREFIX, "b")
    window.sees("Title", MARKUP)
    window.press(ENTER)
    for text in ON_EACH_TAB:
        window.sees(text)
        window.press(TAB)
    window.press("m")
    window.sees("Merge into $(x)<b>")
    window.press("y")
    window.sees("Merged into $(x)<b>")
    window.press(PREFIX, "3")
    window.sees("Reply [/b]")
    window.press(PREFIX, "4")
    window.sees("[red]a.py")
    for _ in range(2):
        ask(project, "agent.start", name="cat", branch=None, focus=False)
    window.press(PREFIX, "1")
    window.sees("Team chat")
    window.press(PREFIX, "c")
    window.sees(f"Chat {MARKUP}")
    assert is_harmless(window.output)
