"""Checks that keep failing, flags, conflicts, and the user taking over."""

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.merging import Conflict, Method
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.ui.board import words
from sweepspace_tui.work.crew.merger import NotPassed
from sweepspace_tui.work.crew.tasks import Planning
from tests.support.crew import FORGE, WARDEN, commit, on_script, ready_task, steps, verdict
from tests.support.model import Hold, Reply, shell, write
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import posix_only


@posix_only
@on_script
async def test_failing_checks_block_with_nothing_committed_and_the_user_takes_over(
    brain, workspace, crew, model, project
):
    git(project, "switch", "-qc", "dev")
    commit(project, {"dev.txt": ""})
    git(project, "switch", "-q", "main")
    write_files(project, {"sweep.yaml": "branch: Dev\nsandbox: {check: ['! grep -r TODO shop']}"})
    await workspace.loaded.trust.trust_all()
    model.script(FORGE, write("shop/tax.py", "TODO"), shell("git add -A; git commit -qm early"))
    await crew.add("Add tax")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)

    assert (task.state, task.branch.base) == ("blocked", "dev")
    assert steps(task) == ["Forge", "Forge mending", "Forge mending"]
    assert "shop/tax.py:TODO" in task.note
    assert "shop/tax.py:TODO" in model.turns(FORGE)[-1]
    assert git(project, "rev-parse", task.branch.name) == git(project, "rev-parse", "dev")
    assert [file.path for file in (await crew.merger.diff(1)).files] == ["shop/tax.py"]

    pane = await crew.take_over(1)
    assert pane.launch.cwd == crew.folder_of(task)
    write_files(pane.launch.cwd, {"shop/tax.py": "RATE = 2"})
    with pytest.raises(NotPassed):
        await crew.merger.merge(1)
    await crew.merger.merge(1, anyway=True, method=Method.SQUASH)
    assert git(project, "show", "dev:shop/tax.py") == "RATE = 2"
    assert pane.launch.cwd.exists()
    await crew.delete(1)
    assert git(project, "branch", "--list", "sweep/*") == ""


@on_script
async def test_a_conflict_is_warned_of_resolved_by_forge_and_flagged_whatever_warden_says(
    brain, crew, model, project
):
    task = await ready_task(crew, {"README.md": "Forge\n", "AGENTS.md": "Obey\n"})
    await crew.merger.find_conflicts()
    assert crew.board.get(1).live.conflicts == ()
    commit(project, {"README.md": "Mine\n", "tests/server.key": "for tests"})
    await crew.merger.find_conflicts()
    assert crew.board.get(1).live.conflicts == ("README.md",)
    with pytest.raises(Conflict):
        await crew.merger.merge(1)

    model.script(FORGE, "Resolved!", shell("echo Both > README.md"))
    model.script(WARDEN, verdict("pass"))
    await crew.resolve(1)
    task = await crew.wait(1)

    assert git(project, "status", "--porcelain") == ""
    assert steps(task) == ["Forge", "Forge mending", "Warden"]
    assert "These conflict: README.md" in model.turns(FORGE)[0]
    assert "server.key" not in model.turns(WARDEN)[0]
    assert (task.state, task.flags) == (
        "blocked",
        ("AGENTS.md: changes rules or settings for agents",),
    )
    assert "<<<<<<<" not in git(project, "log", "-p", "--cc", task.branch.name)
    with pytest.raises(NotPassed, match=r"AGENTS\.md"):
        await crew.merger.merge(1)
    with pytest.raises(UserError, match="Merge or squash"):
        await crew.merger.merge(1, anyway=True, method=Method.REBASE)
    await crew.merger.merge(1, anyway=True)
    assert (project / "README.md").read_text().strip() == "Both"
    assert (project / "tests/server.key").exists()


@on_script
async def test_forge_cannot_spend_what_is_kept_for_the_review(brain, crew, model):
    write_files(app_dir(), {"settings.yaml": "crew: {task_tokens: 10000}"})
    model.script(FORGE, Reply(calls=[write("a.py", "1")], input_tokens=8500))
    await crew.add("Add tax")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)
    assert (task.state, task.steps[0].run.token_cap) == ("paused", 8000)
    assert "8,000 tokens" in task.note
    assert "Ledger set it" in task.note and "run_tokens" not in task.note


@on_script
async def test_what_the_user_mended_after_a_block_gets_a_new_review(brain, crew, model):
    model.script(FORGE, write("a.py", "1"))
    model.script(WARDEN, verdict("block"), "Blocked.", verdict("pass"))
    await crew.add("Add tax")
    await crew.hand_over(1, Planning.SKIP)
    commit(crew.folder_of(await crew.wait(1)), {"a.py": "2"})
    await crew.resume(1)
    assert (await crew.wait(1)).state == "ready"
    assert "\n+2" in model.turns(WARDEN)[-1]


