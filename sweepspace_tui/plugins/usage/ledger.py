"""Stores the reports of all projects, and adds them up."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from sweepspace_tui.core.events import Event
from sweepspace_tui.core.usage import PlanLimit, Reported, UsageReport
from sweepspace_tui.plugins.usage.prices import list_price
from sweepspace_tui.sessions.session import Owner
from sweepspace_tui.store.database import Database

Grouping = Literal["who", "day", "project"]

_GROUPS = {
    "who": "kind, key ORDER BY newest DESC",
    "day": "day ORDER BY day DESC",
    "project": "project ORDER BY newest DESC",
}


@dataclass(frozen=True)
class UsageChanged(Event):
    pass


@dataclass(frozen=True)
class Total:
    name: str
    """That of the pane, task or bot, or the day, or the project's folder."""
    kind: str = ""
    key: str = ""
    tokens: int | None = None
    """None is unknown, here and in the next two."""
    cached: int | None = None
    cost: float | None = None
    estimated: bool = False
    """Some of the cost comes from a price list."""
    tokens_partial: bool = False
    """Some of what it adds up is unknown, so the real figure may be higher."""
    cost_partial: bool = False


class Ledger:
    def __init__(self, root: Path, shared: Database) -> None:
        self._project, self._database = str(root), shared

    async def add(self, owner: Owner, reported: Sequence[Reported]) -> None:
        reports = {it.id: it for it in reported if isinstance(it, UsageReport)}.values()
        priced = [it for it in reports if it.cost is None and it.model]
        prices = await asyncio.to_thread(lambda: {it.id: list_price(it) for it in priced})
        async with self._database.transaction() as database:
            for it in reports:
                day, price = date.fromtimestamp(it.at).isoformat(), prices.get(it.id)
                figures = it.tokens, it.cache_read, it.cost or price, price is not None
                await database.execute(
                    "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                    " SET tokens = excluded.tokens, cached = excluded.cached, usd = excluded.usd"
                    " WHERE excluded.tokens >= tokens",
                    (it.id, self._project, *owner, day, *figures),
                )
            limits = {it.minutes: it for it in reported if isinstance(it, PlanLimit)}
            for limit in limits.values():
                await database.insert("plan_limits", replace=True, **vars(limit))

    async def add_unknown(self, owner: Owner) -> None:
        """Records that the owner worked today and reported no usage."""
        day = date.today().isoformat()
        await self._database.execute(
            "INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL, 0)",
            (f"{self._project} {owner.kind} {owner.key} {day}", self._project, *owner, day),
        )

    async def totals(self, by: Grouping, only: Owner | None = None) -> list[Total]:
        """Newest first. Only those by project go beyond this project."""
        where, values = ("1", []) if by == "project" else ("project = ?", [self._project])
        if only:
            where, values = f"{where} AND kind = ? AND key = ?", [*values, only.kind, only.key]
        # Beside MAX(), SQLite takes the plain columns from that row, so the name is the newest.
        rows = await self._database.rows(
            f"SELECT {by}, kind, key, SUM(tokens), SUM(cached), SUM(usd), SUM(estimated),"
            " COUNT(*) - COUNT(tokens), COUNT(*) - COUNT(usd), MAX(rowid) AS newest"
            f" FROM usage WHERE {where} GROUP BY {_GROUPS[by]}",
            values,
        )
        return [
            Total(
                name,
                kind if by == "who" else "",
                key if by == "who" else "",
                tokens=tokens,
                cached=cached,
                cost=cost and round(cost, 6),
                estimated=bool(estimated),
                tokens_partial=bool(no_tokens and tokens is not None),
                cost_partial=bool(no_cost and cost is not None),
            )
            for name, kind, key, tokens, cached, cost, estimated, no_tokens, no_cost, _ in rows
        ]

    async def limits(self) -> list[PlanLimit]:
        """Those that have not been reset since they were reported."""
        current = "SELECT * FROM plan_limits WHERE resets_at > ? ORDER BY plan, minutes"
        return await self._database.select(PlanLimit, current, (time.time(),))
