"""Evidence in a task's life, and the merge queue."""

import pytest

from sweepspace_tui.checks.config import SweepConfig
from sweepspace_tui.git.fast_forward import FastForward
from sweepspace_tui.git.merging import Method
from sweepspace_tui.work.crew import merger, prompts
from sweepspace_tui.work.crew.digest import make_digest
from sweepspace_tui.work.crew.tasks import Planning
from sweepspace_tui.work.evidence.model import Evidence
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import FORGE, WARDEN, commit, on_script, ready_task, steps, verdict
from tests.support.model import shell, write
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import needs
from tests.support.suites import OLD, suite

RENAMES = {"till.py": "TAX = 1\n", "tests/test_till.py": suite(("old", "till.TAX"))}
USES_OLD_NAME = {"tests/test_use.py": suite(("use", "till.RATE"))}


@on_script
async def test_a_failure_goes_back_and_forge_is_asked_once_for_proof(brain, till, crew, model):
    write_files(till, {".sweepspace/rules.yaml": "- {when: {text: deploy}, do: block}\n"})
    model.script(
        FORGE,
        *(write("till.py", "RATE = 0\n"), "All tests pass."),
        *(write("till.py", "RATE = 2\n"), shell("./deploy"), "Mended."),
        write("tests/test_till.py", suite(OLD, ("new", "till.RATE == 2"))),
        "I could not deploy, @ada. <commit>Raise the rate</commit>",
    )
    model.script(WARDEN, verdict("pass"))
    await crew.add("Raise it")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)

    assert steps(task) == ["Forge", "Forge mending", "Forge proving", "Warden"]
    assert "AssertionError" in model.turns(FORGE)[2]
    assert (task.state, task.evidence.status) == ("ready", "proven")
    assert task.evidence.commit == git(till, "rev-parse", task.branch.name)
    assert git(till, "log", "--format=%s", f"main..{task.branch.name}") == "Raise the rate"
    pull_request = prompts.pull_request_text(task, SweepConfig(), task.branch.head)
    for shown in (model.turns(WARDEN)[0], pull_request):
        assert all(it in shown for it in ("Proven.", "test_new", "could not deploy", "./deploy"))
    assert (await crew.merger.merge(1)).note == "Merged into main."


@on_script
async def test_a_task_whose_tests_keep_failing_is_never_ready(brain, till, crew, model):
    model.script(FORGE, write("till.py", "RATE = 0\n"))
    await crew.add("Break it")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)
    assert (task.state, task.evidence.status) == ("blocked", "failing")
    assert git(till, "rev-parse", task.branch.name) == git(till, "rev-parse", "main")


@on_script
async def test_the_queue_sends_back_what_conflicts_or_breaks_and_goes_on(brain, till, crew, model):
    for files in (RENAMES, USES_OLD_NAME, {"till.py": "RATE = 3\n"}, {"a.txt": ""}, {"b.txt": ""}):
        await ready_task(crew, files)
    write_files(till, {"README.md": "mine\n", "b.txt": "mine"})
    mends = write("tests/test_use.py", suite(("use", "till.TAX")))
    model.script(lambda it: FORGE in it and "fails on top of main" in it, mends)
    model.script(WARDEN, verdict("pass"))

    await crew.merge_queue.start()
    await crew.merge_queue.wait()

    said = crew.merge_queue.outcomes
    assert git(till, "diff", "--name-only", "main~2", "main").split() == ["a.txt", *sorted(RENAMES)]
    assert "fails on top of main" in said[2]
    assert "conflicts with main in till.py. It is back with Forge" in said[3]
    assert "would overwrite your uncommitted work in b.txt" in said[5]
    assert git(till, "status", "--porcelain") == " M README.md\n?? b.txt"
    assert (await crew.wait(2)).state == "ready"
    assert (await crew.merger.merge(2)).state == "merged"


async def test_the_queue_leaves_a_task_whose_tests_cannot_run(till, crew):
    commit(till, {"sweep.yaml": "sandbox: {test: exit 3}"})
    await ready_task(crew, {"a.txt": ""})
    for _ in range(2):
        await crew.merge_queue.start()
        await crew.merge_queue.wait()
    assert "could not be tested" in crew.merge_queue.outcomes[1]
    [row] = make_digest(crew.board.all(), None).ready
    assert row.why.count("The merge queue left it. It could not be tested") == 1
    merged = await crew.merger.merge(1)
    assert (merged.state, merged.note) == ("merged", "Merged into main.")


@on_script
async def test_a_review_never_starts_on_failing_evidence(brain, till, crew, model, monkeypatch):
    finish = crew.board.finish_build

    async def as_a_killed_host_leaves_it(task_id, move, head, note=""):
        monkeypatch.setattr(crew.board, "finish_build", finish)
        await crew.board.set_evidence(task_id, Evidence(status="failing", commit=head))
        return await finish(task_id, move, head, note)

    monkeypatch.setattr(crew.board, "finish_build", as_a_killed_host_leaves_it)
    model.script(FORGE, write("a.txt", "a"))
    model.script(WARDEN, verdict("pass"))
    await crew.add("Add it")
    await crew.hand_over(1, Planning.SKIP)
    assert (await crew.wait(1)).evidence.status == "tested"


async def test_a_single_merge_is_tested_on_the_base_as_it_is_by_then(till, crew, monkeypatch):
    await ready_task(crew, USES_OLD_NAME)
    check, moves = crew.tester.check, [RENAMES]

    async def check_while_the_user_commits(old, new, **options):
        if moves:
            commit(till, moves.pop())
        return await check(old, new, **options)

    monkeypatch.setattr(crew.tester, "check", check_while_the_user_commits)
    with pytest.raises(merger.TestsFail):
        await crew.merger.merge(1)
    assert not (till / "tests/test_use.py").exists()
    assert crew.board.get(1).state == "blocked"
    assert (await crew.merger.merge(1, anyway=True)).state == "merged"


async def test_the_next_host_goes_on_and_merges_nothing_twice(till, tool_server, monkeypatch):
    needs("bwrap", "install bubblewrap")
    run = FastForward.run

    class Killed(Exception):
        pass

    async def move_and_die(self, root):
        await run(self, root)
        raise Killed

    async with open_workspace(till, tool_server) as workspace:
        crew = workspace.loaded.crew
        for name in "ab":
            await ready_task(crew, {name: ""}, name)
        with monkeypatch.context() as patched:
            patched.setattr(FastForward, "run", move_and_die)
            await crew.merge_queue.start(Method.SQUASH)
            await crew.merge_queue.wait()
    # Merging the first again would bring its file back.
    git(till, "revert", "--no-edit", "HEAD")

    async with open_workspace(till, tool_server) as workspace:
        board = workspace.loaded.crew.board
        await eventually(lambda: all(task.state == "merged" for task in board.all()))
    assert git(till, "log", "-3", "--format=%s").split("\n") == ["b", 'Revert "a"', "a"]
