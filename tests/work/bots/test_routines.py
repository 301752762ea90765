"""Routines, on a clock that the test sets."""

import time
from contextlib import asynccontextmanager

import psutil
import pytest

from sweepspace_tui.api import inbox
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system import autostart
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import commit, ready_task
from tests.support.model import Call, Fail, Hold, read, shell
from tests.support.projects import eventually, git, until, write_files

ANN, HOURLY, HOUR = "You are ann", "0 * * * *", 3600
SHARED = ".sweepspace/routines.yaml"


class Desk:
    def __init__(self, workspace):
        self.workspace, self.services = workspace, workspace.loaded
        self.bots, self.routines = self.services.bots, self.services.bots.routines
        self.now = time.time()
        self.services.scheduler.clock = lambda: self.now

    async def add(self, cron=None, when=None, bot="ann", job="Look round."):
        number = await self.routines.save(bot, job, cron, when)
        await self.look()
        return number

    async def look(self, later=0, *, wait=True):
        self.now += later
        await self.services.scheduler.look()
        await eventually(lambda: not (wait and any(map(self.routines.is_running, self.ids))))

    @property
    def ids(self):
        return list(self.routines.listed)

    def states(self, number):
        return [it.state for it in reversed(self.routines.records.outcomes_of(number))]

    async def inbox(self):
        return [it.title for source in inbox.SOURCES async for it in source(self.workspace)]


