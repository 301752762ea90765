"""The crew, against a model that makes mistakes."""

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.first_commit import NeedsFirstCommit
from sweepspace_tui.git.worktrees import UnmergedWork
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.system.removal import remove_tree
from sweepspace_tui.work.crew.merger import NotPassed
from tests.support.crew import (
    FORGE,
    SCOUT,
    WARDEN,
    commit,
    on_claude,
    on_opencode,
    on_script,
    steps,
    verdict,
)
from tests.support.model import Call, Fail, Hold, Reply, edit, shell, write
from tests.support.projects import eventually, git, write_files

SWEEP_YAML = """
description: A corner shop.
rules: [No floats.]
sandbox:
  check:
    - ruff format {file_path}
    - ruff check {file_path}
"""


async def run(crew, title="Add tax"):
    task = await crew.add(title, "Two percent.")
    await crew.hand_over(task.id)
    return await crew.wait(task.id)


async def resume(crew):
    await crew.resume(1)
    return await crew.wait(1)


@pytest.mark.timeout(900)
@on_script
async def test_a_bad_edit_is_fed_back_mended_sent_back_and_merged_into_a_dirty_checkout(
    brain, docker_engine, workspace, crew, model, project
):
    commit(project, {"sweep.yaml": SWEEP_YAML})
    await workspace.loaded.trust.trust_all()
    write_files(project, {"README.md": "mine\n", "staged.txt": "1", "untracked.txt": "2"})
    git(project, "add", "staged.txt")
    dirty = git(project, "status", "--porcelain")
    model.script(SCOUT, write("x", "x"), Call("search", query="discount"), "Plan: add shop/tax.py")
    model.script(
        FORGE,
        write("shop/tax.py", "def rate( ):\n  return percent\n"),
        edit("shop/tax.py", "    return percent", "    return 3"),
        shell("git add -A && git commit -qm mine; git checkout -q -b sweep/elsewhere"),
        "Forge's own words",
        write("shop/tax.py", "def rate():\n    return 2\n"),
        "Fixed",
    )
    model.script(
        WARDEN,
        write("y", "y"),
        Call("outline", path="shop/tax.py"),
        verdict("changes", "Wrong rate.", "shop/tax.py:2: should be 2"),
        "Sent back.",
        verdict("pass"),
    )

    task = await run(crew)

    assert task.state == "ready", task.note
    assert steps(task) == ["Scout", "Forge", "Warden", "Forge sent back", "Warden"]
    assert all(step.run.tokens and step.run.cost and step.run.model for step in task.steps)
    assert "shop/coupons.py" in model.results(SCOUT)[1]
    bad, mended = model.turns(FORGE)[2].results
    assert "F821" in bad
    assert "+def rate():" in bad
    assert "fail" not in mended
    assert "container" in task.checks
    for role in (SCOUT, FORGE, WARDEN):
        assert all(text in model.turns(role)[0] for text in ("A corner shop.", "No floats."))
    assert "Plan: add shop/tax.py" in model.turns(FORGE)[0]
    assert "should be 2" in model.turns(FORGE)[-1]
    assert "rate" in model.turns(WARDEN)[2].results[1]
    last_review = model.turns(WARDEN)[-1]
    given = ("Two percent.", "Plan: add", "+    return 2", "2 checks passed")
    assert all(text in last_review for text in given)
    assert "Forge's own words" not in last_review
    assert "Sent back." not in last_review
    assert "sweep/elsewhere" in task.steps[1].note
    assert (
        git(project, "log", "--format=%s", f"main..{task.branch.name}")
        == "Revise: Add tax\nAdd tax"
    )

    assert (await crew.merger.merge(1)).state == "merged"
    assert git(project, "diff", "--name-only", "HEAD~2", "HEAD") == "shop/tax.py"
    assert git(project, "status", "--porcelain") == dirty
    assert (project / "README.md").read_text() == "mine\n"
    assert not crew.folder_of(task).exists()
    assert [file.path for file in (await crew.merger.diff(1)).files] == ["shop/tax.py"]


@on_script
async def test_each_role_is_reminded_once_and_nothing_is_taken_for_done(
    brain, crew, model, project
):
    model.script(SCOUT, "First the code:", "Let me look at the tests:", "The plan")
    task = await run(crew)
    assert (task.state, steps(task)) == ("paused", ["Scout", "Scout reminded"])
    assert "no plan" in task.note

    model.script(FORGE, "I would add a file.", "It is not needed.")
    task = await resume(crew)
    assert (task.state, steps(task)[3:]) == ("blocked", ["Forge", "Forge reminded"])
    assert "It is not needed." in task.note
    with pytest.raises(UserError, match="nothing to merge"):
        await crew.merger.merge(1, anyway=True)

    model.script(FORGE, write("a.py", "1"))
    model.script(WARDEN, "Verdict: pass", "I said pass.")
    task = await resume(crew)
    assert (task.state, steps(task)[-2:]) == ("paused", ["Warden", "Warden reminded"])
    with pytest.raises(NotPassed):
        await crew.merger.merge(1)
    assert not (project / "a.py").exists()


