"""The crew's cues, and tasks that are put in a state without running a brain."""

import pytest

from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.work.crew.start import Start
from sweepspace_tui.work.crew.states import Move
from sweepspace_tui.work.crew.tasks import Planning
from tests.support.model import Call
from tests.support.projects import git, write_files

SCOUT, FORGE, WARDEN = "You are Scout", "You are Forge", "You are Warden"

# State logic needs no CLI. Of the real ones, Claude Code starts several times faster.
on_script = pytest.mark.parametrize("brain", ["scripted"], indirect=True)
on_every_brain = pytest.mark.parametrize(
    "brain", ["opencode", "claude-code", "scripted"], indirect=True
)
on_opencode = pytest.mark.parametrize("brain", ["opencode"], indirect=True)
on_claude = pytest.mark.parametrize("brain", ["claude-code"], indirect=True)


def verdict(word, summary="As it says.", *findings):
    return Call("submit_review", verdict=word, summary=summary, findings=list(findings))


def script(model, role, title, *turns):
    """Scripts one role of the task with that title."""
    model.script(lambda request: role in request and f"<task>\n{title}" in request, *turns)


def steps(task):
    return [f"{step.role} {step.reason}".strip() for step in task.steps]


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Mine")


def add_submodule(project, library):
    """Makes a repository at `library`, and commits it as the project's submodule `lib`."""
    git(project, "init", "-q", str(library))
    commit(library, {"lib.py": "1", ".gitignore": "*.o\n"})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    git(project, "commit", "-qm", "Use the library")
    return library


async def ready_task(crew, files, title="Tax"):
    """As if Forge had written `files`, and Warden had passed them."""
    task, fork = await crew.add(title), git(crew.repository.root, "rev-parse", "HEAD")
    worktree = await Worktrees(crew.repository).create(f"task-{task.id}", title, fork)
    write_files(worktree.folder, files)
    saved = await worktree.commit(fork, title)
    return await make_ready(crew.board, task.id, worktree, fork, saved.commit)


async def make_ready(board, task_id, worktree, fork, head):
    await board.hand_over(task_id, Planning.SKIP, Start("main", fork, ""))
    await board.set_worktree(task_id, worktree.name, worktree.branch)
    await board.finish_build(task_id, Move.FINISH, head)
    return await board.move(task_id, Move.FINISH)
