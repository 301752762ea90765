"""Unattended work, usage limits, and the digest."""

import asyncio
import time
from contextlib import asynccontextmanager

import psutil
import pytest

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import Model
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sessions.headless import retries
from sweepspace_tui.sessions.headless.spec import RunSpec
from sweepspace_tui.work.crew import batches
from sweepspace_tui.work.crew.digest import make_digest
from sweepspace_tui.work.crew.tasks import Planning
from sweepspace_tui.work.evidence.tester import Tester as SuiteRunner
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import FORGE, SCOUT, WARDEN, on_script, script, steps, verdict
from tests.support.model import Fail, Hold, Reply, shell, write
from tests.support.projects import eventually, git, until, write_files
from tests.support.scripted_brain import ScriptedBrain

PUSH = "git push --force origin main"
WAITED = "The model was unavailable for a while"


async def night(crew, planning=Planning.SKIP, usd=None):
    await batches.start_night(crew, batches.to_hand_over(crew), planning, usd)
    await eventually(lambda: not crew.nights.current)
    return make_digest(crew.board.all(), crew.nights.latest)


@on_script
async def test_nothing_waits_and_the_digest_says_what_happened(brain, crew, model, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0)
    model.script(SCOUT, Fail(503), "A plan", "A plan")
    script(model, FORGE, "Pushes", shell(PUSH), Fail(429, times=2), write("a.txt", "a"))
    script(model, FORGE, "Risky", write("b.txt", "b"))
    script(model, WARDEN, "Pushes", verdict("pass"))
    script(model, WARDEN, "Risky", verdict("block", "Too risky."))
    await crew.add("Pushes")
    await crew.add("Risky")
    await crew.add("Later", after=[2])
    digest = await night(crew, Planning.APPROVE)

    assert model.turns("This run is unattended, so nobody can be asked")
    assert steps(crew.board.get(1)) == ["Scout", "Forge", "Warden"]
    assert [(row.task.id, row.step) for row in digest.ready] == [(1, "diff")]
    assert [(row.why, row.target) for row in digest.stuck] == [
        ("Warden blocked it: Too risky.", 2),
        ("It comes after task 2, which is blocked.", 2),
    ]
    assert [(row.task.id, row.refused) for row in digest.refused] == [(1, PUSH)]
    assert digest.cost == pytest.approx((await crew.runs.spending.today("crew")).usd)
    assert not any(task.unattended for task in crew.board.all())


@on_script
async def test_one_budget_caps_the_night_in_place_of_the_days(brain, workspace, crew, model):
    await workspace.settings.change({("crew", "at_once"): 1, ("budgets", "day_usd"): 0.1})
    dear = Reply(calls=[], text="A plan", input_tokens=100_000)
    model.script(SCOUT, dear, dear, dear)
    model.script(FORGE, write("a.txt", "a"), Reply("Done.", input_tokens=100_000))
    for title in ("One", "Two"):
        await crew.add(title)
    digest = await night(crew, Planning.SCOUT, usd=0.5)
    assert [row.why.partition(" is used up")[0] for row in digest.stuck] == [
        "The night's budget of $0.50"
    ] * 2
    assert 0.5 < digest.cost < 0.7

    await crew.add("Three")
    with pytest.raises(UserError, match="used today's budget"):
        batches.require_go(await batches.preflight(crew, 1, None, may_ask=False))


@on_script
async def test_the_preflight_says_what_would_go_wrong_and_raises_no_card(
    brain, workspace, crew, project
):
    write_files(project, {"sweep.yaml": "sandbox: {test: ['exit 3'], check: ['exit 0']}"})
    with pytest.raises(UserError, match="is not trusted"):
        batches.require_go(await batches.preflight(crew, 1, None, may_ask=False))
    await workspace.loaded.trust.trust_all()
    found = {it.name: it for it in await batches.preflight(crew, 3, None, may_ask=False)}
    assert [found[name].level for name in ("sign-in", "checks", "budget", "tests")] == [
        *["ok"] * 2,
        *["warning"] * 2,
    ]
    assert "3 tasks may use up to $15" in found["budget"].detail


@on_script
async def test_two_preflights_at_once_never_share_the_brains_folder(brain, crew, monkeypatch):
    calls, real = [], ScriptedBrain.open

    @asynccontextmanager
    async def slowly(*given):
        calls.append("open")
        await asyncio.sleep(0.2)
        async with real(*given) as opened:
            yield opened
        calls.append("close")

    monkeypatch.setattr(ScriptedBrain, "open", slowly)
    await asyncio.gather(*(batches.preflight(crew, 1, None, may_ask=False) for _ in range(2)))
    assert calls == ["open", "close"] * 2


