"""A live run, with its record and transcript. Changes are emitted at once, and stored soon."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sessions.headless.history import CLOSED
from sweepspace_tui.sessions.headless.spec import RunChanged, RunRecord, RunState
from sweepspace_tui.sessions.headless.transcript import (
    EntryKind,
    EntryState,
    Transcript,
    TranscriptEntry,
    shortened,
)
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import storable, to_row

REFUSAL_CHARACTERS = 2000


class Run:
    """Bots and crew follow, steer and stop it. Its driver and supervisor record what happens."""

    def __init__(self, record: RunRecord, database: Database, events: Events) -> None:
        self.id = record.id
        self.record = self._saved = record
        self.transcript = Transcript(record.id, database, events)
        self.ending: asyncio.Future[tuple[RunState, str]] = (
            asyncio.get_running_loop().create_future()
        )
        """How the run will end, once it has cleaned up."""
        self._database = database
        self._events = events
        self._whispers: list[int] = []
        self._over = asyncio.Event()

    @property
    def entries(self) -> Sequence[TranscriptEntry]:
        return self.transcript.entries

    @property
    def over(self) -> bool:
        return self._over.is_set()

    async def wait(self) -> RunRecord:
        """Returns once all that the run started is gone. Cancelling stops nothing."""
        await self._over.wait()
        return self.record

    async def stop(self) -> RunRecord:
        self.end(RunState.STOPPED, "You stopped this run. Continue picks it up again.")
        return await self.wait()

    async def interrupt(self) -> RunRecord:
        self.end(RunState.INTERRUPTED, CLOSED)
        return await self.wait()

    def update(self, **changes: Any) -> None:
        if (record := replace(self.record, **changes)) != self.record:
            self.record = record
            self._events.emit(RunChanged(record))

    async def record_refusal(self, refusal: Refusal) -> None:
        what, why = [
            shortened(str(storable(await asyncio.to_thread(mask, text))), REFUSAL_CHARACTERS)
            for text in (refusal.what, refusal.why)
        ]
        if all(each.what != what for each in self.record.refused):
            self.update(refused=(*self.record.refused, Refusal(what, why)))

    def end(self, state: RunState, problem: str = "") -> None:
        """Marks the run as ending. Only the first call counts."""
        if not self.ending.done():
            self.ending.set_result((state, problem))

    def ends_well(self) -> bool:
        return self.ending.done() and self.ending.result()[0] is RunState.DONE

    @property
    def has_whispers(self) -> bool:
        return bool(self._whispers)

    def whisper(self, text: str) -> bool:
        """Queues a message for after the next tool call. Returns False if the run is ending."""
        if self.ending.done():
            return False
        self._whispers.append(self.transcript.add(EntryKind.WHISPER, text, EntryState.OPEN))
        return True

    def take_whispers(self) -> list[str]:
        if self.ending.done():
            return []
        taken, self._whispers = self._whispers, []
        for number in taken:
            self.transcript.settle(number, EntryState.DONE)
        return [self.transcript.entries[number].text for number in taken]

    async def save(self) -> None:
        """Writes the record and the transcript to the database."""
        await self.transcript.save()
        if (record := self.record) != self._saved:
            await self._database.update("runs", self.id, **to_row(record))
            self._saved = record

    async def close(self) -> None:
        """Stores how it ended, and wakes those that wait for it."""
        state, problem = self.ending.result()
        for entry in self.transcript.entries:
            if entry.state is EntryState.OPEN:
                self.transcript.settle(entry.number, EntryState.CUT)
        if problem:
            self.transcript.add(EntryKind.NOTE, problem)
        self.record = replace(self.record, state=state, problem=problem, ended_at=time.time())
        try:
            await self.save()
        finally:
            self._events.emit(RunChanged(self.record))
            self._over.set()
