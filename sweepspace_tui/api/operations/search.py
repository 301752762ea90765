"""Searches the panes and conversations."""

from contextlib import aclosing

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.api.search import Search
from sweepspace_tui.services import Services


class HitInfo(Result):
    kind: str
    id: str | int
    who: str
    text: str


@operation("search.find")
async def find(services: Services, *, text: str) -> list[HitInfo]:
    async with aclosing(Search(services)) as search:
        return list(map(HitInfo.of, await search.find(text)))
