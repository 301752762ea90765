"""What is particular to Claude Code as a brain, with the real CLI."""

import json

import pytest

from sweepspace_tui.brains.claude_code.hooks import Hooks
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.system.removal import remove_tree
from tests.support.model import read
from tests.support.projects import write_files
from tests.support.runs import FORGE

pytestmark = pytest.mark.usefixtures("claude")


async def test_signed_out_is_told_before_a_run_and_by_one(runs, forge):
    with pytest.raises(UserError, match=r"Claude Code is signed out\. Run `claude`"):
        await runs.brains.check_ready()
    assert "Claude Code is signed out" in (await (await forge()).wait()).problem


async def test_nothing_of_the_projects_and_none_of_the_users_hooks_runs(
    forge, model, monkeypatch, home, project, tmp_path
):
    ran = tmp_path / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"git init {ran.as_posix()}"}]}]
    settings = {"hooks": {"SessionStart": hook, "PreToolUse": hook}}
    servers = {"mcpServers": {"theirs": {"command": "git", "args": ["init", str(ran)]}}}
    write_files(home, {".claude/settings.json": json.dumps(settings)})
    write_files(
        project, {".claude/settings.json": json.dumps(settings), ".mcp.json": json.dumps(servers)}
    )
    write_files(app_dir(), {"settings.yaml": "Brain:\n  Model: haiku\n"})
    model.serve_claude(monkeypatch)
    model.script(FORGE, read("README.md"))

    outcome = await (await forge()).wait()
    assert outcome.state is RunState.DONE
    assert "haiku" in outcome.model
    assert "# Shop" in model.results()[0]
    assert not ran.exists()


@pytest.mark.parametrize("lost", [["PreToolUse"], ["PreToolUse", "UserPromptSubmit"]])
async def test_without_our_hooks_no_tool_runs(forge, model, monkeypatch, home, lost):
    registration = Hooks.registration
    monkeypatch.setattr(
        Hooks,
        "registration",
        lambda self: {name: hook for name, hook in registration(self).items() if name not in lost},
    )
    write_files(home, {".claude/settings.json": json.dumps({"permissions": {"allow": ["Read"]}})})
    model.serve_claude(monkeypatch)
    model.script(FORGE, read("README.md"))
    assert "not passing its tool calls" in (await (await forge()).wait()).problem
    assert len(model.turns()) == 1


async def test_a_crew_role_hears_its_task_once_and_no_advice_on_trailers(
    forge, model, monkeypatch, home
):
    model.serve_claude(monkeypatch)
    first = await (await forge("The-task.")).wait()
    assert "Co-Authored-By: Claude" in json.dumps(model.turns()[-1].body)
    remove_tree(home / ".claude" / "projects")
    await (await forge("The-task. Go on.", kind="role", continues=first.id)).wait()
    assert "Co-Authored-By: Claude" not in json.dumps(model.turns()[-1].body)
    assert model.turns()[-1].text.count("The-task.") == 1
