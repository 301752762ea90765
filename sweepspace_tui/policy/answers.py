"""What Always allow has remembered in this project."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from sweepspace_tui.core.actions import Allowance
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.rules import Scope
from sweepspace_tui.rules.written import slug
from sweepspace_tui.store.database import Database


def identity(scope: Scope) -> str:
    """Returns the key for a bot's answers. A project's bot is keyed by its file's content."""
    name = slug(scope.bot)
    return f"project:{name}@{scope.project_file}" if scope.project_file else name


@dataclass(frozen=True)
class Remembered:
    bot: str
    who: str
    allowance: Allowance
    at: float


@dataclass(frozen=True)
class AnswersChanged(Event):
    pass


class Answers:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    async def keys(self, bot: str) -> frozenset[str]:
        rows = await self._database.rows("SELECT allowance FROM answers WHERE bot = ?", (bot,))
        return frozenset(row["allowance"] for row in rows)

    async def all(self) -> list[Remembered]:
        rows = await self._database.rows("SELECT * FROM answers ORDER BY who, label")
        return [
            Remembered(row["bot"], row["who"], Allowance(row["allowance"], row["label"]), row["at"])
            for row in rows
        ]

    async def remember(self, bot: str, who: str, allowances: Iterable[Allowance]) -> None:
        async with self._database.transaction() as database:
            for allowance in allowances:
                await database.execute(
                    "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?)",
                    (bot, allowance.key, who, allowance.label, time.time()),
                )
        self._events.emit(AnswersChanged())

    async def revoke(self, answer: Remembered) -> None:
        await self._database.execute(
            "DELETE FROM answers WHERE bot = ? AND allowance = ?",
            (answer.bot, answer.allowance.key),
        )
        self._events.emit(AnswersChanged())
