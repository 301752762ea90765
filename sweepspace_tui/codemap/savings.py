"""Counts the tokens that the map saves, and those that it costs."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.model import MapAnswer
from sweepspace_tui.codemap.tools import INSTRUCTIONS
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences

BASELINE = "estimated, against reading the same files whole"
SETUP = "setup"
"""Stands in the tool column for the descriptions and instruction that each start pays for."""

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


class Savings:
    """Records each agent's savings, under the name that users see, such as "Forge"."""

    def __init__(
        self, code_map: CodeMap, database: Database, preferences: Preferences, events: Events
    ) -> None:
        self.code_map = code_map
        self._database = database
        self._preferences = preferences
        self._events = events

    async def tools(self, agent: str, folder: Path | None = None) -> list[Tool]:
        """The map's tools for one session of an agent; none if it is switched off."""
        if agent in await self.switched_off():
            return []
        credited: set[tuple[str, bytes]] = set()

        async def meter(tool: str, answer: MapAnswer) -> None:
            baseline = 0
            if (file := answer.instead_of) and (file.path, file.digest) not in credited:
                credited.add((file.path, file.digest))
                baseline = file.tokens
            await self._add(agent, tool, 1, baseline, tokens.estimate(answer.text))

        tools = self.code_map.tools(folder, meter)
        listing = json.dumps([(tool.name, tool.description, tool.input_schema) for tool in tools])
        await self.charge(agent, listing + INSTRUCTIONS)
        return tools

    async def charge(self, agent: str, text: str) -> None:
        """Count what an agent is given as it starts."""
        await self._add(agent, SETUP, 0, 0, tokens.estimate(text))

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
