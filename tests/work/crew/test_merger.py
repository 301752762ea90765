"""What the user does to a ready task's branches before merging it."""

import subprocess

import pytest

from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.work.crew.merger import NotPassed
from tests.support.crew import commit, make_ready
from tests.support.projects import git, write_files


@pytest.fixture
async def ready(project, crew):
    commit(project, {"oops.txt": "1"})
    board, repository = crew.board, Repository(project)
    worktrees, fork = Worktrees(repository), git(project, "rev-parse", "HEAD")
    worktree = await worktrees.create("task-1", "Tax", fork)
    write_files(worktree.folder, {"README.md": "Forge\n"})
    saved = await worktree.commit(fork, "Tax")
    await board.add("Tax", "")
    task = await make_ready(board, 1, worktree, fork, saved.commit)
    return crew.merger, task, worktree.folder


async def test_a_rewritten_base_does_not_get_its_old_commits_back_unasked(project, ready):
    merger, task, _ = ready
    git(project, "reset", "-q", "--hard", "HEAD~")
    with pytest.raises(NotPassed, match="main was rewritten"):
        await merger.merge(task.id, anyway=False)
    assert not (project / "oops.txt").exists()


async def test_commits_after_the_review_are_shown_and_asked_about(ready):
    merger, task, folder = ready
    commit(folder, {"late.py": "1"})
    assert [file.path for file in (await merger.diff(task.id)).files] == ["README.md", "late.py"]
    with pytest.raises(NotPassed, match="changed since Warden"):
        await merger.merge(task.id, anyway=False)


async def test_a_conflict_resolved_by_hand_closes_the_task_and_keeps_loose_edits(project, ready):
    merger, task, folder = ready
    commit(project, {"README.md": "Mine\n"})
    subprocess.run(["git", "merge", task.branch.name], cwd=project, capture_output=True)
    commit(project, {"README.md": "Both\n"})
    write_files(folder, {"notes.txt": "loose"})

    task = await merger.merge(task.id, anyway=False)

    assert (task.state, (project / "README.md").read_text()) == ("merged", "Both\n")
    assert "notes.txt" in task.note
    assert (folder / "notes.txt").exists()
