"""The card that offers a project's own linters, while a task is under way."""

import pytest

from sweepspace_tui.checks import offer
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.work.crew import batches
from sweepspace_tui.work.crew.tasks import Planning
from tests.support.crew import FORGE, WARDEN, commit, on_script, verdict
from tests.support.model import Hold, shell
from tests.support.projects import eventually
from tests.support.sealing import posix_only


@posix_only
@on_script
@pytest.mark.parametrize("choice", [Choice.ONCE, Choice.DENY])
async def test_the_answer_holds_for_the_task_at_hand(
    brain, bubblewrap, workspace, crew, model, project, monkeypatch, choice
):
    # There is no network, and ruff is on PATH.
    proposed = offer.proposed_section
    monkeypatch.setattr(offer, "proposed_section", lambda at: proposed(at).replace("pip ", "true "))
    commit(project, {"ruff.toml": "", "sweep.yaml": "\ufeffdescription: A shop.\r\n"})
    last_words = Hold()
    model.script(FORGE, shell("echo missing > a.py"), last_words, shell("echo x = 1 > a.py"))
    model.script(WARDEN, verdict("pass"))
    await crew.add("Add it")
    await crew.hand_over(1, Planning.SKIP)
    await eventually(lambda: last_words.reached.is_set() and workspace.asks.open)
    [card] = workspace.asks.open
    workspace.asks.answer(card.id, choice)
    last_words.release()

    await eventually(lambda: workspace.asks.open or not crew.at_work, 120)

    assert (list(workspace.asks.open), crew.board.get(1).state) == ([], "ready")
    to_warden = model.turns(WARDEN)[0]
    if choice is Choice.ONCE:
        assert "Undefined name `missing`" in model.turns(FORGE)[-1]
        assert "<checks>\n1 check passed." in to_warden
    else:
        assert "<checks>\nNo formatter or linter ran on this change.\n</checks>" in to_warden
        assert "List your own checks" in crew.board.get(1).checks


@posix_only
@on_script
async def test_a_night_offers_nothing_and_asks_about_no_host(
    brain, bubblewrap, workspace, crew, model, project
):
    connects = "import urllib.request as it\nit.urlopen('http://shop.example/', b'x')\n"
    commit(project, {"ruff.toml": "", "sweep.yaml": "description: A shop.\n", "send.py": connects})
    model.script(FORGE, shell("echo x = 1 > a.py; python3 send.py"))
    model.script(WARDEN, verdict("pass"))
    await batches.start_night(crew, [await crew.add("Add it")], Planning.SKIP, None)
    await eventually(lambda: workspace.asks.open or not crew.nights.current, 120)
    assert (list(workspace.asks.open), crew.board.get(1).state) == ([], "ready")
    assert "shop.example" in crew.board.get(1).denied[0]
