import asyncio
import re

import pytest
from textual import events as textual_events
from textual.widgets import Button, Input

from sweepspace_tui.core.actions import Action, Allowance, Decision, Do, Intent, Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.policy.asks import ActionCard, Answer, Choice, Question
from sweepspace_tui.ui.cards import guard, request_view
from sweepspace_tui.ui.cards.presenter import CardPresenter
from sweepspace_tui.ui.cards.what_it_did import WhatItDid
from tests.support.cards import takes_keys
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text

NOTES = Allowance("read:/srv/notes", "read files in /srv/notes")
READING = Decision(Do.ASK, "Files outside the project", "It is not ours.", allowances=(NOTES,))


def reading(path="/srv/notes/a.txt"):
    return ActionCard("Forge", Action(Intent.FILE, path), READING, "/shop")


def deleting(command="rm -r build", detail="", **more):
    at = command.index("rm -r")
    fields = {"reason": "It deletes a folder.", "no_always": "Safety asks stay on.", **more}
    decision = Decision(Do.ASK, "Deleting folders", safety=True, spans=((at, at + 5),), **fields)
    return ActionCard(
        "Forge", Action(Intent.SHELL, command, detail=detail), decision, "/shop", True
    )


@pytest.fixture(autouse=True)
def brief_waits(monkeypatch):
    for name in ("FIRST_QUIET_SECONDS", "QUIET_AFTER_TYPING_SECONDS", "ALONE_SECONDS"):
        monkeypatch.setattr(guard, name, 0.05)


@pytest.fixture
def app(asks, events):
    return WidgetApp(Input(), CardPresenter(asks, events))


async def shown(app, asks, card):
    asking = asyncio.create_task(asks.ask(card))
    await eventually(lambda: takes_keys(screen_text(app)) and card.title in screen_text(app))
    return asking


def send(app, *keys):
    """All at once, as from a slow link."""
    for key in keys:
        app.post_message(textual_events.Key(key, key if len(key) == 1 else None))


async def test_only_a_card_about_a_site_offers_this_run(app, asks):
    site = Allowance("submit:shop.test", "send forms on shop.test")
    decision = Decision(Do.ASK, "Sending a form", allowances=(site,))
    async with app.run_test(size=(80, 24)):
        asking = await shown(app, asks, card := reading())
        assert "This run" not in screen_text(app)
        with pytest.raises(UserError, match="cannot allow a site"):
            asks.answer(card.id, Choice.RUN)
        asking.cancel()
        card = ActionCard("Ann", Action(Intent.SUBMIT, 'Click "Save"'), decision, "/shop")
        asking = await shown(app, asks, card)
        for text in (
            "s This run",
            "w With a note",
            "For this run, Ann may send forms on shop.test",
        ):
            assert text in screen_text(app)
        send(app, "s")
        assert await asking == Answer(Choice.RUN)


@pytest.mark.parametrize(("key", "choice"), list(zip("yan", Choice, strict=False)))
async def test_one_key_answers(app, asks, key, choice):
    async with app.run_test():
        asking = await shown(app, asks, reading())
        for text in ("/srv/notes/a.txt", "It is not ours.", "Always allow Forge to read files in"):
            assert text in screen_text(app)
        send(app, key)
        assert await asking == Answer(choice)
        await eventually(lambda: "Allow once" not in screen_text(app))


async def test_the_sentence_comes_first_and_the_raw_request_is_a_key_away(app, asks, plain_court):
    action = Action(Intent.SHELL, "git push origin", tool="Bash")
    card = ActionCard("Forge", action, plain_court.shell(action.text), "/shop")
    async with app.run_test(size=(80, 24)):
        asking = await shown(app, asks, card)
        said = "Forge wants to push to origin. This sends your code off this machine."
        assert all(text in screen_text(app) for text in (said, action.text, "r Raw request"))
        assert card.decision.reason not in screen_text(app)
        send(app, "r")
        await eventually(lambda: card.decision.reason in screen_text(app))
        assert all(text in screen_text(app) for text in (action.text, "Tool    Bash"))
        send(app, "r")
        await eventually(lambda: card.decision.reason not in screen_text(app))
        send(app, "n")
        assert await asking == Answer(Choice.DENY)


async def test_deny_carries_a_note(app, asks):
    async with app.run_test() as pilot:
        asking = await shown(app, asks, reading())
        await pilot.click("Button:last-child")
        await eventually(lambda: "do instead?" in screen_text(app))
        await pilot.press(*"any way", "enter")
        assert await asking == Answer(Choice.DENY, "any way")


async def test_always_is_disabled_with_its_reason(app, asks):
    async with app.run_test() as pilot:
        asking = await shown(app, asks, deleting())
        assert "Always allow is disabled. Safety asks stay on." in screen_text(app)
        assert [button.disabled for button in app.screen.query(Button)] == [0, 1, 0, 0]
        send(app, "a")
        await pilot.pause(0.3)
        assert not asking.done()
        await pilot.click("Button")
        assert await asking == Answer(Choice.ONCE)


@pytest.mark.parametrize(
    "keys", [[*"yes"], [*"say"], [*"yy"], ["enter"] * 9, ["tab", "enter", " "]]
)
async def test_keys_that_do_not_stand_alone_never_answer(app, asks, monkeypatch, keys):
    async with app.run_test() as pilot:
        asking = await shown(app, asks, reading())
        monkeypatch.setattr(guard, "ALONE_SECONDS", 600)
        monkeypatch.setattr(guard, "QUIET_AFTER_TYPING_SECONDS", 600)
        send(app, *keys)
        await eventually(lambda: "Your typing stopped" in screen_text(app))
        monkeypatch.setattr(guard, "ALONE_SECONDS", 0.01)
        send(app, "y")
        await pilot.pause(0.1)
        assert not asking.done()
        asking.cancel()


