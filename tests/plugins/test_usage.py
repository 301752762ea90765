"""Reading agents' reports, and adding them up."""

import json
import time
from datetime import UTC, datetime

import pytest

from sweepspace_tui.agents.setup import AgentSetup
from sweepspace_tui.agents.usage import UsageReader
from sweepspace_tui.core.usage import PlanLimit, UsageReport
from sweepspace_tui.installs import Installs
from sweepspace_tui.plugins.usage.ledger import Ledger
from sweepspace_tui.sessions.session import Owner
from sweepspace_tui.workspace import open_workspace
from tests.support.projects import eventually, write_files

ANN, BOB = Owner("pane", "1", "ann"), Owner("pane", "2", "bob")


@pytest.fixture
async def reader_of(events, tmp_path):
    catalog = await AgentSetup(Installs(events)).catalog()

    def make(name):
        reader = UsageReader(catalog.agents[name])
        reader.heard({"transcript_path": str(tmp_path / "talk.jsonl")})
        return reader

    return make


def line(at=None, **record):
    when = datetime.fromtimestamp(at or time.time() + 1, UTC).isoformat()
    return json.dumps({"timestamp": when, **record}) + "\n"


def reply(name, output, at=None):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": output}
    return line(at, message={"id": name, "model": "claude-sonnet-4-5", "usage": usage})


async def test_each_reply_counts_once(reader_of, tmp_path, project, shared_database):
    ledger, reader = Ledger(project, shared_database), reader_of("claude")
    whole = reply("before", 7, at=1e9) + reply("a", 1) + "{token\n" + reply("a", 20) + reply("b", 5)
    write_files(tmp_path, {"talk.jsonl": whole[:-9], "talk/subagents/x.jsonl": reply("c", 3)})
    await ledger.add(ANN, reader.take())
    assert [it.tokens for it in await ledger.totals("who")] == [1030 + 1013]

    write_files(tmp_path, {"talk.jsonl": whole})
    await ledger.add(ANN._replace(name="anna"), reader.take())
    # Another pane has opened the same conversation.
    await ledger.add(BOB, reader_of("claude").take())
    [total] = await ledger.totals("who")
    assert (total.name, total.tokens, total.cached, total.estimated) == ("anna", 3058, 3000, True)
    assert total.cost == pytest.approx((30 * 3 + 3000 * 0.3 + 28 * 15) / 1e6)


async def test_unknown_is_never_zero(project, tmp_path, shared_database):
    ledger, other = Ledger(project, shared_database), Ledger(tmp_path / "other", shared_database)
    await ledger.add(ANN, [UsageReport("a", time.time(), 100, model="no-such-model")])
    await ledger.add_unknown(BOB)
    await other.add(ANN, [UsageReport("b", 1e9, 5, cost=2.0), UsageReport("c", 1e9, 5)])

    def figures(totals):
        return [(it.tokens, it.tokens_partial, it.cost, it.cost_partial) for it in totals]

    unknown = None, False
    assert figures(await ledger.totals("who")) == [unknown * 2, (100, False, *unknown)]
    assert figures(await ledger.totals("day")) == [(100, True, *unknown)]
    assert figures(await ledger.totals("project")) == [(10, False, 2, True), (100, True, *unknown)]


async def test_a_limit_is_listed_until_it_resets(reader_of, tmp_path, project, shared_database):
    ledger, reader, soon = Ledger(project, shared_database), reader_of("codex"), time.time() + 900
    limits = {
        "primary": {"used_percent": 42.0, "window_minutes": 300, "resets_at": soon},
        "secondary": {"used_percent": 99.0, "window_minutes": 10080, "resets_at": 1e9},
    }
    record = line(payload={"type": "token_count", "rate_limits": limits})
    write_files(tmp_path, {"talk.jsonl": record})
    await ledger.add(ANN, reader.take())
    assert await ledger.limits() == [PlanLimit("Codex", 300, 42, soon)]


async def test_a_tasks_roles_add_up_under_the_task(scripted_brain, project, tool_server, model):
    async with open_workspace(project, tool_server) as workspace:
        services = await workspace.services()
        task = await services.crew.add("Fix the coupon")
        await services.crew.hand_over(task.id)
        await eventually(lambda: len(services.crew.board.all()[0].steps) > 1)
        await eventually(lambda: len(model.turns()) > 1 and not services.runs.busy)
        [total] = await services.usage.totals("who")
    assert (total.name, total.kind) == ("Fix the coupon", "task")
    assert total.tokens >= 220
