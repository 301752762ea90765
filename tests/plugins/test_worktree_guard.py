"""What a command destroys in a task's worktree is saved first."""

import os
import subprocess

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.events import Events
from sweepspace_tui.git.included import copy_included
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.plugin import UndoPlugin
from sweepspace_tui.plugins.undo.worktrees import WorktreeGuard
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.headless.spec import RunSpec
from tests.support.crew import FORGE, commit, on_claude
from tests.support.model import shell
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only


@pytest.fixture
def worktrees(project):
    return Worktrees(Repository(project))


@pytest.fixture
async def worktree(worktrees, project):
    ignored = "build/\nlocal.toml\nnode_modules/\n"
    commit(project, {".gitignore": ignored, ".worktreeinclude": "local.toml\n"})
    write_files(project, {"local.toml": "port = 1"})
    made = await worktrees.create("task-1", "Tax", git(project, "rev-parse", "HEAD"))
    async with made.providing():
        await copy_included(made, lambda _: False)
        write_files(made.folder, {"node_modules/a/index.js": "1", "node_modules/b/index.js": "1"})
    return made


@pytest.fixture
def plugins(project, tmp_path, database):
    return [UndoPlugin(Checkpoints(project, tmp_path / "checkpoints", database), Events()).attach]


async def kept(worktrees):
    found = []
    for saved in await worktrees.saved.all():
        for folder, _, names in os.walk(saved.folder):
            for name in names:
                with open(os.path.join(folder, name)) as file:
                    found.append((os.path.relpath(file.name, saved.folder), file.read()))
    return sorted(found)


@pytest.mark.parametrize(
    ("command", "lost"),
    [
        ("git checkout -- README.md", ["README.md"]),
        ("git reset -q --hard", ["README.md"]),
        ("rm notes.txt", ["notes.txt"]),
        ("rm -rf build", ["build/data.csv"]),
        ("mv notes.txt build && rm -rf build", ["build/data.csv", "notes.txt"]),
        ("rm -rf node_modules", ["node_modules/a/index.js"]),
        ("$(echo cmd | sed s/cmd/rm/) notes.txt", ["notes.txt"]),
        (
            "git clean -qfdx",
            ["build/data.csv", "local.toml", "node_modules/a/index.js", "notes.txt"],
        ),
        ("git checkout -- .gitignore; rm shop/coupons.py", []),
    ],
)
async def test_exactly_what_was_lost_is_kept(worktrees, worktree, command, lost):
    guard = WorktreeGuard(worktree, worktrees.saved)
    await guard.begin()
    names = ("README.md", "notes.txt", "build/data.csv", "node_modules/a/index.js")
    write_files(worktree.folder, by_hand := {name: f"my {name}" for name in names})
    scope = Scope("forge", worktree.folder, worktree=True)
    assert await guard.protect(Action(Intent.SHELL, command), scope) == []
    subprocess.run(["bash", "-c", command], cwd=worktree.folder, check=True)
    await guard.finish()
    assert await kept(worktrees) == [(name, by_hand.get(name, "port = 1")) for name in lost]
    assert bool(await worktrees.saved.all()) == bool(lost)


@on_claude
async def test_a_run_deletes_with_no_card_and_loses_nothing(
    runs, brain, model, asks, worktrees, worktree
):
    write_files(worktree.folder, {"notes.txt": "mine", "clean.sh": "rm notes.txt", "build/a": "a"})
    commands = ("sh clean.sh", "echo new > README.md", "rm -rf build && git checkout -- README.md")
    model.script(FORGE, *(shell(it) for it in commands), "Done.")
    run = await runs.start(RunSpec("Forge", FORGE, "Tidy up.", Scope("forge", worktree.folder)))
    await eventually(lambda: asks.open or run.over)
    assert not asks.open
    await run.wait()
    assert await kept(worktrees) == [
        ("README.md", "new\n"),
        ("build/a", "a"),
        ("notes.txt", "mine"),
    ]
    assert any("notes.txt" in it.text and "is kept until" in it.text for it in run.entries)