@on_script
async def test_a_task_that_waits_for_the_user_gives_up_its_place(brain, workspace, crew, model):
    await workspace.settings.change({("crew", "at_once"): 1})
    script(model, FORGE, "Asks", shell(PUSH))
    script(model, FORGE, "Quiet", Fail(429))
    for title in ("Asks", "Quiet"):
        await crew.hand_over((await crew.add(title)).id, Planning.SKIP)
    await eventually(lambda: "Waiting until" in crew.board.get(2).live.doing)
    assert (await crew.stop(2)).live.doing == ""
    [card] = workspace.asks.open
    workspace.asks.answer(card.id, Choice.DENY)
    assert (await crew.wait(1)).denied == (PUSH,)


def test_a_limit_is_waited_for_until_its_reset_or_in_growing_pauses():
    def pauses(failure, **options):
        plan = retries.Retries(RunSpec("Forge", "", "", None, **options))
        moments = iter(lambda: plan.next_try(failure, 0), None)
        return [round((moment - time.time()) / 60) for moment in moments]

    def limit(resets_at):
        return failures.limit_reached(Model("m"), "its limit", "", resets_at)

    down, signed_out = (failures.provider_failure("m", it, "", "") for it in (503, 401))
    assert pauses(limit(time.time() + 7200), waits_for_limits=True)[0] == 120
    assert pauses(limit(None), waits_for_limits=True) == [1, 2, 4, 8, 16, *[30] * 23]
    assert pauses(down, unattended=True) == [1, 2, 4, 8, 16, 30]
    assert pauses(down, waits_for_limits=True) == pauses(signed_out, unattended=True) == []
    assert pauses(limit(None)) == []


@on_script
@pytest.mark.parametrize("by_user", [False, True])
async def test_the_next_host_repeats_no_finished_step_unless_the_user_stopped_it(
    brain, project, tool_server, model, monkeypatch, by_user
):
    async def for_ever(*_):
        await eventually(lambda: False)

    model.script(FORGE, write("a.txt", "a"))
    model.script(WARDEN, verdict("pass"))
    with monkeypatch.context() as patch:
        patch.setattr(SuiteRunner, "gather", for_ever)
        async with open_workspace(project, tool_server) as workspace:
            crew = workspace.loaded.crew
            await batches.start_night(crew, [await crew.add("Tax")], Planning.SKIP, None)
            await eventually(lambda: crew.board.get(1).live.doing == "Running the tests")
            workspace.stopped_by_user = by_user
    async with open_workspace(project, tool_server) as workspace:
        task = await workspace.loaded.crew.wait(1)
    expected = ("paused", ["Forge"]) if by_user else ("ready", ["Forge", "Warden"])
    assert (task.state, steps(task)) == expected


def test_a_night_outlives_a_usage_limit_and_a_killed_host(
    sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")

    def at_the_limit(_):
        limit = {
            "status": "rejected",
            "reset": int(time.time()) + 5,
            "representative-claim": "five_hour",
        }
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
        return Fail(429, headers=headers)

    working = Hold()
    once = shell("echo once >> a.txt")
    script(model, FORGE, "First", shell(PUSH), once, working)
    # Claude Code retries by itself, so the limit holds until Sweepspace has waited.
    model.script(
        lambda it: it.results and WAITED not in it and FORGE in it and PUSH in it,
        *[at_the_limit] * 20,
    )
    script(model, FORGE, "Second", write("b.txt", "b"))
    model.script(WARDEN, verdict("pass"), "Done.", verdict("pass"))
    added = sweepspace.run(project, "task", "add", "--from", "-", stdin="- Second\n- First\n")
    assert added.stdout.split() == ["1", "2"]
    sweepspace.run(project, "task", "edit", 1, "--after", 2)
    started = sweepspace.run(project, "task", "run", "--all", "--unattended", "--skip-scout")
    assert "The night stops at $10" in started.stderr
    until(working.reached.is_set, 240)
    psutil.Process(sweepspace.json(project, "status")["pid"]).kill()
    until(lambda: not sweepspace.json(project, "status")["running"])

    sweepspace.run(project, "pane", "list")
    until(lambda: model.turns(WARDEN), 240)
    until(lambda: sweepspace.json(project, "digest")["night"]["ended_at"], 240)
    digest = sweepspace.json(project, "digest")
    assert [it["id"] for it in digest["ready"]] == [2, 1]
    assert [it["command"] for it in digest["refused"]] == [PUSH]
    assert model.turns(WAITED)
    assert PUSH in sweepspace.run(project, "digest").stdout
    sweepspace.run(project, "task", "merge", "--all", "--wait")
    assert (git(project, "show", "main:a.txt"), git(project, "show", "main:b.txt")) == ("once", "b")
