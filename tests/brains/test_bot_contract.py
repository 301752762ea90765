"""What bots need from every brain, shown with its real CLI."""

import json
import socket
import sys
from functools import partial
from pathlib import Path

import pytest

from sweepspace_tui.core.moments import AfterTool
from sweepspace_tui.plugins.mcp_servers import attach_servers
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.plugin import UndoPlugin
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.policy.trust import Trust
from sweepspace_tui.sessions.headless.spec import Budget, RunState
from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system.processes import spawn
from tests.support.model import Call, Hold, Reply, edit, read, shell, write
from tests.support.processes import descendants
from tests.support.projects import eventually, write_files
from tests.support.runs import FORGE, next_card
from tests.support.turns import authors

pytestmark = pytest.mark.usefixtures("brain")

SERVER = str(Path(__file__).parents[1] / "support" / "standins" / "notes_server.py")


def theirs(server, tool, **arguments):
    def call(request):
        [name] = [name for name in request.tools if server in name and name.endswith(tool)]
        return Call(name, **arguments)

    return call


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def test_a_turn_is_watched_stopped_by_its_cost_and_undone(
    forge, runs, model, project, database, events, tmp_path
):
    checkpoints = Checkpoints(project, tmp_path / "checkpoints", database)
    [cheapest, *_] = sorted(await runs.brains.models(), key=lambda each: each.price.input)
    assert cheapest.name
    assert not model.requests
    uses = []

    async def remark(moment):
        if isinstance(moment, AfterTool):
            uses.append(moment)
            return f"Remark {len(uses)}."
        return None

    async def broken(moment):
        raise RuntimeError("broken")

    def costing(usd, call):
        return Reply(calls=[call], input_tokens=round(usd * 1e6 / cheapest.price.input))

    coupons = project / "shop" / "coupons.py"
    original = coupons.read_text()
    hold = Hold(costing(0.005, write(project / "new.txt", "x")))
    steps = [read(coupons), edit(coupons, "return 5", "return 10"), shell("exit 3"), read("none")]
    small = [Reply(calls=[step], input_tokens=1, output_tokens=1) for step in steps]
    model.script(FORGE, *small, hold, costing(0.002, read("README.md")), "Never said.")
    plugins = [
        Attachment(on=broken).attach,
        Attachment(on=remark).attach,
        UndoPlugin(checkpoints, events).attach,
    ]
    run = await forge(model=cheapest.id, budget=Budget(run_usd=0.007), plugins=plugins)
    await eventually(hold.reached.is_set)
    assert run.record.cost > 0
    write_files(project, {"users.txt": "mine"})
    hold.release()
    outcome = await run.wait()

    assert outcome.state is RunState.CAPPED
    assert "this run's budget of $0.007" in outcome.problem
    assert ["Wrap up now" in request for request in model.turns()] == [False] * 5 + [True]
    assert (await runs.spending.today("forge")).usd == pytest.approx(outcome.cost)
    assert [(use.edits, use.failed) for use in uses[:3]] == [
        ((), False),
        ((coupons,), False),
        ((), True),
    ]
    for number, request in enumerate(model.turns()[1:], 1):
        assert f"Remark {number}." in request
    assert "return 5" in model.turns()[1]

    [turn] = await checkpoints.all([run.id])
    changed = authors(await checkpoints.review(turn.id))
    assert changed == {"new.txt": "own", "shop/coupons.py": "own", "users.txt": "other"}
    await checkpoints.restore(turn.id, ["new.txt", "shop/coupons.py"])
    assert coupons.read_text() == original


async def test_the_users_mcp_servers(
    forge, model, project, home, asks, database, tmp_path, monkeypatch
):
    write_files(tmp_path, {"notes": "first", "remote": "far away"})
    monkeypatch.setenv("NOTES_FOLDER", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    notes = {
        "command": sys.executable,
        "args": [SERVER, "${NOTES_FOLDER}/notes"],
        "env": {"GREETING": "${NO_SUCH_GREETING:-hello}"},
    }
    servers = {
        "my.notes": notes,
        "unset": {"command": "${NO_SUCH_VARIABLE}/server"},
        "absent": {"command": "no-such-server"},
    }
    settings = home / ".claude.json"
    known = json.loads(settings.read_text()) if settings.exists() else {}
    settings.write_text(json.dumps(known | {"mcpServers": servers}))
    shared = json.dumps({"mcpServers": {"remote": {"url": f"http://127.0.0.1:{port}/mcp"}}})
    write_files(project, {".mcp.json": shared})
    model.script(
        FORGE,
        theirs("notes", "add", text=", second"),
        theirs("notes", "tidy"),
        theirs("notes", "look_up"),
        theirs("remote", "look_up"),
        theirs("notes", "roots"),
    )
    async with spawn([sys.executable, SERVER, str(tmp_path / "remote"), str(port)]):
        await eventually(lambda: listens(port))
        run = await forge(
            plugins=[
                partial(
                    attach_servers,
                    project,
                    Trust(project, asks, database, project.parent / "trusted"),
                )
            ]
        )
        assert (await next_card(asks, run)).title == "Trust .mcp.json?"
        asks.answer(asks.open[0].id, Choice.ONCE)
        card = await next_card(asks, run)
        assert (card.action.text, ", second" in card.action.detail) == ("my.notes/add", True)
        assert (tmp_path / "notes").read_text() == "first"
        asks.answer(card.id, Choice.ONCE)
        card = await next_card(asks, run)
        assert card.action.text == "my.notes/tidy"
        asks.answer(card.id, Choice.DENY)
        assert (await run.wait()).state is RunState.DONE

    added, denied, found, remote, roots = model.results()
    assert project.as_uri() in roots
    assert ("Added." in added, "denied" in denied) == (True, True)
    assert ("hello: first, second" in found, "far away" in remote) == (True, True)
    unset, absent = (entry.text for entry in run.entries if entry.kind is EntryKind.NOTE)
    assert "`unset` is off in this run: the variable NO_SUCH_VARIABLE is not set" in unset
    assert "`absent` is off" in absent
    assert (project / ".mcp.json").read_text() == shared
    assert not descendants()
