"""Finds text in every pane's scrollback and in every conversation."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.text import one_line
from sweepspace_tui.policy.known_secrets import KnownSecrets
from sweepspace_tui.policy.masking import mask_across_lines, mask_within_lines
from sweepspace_tui.policy.redaction import Redactor
from sweepspace_tui.services import Services
from sweepspace_tui.terminal.history import pattern_for

MAX_WANTED = 500
MOST_HITS = 100
"""From each kind of conversation."""
_MOST_IN_A_PANE = 20
# A secret is recognised only whole, so far more is masked than a hit shows.
_AROUND = 4000
_REST_OF_LINE = 1000
_BEFORE, _SHOWN = 30, 200
_PAGE = 500

_RUNS = """
    SELECT e.rowid, e.run_id AS key, runs.who, e.text || char(10) || e.output AS text
    FROM run_entries AS e JOIN runs ON runs.id = e.run_id
"""
_PANES = "SELECT rowid, pane AS key, kind AS who, text FROM pane_messages AS e"
_CHAT = "SELECT rowid, id AS key, sender AS who, text FROM chat_messages AS e"


@dataclass(frozen=True)
class SearchHit:
    kind: Literal["scrollback", "pane", "task", "bot", "chat"]
    """`pane` is a message of the agent in that pane."""
    id: str | int
    who: str
    text: str
    """The line, or the part of it round the match."""
    context: str
    """The message round the match. Empty in what `find` returns for scrollback."""
    number: int
    """Which match in the scrollback it is, from 0."""


class Search:
    """It reads each pane once, so keep one only for as long as the user is typing."""

    def __init__(self, services: Services) -> None:
        self._services, self._workspace = services, services.workspace
        self._redactor = Redactor(KnownSecrets(self._workspace.root, self._workspace.root))
        self._screens: dict[str, str] = {}

    async def aclose(self) -> None:
        await self._redactor.close()

    async def find(self, wanted: str) -> list[SearchHit]:
        """The newest come first in each source. Case counts if `wanted` has a capital."""
        check_length("A search", wanted, MAX_WANTED)
        if not wanted.strip():
            raise UserError("There is nothing to search for.")
        pattern = pattern_for(wanted)
        hits = await self._in_scrollback(pattern)
        for source in (_PANES, _RUNS, _CHAT):
            hits += await self._in_messages(source, pattern)
        contexts = await self._redactor.redact([hit.context for hit in hits])
        return await asyncio.to_thread(lambda: list(_masked(hits, contexts, pattern)))

    async def _in_scrollback(self, pattern: re.Pattern[str]) -> list[SearchHit]:
        hits: list[SearchHit] = []
        for pane in self._workspace.panes.all():
            if pane.id not in self._screens:
                # Only the event loop may read an emulator, so the others get a turn in between.
                self._screens[pane.id] = pane.emulator.unwrapped()
            found = await asyncio.to_thread(_last_lines, self._screens[pane.id], pattern)
            hits += (SearchHit("scrollback", pane.id, pane.title, *each) for each in found)
        return hits

    async def _in_messages(self, source: str, pattern: re.Pattern[str]) -> list[SearchHit]:
        places, hits = self._places(source), list[SearchHit]()
        async for key, who, found in self._matches(source, pattern):
            if source == _CHAT:
                hits.append(SearchHit("chat", key, f"{who}, in Team chat", *_cut(found), 0))
            elif place := places.get(key):
                kind, owner, name = place
                hits.append(SearchHit(kind, owner, name, *_cut(found), 0))
            if len(hits) == MOST_HITS:
                break
        return hits

    async def _matches(
        self, source: str, pattern: re.Pattern[str]
    ) -> AsyncIterator[tuple[str | int, str, re.Match[str]]]:
        """SQLite folds the case of ASCII alone, so the rows are matched here, a page at a time."""
        before = 2**62
        page = f"{source} WHERE e.rowid < ? ORDER BY e.rowid DESC LIMIT {_PAGE}"
        while rows := await self._services.database.rows(page, (before,)):
            before = rows[-1][0]
            found = await asyncio.to_thread(list, map(pattern.search, (it["text"] for it in rows)))
            for row, match in zip(rows, found, strict=True):
                if match:
                    yield row["key"], row["who"], match

    def _places(
        self, source: str
    ) -> dict[str | int, tuple[Literal["pane", "task", "bot"], str | int, str]]:
        """For each pane or run that can still be shown: where, and under what name."""
        if source == _PANES:
            return {it.id: ("pane", it.id, it.title) for it in self._workspace.panes.all()}
        bots, tasks = self._services.bots, self._services.crew.board.all()
        return {
            **{
                run: ("bot", name, bot.title)
                for name, bot in bots.library.bots.items()
                for run in bots.records.run_ids(name)
            },
            **{
                step.run.id: ("task", task.id, f"{step.role}, task {task.id}")
                for task in tasks
                for step in task.steps
            },
        }


def _last_lines(text: str, pattern: re.Pattern[str]) -> list[tuple[str, str, int]]:
    """The first match in each of the last lines that have one, with its number."""
    firsts, line_end = [], -1
    for number, found in enumerate(pattern.finditer(text)):
        if found.start() > line_end:
            firsts.append((found, number))
            line_end = text.find("\n", found.end()) % (len(text) + 1)
    return [
        (*_cut(found, _REST_OF_LINE), n) for found, n in islice(reversed(firsts), _MOST_IN_A_PANE)
    ]


def _cut(found: re.Match[str], after: int = _AROUND) -> tuple[str, str]:
    """Returns the text up to the match's line, and that with what follows."""
    text, start = found.string, max(found.start() - _AROUND, 0)
    line = max(text.rfind("\n", start, found.start()) + 1, start)
    return text[start:line], text[start : found.end() + after]


def _masked(
    hits: list[SearchHit], contexts: list[str], pattern: re.Pattern[str]
) -> Iterator[SearchHit]:
    """A match inside a secret is no hit, or a search could spell the secret out."""
    for hit, context in zip(hits, contexts, strict=True):
        context = mask_across_lines(context, keep_lines=True)
        # Masking moves the text, so the line is found again by how many come after it.
        after = hit.context.count("\n", len(hit.text))
        line = context.rsplit("\n", after + 1)[-after - 1 :][0]
        line = mask_within_lines(f"\n{line}")[1:]
        if found := pattern.search(line):
            start = max(found.start() - _BEFORE, 0)
            shown = "…" * bool(start) + one_line(line[start : found.end() + _SHOWN])
            context = "" if hit.kind == "scrollback" else mask_within_lines(context)
            yield SearchHit(hit.kind, hit.id, hit.who, shown, context, hit.number)