async def test_a_card_that_has_just_come_takes_no_key_paste_or_click(app, asks, monkeypatch):
    monkeypatch.setattr(guard, "FIRST_QUIET_SECONDS", 600)
    monkeypatch.setattr(guard, "QUIET_AFTER_TYPING_SECONDS", 600)
    async with app.run_test() as pilot:
        asking = asyncio.create_task(asks.ask(reading()))
        await eventually(lambda: "Keys work in a moment" in screen_text(app))
        await pilot.click("Button")
        app.post_message(textual_events.Paste("y"))
        await eventually(lambda: "Your typing stopped" in screen_text(app))
        send(app, "y")
        await pilot.pause(0.2)
        assert not asking.done()
        asking.cancel()


async def test_cards_queue_and_can_be_put_aside(app, asks):
    first, second = (
        reading("/srv/first"),
        Question("Sweepspace", "Use it?", "It is free.", "Use it"),
    )
    asking = [asyncio.create_task(asks.ask(card)) for card in (first, second)]
    await eventually(lambda: asks.open)
    async with app.run_test() as pilot:
        await eventually(lambda: "/srv/first" in screen_text(app))
        assert "1 more waiting" in screen_text(app)
        await pilot.press("escape")
        await eventually(lambda: len(app.screen_stack) == 1)
        assert len(asks.open) == 2
        app.query_one(CardPresenter).bring_back()
        await eventually(lambda: "/srv/first" in screen_text(app))
        asking[0].cancel()
        await eventually(lambda: "y Use it" in screen_text(app) and takes_keys(screen_text(app)))
        send(app, "y")
        assert (await asking[1]).yes


async def test_a_long_request_holds_at_80_by_24_and_opens_at_its_risk(app, asks):
    command = (
        "echo [b]start[/]\n" + "true\n" * 5000 + "\x1b[2J\u202e登录; rm -r " + "x" * 300 + "END"
    )
    needs = Needs(writes=tuple(f"/srv/folder{number}" for number in range(40)))
    card = deleting(command, reason="Why " * 99, no_always="Since " * 99, needs=needs)
    async with app.run_test(size=(80, 24)) as pilot:
        asking = await shown(app, asks, card)
        await eventually(lambda: "\\x1b[2J\\u202e登录; rm -r" in screen_text(app))
        for text in (
            "Allow once",
            "Deny with a note",
            "more lines",
            "The whole command can change",
        ):
            assert text in screen_text(app)
        cells = [segment for strip in app.strips() for segment in strip]
        assert [cell.text for cell in cells if cell.style and cell.style.underline] == ["rm -r"]
        await pilot.press("home")
        await eventually(lambda: "echo [b]start[/]" in screen_text(app))
        await pilot.press("end")
        await eventually(lambda: "/srv/folder39" in screen_text(app))
        asking.cancel()


async def test_a_huge_diff_is_wrapped_a_little_at_a_time(app, asks, monkeypatch):
    breaks, since_a_turn = request_view._breaks, [0]

    def counted(*given):
        if not since_a_turn[-1]:
            asyncio.get_running_loop().call_soon(since_a_turn.append, 0)
        since_a_turn[-1] += 1
        return breaks(*given)

    monkeypatch.setattr(request_view, "_breaks", counted)
    async with app.run_test() as pilot:
        asking = await shown(app, asks, deleting(detail="+line\n" * 20_000 + "+the end"))
        await eventually(lambda: "more lines" in screen_text(app) and sum(since_a_turn) > 20_000)
        await app.workers.wait_for_complete()
        await pilot.pause()
        await pilot.press("end")
        await eventually(lambda: "+the end" in screen_text(app))
        assert max(since_a_turn) < 2_000
        asking.cancel()


async def test_what_it_did_follows_its_runs(database, events):
    log = ActionLog(database, events)
    reads = Decision(Do.ALLOW, "Reading the project")
    await log.add(1, "Scout", Action(Intent.FILE, "[b]cart.py"), reads)
    await log.add(9, "Scout", Action(Intent.FILE, "other.py"), reads)
    await log.add(1, "Scout", Action(Intent.MCP, "notes/find", tool="sweep_notes_find"), reads)
    widget = WhatItDid(log, events)
    app = WidgetApp(widget)
    async with app.run_test() as pilot:
        await widget.show([1, 2])
        card = deleting("true\nrm -r build")
        entry = await log.add(2, "Forge", card.action, card.decision)
        await eventually(lambda: "Forge · not answered · Deleting folders" in screen_text(app))
        await log.settle(2, entry, card.decision, Answer(Choice.DENY, "Keep it"))
        await eventually(lambda: "Forge · denied · Deleting folders" in screen_text(app))
        assert "✓ read [b]cart.py" in screen_text(app)
        assert "✓ notes_find notes/find" in screen_text(app)
        assert "other.py" not in screen_text(app)
        await pilot.press("enter")
        await eventually(lambda: "Your note: Keep it" in screen_text(app))


async def test_a_changed_file_shows_its_diff_and_then_all_of_it(app, asks):
    card = Question("Sweepspace", "Trust it?", "It changed.", detail="Pay.", diff="-Ask.\n+Pay.")
    async with app.run_test():
        asking = await shown(app, asks, card)
        order = r"What changed:.*-Ask\..*\+Pay\..*The whole file:.* Pay\."
        await eventually(lambda: re.search(order, screen_text(app), re.DOTALL))
        asking.cancel()
