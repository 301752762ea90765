"""Agents in real panes, without a host."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

import pytest

from sweepspace_tui.agents.catalog import users_folder
from sweepspace_tui.installs import Installs
from sweepspace_tui.plugins.code_map import MapPlugin
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.terminal.panes import Panes
from tests.support.projects import eventually, write_files

FAKE = {
    "title": "Fake",
    "wiring": {
        "arguments": ["wired"],
        "environment": {"HOOK": "<hook>", "RELAY": "<relay>", "CONFIG": {"list": ["<mcp_url>"]}},
    },
    "hooks": {"Start": {"is": "start"}, "Prompt": {"is": "prompt"}},
    "resume": ["resume", "<conversation>"],
    "resume_latest": ["latest"],
    "states": [],
}


@pytest.fixture
def describe(tmp_path):
    """Adds the agent `fake`. Call the result to change its file."""
    script = (Path(__file__).parents[1] / "agents/fake_agent.py").read_text()
    write_files(tmp_path, {"fake": f"#!{sys.executable}\n{script}"})
    (tmp_path / "fake").chmod(0o755)

    def write(**changes):
        described = FAKE | {"command": str(tmp_path / "fake")} | changes
        write_files(users_folder(), {"fake.yaml": json.dumps(described)})

    write()
    return write


@pytest.fixture
def open_agents(project, tool_server, savings, plugins, database, shared_database, events):
    """Each `async with open_agents() as agents` is one life of a host."""

    async def attached():
        return [MapPlugin(savings, events).attach, *plugins]

    @contextlib.asynccontextmanager
    async def opened():
        installs = Installs(events)
        panes = Panes(project, events, database, installs.path)
        preferences = Preferences(shared_database)
        agents = Agents(
            project, panes, tool_server, attached, installs, database, preferences, events
        )
        await panes.load()
        await agents.load()
        agents.resume_saved()
        try:
            yield agents
        finally:
            await agents.close()
            await panes.close()
            await installs.close()

    return opened


@pytest.fixture
async def agents(open_agents):
    async with open_agents() as opened:
        yield opened


async def watch(pane, condition, seconds=120):
    """Like `eventually`, but a failure shows the pane's screen."""
    with contextlib.suppress(TimeoutError):
        return await eventually(condition, seconds)
    return pytest.fail(f"It never happened. The pane is {pane.state}, and shows:\n{pane.text()}")


async def becomes(pane, state):
    await watch(pane, lambda: pane.state == state)


async def shows(pane, text):
    await watch(pane, lambda: text in pane.text(scrollback=True))


async def say(pane, prompt, arrived=lambda: True):
    """On a busy machine Gemini CLI takes Enter for part of the paste, so it is pressed until the
    prompt has `arrived()`.
    """
    await becomes(pane, "idle")
    pane.type(pane.emulator.encode_paste(prompt))
    await shows(pane, prompt)
    await asyncio.sleep(0.3)
    for _ in range(20):
        if pane.state == "idle":
            pane.type(b"\r")
        with contextlib.suppress(TimeoutError):
            await eventually(arrived, 5)
            return
    pytest.fail(f"The prompt never arrived. The pane shows:\n{pane.text()}")


async def tell(pane, line):
    pane.send(line + "\r")
    await shows(pane, f"did {line}")
