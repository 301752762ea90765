"""`sweepspace map`, `mcp` and `savings`, which need no host."""

import os

from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.support.window import SWEEPSPACE


def test_map_commands(project, sweepspace):
    counts = {"files": 4, "symbols": 4, "parsed": 4, "skipped": {}}
    assert sweepspace.json(project, "map", "index") == counts
    inner = project / "shop"
    assert sweepspace.json(inner, "map", "index")["parsed"] == 0
    total = {"symbol": "Cart.total", "kind": "method", "line": 5, "end_line": 6}
    hits = sweepspace.json(inner, "map", "search", "cart total", "--limit", "1")
    assert hits == [{"path": "shop/cart.py", **total}]
    assert sweepspace.json(inner, "map", "outline", "cart.py")[1] == total
    assert "sum(prices)" in sweepspace.run(inner, "map", "read", "shop/cart.py", "total").stdout
    assert "shop/cart.py" in sweepspace.run(inner, "map", "refs", "coupons.py").stdout
    assert "coupons.py: discount" in sweepspace.json(inner, "map", "overview")["text"]
    ticket = "Coupons are ignored\n\nThe sum of the prices is wrong."
    assert (
        "sum(prices)" in sweepspace.json(inner, "map", "context", ticket, "--budget", "300")["text"]
    )
    assert "found no test" in sweepspace.run(inner, "map", "tests", "cart.py", "total").stdout
    assert "found no test" in sweepspace.run(inner, "map", "tests", "Cart.total").stdout
    assert "Did you mean" in sweepspace.run(inner, "map", "outline", "crat.py", status=1).stderr
    sweepspace.run(inner, "map", "search", "cart", "--limit", "0", status=2)
    assert sweepspace.json(project, "savings")["saved"] == 0
    assert sweepspace.json(project, "status")["running"] is False
    assert sorted(file.name for file in project.iterdir()) == [".git", "README.md", "shop"]


async def test_mcp_over_stdio(folder):
    server = StdioServerParameters(
        command=SWEEPSPACE[0], args=[*SWEEPSPACE[1:], "mcp"], cwd=folder, env=dict(os.environ)
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        assert "code map" in (await session.initialize()).instructions
        names = [tool.name for tool in (await session.list_tools()).tools]
        assert names == ["context", "overview", "search", "outline", "read", "refs", "tests"]
        found = await session.call_tool("read", {"symbol": "discount"})
        assert "SPRING" in found.content[0].text
        assert (await session.call_tool("outline", {"path": "../x.py"})).is_error
