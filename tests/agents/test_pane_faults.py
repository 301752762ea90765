"""Ctrl+Z, questions, background servers, the SSH agent and restores."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from sweepspace_tui.api import inbox
from sweepspace_tui.api.operations.pane import send
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.terminal.keys import CTRL, Key
from sweepspace_tui.terminal.prompts import is_answer
from sweepspace_tui.ui.panes.decorations import state_of
from tests.support.agents import becomes, say, shows, tell, watch
from tests.support.model import Call
from tests.support.projects import eventually, until, write_files
from tests.support.sealing import needs, posix_only
from tests.support.window import ENTER, PREFIX

pytestmark = [posix_only, pytest.mark.timeout(400)]


async def suspend_and_ask(pane, model):
    printed = pane.bytes_printed
    pane.type(pane.emulator.encode_key(Key("z", CTRL, "z")))
    await watch(pane, lambda: pane.bytes_printed > printed + 1000 and pane.emulator.brackets_pastes)
    model.script("Still there", "Here I am")
    await say(pane, "Still there", lambda: model.turns("Still there"))
    await shows(pane, "Here I am")


async def test_claude_with_a_question_a_server_and_ctrl_z(claude, agents, model, home, monkeypatch):
    model.serve_claude(monkeypatch)
    settings = json.dumps({"permissions": {"defaultMode": "default", "allow": ["Bash"]}})
    write_files(home, {".claude/settings.json": settings})
    model.script("Serve it", Call("Bash", command="sleep 500", run_in_background=True), "It is up")
    pane = await agents.start("claude", prompt="Serve it", focus=False)
    workspace = SimpleNamespace(panes=agents.panes, agents=agents)
    for text in ("y", "Another prompt"):
        with pytest.raises(UserError, match="Nothing was sent, because claude-1 is asking"):
            await send(workspace, pane_id=pane.id, text=text, enter=True)
    assert "Make auto mode your default" in pane.text()
    assert (home / ".claude/settings.json").read_text() == settings

    await send(workspace, pane_id=pane.id, text="\x1b[B", enter=True)
    await shows(pane, "1 shell still running")
    await becomes(pane, "idle")
    assert state_of(pane) == "done"
    await suspend_and_ask(pane, model)


async def test_opencode_takes_a_first_prompt_and_survives_ctrl_z(
    opencode, agents, model, monkeypatch
):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps(model.opencode_config()))
    model.script("To begin", "Begun")
    pane = await agents.start("opencode", prompt="To begin\nwith two lines")
    await shows(pane, "Begun")
    await becomes(pane, "idle")
    await suspend_and_ask(pane, model)


def test_only_what_a_question_takes_is_an_answer():
    assert all(map(is_answer, ("", "y", "No", "2", "\x1b", "\x1b[B\x1b[B\r", "yes\r")))
    assert not any(map(is_answer, ("continue", "yes please", "2 tests fail", "/clear")))


async def test_a_restore_shows_who_was_interrupted_and_who_is_done(open_agents, describe):
    async with open_agents() as agents:
        panes = busy, done, _ = [await agents.start("fake") for _ in range(3)]
        for pane in (busy, done):
            await tell(pane, "state working")
            await becomes(pane, "working")
        await tell(done, "state idle")
        await becomes(done, "idle")
    for _ in range(2):
        async with open_agents() as agents:
            await eventually(lambda: all(it.bytes_printed for it in agents.panes.all()))
            assert list(map(state_of, agents.panes.all())) == ["interrupted", "done", "idle"]
            items = [it.kind async for it in inbox.panes(agents)]
            assert items == ["interrupted", "finished"]
    async with open_agents() as agents:
        await eventually(lambda: all(it.bytes_printed for it in agents.panes.all()))
        panes = agents.panes.all()
        panes[1].set_watched(True)
        await tell(panes[0], "state working")
        await becomes(panes[0], "working")
        assert list(map(state_of, panes)) == ["working", "idle", "idle"]


def test_an_open_pane_reaches_the_ssh_agent_of_the_next_login(sweepspace, project, monkeypatch):
    needs("ssh-agent", "install OpenSSH")
    for login in ("first", "second"):
        # A socket's path is limited, so the agent binds it from inside the folder.
        with subprocess.Popen(["ssh-agent", "-D", "-a", f"./{login}"], cwd=project) as agent:
            try:
                until((project / login).exists)
                monkeypatch.setenv("SSH_AUTH_SOCK", str(project / login))
                window = sweepspace.open(project)
                if login == "first":
                    window.sees("No panes yet")
                    window.press("n")
                window.sees("then")
                window.press(f"clear; echo {login}: $(ssh-add -l 2>&1)", ENTER)
                window.sees(f"{login}: The agent has no identities")
                window.press(PREFIX, "d")
                window.exit_status()
            finally:
                agent.terminate()


async def test_a_question_within_a_turn_takes_any_text(agents, describe):
    pane, workspace = await agents.start("fake"), SimpleNamespace(panes=agents.panes, agents=agents)
    for report, state in (("working", "working"), ("blocked", "waiting")):
        await tell(pane, f"state {report}")
        await becomes(pane, state)
    await send(workspace, pane_id=pane.id, text="Use Postgres", enter=True)
    await shows(pane, "did Use Postgres")
