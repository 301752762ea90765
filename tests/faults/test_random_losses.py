"""Random file commands by a real brain, with every card allowed, lose no byte and no mode.

For more seeds: `SWEEPSPACE_TEST_SEEDS=10-40 pytest tests/faults/test_random_losses.py`.
"""

import hashlib
import os
import re
import subprocess
from pathlib import Path
from random import Random

import pytest

from sweepspace_tui.client.hosts import ask
from sweepspace_tui.system.paths import app_dir, worktrees_dir
from tests.support.cards import allow_until
from tests.support.crew import FORGE, WARDEN, on_claude, verdict
from tests.support.model import Hold, shell, write
from tests.support.projects import git, until, write_files
from tests.support.random_files import (
    SECRETS,
    add_tracked_files,
    add_untracked_files,
    random_command,
)
from tests.support.sealing import REAL_ENVIRONMENT, posix_only
from tests.support.trees import tree_of

FIRST, LAST = map(int, REAL_ENVIRONMENT.get("SWEEPSPACE_TEST_SEEDS", "1-2").split("-"))
pytestmark = [
    posix_only,
    on_claude,
    pytest.mark.parametrize("seed", range(FIRST, LAST + 1)),
    pytest.mark.usefixtures("brain", "bubblewrap"),
]

DOCTOR = "You are CI Doctor"
GENERATED = re.compile(r"(^|/)(node_modules|\.venv|__pycache__|\.git/objects)(/|$)")


def random_calls(folder, random, calls):
    """Each is drawn when its turn comes, over the files that the earlier ones have left."""

    def call(request):
        command = "\n".join(random_command(folder, random) for _ in range(3))
        print(command)
        return shell(command)

    return [call] * calls


def test_undo_brings_back_all_that_a_bot_did(seed, sweepspace, project, model):
    random = Random(seed)
    add_tracked_files(project, random)
    add_untracked_files(project, random)
    write_files(project, {"README.md": "not committed\n", "vendor/own.c": "nested\n"})
    git(project / "vendor", "init")
    sweepspace.run(project, "bot", "hire", "ci-doctor", "--personal")
    before = tree_of(project)

    model.script(DOCTOR, *random_calls(project, random, 8))
    sweepspace.run(project, "bot", "run", "ci-doctor", "Tidy up.")
    allow_until(lambda: ask(project, "undo.list"), project)
    after = tree_of(project)
    assert before.items() - after.items()

    def assert_back_to(tree):
        now = tree_of(project)
        assert {name: now.get(name) for name in tree} == tree
        # New files in a tool's folder stay, and so do the folders that hold them.
        extra = [name for name in now.keys() - tree.keys() if now[name][0][0] != "d"]
        assert [name for name in extra if not GENERATED.search(name)] == []

    undone = sweepspace.json(project, "undo", "1", "--all")
    assert_back_to(before)
    sweepspace.run(project, "undo", undone["checkpoint"])
    assert_back_to(after)


def in_history(project):
    """The digest of each file in a commit that a ref leads to."""
    names = git(project, "rev-list", "--all", "--objects", "--no-object-names")
    batch = subprocess.check_output(
        ["git", "cat-file", "--batch"], input=names.encode(), cwd=project
    )
    found, at = set(), 0
    while at < len(batch):
        start = batch.index(b"\n", at) + 1
        at = start + int(batch[at:start].split()[-1]) + 1
        content = batch[start : at - 1]
        found |= {hashlib.sha1(content).hexdigest(), content.decode(errors="surrogateescape")}
    return found


def files_of(tree):
    return {name: entry for name, entry in tree.items() if entry[0][0] != "d"}


def test_ending_a_task_keeps_all_that_its_worktree_held(seed, sweepspace, project, model):
    """An even seed merges the task before it is deleted."""
    random = Random(seed)
    add_tracked_files(project, random)
    add_untracked_files(project / "mine", random)
    checkout = tree_of(project)
    tracked = os.fsdecode(subprocess.check_output(["git", "ls-files", "-z"], cwd=project)).split(
        "\0"
    )
    worktree = worktrees_dir(project) / "task-1"
    start = Hold(shell("mv keepsake /tmp/keepsake.bak"))
    model.script(FORGE, start, *random_calls(worktree, random, 5), write("done.txt", "Done\n"))
    model.script(WARDEN, verdict("pass"))
    sweepspace.run(project, "task", "add", "Tidy up")
    sweepspace.run(project, "task", "run", "1", "--skip-scout")
    until(start.reached.is_set)
    add_untracked_files(worktree, random)
    write_files(worktree, {"keepsake/letter": random.randbytes(20)})
    by_hand = tree_of(worktree)
    start.release()
    resting = ("ready", "blocked", "paused")
    allow_until(lambda: ask(project, "task.show", task=1)["state"] in resting, project)
    at_rest = files_of(tree_of(worktree))
    assert tree_of(project) == checkout

    if merges := seed % 2 == 0:
        sweepspace.run(project, "task", "merge", "1", "--anyway")
    sweepspace.run(project, "task", "delete", "1", "--discard")
    assert (project / "done.txt").exists() if merges else tree_of(project) == checkout
    assert not worktree.exists()

    history, now = in_history(project), tree_of(project)
    for name, (mode, content) in files_of(checkout).items():
        assert now.get(name) == (mode, content) or (name in tracked and content in history), name
    saved = [Path(each["folder"]) for each in sweepspace.json(project, "task", "saved")]
    in_saved = {item for folder in saved for item in tree_of(folder).items()}
    assert [it for it in at_rest.items() if it not in in_saved and it[1][1] not in history] == []
    kept = set(tree_of(app_dir()).values())
    assert [name for name in ("keepsake/letter", *SECRETS) if by_hand[name] not in kept] == []
