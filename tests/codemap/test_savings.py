import pytest

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.savings import Savings, Tally, total, totals_by
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import AfterTool, TurnEnded, TurnStarted
from sweepspace_tui.store.preferences import Preferences
from tests.support.projects import write_files


async def session(savings, agent):
    return {tool.name: tool.call for tool in (await savings.with_tools(agent)).tools}


async def by_tool(savings):
    return totals_by(await savings.entries(), lambda entry: entry.tool)


async def test_the_setup_is_small_and_is_paid_on_every_request(savings):
    meter = await savings.with_tools("OpenCode")
    once = -total(await savings.entries()).saved
    assert 200 < once <= 355
    for moment in (TurnStarted(), AfterTool(), AfterTool(), TurnEnded()):
        await meter.on(moment)
    assert total(await savings.entries()) == Tally(0, 0, 3 * once)

    without_hooks = await session(savings, "Aider")
    await without_hooks["search"]({"query": "total"})
    assert (await by_tool(savings))["setup"].sent == 5 * once


async def test_a_read_is_credited_the_lines_around_it_once(savings, folder):
    text = "".join(f"def job_{n}():\n    return {n}\n" for n in range(1000))
    write_files(folder, {"jobs.py": text})
    call = await session(savings, "OpenCode")

    async def credit(symbol):
        await call["read"]({"symbol": symbol})
        return (await by_tool(savings))["read"].baseline

    first = await credit("job_500")
    assert first == pytest.approx(tokens.estimate(text) / 20, rel=0.15)
    assert await credit("job_500") == first
    assert first < await credit("job_501") < 1.05 * first
    write_files(folder, {"jobs.py": text + "MORE = 1\n"})
    assert await credit("job_500") > 2 * first


async def test_a_search_stands_for_grep_and_a_refusal_only_costs(savings):
    call = await session(savings, "OpenCode")
    found = await call["search"]({"query": "total"})
    with pytest.raises(UserError) as refusal:
        await call["read"]({"path": "cart.py", "symbol": "nothing"})
    tallies = await by_tool(savings)
    grepped = "shop/cart.py:5:    def total(self, prices, coupon):\n"
    assert tallies["search"] == Tally(1, tokens.estimate(grepped), tokens.estimate(found))
    assert tallies["read"].saved == -tokens.estimate(str(refusal.value))


async def test_a_switch_stays_off(savings, code_map, database, shared_database, events):
    await savings.switch("OpenCode", on=False)
    later = Savings(code_map, database, Preferences(shared_database), events)
    assert await later.switched_off() == {"OpenCode"}
    await later.switch("OpenCode", on=True)
    assert await savings.switched_off() == set()
