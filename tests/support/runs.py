"""Real runs over the shop, with a scripted model behind a real brain."""

import pytest

from sweepspace_tui.brains.claude_code.launch import ClaudeCode
from sweepspace_tui.brains.opencode.launch import OpenCode
from sweepspace_tui.installs import Installs
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.headless.brains import Brains
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import RunSpec
from sweepspace_tui.sessions.headless.spending import Spending
from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system.paths import app_dir, project_dir, project_key
from tests.support.projects import eventually

FORGE = "You are Forge"


@pytest.fixture
def plugins():
    """Attached to every session of `runs` and `agents`."""
    return []


@pytest.fixture
async def runs(project, tool_server, gatekeeper, plugins, database, shared_database, events):
    settings, installs = SettingsFile(app_dir() / "settings.yaml", events), Installs(events)
    brains = {
        "claude-code": ClaudeCode(tool_server, installs),
        "opencode": OpenCode(tool_server, installs),
    }
    started = Runs(
        Brains(brains, project_dir(project) / "conversations", installs, settings),
        plugins,
        gatekeeper,
        Spending(project_key(project), shared_database, settings, events),
        Preferences(shared_database),
        database,
        events,
    )
    await started.load()
    yield started
    await started.close()


@pytest.fixture(params=["opencode", "claude-code"])
def brain(request, model, home, monkeypatch):
    """Each brain in turn is the only one installed, and talks to the scripted model."""
    if request.param == "scripted":
        request.getfixturevalue("scripted_brain")
    elif request.param == "opencode":
        request.getfixturevalue("opencode")
        model.serve_opencode(home)
    else:
        request.getfixturevalue("claude")
        model.serve_claude(monkeypatch)
    return request.param


@pytest.fixture
def forge(runs, project):
    """Starts a run in the project."""

    async def start(prompt="Fix the coupon.", *, read_only=False, role=FORGE, modes=None, **fields):
        scope = Scope("forge", project, read_only, **modes or {})
        return await runs.start(RunSpec("Forge", role, prompt, scope, **fields))

    return start


async def next_card(asks, run):
    await eventually(lambda: asks.open or run.over)
    assert asks.open, run.record
    return asks.open[0]


def tool_entries(run):
    return [entry for entry in run.entries if entry.kind is EntryKind.TOOL]
