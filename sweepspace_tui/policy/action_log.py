"""The log behind What it did: every action of every run, with the rule that decided it."""

import asyncio
import json
import math
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.policy.asks import Answer, Choice
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.store.database import Database

_ANSWERED = {
    Choice.ONCE: "allowed once",
    Choice.RUN: "allowed for run",
    Choice.ALWAYS: "always allowed",
    Choice.DENY: "denied",
}
_DECIDED = {Do.ALLOW: "allowed", Do.ASK: "not answered", Do.BLOCK: "blocked"}


@dataclass(frozen=True)
class LogEntry:
    id: int
    run_id: int
    at: float
    who: str
    intent: Intent
    write: bool
    tool: str
    text: str
    do: Do
    rule: str
    reason: str
    choice: Choice | None
    note: str

    @property
    def allowed(self) -> bool:
        return self.do is Do.ALLOW or (self.do is Do.ASK and self.choice not in (None, Choice.DENY))

    @property
    def outcome(self) -> str:
        return _ANSWERED[self.choice] if self.do is Do.ASK and self.choice else _DECIDED[self.do]


@dataclass(frozen=True)
class ActionLogged(Event):
    run_id: int
    entry_id: int


class ActionLog:
    """Holds no diffs or file contents, and masks keys in all that it does hold."""

    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    async def entries(self, run_ids: Iterable[int], *, since: int = 0) -> list[LogEntry]:
        """Returns a run's entries, oldest first, starting at the id `since`."""
        rows = await self._database.rows(
            "SELECT * FROM actions WHERE run_id IN (SELECT value FROM json_each(?)) AND id >= ? "
            "ORDER BY id",
            (json.dumps(list(run_ids)), since),
        )
        return list(map(_entry, rows))

    async def latest(
        self, run_ids: Iterable[int], count: int, *, before: LogEntry | None = None
    ) -> list[LogEntry]:
        """Returns the last `count` entries of consecutive runs, oldest first."""
        wanted = [run_id for run_id in run_ids if not before or run_id <= before.run_id]
        # This is the order of the index, so no more rows are read than are returned.
        rows = await self._database.rows(
            "SELECT * FROM actions WHERE run_id IN (SELECT value FROM json_each(?)) AND id < ? "
            "ORDER BY run_id DESC, id DESC LIMIT ?",
            (json.dumps(wanted), before.id if before else math.inf, count),
        )
        return list(map(_entry, reversed(rows)))

    async def add(self, run_id: int, who: str, action: Action, decision: Decision) -> int:
        text, rule, reason = await _storable(action.text, decision.rule, decision.reason)
        entry_id = await self._database.execute(
            "INSERT INTO actions (run_id, at, who, intent, writes, tool, text, verdict, rule, "
            "reason) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(run_id, time.time(), who, action.intent, action.write, action.tool),
                *(text, decision.do, rule, reason),
            ),
        )
        self._events.emit(ActionLogged(run_id, entry_id))
        return entry_id

    async def settle(
        self, run_id: int, entry_id: int, decision: Decision, answer: Answer | None
    ) -> None:
        """Records how an ask ended."""
        rule, reason, note = await _storable(
            decision.rule, decision.reason, answer.note if answer else ""
        )
        await self._database.execute(
            "UPDATE actions SET verdict = ?, rule = ?, reason = ?, choice = ?, note = ? "
            "WHERE id = ?",
            (decision.do, rule, reason, answer.choice if answer else None, note, entry_id),
        )
        self._events.emit(ActionLogged(run_id, entry_id))


def _entry(row: sqlite3.Row) -> LogEntry:
    return LogEntry(
        id=row["id"],
        run_id=row["run_id"],
        at=row["at"],
        who=row["who"],
        intent=Intent(row["intent"]),
        write=bool(row["writes"]),
        tool=row["tool"],
        text=row["text"],
        do=Do(row["verdict"]),
        rule=row["rule"],
        reason=row["reason"],
        choice=Choice(row["choice"]) if row["choice"] else None,
        note=row["note"],
    )


async def _storable(*texts: str) -> list[str]:
    # JSON from a model can hold lone surrogates, which SQLite refuses.
    return await asyncio.to_thread(
        lambda: [mask(text).encode(errors="backslashreplace").decode() for text in texts]
    )
