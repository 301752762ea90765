"""What `sweepspace undo` brings back after a real bot's turn, and from an older release."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing

from sweepspace_tui.system.paths import project_dir
from tests.support.cards import allow_until
from tests.support.crew import on_claude
from tests.support.model import Hold, read, shell, write
from tests.support.projects import git, until, write_files
from tests.support.sealing import posix_only
from tests.support.trees import tree_of

DOCTOR = "You are CI Doctor"
TIDY = """\
import os, shutil
for folder in ("uploads", "node_modules", "vendor", "private", "empty"):
    shutil.rmtree(folder, ignore_errors=True)
os.remove("video.bin")
"""


@posix_only
@on_claude
def test_all_that_a_turn_destroys_comes_back(brain, sweepspace, project, model):
    ignored = "*.sqlite3\n*.bin\nlocal.toml\nuploads/\n.env\n"
    write_files(project, {".gitignore": ignored, "tidy.py": TIDY, ".env": "KEY=hunter2hunter2\n"})
    mine = ["local.toml", "uploads/a/b.png", "node_modules/fix.js", "vendor/lib.c", "private/plan"]
    write_files(project, {name: name for name in [*mine, "thing"]})
    write_files(project, {"dev.sqlite3": b"rows" * 3_000_000})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Only here"]):
        git(project / "vendor", *arguments)
    for name, megabytes in {"video.bin": 101, "model.bin": 1025}.items():
        with (project / name).open("wb") as file:
            file.write(name.encode())
            file.truncate(megabytes << 20)
    (project / "empty").mkdir(0o711)
    (project / "link").symlink_to("nowhere")
    for name, mode in {".env": 0o600, "private/plan": 0o600, "private": 0o700}.items():
        (project / name).chmod(mode)
    sweepspace.run(project, "bot", "hire", "ci-doctor", "--personal")
    before = tree_of(project)

    end = Hold()
    commands = ["rm dev.sqlite3 link thing", "mkdir thing", "python3 tidy.py", "chmod 700 shop"]
    steps = [*map(shell, commands), read("local.toml"), write("local.toml", "bot")]
    model.script(DOCTOR, *steps, shell("echo KEY= > .env"), shell("rm model.bin"), end)
    sweepspace.run(project, "bot", "run", "ci-doctor", "Tidy up.")
    cards = allow_until(end.reached.is_set, project)
    end.release()
    [turn] = until(lambda: sweepspace.json(project, "undo"))

    assert [(card["text"], card["safety"]) for card in cards] == [
        ("echo KEY= > .env", True),
        ("rm model.bin", True),
    ]
    assert cards[1]["rule"] == "Changing what undo cannot restore"
    shown = sweepspace.json(project, "undo", turn["id"], "--show")
    assert {change["path"] for change in shown["changes"]} == {
        ".env", "dev.sqlite3", "empty", "link", "local.toml", "model.bin", "node_modules/",
        "private/plan", "shop", "thing", "uploads/a/b.png", "vendor/.git/", "vendor/lib.c",
        "video.bin",
    }  # fmt: skip
    assert stat.S_IMODE((project_dir(project) / "checkpoints").stat().st_mode) == 0o700
    sweepspace.run(project, "undo", turn["id"], "--all")
    assert tree_of(project) == before
    assert git(project / "vendor", "log", "--format=%s") == "Only here"


def test_checkpoints_that_were_kept_as_git_trees_still_restore(sweepspace, project):
    sweepspace.run(project, "undo")
    sweepspace.run(project, "stop")
    store = project_dir(project) / "checkpoints"
    shutil.rmtree(store, ignore_errors=True)
    git(project, "init", "--bare", str(store))

    def snapshot():
        git(project, f"--git-dir={store}", f"--work-tree={project}", "add", "-A")
        return git(store, "write-tree")

    write_files(project, {".gitignore": "data/\n", "data/db": "mine"})
    (project / "README.md").chmod(0o600)
    before, first = tree_of(project), snapshot()
    write_files(project, {"README.md": "bot\n", "new/file": "bot\n"})
    (project / "shop" / "cart.py").unlink()
    second = snapshot()
    write_files(project, {"late": "in a turn that never ended"})
    with closing(sqlite3.connect(project_dir(project) / "project.db")) as database, database:
        insert = (
            "INSERT INTO checkpoints"
            " VALUES (?, 1, 'Doc', 'Fix', 4e9, NULL, ?, ?, ?, ?, 0, '', '', 0, 0)"
        )
        database.execute(insert, (1, first, "[]", second, 3))
        database.execute(insert, (2, second, json.dumps(["data/"]), None, 0))
        edit = b"README.md", b"# Shop\n", b"bot\n"
        database.execute(
            "INSERT INTO checkpoint_edits VALUES (1, 1, ?, '100644', ?, '100644', ?, 'tool', 0)",
            edit,
        )

    assert sweepspace.json(project, "undo", "1")["restored"] == ["README.md"]
    sweepspace.run(project, "undo", "1", "--all")
    assert sweepspace.json(project, "undo", "2", "--all")["restored"] == ["late"]
    assert tree_of(project) == before
