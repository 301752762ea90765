import asyncio
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from sweepspace_tui.brains.brain import Usage
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.headless.budget import RunBudget
from sweepspace_tui.sessions.headless.spec import Budget, RunSpec, RunState, TeamBudget
from sweepspace_tui.sessions.headless.spending import Spending
from sweepspace_tui.store.settings import SettingsFile
from tests.support.model import Hold, Reply, read
from tests.support.projects import eventually
from tests.support.runs import FORGE, next_card


@pytest.fixture
def purse(shared_database, events, asks, tmp_path):
    """Each is made anew from the database, as after a restart."""
    settings = SettingsFile(tmp_path / "settings.yaml", events)

    async def make(bot="doc", *, project="shop", spends=None, **fields):
        spending = Spending(project, shared_database, settings, events)
        spec = RunSpec(bot.title(), "", "", Scope(bot, tmp_path), **fields)
        made = RunBudget(spec, spending, asks)
        await made.renew()
        made.count(spends or Usage())
        await made.review()
        return made

    return make


async def test_budgets_are_on_by_default_and_cached_tokens_count_a_tenth(purse):
    made = await purse(spends=Usage(fresh=1000, cached=5000, cost=0.126))
    assert str(made.own) == "$0.13 of $2 · 1.5k of 2M tokens"
    assert (made.nearly_spent, made.why_spent) == (False, "")
    free = await purse(spends=Usage(fresh=2_000_000))
    assert "this run's budget of 2,000,000 tokens" in free.why_spent


async def test_a_day_holds_across_projects_until_midnight(purse, monkeypatch):
    budget = Budget(run_usd=1, day_usd=10)
    await purse(budget=budget, spends=Usage(cost=8.5))
    other = await purse(budget=budget, project="blog")
    assert not other.nearly_spent
    await purse(budget=budget, spends=Usage(cost=1.4))
    await other.review()
    assert (other.nearly_spent, other.why_spent) == (True, "")
    await purse(budget=budget, spends=Usage(cost=0.2))
    assert "today's budget of $10" in (await purse(budget=budget, project="blog")).why_spent
    assert not (await purse("writer")).why_spent

    tomorrow = SimpleNamespace(today=lambda: date.today() + timedelta(days=1))
    monkeypatch.setattr("sweepspace_tui.sessions.headless.spending.date", tomorrow)
    assert not (await purse(budget=budget)).why_spent


async def test_a_team_shares_one_budget_which_only_the_user_renews(purse, asks):
    budget = Budget(run_tokens=1000, day_tokens=2000)
    team = TeamBudget("goal", budget, "ceo")
    await purse("ceo", budget=budget, team=team, spends=Usage(600))
    assert "team's shared budget" in (await purse("writer", team=team, spends=Usage(500))).why_spent
    assert (await purse("tester", team=team)).why_spent
    assert not (await purse("tester", team=team, project="blog")).why_spent
    assert not (await purse("ceo", budget=budget, team=team, by_continue=True)).why_spent

    await purse("writer", team=team, spends=Usage(950))
    another = TeamBudget("another goal", budget, "ceo")
    assert "team's daily budget" in (await purse("tester", team=another)).why_spent
    asking = asyncio.create_task(purse("tester", team=another, by_continue=True))
    await eventually(lambda: asks.open)
    asks.answer(asks.open[0].id, Choice.DENY)
    assert (await asking).why_spent


async def test_a_spent_day_sends_nothing_until_the_user_allows_more(
    scripted_brain, forge, runs, model, asks
):
    budget = Budget(day_tokens=1000)
    hold = Hold(Reply("All done.", input_tokens=990))
    model.script(FORGE, hold, read("README.md"))
    run = await forge(budget=budget)
    await eventually(hold.reached.is_set)
    run.whisper("Mind the tax.")
    hold.release()
    assert (await run.wait()).state is RunState.CAPPED

    again = await (await forge("More.", budget=budget, continues=run.id)).wait()
    assert (again.state, len(model.requests)) == (RunState.CAPPED, 1)
    assert "today's budget of 1,000 tokens" in again.problem

    going_on = await forge("Go on.", budget=budget, continues=again.id, by_continue=True)
    asks.answer((await next_card(asks, going_on)).id, Choice.ONCE)
    assert (await going_on.wait()).state is RunState.DONE
    assert all(words in model.turns()[-1] for words in ("Mind the tax.", "More.", "Go on."))
    today = await runs.spending.today("forge", budget)
    assert (today.tokens, today.token_cap) == (1220, 2000)
