"""Counts the tokens that the map saves, and those that it costs."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.model import LINES_AROUND, MapAnswer
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.moments import AfterTool, Moment, TurnStarted
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences

BASELINE = f"estimated, against grep and reading {LINES_AROUND} lines around each hit"
SETUP = "setup"
"""Stands in the tool column for the descriptions and instruction that each request pays for."""

_SWITCHED_OFF = "map.switched_off"


@dataclass(frozen=True)
class SavingsChanged(Event):
    pass


class SavingsEntry(NamedTuple):
    day: str
    agent: str
    tool: str
    calls: int
    baseline: int
    sent: int


@dataclass(frozen=True)
class Tally:
    calls: int = 0
    baseline: int = 0
    sent: int = 0

    @property
    def saved(self) -> int:
        return self.baseline - self.sent


def total(entries: Iterable[SavingsEntry]) -> Tally:
    columns = zip(*((one.calls, one.baseline, one.sent) for one in entries), strict=True)
    return Tally(*map(sum, columns))


def totals_by(
    entries: Iterable[SavingsEntry], key: Callable[[SavingsEntry], str]
) -> dict[str, Tally]:
    groups: dict[str, list[SavingsEntry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return {name: total(groups[name]) for name in sorted(groups)}


async def read_entries(database: Database) -> list[SavingsEntry]:
    rows = await database.rows(f"SELECT {', '.join(SavingsEntry._fields)} FROM savings")
    return [SavingsEntry(*row) for row in rows]


async def switched_off(preferences: Preferences) -> set[str]:
    names = await preferences.get(_SWITCHED_OFF)
    return set(names) if isinstance(names, list) else set()


def setup_text(tools: Iterable[Tool]) -> str:
    """What every request to the model carries, for it to have the map."""
    from sweepspace_tui.codemap.tools import INSTRUCTIONS

    listing = [(tool.name, tool.description, tool.input_schema) for tool in tools]
    return json.dumps(listing) + INSTRUCTIONS


class SessionMeter:
    """Counts what the map costs and saves in one session of an agent."""

    def __init__(self, add: Callable[[str, int, int, int], Awaitable[None]]) -> None:
        self.tools: list[Tool] = []
        self.setup_tokens = 0
        self._add = add
        self._credited: dict[tuple[str, bytes], set[int]] = {}
        self._reported = self._calls = self._charged = 0

    async def answered(self, tool: str, answer: MapAnswer) -> None:
        baseline = answer.grepped
        for path, digest, lines in answer.instead_of:
            credited = self._credited.setdefault((path, digest), set())
            baseline += sum(cost for line, cost in lines.items() if line not in credited)
            credited.update(lines)
        await self._add(tool, 1, baseline, tokens.estimate(answer.text))
        self._calls += 1
        await self.charge()

    async def on(self, moment: Moment) -> None:
        """Each prompt and each tool's result is followed by a request to the model."""
        if isinstance(moment, TurnStarted | AfterTool):
            self._reported += 1
            await self.charge()

    async def charge(self, requests: int = 0) -> None:
        """Charges for the requests so far, and for `requests` that no moment told of."""
        self._reported += requests
        # An agent without hooks shows only its first request, and those after the map's calls.
        known = max(self._reported, self._calls + 1)
        due, self._charged = known - self._charged, known
        if due:
            await self._add(SETUP, 0, 0, due * self.setup_tokens)


class Savings:
    """Records each agent's savings, under the name that users see, such as "Forge"."""

    def __init__(
        self, code_map: CodeMap, database: Database, preferences: Preferences, events: Events
    ) -> None:
        self.code_map = code_map
        self._database = database
        self._preferences = preferences
        self._events = events

    def meter(self, agent: str) -> SessionMeter:
        return SessionMeter(partial(self._add, agent))

    async def with_tools(self, agent: str, folder: Path | None = None) -> SessionMeter:
        """Starts a session that has the map's tools, and charges for its first request."""
        meter = self.meter(agent)
        meter.tools = self.code_map.tools(folder, meter.answered)
        meter.setup_tokens = tokens.estimate(setup_text(meter.tools))
        await meter.charge()
        return meter

    async def entries(self) -> list[SavingsEntry]:
        return await read_entries(self._database)

    async def switched_off(self) -> set[str]:
        return await switched_off(self._preferences)

    async def switch(self, agent: str, on: bool) -> None:
        """Turns the map on or off for an agent, in every project, from its next start."""
        names = await self.switched_off()
        names = names - {agent} if on else names | {agent}
        await self._preferences.set(_SWITCHED_OFF, sorted(names))
        self._events.emit(SavingsChanged())

    async def _add(self, agent: str, tool: str, calls: int, baseline: int, sent: int) -> None:
        await self._database.execute(
            """INSERT INTO savings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (day, agent, tool)
               DO UPDATE SET calls = calls + excluded.calls, sent = sent + excluded.sent,
                   baseline = baseline + excluded.baseline""",
            (date.today().isoformat(), agent, tool, calls, baseline, sent),
        )
        self._events.emit(SavingsChanged())
