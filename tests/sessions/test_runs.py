"""Runs apart from any one brain. Where a real one is needed it is Claude Code."""

import asyncio
import os

import pytest

from sweepspace_tui.brains.brain import CallSummary
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sessions.headless.repeats import Repeats
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.sessions.headless.transcript import EntryState
from sweepspace_tui.system.paths import app_dir, project_dir
from tests.support.model import Hold, read, shell, write
from tests.support.projects import eventually, git, write_files
from tests.support.runs import FORGE, next_card
from tests.support.sealing import posix_only


@pytest.fixture
def signed_in(claude, model, monkeypatch):
    model.serve_claude(monkeypatch)


async def test_a_missing_brain_is_an_outcome_with_a_next_step(runs, forge):
    write_files(app_dir(), {"settings.yaml": "brain: {name: Claude-Code}"})
    with pytest.raises(UserError, match="not installed"):
        await runs.brains.check_ready()
    outcome = await (await forge()).wait()
    assert outcome.state is RunState.FAILED
    assert "Install it from Start an agent" in outcome.problem
    with pytest.raises(UserError, match="Use claude-code or opencode"):
        await forge(brain="gpt")


async def test_stopping_at_once_and_going_on_loses_no_prompt(scripted_brain, forge, model):
    run = await forge("Fix the coupon. \ud83d")
    assert (await run.stop()).state is RunState.STOPPED
    assert not model.requests
    assert (await (await forge("Go on.", continues=run.id)).wait()).state is RunState.DONE
    assert "Fix the coupon." in model.turns()[-1]


async def test_one_conversation_has_one_run_and_closing_interrupts_it(
    scripted_brain, runs, forge, model
):
    hold = Hold()
    model.script(FORGE, hold)
    run = await forge()
    await eventually(hold.reached.is_set)
    with pytest.raises(UserError, match="still at work"):
        await forge(continues=run.id)
    waiting = asyncio.create_task(run.wait())
    await runs.close()
    assert (await waiting).state is RunState.INTERRUPTED
    assert (await runs.record(run.id)).state is RunState.INTERRUPTED


async def test_a_conversation_goes_on_with_another_brain(forge, model, signed_in, opencode, home):
    model.serve_opencode(home)
    model.script(FORGE, read("README.md"), "It is a shop.")
    first = await (await forge()).wait()
    second = await (await forge("Go on.", continues=first.id, brain="opencode")).wait()
    assert (first.brain, second.brain, second.state) == ("claude-code", "opencode", RunState.DONE)
    assert all(words in model.turns()[-1] for words in ("Fix the", "# Shop", "It is a shop."))


async def test_a_read_only_run_changes_nothing(forge, model, signed_in, project):
    model.script(FORGE, write(project / "new.txt", "x"), shell("python3 -c \"open('x', 'w')\""))
    run = await forge(read_only=True)
    await run.wait()
    assert len(model.results()) == 2
    assert git(project, "status", "--porcelain") == ""


async def test_without_code_edits_only_documents_are_written(forge, model, signed_in, project):
    model.script(
        FORGE,
        write(project / "new.txt", "x"),
        shell("python3 -c \"open('x', 'w')\""),
        write(project / ".sweepspace" / "team" / "plan.md", "x"),
    )
    await (await forge(modes={"no_code_edits": True})).wait()
    assert "may not change the project, apart from" in model.turns()[0]
    assert git(project, "status", "--porcelain", "-uall") == "?? .sweepspace/team/plan.md"


@posix_only
async def test_a_command_that_was_cut_off_is_not_repeated_unasked(
    forge, model, signed_in, project, asks
):
    command = shell("echo paid >> ledger; test -e quick || sleep 100")
    model.script(FORGE, command, command, command)
    run = await forge()
    await eventually((project / "ledger").exists)
    await run.stop()
    (project / "quick").touch()

    more = await forge("Go on.", continues=run.id)
    card = await next_card(asks, more)
    assert "may have taken effect already" in card.decision.reason
    assert (project / "ledger").read_text() == "paid\n"
    asks.answer(card.id, Choice.ONCE)
    assert (await more.wait()).state is RunState.DONE
    assert (project / "ledger").read_text() == "paid\n" * 3


async def test_what_a_dead_host_left_is_marked_and_tidied(runs, database, project):
    await database.execute(
        "INSERT INTO runs (who, brain, started_at, token_cap, state)"
        " VALUES ('Forge', 'opencode', 1, 1000, 'working')"
    )
    await database.execute(
        "INSERT INTO run_entries VALUES (1, 0, 'tool', 'open', 'ls', '', '', '')"
    )
    folder = project_dir(project) / "conversations"
    write_files(folder, {"1/config/opencode.json": "{}", "1/kept": "", "2/old": ""})
    os.utime(folder / "2", (0, 0))
    await runs.load()

    record = await runs.record(1)
    assert (record.state, "Continue" in record.problem) == (RunState.INTERRUPTED, True)
    assert (await runs.transcript(1))[0].state is EntryState.CUT
    assert sorted(path.name for path in folder.rglob("*")) == ["1", "kept"]


def test_a_test_that_fails_between_edits_is_no_loop():
    repeats = Repeats()
    for _ in range(10):
        repeats.count(CallSummary("edit", "cart.py"), failed=False)
        repeats.count(CallSummary("shell", "pytest"), failed=True)
    assert repeats.most == 1
