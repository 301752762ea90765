import pytest

from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from tests.support.crew import add_submodule
from tests.support.projects import git


@pytest.fixture
def repository(project):
    return Repository(project)


@pytest.fixture
def worktrees(repository):
    return Worktrees(repository)


@pytest.fixture
def branch_off(project, worktrees):
    """Makes a worktree from main as it is then. Returns it and the commit that it starts at."""

    async def make(title="Fix the coupon"):
        start = git(project, "rev-parse", "main")
        return await worktrees.create("task-1", title, start), start

    return make


@pytest.fixture
def library(project, tmp_path):
    return add_submodule(project, tmp_path / "library")
