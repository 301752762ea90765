"""The log behind What it did: every action of every run, with the rule that decided it."""

import asyncio
import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.policy.asks import Answer, Choice
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import COLUMN, to_row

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
    write: bool = field(metadata={COLUMN: "writes"})
    tool: str
    text: str
    do: Do = field(metadata={COLUMN: "verdict"})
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
        return await self._database.select(
            LogEntry,
            "SELECT * FROM actions WHERE run_id IN (SELECT value FROM json_each(?)) AND id >= ? "
            "ORDER BY id",
            (json.dumps(list(run_ids)), since),
        )

    async def latest(
        self, run_ids: Iterable[int], count: int, *, before: LogEntry | None = None
    ) -> list[LogEntry]:
        """Returns the last `count` entries of consecutive runs, oldest first."""
        wanted = [run_id for run_id in run_ids if not before or run_id <= before.run_id]
        # This is the order of the index, so no more rows are read than are returned.
        rows = await self._database.select(
            LogEntry,
            "SELECT * FROM actions WHERE run_id IN (SELECT value FROM json_each(?)) AND id < ? "
            "ORDER BY run_id DESC, id DESC LIMIT ?",
            (json.dumps(wanted), before.id if before else math.inf, count),
        )
        return rows[::-1]

    async def after(self, run_ids: Iterable[int], count: int, entry: LogEntry) -> list[LogEntry]:
        """Returns the `count` entries of consecutive runs that follow `entry`, oldest first."""
        return await self._database.select(
            LogEntry,
            "SELECT * FROM actions WHERE run_id IN (SELECT value FROM json_each(?)) AND id > ? "
            "ORDER BY run_id, id LIMIT ?",
            (json.dumps([it for it in run_ids if it >= entry.run_id]), entry.id, count),
        )

    async def add(self, run_id: int, who: str, action: Action, decision: Decision) -> int:
        text, rule, reason = await _storable(action.text, decision.rule, decision.reason)
        entry = LogEntry(
            0, run_id, time.time(), who, action.intent, action.write, action.tool, text,
            decision.do, rule, reason, None, "",
        )  # fmt: skip
        entry_id = await self._database.insert("actions", **to_row(entry, "id"))
        self._events.emit(ActionLogged(run_id, entry_id))
        return entry_id

    async def settle(
        self, run_id: int, entry_id: int, decision: Decision, answer: Answer | None
    ) -> None:
        """Records how an ask ended."""
        rule, reason, note = await _storable(
            decision.rule, decision.reason, answer.note if answer else ""
        )
        values = {"verdict": decision.do, "choice": answer.choice if answer else None}
        await self._database.update(
            "actions", entry_id, rule=rule, reason=reason, note=note, **values
        )
        self._events.emit(ActionLogged(run_id, entry_id))


async def _storable(*texts: str) -> list[str]:
    # JSON from a model can hold lone surrogates, which SQLite refuses.
    return await asyncio.to_thread(
        lambda: [mask(text).encode(errors="backslashreplace").decode() for text in texts]
    )
