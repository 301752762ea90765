"""An agent's own branch, as a task."""

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.merging import Conflict
from sweepspace_tui.sessions.terminal.starting import StartRequest, start_all
from sweepspace_tui.work.crew import comparing
from sweepspace_tui.work.crew.merger import NotPassed
from sweepspace_tui.work.crew.states import State
from tests.support.agents import becomes, shows, tell
from tests.support.crew import WARDEN, commit, on_script, verdict
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import needs, posix_only
from tests.support.suites import OLD, suite

pytestmark = [posix_only, pytest.mark.usefixtures("describe")]

FIX = {"till.py": "RATE = 2\n", "tests/test_till.py": suite(OLD, ("new", "till.RATE == 2"))}


async def turn(pane, files):
    await tell(pane, "state working")
    await becomes(pane, "working")
    write_files(pane.launch.cwd, files)
    await tell(pane, "state idle")
    await becomes(pane, "idle")


def standing(folder):
    return git(folder, "rev-parse", "HEAD"), git(folder, "status", "--porcelain")


async def test_a_merge_waits_for_the_turn_and_a_failed_one_changes_nothing(
    workspace, crew, project
):
    commit(
        project, {".gitignore": "local.ini\n", ".worktreeinclude": "local.ini\n", "a.txt": "1\n"}
    )
    write_files(project, {"local.ini": "port = 1"})
    pane = await workspace.agents.start("fake", called="api", branch="Rename it")
    folder = pane.launch.cwd
    assert (folder / "local.ini").read_text() == "port = 1"
    await tell(pane, "state working")
    await becomes(pane, "working")
    write_files(folder, {"a.txt": "2\n", "b.txt": "new"})
    before = standing(folder)
    with pytest.raises(UserError, match="api is in the middle of a turn"):
        await crew.merger.merge(1, anyway=True)
    await turn(pane, {})
    commit(project, {"a.txt": "3\n"})
    with pytest.raises(Conflict):
        await crew.merger.merge(1)
    assert standing(folder) == before

    tools = {it.name: it for it in workspace.agents.driver_of(pane.id).session.tools}
    await tools["set_commit_message"].call({"message": "feat: add b"})
    await crew.resolve(1)
    task = await crew.wait(1)
    await shows(pane, "did main has moved on")
    assert (task.agent, task.steps) == ("api", ())
    with pytest.raises(UserError, match="markers"):
        await crew.merger.merge(1)
    await turn(pane, {"a.txt": "5\n"})
    assert (await crew.by_hand.finish(1)).state is State.READY
    await crew.merge_queue.start()
    await crew.merge_queue.wait()
    assert (project / "a.txt").read_text() == "5\n"
    assert "feat: add b" in git(project, "log", "--format=%s")

    await turn(pane, {"c.txt": "more"})
    await eventually(lambda: crew.board.get(1).state is State.BLOCKED)
    assert [it.path for it in (await crew.merger.diff(1)).files] == ["c.txt"]
    await crew.merger.merge(1)
    assert standing(folder) == standing(project)
    await workspace.panes.close_pane(pane.id)
    await eventually(lambda: not folder.exists())


async def test_a_merge_says_when_the_tests_could_not_run(project, workspace, crew):
    needs("bwrap", "install bubblewrap")
    commit(project, {"sweep.yaml": "sandbox: {test: exit 3}"})
    await turn(await workspace.agents.start("fake", branch="Tax"), {"tax.py": "RATE = 0\n"})
    with pytest.raises(NotPassed, match="could not be tested"):
        await crew.merger.merge(1)
    assert (await crew.merger.merge(1, anyway=True)).state is State.MERGED


@on_script
async def test_warden_reviews_on_request_and_the_agent_gets_the_findings(
    brain, workspace, crew, model
):
    pane = await workspace.agents.start("fake", branch="Tax")
    await turn(pane, {"tax.py": "RATE = 0\n"})
    model.script(WARDEN, verdict("changes", "Wrong rate.", "tax.py:1: It is 20"))
    await crew.by_hand.finish(1, "Add tax", review=True)
    task = await crew.wait(1)
    assert [step.role for step in task.steps] == ["Warden"]
    assert "Warden asks for changes" in task.note
    await shows(pane, "tax.py:1: It is 20")
    assert "did <review>" not in pane.text()
    with pytest.raises(NotPassed, match="Warden has not passed"):
        await crew.merger.merge(1)
    assert "prompt" in await crew.whisper(1, "Mind the rounding")
    await shows(pane, "Mind the rounding")


async def test_an_existing_branch_gets_a_pull_request_and_is_never_deleted(
    hub, workspace, crew, project
):
    git(project, "branch", "mine")
    for branch, why in (("nope", "no local branch"), ("main", "already checked out")):
        with pytest.raises(UserError, match=why):
            await workspace.agents.start("fake", on=branch)
    pane = await workspace.agents.start("fake", on="mine")
    await workspace.panes.close_pane(pane.id)
    await eventually(lambda: not crew.board.all())

    pane = await workspace.agents.start("fake", on="mine")
    await turn(pane, {"a.py": "1"})
    before = standing(pane.launch.cwd)
    proposal = await crew.pull_requests.propose(2)
    assert standing(pane.launch.cwd) == before
    await crew.pull_requests.open(2, proposal)
    assert git(hub.remote, "rev-parse", "mine") == git(project, "rev-parse", "mine") != before[0]
    await workspace.panes.close_pane(pane.id)
    await eventually(lambda: not pane.launch.cwd.exists())
    await crew.delete(2)
    assert git(project, "rev-parse", "mine") == proposal.commit


async def test_one_prompt_goes_to_several_and_their_results_compare(till, workspace, crew):
    needs("bwrap", "install bubblewrap")
    request = StartRequest(["fake"] * 3, "try", "touch asked", arguments=["--model", "a b"])
    panes = await start_all(workspace.agents, request)
    for pane, files in zip(panes, (FIX, {"till.py": "RATE = 0\n"}, FIX), strict=True):
        await shows(pane, "did touch asked")
        assert "['--model', 'a b', 'wired']" in pane.text()
        await turn(pane, files)
    outcomes = await comparing.compare(crew, [2])
    assert [(it.task.agent, it.task.evidence.status, it.same_as) for it in outcomes] == [
        ("try-1", "proven", None),
        ("try-2", "failing", None),
        ("try-3", "proven", 1),
    ]
    with pytest.raises(UserError, match="Nothing was committed"):
        await crew.by_hand.finish(2)
    assert all(standing(it.launch.cwd)[0] == standing(till)[0] for it in panes)
    again = await workspace.agents.restart(panes[0].id)
    await tell(again, "state idle")
    assert "'a b'" in again.text()
    assert "asked" not in again.text()


async def test_a_key_in_the_first_prompt_stays_out_of_the_task(workspace, crew):
    await workspace.agents.start("fake", branch="Deploy", prompt="Use API_KEY=hunter2hunter2")
    assert crew.board.get(1).body == "Use API_KEY=[hidden]"
