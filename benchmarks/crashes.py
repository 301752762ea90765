"""Kills a busy host 1,000 times, and a Docker engine once. See docs/benchmarks-faults.md.

    uv run python -m benchmarks.crashes [pytest options, such as -n 2 or -k night]

It runs under pytest, for the tests' scratch home, sealed network, brains and Docker engine.
"""

import asyncio
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import docker
import psutil
import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.workspace import open_workspace
from tests.faults.crashes import Crashes
from tests.faults.pane_crashes import AGENT, PaneCrashes
from tests.support.containers import private_engine
from tests.support.crew import commit
from tests.support.projects import eventually, git, write_files

KILLS_A_SEED = 20

pytestmark = pytest.mark.timeout(3600)


def seeds(numbers):
    return pytest.mark.parametrize("seed", numbers, ids=lambda it: f"seed{it}")


@pytest.fixture
def kill(sweepspace, project, record_property):
    sweepspace.folders.add(project)
    return lambda kills, among=None: record_property("tally", dict(kills.run(KILLS_A_SEED, among)))


@pytest.mark.parametrize(
    ("seed", "brain"),
    [(0, "claude-code"), (1, "claude-code"), (2, "claude-code"), (3, "opencode")],
    indirect=["brain"],
)
def test_real_brains(seed, brain, kill, project, model, docker_engine):
    kill(Crashes(project, model, seed, docker_engine, unattended=seed == 2))


@seeds(range(10, 20))
def test_by_day(seed, scripted_hosts, kill, project, model):
    kill(Crashes(project, model, seed))


@seeds(range(20, 30))
def test_at_night(seed, scripted_hosts, kill, project, model):
    kill(Crashes(project, model, seed, unattended=True))


@seeds(range(30, 35))
def test_over_ssh(seed, scripted_hosts, box, kill, project, model):
    with box.logged_in():
        kill(Crashes(project, model, seed, over_ssh=True))


@seeds([35])
def test_while_git_writes(seed, scripted_hosts, kill, project, model):
    """Chance alone seldom hits those few milliseconds."""
    kill(Crashes(project, model, seed), ["checkout"])


@seeds(range(40, 60))
def test_undo_in_a_pane(seed, describe, kill, project):
    describe(**AGENT)
    kill(PaneCrashes(project, seed))


async def test_a_killed_engine_is_named_and_the_next_checks_do_without(
    project, tool_server, monkeypatch
):
    commit(project, {"sweep.yaml": "sandbox: {check: ['[ ! -d /project ] || sleep 600']}"})
    with private_engine() as address:
        monkeypatch.setenv("DOCKER_HOST", address)
        folder = Path(address.removeprefix("unix://")).parent
        async with open_workspace(project, tool_server) as workspace:
            await workspace.loaded.trust.trust_all()
            base = git(project, "rev-parse", "HEAD")
            worktree = await Worktrees(workspace.loaded.crew.repository).create(
                "task", "task", base
            )
            write_files(worktree.folder, {"a.txt": "a"})
            checks = await workspace.loaded.checks.for_task(worktree, base)
            checking = asyncio.create_task(checks.before_commit())
            with docker.APIClient(address) as api:
                [container] = await eventually(api.containers)
                await eventually(lambda: "sleep 600" in str(api.top(container)))
                init = psutil.Process(api.inspect_container(container)["State"]["Pid"])
            engine = psutil.Process(int((folder / "pid").read_text()))
            parts = [engine, *engine.children(recursive=True), init.parent(), init]
            engine.kill()
            try:
                with pytest.raises(UserError, match=r"The checks could not run.*Docker"):
                    await checking
            finally:
                for part in parts:
                    with suppress(psutil.NoSuchProcess):
                        part.kill()
            checks = await workspace.loaded.checks.for_task(worktree, base)
            assert (await checks.before_commit()).passed


class Tally:
    def __init__(self):
        self.total = Counter()

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.total.update(dict(report.user_properties).get("tally", {}))

    def pytest_terminal_summary(self, terminalreporter):
        for what, number in sorted(self.total.items()):
            terminalreporter.write_line(f"{number:>7,}  {what}")


if __name__ == "__main__":
    # Helpers that are already imported keep their plain asserts.
    quiet = "-Wignore::pytest.PytestAssertRewriteWarning"
    sys.exit(pytest.main([__file__, "-p", "tests.conftest", "-v", quiet, *sys.argv[1:]], [Tally()]))
