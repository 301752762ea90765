"""The map with its own process, as the host uses it."""

import asyncio
import shutil
from contextlib import suppress

import psutil
import pytest

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.model import Change
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Progress
from tests.support.processes import running_module
from tests.support.projects import git, write_files


def caller(tools):
    by_name = {tool.name: tool for tool in tools}
    return lambda tool, /, **arguments: by_name[tool].call(arguments)


def workers():
    return running_module("sweepspace_tui.codemap.worker")


def many_files(pattern, number):
    return {pattern.format(n): f"def made_{n}():\n    pass\n" for n in range(number)}


async def test_the_tools_answer(code_map):
    call = caller(code_map.tools())
    assert "shop/coupons.py: discount" in await call("overview")
    assert (await call("search", query="total")).startswith("shop/cart.py:5-6 method Cart.total")
    assert "  5-6 def total(self, prices, coupon)" in await call("outline", path="shop/cart.py")
    assert await call("read", path="shop/cart.py", symbol="Cart.total") == (
        "shop/cart.py:5-6 method Cart.total\n"
        "    def total(self, prices, coupon):\n"
        "        return sum(prices) - discount(coupon)"
    )
    assert " 6 in Cart.total: return sum(prices)" in await call("refs", name="discount")
    assert "Likely callers: shop/cart.py:6 Cart.total" in await call("context", query="discount")
    assert "found no test" in await call("tests", symbol="discount")


async def test_a_models_slips_are_forgiven_or_explained(code_map):
    call = caller(code_map.tools())
    assert "Cart.total" in await call("read", filePath="cart.py", name="total", line=None)
    assert len((await call("search", query="coupon", limit="0")).splitlines()) == 1
    with pytest.raises(UserError, match="Give `symbol`"):
        await call("read")
    with pytest.raises(UserError, match="`search` takes query"):
        await call("search", words="cart")
    with pytest.raises(UserError, match="at most 10000"):
        await call("search", query="word " * 5000)


async def test_progress_is_told_and_ends(code_map, folder, events):
    write_files(folder, many_files("lib/m{}.py", 250))
    seen = []
    events.subscribe(Progress, seen.append)
    summary = await code_map.refresh()
    assert (summary.files, summary.parsed) == (254, 254)
    assert 0 < seen[0].done < seen[0].total == 254
    assert seen[-1].finished


async def test_a_worktree_is_seen_without_parsing_it_all_again(project, code_map, tmp_path):
    await code_map.refresh()
    tree = tmp_path / "tree"
    git(project, "worktree", "add", "-q", "-b", "task", str(tree))
    write_files(tree, {"shop/coupons.py": "def rebate(coupon):\n    return 1\n"})
    assert (await code_map.refresh(tree)).parsed == 1
    there, here = caller(code_map.tools(tree)), caller(code_map.tools())
    assert "function rebate" in await there("search", query="rebate")
    assert "Nothing" in await here("search", query="rebate")
    assert "rebate" in await there("outline", path=str(project / "shop/coupons.py"))
    shutil.rmtree(tree)
    with pytest.raises(UserError, match="is gone"):
        await there("overview")
    assert "function discount" in await here("search", query="discount")


async def test_two_processes_build_one_cache_at_once(code_map, folder, tmp_path, events):
    write_files(folder, many_files("lib/m{}.py", 300))
    other = CodeMap(folder, tmp_path / "map-cache", events)
    try:
        summaries = await asyncio.gather(code_map.refresh(), other.refresh())
        assert [(one.files, one.symbols) for one in summaries] == [(304, 304)] * 2
        write_files(folder, {"lib/m7.py": "def renamed():\n    pass\n"})
        for one in (other, code_map):
            assert [hit.path for hit in await one.search("renamed", 5)] == ["lib/m7.py"]
    finally:
        await other.close()


async def test_a_killed_process_is_replaced_and_none_outlives_the_map(code_map):
    await code_map.refresh()
    assert workers()
    for worker in workers():
        # On Windows a launcher and its child both match, and one ends with the other.
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    first = (await asyncio.gather(code_map.refresh(), return_exceptions=True))[0]
    assert not isinstance(first, Exception) or "Ask again" in str(first)
    assert (await code_map.refresh()).files == 4
    await code_map.close()
    assert workers() == []


async def test_a_cancelled_question_leaves_the_next_its_own_answer(code_map):
    abandoned = asyncio.create_task(code_map.search("Cart", 1))
    await asyncio.sleep(0)
    abandoned.cancel()
    assert (await code_map.search("discount", 1))[0].definition.name == "discount"


async def test_a_projects_modules_do_not_run_in_the_maps_process(code_map, folder, monkeypatch):
    write_files(folder, {"pickle.py": "raise SystemExit(1)\n"})
    monkeypatch.chdir(folder)
    assert (await code_map.refresh()).files == 5


async def test_changed_definitions(code_map):
    before = b"class A:\n  def f(self):\n    return 1\n  def g(self): pass\ndef old(): pass\n"
    after = (
        b"def new(): pass\r\n\r\n"
        b"class A:\r\n  def g(self, x): pass\r\n\r\n  def f(self):\r\n    return 2\r\n"
    )
    assert set(await code_map.changed_definitions("a.py", before, after)) == {
        Change("old", "function", "removed"),
        Change("new", "function", "added"),
        Change("A.g", "method", "signature"),
        Change("A.f", "method", "body"),
    }
    assert await code_map.changed_definitions("notes.txt", before, after) == []


async def test_users_of_a_definition_even_once_it_is_removed(code_map, folder):
    files = {
        "unrelated.py": "discount = 3\n",
        "prose.py": "import shop.coupons\n# discount\n",
        "shop/coupons.py": "",
    }
    write_files(folder, files)
    among = [*files, "shop/cart.py", "missing.py"]
    assert await code_map.users("shop/coupons.py", "discount", among) == ["shop/cart.py"]
