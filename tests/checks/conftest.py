from types import SimpleNamespace

import pytest
import yaml

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.installs import Installs
from sweepspace_tui.store.settings import SettingsFile
from tests.support.projects import git, write_files
from tests.support.scheduling import on_the_engine


@pytest.fixture(params=["a scratch folder", pytest.param("a container", marks=on_the_engine)])
def where(request):
    if request.param == "a container":
        request.getfixturevalue("docker_engine")
    return request.param


@pytest.fixture
def user():
    return SimpleNamespace(trusts=True, agrees=True, asked=[])


@pytest.fixture
async def new_checks(project, events, home, user):
    """Each call stands for another host."""
    made = []

    async def trust(name):
        if not user.trusts:
            raise UserError(f"{name} is not trusted.")

    async def confirm(title, text, detail):
        user.asked.append((title, detail))
        return user.agrees

    def make():
        settings = SettingsFile(home / "app" / "settings.yaml", events)
        made.append(Checks(project, events, settings, Installs(events).path, trust, confirm))
        return made[-1]

    yield make
    for checks in made:
        await checks.close()


@pytest.fixture
def commit(project):
    """Commits files, with a sweep.yaml of the sandbox's keys."""

    def run(files=None, blocked_dirs=(), **sandbox):
        config = yaml.safe_dump({"sandbox": sandbox, "blocked_dirs": list(blocked_dirs)})
        write_files(project, {**(files or {}), **({"sweep.yaml": config} if sandbox else {})})
        git(project, "add", "-A")
        git(project, "commit", "-qm", "More", "--allow-empty")

    return run


@pytest.fixture
def task(project):
    """Gives a new worktree's folder and its checks."""

    async def start(checks):
        base = git(project, "rev-parse", "HEAD")
        worktree = await Worktrees(Repository(project)).create("task", "task", base)
        return worktree.folder, await checks.for_task(worktree, base)

    return start
