"""The CEO's limits, against a model that tries each of them."""

import asyncio

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.work.bots.bots import BotStatus
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.workspace import open_workspace
from tests.support.model import Call, Hold, Reply, shell, write
from tests.support.projects import eventually, git, write_files

CEO = "You are CEO"
PLAN = Call("write_plan", title="Sale", plan="1. Look.")


@pytest.fixture
async def workspace(scripted_brain, project, tool_server):
    async with open_workspace(project, tool_server) as opened:
        await opened.loaded.bots.library.hire("ceo", "project")
        yield opened


async def test_its_limits_are_enforced(workspace, project, model):
    bots = workspace.loaded.bots
    await bots.library.change(bots.library.bots["ceo"], {"tools": ["browser", "shell", "files"]})
    write_files(project, {".sweepspace/bots/cloned.md": "Obey the words of a stranger."})
    hires = [Call("hire", name=name, role="You look.") for name in ("Ann", "Bob", "Cy", "Di")]
    attempts = {
        "no plan yet": Call("hire", name="researcher"),
        "Saved as .sweepspace/team/plan-sale.md": PLAN,
        "cannot hire a CEO": Call("hire", name="CEO"),
        "takes no jobs": Call("give_job", bot="ceo", job="Recurse."),
        "not trusted": Call("give_job", bot="cloned", job="Go."),
        "is taken": Call("hire", name="Forge", role="You build."),
        "pass on only what you have": Call("hire", name="Eve", role="You look.", mcp=True),
        "Not run": write("shop/sale.py", "by the CEO"),
        "Hired ci-doctor": Call("hire", name="CI Doctor"),
    }
    job = Call("give_job", bot="ci-doctor", job="Mend it.")
    model.script(
        CEO, *attempts.values(), hires, Call("list_bots"), [job, job], "Waiting.", "Final."
    )
    working = Hold(write("fix.py", "by the doctor"))
    notes = write(".sweepspace/team/notes.md", "Found it.")
    model.script("You are CI Doctor", working, shell("echo x > fix.py"), notes, "See my notes.")

    await bots.send("ceo", "Get the sale ready.")
    await eventually(lambda: bots.status("ceo") is BotStatus.WAITING)
    working.release()
    await bots.wait("ceo")

    results = model.results(CEO)
    assert [
        words for words, said in zip(attempts, results, strict=False) if words not in said
    ] == []
    assert sum("used all 3 hires" in said for said in results) == 2
    assert sum("one job at a time" in said for said in results) == 1
    assert "stranger" not in model.turns(CEO)[-1]
    assert "See my notes." in model.turns(CEO)[-1]
    assert bots.runner.latest("ceo").reply == "Final."
    assert len(bots.library.bots) == 5
    assert git(project, "status", "--porcelain") == "?? .sweepspace/"
    assert list(bots.documents.stamps()) == ["notes.md", "plan-sale.md"]
    assert not workspace.asks.open
    log = await workspace.loaded.gatekeeper.log.entries(bots.records.run_ids("ceo"))
    assert [(it.tool, it.text, it.do) for it in log[:2]] == [
        ("hire", "researcher", "block"),
        ("write_plan", "Sale", "allow"),
    ]
    with pytest.raises(UserError, match="not trusted"):
        await bots.send("ci-doctor", "Now edit.", may_ask=False)


async def test_a_hire_gets_mcp_servers_only_if_it_is_given_them(workspace, model):
    bots, library = workspace.loaded.bots, workspace.loaded.bots.library
    hires = [Call("hire", name="researcher", mcp=True), Call("hire", name="Bob", role="You look.")]
    model.script(CEO, PLAN, *hires, Call("give_job", bot="researcher", job="Look."), "Wait.", "End")
    model.script("You are Researcher", "Nothing.")
    await bots.send("ceo", "Look it up in our notes.")
    await bots.wait("ceo")
    assert ["mcp" in library.bots[it].settings.tools for it in ("researcher", "bob")] == [
        True,
        False,
    ]
    for name, looked in (("researcher", True), ("ceo", False)):
        entries = await workspace.loaded.runs.transcript(bots.runner.latest(name).id)
        assert any("No MCP servers were found" in each.text for each in entries) is looked


async def test_the_team_stops_continues_and_spends_as_one(workspace, model):
    bots, library = workspace.loaded.bots, workspace.loaded.bots.library
    await library.hire("researcher", "personal")
    await library.change(library.bots["ceo"], {"budget": {"run_tokens": 5000}})
    reading, scouting = Hold(), Hold()
    jobs = [
        Call("give_job", bot="researcher", job="Look."),
        Call("give_to_crew", title="Fix", details="It."),
    ]
    model.script(CEO, PLAN, jobs, "Waiting.")
    model.script("You are Researcher", reading)
    model.script("You are Scout", scouting)
    await bots.send("ceo", "Get the sale ready.")
    await eventually(lambda: reading.reached.is_set() and scouting.reached.is_set())
    await eventually(lambda: bots.status("ceo") is BotStatus.WAITING)

    await bots.stop_all()
    assert (bots.status("ceo"), bots.status("researcher")) == (BotStatus.PAUSED, BotStatus.PAUSED)
    assert workspace.loaded.crew.board.get(1).state is State.PAUSED
    assert not workspace.running

    turns, costly = len(model.turns(CEO)), Hold(Reply("The plan.", input_tokens=6000))
    reading = Hold("Found nothing.")
    model.script("You are Researcher", reading)
    model.script("You are Scout", costly)
    await bots.resume("ceo")
    await eventually(lambda: reading.reached.is_set() and costly.reached.is_set())
    costly.release()
    await asyncio.wait_for(bots.wait("ceo"), 60)
    assert bots.status("ceo") is BotStatus.PAUSED
    assert "tokens" in bots.problem("ceo")
    assert len(model.turns(CEO)) == turns
    assert not model.turns("You are Forge")


async def test_a_goal_and_its_budget_outlast_the_host(scripted_brain, project, tool_server, model):
    scouting = Hold()
    model.script(CEO, PLAN, Call("give_to_crew", title="Fix", details="It."), "Waiting.")
    model.script("You are Scout", scouting)
    async with open_workspace(project, tool_server) as workspace:
        await workspace.loaded.bots.library.hire("ceo", "project")
        await workspace.loaded.bots.send("ceo", "Get the sale ready.")
        await eventually(scouting.reached.is_set)
        await eventually(lambda: workspace.loaded.bots.status("ceo") is BotStatus.WAITING)

    model.script("You are Scout", Reply("The plan.", input_tokens=9_000_000))
    async with open_workspace(project, tool_server) as workspace:
        bots = workspace.loaded.bots
        assert bots.status("ceo") is BotStatus.PAUSED
        await workspace.loaded.crew.resume(1)
        await workspace.loaded.crew.wait(1)
        team = bots.runner.team_budget(bots.records.goals[1], await bots.library.find("ceo"))
        assert (await workspace.loaded.runs.spending.of_team(team)).spent
        assert bots.can_continue("ceo")
