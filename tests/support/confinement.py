"""Runs commands in bubblewrap, in the checkout or a worktree."""

from contextlib import AsyncExitStack

import pytest

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import paths
from tests.support.gates import run_launch
from tests.support.projects import git, write_files

KEY = "dummy-key-4711"


@pytest.fixture
async def confine(project, bubblewrap):
    """`sh = await confine(folder)`, then `code, output = await sh(command, **needs)`."""
    async with AsyncExitStack() as stack:

        async def confine(folder=project, read_only=False):
            shell = await stack.enter_async_context(
                open_sandbox(SandboxSpec(project, folder, read_only))
            )

            async def sh(command, **needs):
                for name in needs.keys() & {"reads", "writes"}:
                    needs[name] = tuple(map(str, needs[name]))
                return await run_launch(await shell.wrap(Needs(**needs)), command, folder)

            return sh

        yield confine


@pytest.fixture(params=["checkout", "worktree"])
def enter(request, project):
    """Makes the run's folder, once the test has committed what it needs."""
    return lambda: project if request.param == "checkout" else add_worktree(project)


def add_worktree(project, name="1"):
    folder = paths.worktrees_dir(project) / name
    git(project, "worktree", "add", "-qb", f"sweep/{name}", str(folder))
    return folder


def commit(project, files):
    write_files(project, files)
    git(project, "add", "-f", ".")
    git(project, "commit", "-qm", "More")
