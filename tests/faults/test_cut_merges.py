"""Git is stopped, by a filter, when it has written half of a merge or of a worktree."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import ask, wait_until_stopped
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import locks
from sweepspace_tui.system.processes import spawn
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import commit, ready_task
from tests.support.projects import git, until, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only

# Git writes in this order, and has removed what the merge deletes by then.
INCOMING = {"a/new.py": "1\n", "shop/cart.py": "2\n", "slow.txt": "3\n", "z.py": "4\n"}
MINE = " M README.md\nA  staged.py\n?? untracked.py"


@pytest.fixture
async def task(project, tool_server, home):
    """Checking out `slow.txt` runs the script `home / "smudge"`."""
    (home / "smudge").write_text("cat")
    git(project, "config", "filter.slow.smudge", f"sh {home / 'smudge'}")
    git(project, "config", "filter.slow.clean", "cat")
    git(project, "config", "filter.slow.required", "true")
    commit(project, {".gitattributes": "slow.txt filter=slow\n", "slow.txt": "0\n"})
    async with open_workspace(project, tool_server) as workspace:
        await ready_task(workspace.loaded.crew, INCOMING)
    write_files(project, {"README.md": "mine", "staged.py": "1", "untracked.py": "1"})
    git(project, "add", "staged.py")


def kill_during(sweepspace, project, home, request, everything, **params):
    (home / "smudge").write_text("touch ~/held; until [ -e ~/go ]; do sleep 0.02; done; cat")
    sweepspace.run(project, "task", "list")
    host = psutil.Process(sweepspace.json(project, "status")["pid"])
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask, project, request, **params)
        until((home / "held").exists)
        for process in [host, *host.children(recursive=True)] if everything else [host]:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        with pytest.raises(UserError, match="ended before it answered"):
            asking.result()
    (home / "go").touch()
    assert wait_until_stopped(HostFiles(project), host.pid)


def is_merged(project):
    assert git(project, "status", "--porcelain") == MINE
    assert not list((project / ".git").rglob("*.lock"))
    return all(
        (project / name).exists() and (project / name).read_text() == text
        for name, text in INCOMING.items()
    )


MERGE = {"task": 1, "anyway": False, "how": "squash"}


def test_a_merge_outlives_a_killed_host(task, sweepspace, project, home):
    kill_during(sweepspace, project, home, "task.merge", everything=False, **MERGE)
    assert is_merged(project)
    landed = git(project, "rev-parse", "main")
    assert ask(project, "task.merge", **MERGE)["state"] == "merged"
    assert git(project, "rev-parse", "main") == landed


def test_a_merge_killed_with_its_host_is_taken_back(task, sweepspace, project, home):
    kill_during(sweepspace, project, home, "task.merge", everything=True, **MERGE)
    assert (project / ".git/index.lock").exists()
    assert (project / "a/new.py").exists()
    write_files(project, {"z.py": "written since"})

    window = sweepspace.open(project)
    window.sees("A merge into main was cut off")
    assert not (project / "a").exists()
    assert (project / "z.py").read_text() == "written since"
    (project / "z.py").unlink()
    assert not is_merged(project)
    ask(project, "task.merge", **MERGE)
    assert is_merged(project)


async def test_a_merge_that_git_gives_up_changes_nothing(task, project, tool_server, home):
    async with open_workspace(project, tool_server) as workspace:
        (home / "smudge").write_text("exit 1")
        with pytest.raises(UserError, match="half merged"):
            await workspace.loaded.crew.merger.merge(1)
        (home / "smudge").write_text("[ -e ~/failed ] && exec cat; touch ~/failed; exit 1")
        (home / "failed").touch()
    async with open_workspace(project, tool_server) as workspace:
        (home / "failed").unlink()
        with pytest.raises(UserError, match="Nothing was changed"):
            await workspace.loaded.crew.merger.merge(1)
        assert not is_merged(project)
        await workspace.loaded.crew.merger.merge(1)
        assert is_merged(project)


async def test_a_lock_that_is_not_ours_is_left_alone(task, project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        (project / ".git/index.lock").touch()
        with pytest.raises(UserError, match=r"(?s)index\.lock.*Nothing was changed"):
            await workspace.loaded.crew.merger.merge(1)
    async with open_workspace(project, tool_server):
        (project / ".git/index.lock").unlink()
        assert not is_merged(project)


async def test_a_lock_stays_while_a_git_may_hold_it(project, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 0)
    lock = project / ".git/index.lock"
    lock.touch()
    async with spawn(["git", "cat-file", "--batch-check"], cwd=project / "shop"):
        await locks.clear_stale([lock], [project])
        assert lock.exists()
    await locks.clear_stale([lock], [project])
    assert not lock.exists()


def test_half_a_worktree_is_not_taken_for_deletions(task, sweepspace, project, home):
    shutil.rmtree(sweepspace.json(project, "task", "show", 1)["worktree"])
    kill_during(sweepspace, project, home, "task.take_over", everything=True, task=1)
    ask(project, "task.take_over", task=1)
    assert [file["path"] for file in ask(project, "task.diff", task=1)["files"]] == [*INCOMING]
