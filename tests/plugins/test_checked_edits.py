"""A bot, the project's formatter and undo, all in the user's own checkout."""

import pytest

from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.workspace import open_workspace
from tests.support.model import Fail, Hold, read, shell, write
from tests.support.projects import eventually, write_files

DOCTOR = "You are CI Doctor"
SWEEP_YAML = "sandbox:\n  check:\n    - sed -i s/^~// {file_path}\n"


@pytest.fixture
async def workspace(scripted_brain, project, tool_server):
    write_files(project, {"sweep.yaml": SWEEP_YAML})
    async with open_workspace(project, tool_server) as opened:
        await opened.loaded.bots.library.hire("ci-doctor", "personal")
        yield opened


async def notes(workspace):
    [run_id] = workspace.loaded.bots.records.run_ids("ci-doctor")
    entries = await workspace.loaded.runs.transcript(run_id)
    return [entry.text for entry in entries if entry.kind is EntryKind.NOTE]


async def test_the_user_sees_a_failing_check_that_the_bot_keeps_quiet(workspace, project, model):
    write_files(project, {"sweep.yaml": "sandbox:\n  check: ['! grep -n BAD {file_path}']\n"})
    await workspace.loaded.trust.trust_all()
    model.script(DOCTOR, write("bots.txt", "BAD\n"), "All is well.")

    await workspace.loaded.bots.send("ci-doctor", "Write it.")
    await workspace.loaded.bots.wait("ci-doctor")

    assert "1:BAD" in model.turns(DOCTOR)[-1]
    assert await notes(workspace) == [
        "1 of 1 check failed. `! grep -n BAD bots.txt` failed (exit 1):\n1:BAD"
    ]


async def test_only_its_own_edits_are_formatted_and_undo_takes_both_back(workspace, project, model):
    await workspace.loaded.trust.trust_all()
    thinking = Hold(shell("ls"))
    model.script(DOCTOR, thinking, write("bots.txt", "~tidy\n"), "Written.")

    await workspace.loaded.bots.send("ci-doctor", "Write it.")
    await eventually(thinking.reached.is_set)
    (project / "users.txt").write_bytes(b"~tidy\n")
    thinking.release()
    await workspace.loaded.bots.wait("ci-doctor")

    assert ["+tidy" in turn for turn in model.turns(DOCTOR)] == [False, False, True]
    assert (project / "bots.txt").read_text() == "tidy\n"
    assert await notes(workspace) == ["Formatted bots.txt."]
    checkpoints = workspace.loaded.checkpoints
    [turn] = await checkpoints.all()
    ticked = [file.path for file in (await checkpoints.review(turn.id)).files if file.ticked]
    outcome = await checkpoints.restore(turn.id, ticked)
    assert (outcome.restored, outcome.clashes) == (["bots.txt"], {})
    assert not (project / "bots.txt").exists()
    assert (project / "users.txt").read_bytes() == b"~tidy\n"


async def test_a_bot_whose_edit_waits_for_trust_is_asking(workspace, model, project):
    model.script(DOCTOR, write(project / "bots.txt", "~tidy\n"))
    await workspace.loaded.bots.send("ci-doctor", "Write it.")
    await eventually(lambda: workspace.loaded.bots.status("ci-doctor") == "asking", 120)
    assert [card.title for card in workspace.asks.open] == ["Trust sweep.yaml?"]


async def test_a_turn_without_edits_neither_waits_for_trust_nor_leaves_its_card(workspace, model):
    answering = Hold("It names one check.")
    model.script(DOCTOR, read("sweep.yaml"), answering)

    await workspace.loaded.bots.send("ci-doctor", "What does it check?")
    await eventually(lambda: answering.reached.is_set() and workspace.asks.open)
    assert [card.title for card in workspace.asks.open] == ["Trust sweep.yaml?"]
    assert workspace.loaded.bots.status("ci-doctor") == "working"
    answering.release()
    await workspace.loaded.bots.wait("ci-doctor")

    await eventually(lambda: not workspace.asks.open)


async def test_undo_calls_a_turn_what_the_conversation_shows(workspace, model):
    await workspace.loaded.trust.trust_all()
    model.script(DOCTOR, Fail(400, times=None))
    await workspace.loaded.bots.send("ci-doctor", "Write it.")
    await workspace.loaded.bots.wait("ci-doctor")
    model.script(DOCTOR, write("bots.txt", "tidy\n"), "Written.")
    await workspace.loaded.bots.resume("ci-doctor")
    await workspace.loaded.bots.wait("ci-doctor")

    assert [turn.title for turn in await workspace.loaded.checkpoints.all()] == ["Continue"]
