"""A real gate over the shop, and a way to run what it allows."""

import asyncio

import pytest

from sweepspace_tui.installs import Installs
from sweepspace_tui.policy.asks import Asks
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.sandbox.linux.bubblewrap import Unavailable, find_bubblewrap
from sweepspace_tui.system import paths, processes
from tests.support.projects import eventually
from tests.support.sealing import missing


@pytest.fixture
def asks(events):
    return Asks(events)


@pytest.fixture
def gatekeeper(project, asks, database, events):
    return Gatekeeper(
        Rulebook(project, paths.app_dir()), asks, database, events, Installs(events).path
    )


@pytest.fixture
async def bubblewrap():
    found = await find_bubblewrap()
    if isinstance(found, Unavailable):
        if not found.fix:
            pytest.skip(found.reason)
        missing("bubblewrap", f"{found.reason}. {found.fix}")
    return found


async def waiting(gate, action):
    """Starts a check that asks. Returns its task and its card."""
    asks = gate.keeper.asks
    before = len(asks.open)
    checking = asyncio.create_task(gate.check(action))
    await eventually(lambda: len(asks.open) > before or checking.done())
    assert not checking.done(), checking.result()
    return checking, asks.open[-1]


async def run_launch(launch, command, folder):
    """As a brain does. Returns the exit status, and all that was printed."""
    done = await processes.run([launch.program, "-c", command], cwd=folder, timeout=200)
    return done.code, (done.stdout + done.stderr).decode()