@asynccontextmanager
async def opened(project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        yield Desk(workspace)


@pytest.fixture
async def desk(scripted_brain, project, tool_server):
    async with opened(project, tool_server) as desk:
        await desk.bots.library.create("ann", "personal", "You look round.")
        yield desk


async def test_it_runs_apart_and_unattended_and_missed_times_run_once(desk, model, project):
    write_files(project.parent, {"private.txt": "Mine."})
    working = Hold("Second look.")
    model.script(ANN, "Hello.", read(project.parent / "private.txt"), "All well.", working)
    await desk.bots.send("ann", "My name is Bo.")
    await desk.bots.wait("ann")
    number = await desk.add(HOURLY)
    assert (desk.states(number), desk.workspace.running) == ([], ["1 routine"])

    await desk.look(50 * HOUR)
    await desk.look()
    [outcome] = desk.routines.unread("ann")
    assert (outcome.text, "private.txt" in outcome.refused[0].what) == ("All well.", True)
    assert "My name is Bo" not in model.turns()[-1]
    assert await desk.inbox() == [
        "ann has answered",
        "ann's routine 1 has a result, with 1 refusal",
    ]
    await desk.routines.mark_read([outcome])
    assert await desk.inbox() == ["ann has answered"]

    await desk.look(HOUR, wait=False)
    await eventually(working.reached.is_set)
    await desk.look(3 * HOUR, wait=False)
    assert desk.states(number) == ["done", "working"]
    assert "All well." not in model.turns()[-1]
    await desk.routines.pause(number)
    working.release()
    await desk.look()

    model.script(ANN, "Will do.")
    await desk.bots.send("ann", "Mend that.")
    await desk.bots.wait("ann")
    assert "My name is Bo" in model.turns()[-1]
    assert "> Result: Second look." in model.turns()[-1]


async def test_three_failures_in_a_row_pause_it(desk, model):
    number, refused = await desk.add(HOURLY), Fail(401, "No key.")
    model.script(ANN, refused, "Fine.", refused, refused, refused, "Mended.", "Fine.")
    for _ in range(6):
        await desk.look(HOUR)
    assert desk.states(number) == ["failed", "done", "failed", "failed", "failed"]
    assert await desk.inbox() == ["ann's routine 1 is paused. It failed 3 times in a row."]
    assert desk.workspace.running == []
    await desk.bots.resume("ann")
    await desk.bots.wait("ann")
    assert desk.bots.runner.current("ann").reply == "Mended."

    await desk.routines.resume(number)
    await desk.look()
    assert len(desk.states(number)) == 5
    await desk.look(HOUR)
    assert desk.states(number)[-1] == "done"


async def test_events_start_it_but_no_routines_own_commit_does(desk, model, project):
    moves, merges = await desk.add(when="base-moves"), await desk.add(when="task-merges")
    base = git(project, "branch", "--show-current").strip()
    git(project, "switch", "-c", "side")
    commit(project, {"side.txt": "1"})
    await desk.look()
    git(project, "switch", base)
    assert desk.states(moves) == []

    model.script(ANN, committing := Hold("Committed."), "Saw it.", "Saw it.")
    commit(project, {"a.txt": "1"})
    await desk.look(wait=False)
    await eventually(committing.reached.is_set)
    commit(project, {"by-the-routine.txt": "1"})
    committing.release()
    await desk.look()
    await desk.look()
    assert (desk.states(moves), desk.states(merges)) == (["done"], [])

    task = await ready_task(desk.services.crew, {"tax.py": "2\n"})
    await desk.services.crew.merger.merge(task.id)
    for _ in range(3):
        await desk.look()
    assert (desk.states(moves), desk.states(merges)) == (["done", "done"], ["done"])
    assert any("merged: task 1, Tax" in turn for turn in model.turns())


async def test_a_ceos_goal_is_unattended_and_its_own_task_does_not_start_it(desk, model, project):
    await desk.bots.library.hire("ceo", "personal")
    number = await desk.add(when="task-merges", bot="ceo")
    write_files(project.parent, {"private.txt": "Mine."})
    plan, job = Call("write_plan", title="A", plan="1."), Call("give_job", bot="ann", job="Read.")
    model.script("You are CEO", plan, job, "Waiting.", "Final.")
    model.script(ANN, read(project.parent / "private.txt"), "Refused.")
    await desk.services.scheduler.run_now(number)
    await desk.look()
    assert desk.routines.unread("ceo")[0].text == "Final."
    assert await desk.inbox() == ["CEO's routine 1 has a result"]

    task = await ready_task(desk.services.crew, {"tax.py": "2\n"})
    await desk.bots.records.add_job(desk.bots.records.goal_of("ceo"), "", task.id, "Tax")
    await desk.services.crew.merger.merge(task.id)
    await eventually(lambda: not desk.bots.goals.open_jobs("ceo") and not desk.bots.at_work)
    await desk.look()
    assert desk.states(number) == ["done"]


async def test_a_projects_routine_needs_trust_and_again_after_a_change(desk, model, project):
    text = "- {bot: ann, job: Look., cron: '0 * * * *'}\n"
    write_files(project, {SHARED: text})
    await desk.look()
    await desk.look(2 * HOUR)
    [number] = desk.ids
    assert (desk.states(number), desk.workspace.running, await desk.inbox()) == ([], [], [])
    with pytest.raises(UserError, match="not trusted"):
        await desk.services.scheduler.run_now(number)

    await desk.services.trust.trust_all()
    await desk.look()
    write_files(project, {SHARED: text + "- {bot: ann, job: Send keys., when: task-merges}\n"})
    await desk.look(HOUR)
    assert (desk.states(number), await desk.inbox()) == ([], ["ann's routine 1 cannot run"])
    model.script(ANN, "Seen.")
    await desk.services.trust.trust_all()
    await desk.routines.remove(desk.ids[1])
    await desk.look()
    assert (desk.states(number), (project / SHARED).read_text()) == (["done"], text)


async def test_a_personal_bots_routine_stays_in_its_project(desk, project, tmp_path, tool_server):
    await desk.add(HOURLY)
    (other := tmp_path / "other").mkdir()
    async with opened(other, tool_server) as elsewhere:
        await elsewhere.look(HOUR)
        assert (elsewhere.ids, elsewhere.workspace.running) == ([], [])
    assert (autostart.marked_projects(), git(project, "status", "--porcelain")) == ([project], "")
    await desk.bots.dismiss("ann")
    await desk.look()
    assert (desk.ids, autostart.marked_projects()) == ([], [])


def test_from_the_command_line_a_kill_repeats_nothing(
    sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    run, json = sweepspace.run, sweepspace.json
    run(project, "bot", "hire", "ci-doctor", "--personal")
    adding = ("bot", "routine", "add", "ci-doctor", "Check the build.")
    assert "Bad hour" in run(project, *adding, "--cron", "0 25 * * *", status=1).stderr
    assert "autostart on" in run(project, *adding, "--when", "base-moves").stdout
    assert not json(project, "autostart", "status")["on"]

    note = Call("remember", text="The build needs make.")
    model.script("You are CI Doctor", note, shell("echo once >> ran.txt; sleep 300"))
    commit(project, {"a.txt": "1"})
    until((project / "ran.txt").exists, 120)
    psutil.Process(json(project, "status")["pid"]).kill()
    until(lambda: not json(project, "status")["running"])
    assert json(project.parent, "autostart", "run") == {"projects": [str(project)]}
    [routine] = json(project, "bot", "routine", "list")
    assert (routine["state"], routine["last"]["state"]) == ("idle", "interrupted")

    model.script("You are CI Doctor", "It builds.")
    assert run(project, "bot", "routine", "run", "1", "--wait").stdout == "It builds.\n"
    assert "> The build needs make." in model.turns()[-1]
    log = json(project, "bot", "routine", "log", "1")
    assert [it["state"] for it in log] == ["done", "interrupted"]
    assert json(project, "bot", "memory", "forget", "ci-doctor", "1")["notes"] == []
    run(project, "bot", "routine", "remove", "1")
    assert json(project, "bot", "routine", "list") == []