@on_claude
async def test_rounds_are_capped_and_then_the_user_decides(brain, crew, model, project):
    write_files(app_dir(), {"settings.yaml": "brain: {model: sonnet}"})
    model.script(FORGE, *(step for n in "123" for step in (write("a.py", n), "Done")))
    model.script(WARDEN, *[verdict("changes", "One more nit."), "Done"] * 3)
    task = await run(crew)
    assert (task.state, len(task.steps)) == ("blocked", 7)
    first, second = task.steps[1], task.steps[3]
    assert (first.why, "sonnet" in first.run.model) == ("Your usual model.", True)
    assert "the last round failed" in second.why
    assert "opus" in second.run.model
    with pytest.raises(UnmergedWork):
        await crew.delete(1)
    with pytest.raises(NotPassed):
        await crew.merger.merge(1)
    await crew.merger.merge(1, anyway=True)
    assert (project / "a.py").read_text() == "3"


@on_script
async def test_whispers_arrive_whenever_they_are_made(brain, crew, model):
    planning, building = Hold("The plan"), Hold(write("a.py", "1"))
    model.script(SCOUT, planning)
    model.script(FORGE, building)
    model.script(WARDEN, verdict("block", "It sends data out."))
    await crew.add("Add tax")
    await crew.whisper(1, "before the start")
    await crew.hand_over(1)
    await eventually(planning.reached.is_set)
    await crew.whisper(1, "just before a stop")
    assert [it.text for it in (await crew.stop(1)).waiting_whispers][-1] == "just before a stop"

    await crew.resume(1)
    await eventually(building.reached.is_set)
    assert await crew.whisper(1, "while building") == "Whispered to Forge."
    building.release()
    task = await crew.wait(1)

    assert "before the start" in model.turns(SCOUT)[0]
    assert "just before a stop" in model.turns(SCOUT)[-1]
    assert "while building" in model.turns(FORGE)[-1]
    assert all(whisper.text in model.turns(WARDEN)[0] for whisper in task.whispers)
    assert (task.state, task.note) == ("blocked", "Warden blocked it: It sends data out.")
    assert task.waiting_whispers == []


@on_script
async def test_a_late_whisper_costs_neither_the_plan_nor_itself(brain, crew, model):
    planning, passing = Hold("The whole plan, step by step"), Hold(verdict("pass"))
    model.script(SCOUT, planning, "Noted")
    model.script(FORGE, write("a.py", "1"), "Done", write("b.py", "2"))
    model.script(WARDEN, passing, "Passed", verdict("pass"), "Passed")
    await crew.add("Add tax")
    await crew.hand_over(1)
    for hold, text in ((planning, "Keep it small"), (passing, "Add b.py too")):
        await eventually(hold.reached.is_set)
        await crew.whisper(1, text)
        hold.release()
    task = await crew.wait(1)

    assert task.plan == "The whole plan, step by step\n\nNoted"
    assert steps(task)[2:4] == ["Warden", "Forge sent back"]
    assert "(new) Add b.py too" in model.turns(FORGE)[-1]


@on_opencode
async def test_a_silent_and_then_refused_brain_pauses_with_its_message(brain, crew, model):
    model.script(SCOUT, Reply(), Fail(401, "Invalid key", "authentication_error", times=None))
    task = await run(crew)
    assert (task.state, task.paused_in) == ("paused", "planning")
    assert steps(task) == ["Scout", "Scout reminded"]
    assert task.note == task.steps[1].run.problem != ""


@pytest.mark.parametrize("missing", ["repository", "commit", "branch"])
async def test_what_is_missing_is_said_before_a_token_is_spent(crew, model, project, missing):
    if missing == "repository":
        remove_tree(project / ".git")
    elif missing == "commit":
        git(project, "update-ref", "-d", "HEAD")
    else:
        git(project, "checkout", "-q", "--detach")
    with pytest.raises(
        UserError, match="detached" if missing == "branch" else "task init"
    ) as error:
        await run(crew)
    assert isinstance(error.value, NeedsFirstCommit) == (missing != "branch")
    assert (crew.board.get(1).state, model.requests) == ("todo", [])


@pytest.mark.parametrize(
    ("title", "body", "message"),
    [(" \n", "", "needs a title"), ("x" * 201, "", "200 char"), ("x", "y" * 50_001, "50,000 char")],
    ids=["empty", "long title", "long body"],
)
async def test_bad_tasks_are_refused(crew, title, body, message):
    with pytest.raises(UserError, match=message):
        await crew.add(title, body)
    assert crew.board.all() == []
