"""A run's messages and tool calls, emitted as they happen and stored."""

import asyncio
from dataclasses import dataclass, replace
from enum import StrEnum

from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import to_row

MAX_KEPT_CHARACTERS = 20_000


class EntryKind(StrEnum):
    PROMPT = "prompt"
    WHISPER = "whisper"
    REPLY = "reply"
    TOOL = "tool"
    NOTE = "note"
    """From Sweepspace itself: a retry, a change of model, why the run ended."""


class EntryState(StrEnum):
    OPEN = "open"
    """A reply that still grows, a tool that runs or waits for its card, a queued whisper."""
    DONE = "done"
    FAILED = "failed"
    REFUSED = "refused"
    CUT = "cut"
    """The run ended first: a tool's outcome is unknown, a whisper was never delivered."""


@dataclass(frozen=True)
class TranscriptEntry:
    number: int
    """Its index in the transcript."""
    kind: EntryKind
    state: EntryState
    text: str
    """For a tool: its command, path or address."""
    tool: str = ""
    detail: str = ""
    """The rest of a tool's request, such as a diff."""
    output: str = ""


@dataclass(frozen=True)
class EntryChanged(Event):
    """The entry is new, or replaces the one with its number."""

    run_id: int
    entry: TranscriptEntry


class Transcript:
    def __init__(self, run_id: int, database: Database, events: Events) -> None:
        self.entries: list[TranscriptEntry] = []
        self._run_id = run_id
        self._database = database
        self._events = events
        self._unsaved: set[int] = set()

    def add(
        self,
        kind: EntryKind,
        text: str,
        state: EntryState = EntryState.DONE,
        tool: str = "",
        detail: str = "",
    ) -> int:
        number = len(self.entries)
        self.entries.append(TranscriptEntry(number, kind, state, text, tool, shortened(detail)))
        self._changed(number)
        return number

    def extend(self, number: int, text: str) -> None:
        entry = self.entries[number]
        self.entries[number] = replace(entry, text=entry.text + text)
        self._changed(number)

    def reword(self, number: int, text: str) -> None:
        self.entries[number] = replace(self.entries[number], text=text)
        self._changed(number)

    def settle(self, number: int, state: EntryState, output: str = "") -> None:
        self.entries[number] = replace(self.entries[number], state=state, output=shortened(output))
        self._changed(number)

    async def save(self) -> None:
        if not self._unsaved:
            return
        async with self._database.transaction() as database:
            saving = [self.entries[number] for number in self._unsaved]
            for entry in await asyncio.to_thread(lambda: list(map(_masked, saving))):
                row = to_row(entry)
                await database.insert("run_entries", replace=True, run_id=self._run_id, **row)
        self._unsaved -= {entry.number for entry in saving if entry is self.entries[entry.number]}

    def _changed(self, number: int) -> None:
        self._unsaved.add(number)
        self._events.emit(EntryChanged(self._run_id, self.entries[number]))


def _masked(entry: TranscriptEntry) -> TranscriptEntry:
    """Masks keys in a tool's entry. Masking prompts and replies would spoil their code."""
    if entry.kind is not EntryKind.TOOL:
        return entry
    return replace(
        entry, text=mask(entry.text), detail=mask(entry.detail), output=mask(entry.output)
    )


async def stored_entries(database: Database, run_id: int) -> list[TranscriptEntry]:
    of_run = "SELECT * FROM run_entries WHERE run_id = ? ORDER BY number"
    return await database.select(TranscriptEntry, of_run, (run_id,))


def shortened(text: str, limit: int = MAX_KEPT_CHARACTERS) -> str:
    """Cuts the middle out of a long text, since a command's result is often its last line."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
