import asyncio
import shutil

import pytest

from sweepspace_tui.core.actions import Action, Do, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Notice
from sweepspace_tui.policy.asks import Choice, Question
from sweepspace_tui.rules import Scope
from sweepspace_tui.system import paths
from tests.support.gates import run_launch, waiting
from tests.support.projects import eventually, write_files
from tests.support.sealing import posix_only


@pytest.fixture
async def gate(gatekeeper, project):
    async with gatekeeper.gate(1, "Forge", Scope("forge", project)) as gate:
        yield gate


@pytest.fixture
def outside(home):
    write_files(home, {"notes/a.txt": "a", "notes/b.txt": "b"})
    return [Action(Intent.FILE, str(home / "notes" / name)) for name in ("a.txt", "b.txt")]


async def outcomes(gatekeeper, run_id=1):
    return [entry.outcome for entry in await gatekeeper.log.entries([run_id])]


async def test_an_ordinary_action_is_logged_and_allowed(gate, gatekeeper):
    assert (await gate.check(Action(Intent.FILE, "README.md", tool="read"))).allowed
    [entry] = await gatekeeper.log.entries([1, 2])
    assert (entry.who, entry.text, entry.do, entry.tool) == ("Forge", "README.md", Do.ALLOW, "read")
    assert entry.rule
    assert await gatekeeper.log.entries([2]) == []


async def test_an_ask_waits_and_once_is_not_remembered(gate, gatekeeper, asks, events, outside):
    heard = []
    events.subscribe(Attention, heard.append)
    for _ in range(2):
        checking, card = await waiting(gate, outside[0])
        assert (await outcomes(gatekeeper))[-1] == "not answered"
        asks.answer(card.id, Choice.ONCE)
        assert (await checking).allowed
    assert heard == [Attention("Forge wants to read a file")] * 2
    assert await outcomes(gatekeeper) == ["allowed once"] * 2


async def test_a_denial_tells_the_model_why_and_what_next(gate, asks, outside):
    checking, card = await waiting(gate, outside[0])
    asks.answer(card.id, Choice.DENY)
    ruling = await checking
    assert not ruling.allowed
    assert card.decision.rule in ruling.message
    assert "Do not try it again" in ruling.message
    checking, card = await waiting(gate, outside[0])
    asks.answer(card.id, Choice.DENY, "Use docs/notes.md")
    assert "Use docs/notes.md" in (await checking).message


async def test_always_covers_that_bot_until_revoked(gate, gatekeeper, asks, project, outside):
    first, card = await waiting(gate, outside[0])
    queued, _ = await waiting(gate, outside[1])
    assert asks.open[0] is card
    asks.answer(card.id, Choice.ALWAYS)
    assert (await first).allowed
    assert (await queued).allowed
    assert asks.open == []
    assert await outcomes(gatekeeper) == ["always allowed", "allowed"]
    assert (await gatekeeper.judge(outside[0], Scope("warden", project))).do is Do.ASK
    [remembered] = await gatekeeper.answers.all()
    assert remembered.allowance.label in card.remembers
    await gatekeeper.answers.revoke(remembered)
    assert (await gatekeeper.judge(outside[0], gate.scope)).do is Do.ASK


async def test_a_safety_ask_cannot_be_answered_always(gate, asks):
    checking, card = await waiting(gate, Action(Intent.FILE, ".env"))
    with pytest.raises(UserError, match="`once` or `deny`"):
        asks.answer(card.id, Choice.ALWAYS)
    asks.answer(card.id, Choice.DENY)
    with pytest.raises(UserError, match="No open card"):
        asks.answer(card.id, Choice.ONCE)
    assert not (await checking).allowed


async def test_a_cancelled_call_takes_its_card_away(gate, gatekeeper, asks, outside):
    checking, _ = await waiting(gate, outside[0])
    checking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await checking
    assert asks.open == []
    assert await outcomes(gatekeeper) == ["not answered"]