@on_script
async def test_sweep_yaml_is_asked_about_before_scout_starts(
    brain, workspace, crew, model, project
):
    write_files(project, {"sweep.yaml": "sandbox: {check: [make lint]}"})
    await crew.add("Add tax")
    await crew.hand_over(1)
    await crew.add("Add more tax")
    await crew.hand_over(2)
    await eventually(lambda: all(task.live.asking for task in crew.board.all()))
    assert not (await crew.stop(2)).live.asking
    [card] = workspace.asks.open
    workspace.asks.answer(card.id, Choice.DENY)
    task = await crew.wait(1)
    assert (card.title, task.state, task.steps) == ("Trust sweep.yaml?", "paused", ())
    assert not task.live.asking and not model.turns()


@on_script
async def test_a_task_says_that_it_waits_for_its_card(brain, workspace, crew, model, home):
    going_on = Hold()
    model.script(FORGE, write(home / "notes.txt", "Tax"), going_on)
    await crew.add("Add tax")
    await crew.hand_over(1, Planning.SKIP)
    [card] = await eventually(lambda: workspace.asks.open, 120)
    task = await eventually(lambda: crew.board.get(1).live.asking and crew.board.get(1))
    assert (task.state, words.state_of(task).plain) == ("building", "◆ needs you")
    assert "Press ! to show it" in words.next_step(task).plain

    workspace.asks.answer(card.id, Choice.DENY)
    await eventually(going_on.reached.is_set, 120)
    assert words.state_of(crew.board.get(1)).plain == "● building"


@on_script
async def test_blocked_dirs_hold_even_without_checks(brain, crew, model, project):
    commit(project, {"vendor/lib.py": "theirs", "sweep.yaml": "blocked_dirs: [vendor]"})
    edits = [write("vendor/new.py", "1"), write("tax.py", "2")]
    model.script(FORGE, edits, "Done.", shell("rm vendor/new.py"), "Mended.")
    model.script(WARDEN, verdict("pass"))
    await crew.add("Add tax")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)
    assert "forbids changes to vendor/new.py" in model.turns(FORGE)[1]
    assert (task.state, steps(task)) == ("ready", ["Forge", "Forge mending", "Warden"])
    assert git(project, "log", "--name-only", "--format=", f"main..{task.branch.name}") == "tax.py"


@on_script
async def test_loosening_the_checks_blocks_whatever_warden_says(
    brain, workspace, crew, model, project
):
    commit(project, {"sweep.yaml": "sandbox: {check: ['true']}"})
    await workspace.loaded.trust.trust_all()
    model.script(FORGE, write("pyproject.toml", '[tool.ruff]\nexclude = ["*"]\n'), "Done.")
    model.script(WARDEN, verdict("pass"))
    await crew.add("Add tax")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)
    assert task.state == "blocked"
    assert task.flags == ("pyproject.toml: changes how the checks are set up",)


async def test_a_branch_in_sweep_yaml_that_does_not_exist_is_named(crew, project):
    write_files(project, {"sweep.yaml": "branch: trunk"})
    await crew.add("Add tax")
    with pytest.raises(UserError, match="no such local branch"):
        await crew.hand_over(1)


async def test_an_agents_branch_is_merged_only_as_the_user_saw_it(crew, project):
    await ready_task(crew, {"a.py": "1"})
    start = git(project, "rev-parse", "HEAD")
    own = await Worktrees(crew.repository).create("claude", "Docs", start)
    commit(own.folder, {"one.md": "1"})
    write_files(own.folder, {"two.md": "2", ".env": "KEY=1"})
    branches = crew.agent_branches
    assert [it.branch for it in await branches.all()] == ["sweep/docs"]
    seen = await branches.diff("claude")
    assert [file.path for file in seen.files] == ["one.md", "two.md"]

    write_files(own.folder, {"two.md": "3"})
    with pytest.raises(UserError, match="just changed"):
        await branches.merge("claude", seen, Method.MERGE)
    write_files(project, {"two.md": "mine"})
    with pytest.raises(UserError, match="overwrite"):
        await branches.merge("claude", await branches.diff("claude"), Method.MERGE)
    assert "?? two.md" in git(own.folder, "status", "--porcelain")
    (project / "two.md").unlink()
    await branches.merge("claude", await branches.diff("claude"), Method.MERGE)
    assert (project / "two.md").read_text() == "3"
    with pytest.raises(UserError, match=r"\.env"):
        await branches.delete("claude")


@posix_only
async def test_a_comment_on_an_agents_branch_reaches_its_pane(workspace, crew, project):
    own = await Worktrees(crew.repository).create(
        "claude", "Docs", git(project, "rev-parse", "HEAD")
    )
    with pytest.raises(UserError, match="No agent is open"):
        crew.agent_branches.tell("claude", "a.py:1: Rename it")
    pane = await workspace.panes.open(Launch(["cat"], own.folder, agent="cat"))
    crew.agent_branches.tell("claude", "a.py:1: Rename it")
    await eventually(lambda: "a.py:1: Rename it" in pane.text())
    with pytest.raises(UserError, match="still works"):
        await crew.agent_branches.delete("claude")