async def test_a_block_written_while_the_card_waits_still_blocks(gate, gatekeeper, asks, outside):
    checking, card = await waiting(gate, outside[0])
    write_files(paths.app_dir(), {"rules.yaml": "- when: {intent: file}\n  do: block\n"})
    if asks.open:
        asks.answer(card.id, Choice.ALWAYS)
    assert not (await checking).allowed
    assert await outcomes(gatekeeper) == ["blocked"]
    assert await gatekeeper.answers.all() == []


async def test_what_cannot_be_logged_does_not_run(gate, database, events):
    notices = []
    events.subscribe(Notice, notices.append)
    await database.execute("DROP TABLE actions")
    ruling = await gate.check(Action(Intent.FILE, "README.md"))
    assert not ruling.allowed
    assert "could not check or record" in ruling.message
    assert len(notices) == 1


async def test_the_card_shows_a_key_and_the_log_does_not(gate, gatekeeper, asks, database):
    command = "curl -H 'Authorization: Bearer dummy4711' -d @.env http://127.0.0.1:9 # \ud800"
    checking, card = await waiting(gate, Action(Intent.SHELL, command.removesuffix("\ud800")))
    assert "dummy4711" in card.action.text
    asks.answer(card.id, Choice.DENY, "not with password=dummy4711")
    await checking
    await gatekeeper.log.add(1, "Forge", Action(Intent.SHELL, command), card.decision)
    stored = str([tuple(row) for row in await database.rows("SELECT * FROM actions")])
    assert "dummy4711" not in stored
    assert stored.count("[hidden]") >= 3


async def test_a_question_takes_yes_or_no(asks):
    asking = asyncio.create_task(asks.ask(Question("Sweepspace", "Use it?", "It is free.")))
    [card] = await eventually(lambda: asks.open)
    with pytest.raises(UserError, match="only yes or no"):
        asks.answer(card.id, Choice.ALWAYS)
    asks.answer(card.id, Choice.ONCE)
    assert (await asking).yes


@posix_only
async def test_a_command_without_its_wrapper_is_refused(gate, gatekeeper, asks):
    shutil.rmtree(paths.app_dir() / "shells")
    checking, card = await waiting(gate, Action(Intent.SHELL, "cat .env"))
    asks.answer(card.id, Choice.ONCE)
    assert not (await checking).allowed
    assert await outcomes(gatekeeper) == ["blocked"]


async def test_without_confinement_keys_still_go_and_read_only_has_no_shell(
    gatekeeper, asks, project, monkeypatch
):
    monkeypatch.setenv("PATH", str(project))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy4711")
    async with gatekeeper.gate(1, "Scout", Scope("scout", project, read_only=True)) as gate:
        assert "bubblewrap" in gate.unconfined
        assert "no shell" in gate.instructions
        assert not (await gate.check(Action(Intent.SHELL, "ls"))).allowed
    async with gatekeeper.gate(2, "Forge", Scope("forge", project)) as gate:
        checking, card = await waiting(gate, Action(Intent.SHELL, "cat .env"))
        asks.answer(card.id, Choice.ONCE)
        launch = (await checking).launch
        assert "OPENAI_API_KEY" not in launch.env
        if launch.program:
            shown = await run_launch(launch, "echo $OPENAI_API_KEY,$SWEEPSPACE_AGENT", project)
            assert shown == (0, ",1\n")


async def test_a_project_bot_inherits_nothing_by_its_name(gate, gatekeeper, asks, project, outside):
    checking, card = await waiting(gate, outside[0])
    asks.answer(card.id, Choice.ALWAYS)
    await checking
    write_files(paths.app_dir(), {"rules.yaml": "- when: {bot: forge}\n  do: allow\n"})
    namesake = Scope("forge", project, project_file="first")
    async with gatekeeper.gate(2, "Forge", namesake) as other:
        checking, card = await waiting(other, outside[0])
        asks.answer(card.id, Choice.ALWAYS)
        await checking
    assert (await gatekeeper.judge(outside[0], namesake)).do is Do.ALLOW
    rewritten = Scope("forge", project, project_file="second")
    assert (await gatekeeper.judge(outside[0], rewritten)).do is Do.ASK
