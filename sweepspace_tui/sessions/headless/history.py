"""Stored runs, and what a run that continues others must be told about them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sessions.headless.spec import RunRecord, RunState
from sweepspace_tui.sessions.headless.transcript import (
    EntryKind,
    EntryState,
    TranscriptEntry,
    shortened,
    stored_entries,
)
from sweepspace_tui.store.database import Database

RETOLD_CHARACTERS = 60_000
RETOLD_OUTPUT_CHARACTERS = 400
CLOSED = "Sweepspace closed during this run. Continue picks it up where it was."

# A run that met a full disk could not store its own end, so its entries are still open.
_CUT = (EntryState.CUT, EntryState.OPEN)
_SPEAKERS = {EntryKind.PROMPT: "User", EntryKind.WHISPER: "User", EntryKind.REPLY: "You"}


async def stored_record(database: Database, run_id: int) -> RunRecord:
    for record in await database.select(RunRecord, "SELECT * FROM runs WHERE id = ?", (run_id,)):
        return record
    raise UserError(f"There is no run {run_id} in this project.")


async def mark_interrupted(database: Database) -> None:
    """Marks the runs of a host that died as interrupted."""
    async with database.transaction() as writing:
        await writing.execute(
            "UPDATE run_entries SET state = 'cut' WHERE state = 'open'"
            " AND run_id IN (SELECT id FROM runs WHERE ended_at IS NULL)"
        )
        await writing.execute(
            "UPDATE runs SET state = ?, problem = ?, ended_at = started_at WHERE ended_at IS NULL",
            (RunState.INTERRUPTED, CLOSED),
        )


@dataclass(frozen=True)
class History:
    """The runs of one conversation, oldest first."""

    database: Database
    runs: Sequence[RunRecord]
    cut_calls: set[str]
    """Calls whose outcome is unknown, until they are repeated or a run comes to its end."""

    @classmethod
    async def up_to(cls, database: Database, run_id: int | None) -> "History":
        runs = await database.select(
            RunRecord,
            "WITH RECURSIVE chain AS (SELECT * FROM runs WHERE id = ? UNION ALL"
            " SELECT runs.* FROM runs JOIN chain ON runs.id = chain.continues)"
            " SELECT * FROM chain ORDER BY id",
            (run_id and (await stored_record(database, run_id)).id,),
        )
        done = (n for n, record in enumerate(runs) if record.state is RunState.DONE)
        cut: set[str] = set()
        for record in runs[max(done, default=0) :]:
            for entry in await stored_entries(database, record.id):
                if entry.tool and entry.state in _CUT:
                    cut.add(entry.text)
                elif entry.tool and entry.state is not EntryState.REFUSED:
                    cut.discard(entry.text)
        return cls(database, runs, cut)

    def conversation_id(self, brain: str) -> str:
        """Returns the id of the conversation that this brain can resume, if any."""
        heard = self._heard(brain)
        return self.runs[heard - 1].conversation_id if heard else ""

    async def briefing(self, brain: str, resumed: bool, *, with_prompts: bool = True) -> str:
        """Returns a summary of the runs that the model has missed, to go before the prompt.

        A prompt that stands alone needs none of the earlier ones.
        """
        heard = self._heard(brain) if resumed else 0
        missed: list[TranscriptEntry] = []
        cut: list[TranscriptEntry] = []
        for number in range(max(heard - 1, 0), len(self.runs)):
            entries = await stored_entries(self.database, self.runs[number].id)
            missed += entries if number >= heard else ()
            cut += (entry for entry in entries if entry.state in _CUT)
        unheard = [entry for entry in await self._unanswered(heard) if entry not in missed]
        parts = []
        told = (it for it in (*unheard, *missed) if with_prompts or it.kind is not EntryKind.PROMPT)
        if lines := list(filter(None, map(_retold, told))):
            story = shortened("\n\n".join(lines), RETOLD_CHARACTERS)
            parts.append(f"From earlier in this conversation:\n<earlier>\n{story}\n</earlier>")
        if calls := [f"- {entry.tool}: {entry.text}" for entry in cut if entry.tool]:
            parts.append(
                "These calls were cut off, and may or may not have taken effect. Check what "
                "happened before you repeat any of them:\n" + "\n".join(calls)
            )
        return "".join(f"{part}\n\n" for part in parts)

    async def _unanswered(self, heard: int) -> list[TranscriptEntry]:
        """Returns the whispers and unanswered prompts that an interrupted brain may have lost."""
        unanswered: list[TranscriptEntry] = []
        done = (n for n, record in enumerate(self.runs[:heard], 1) if record.state is RunState.DONE)
        for record in self.runs[max(done, default=0) : heard]:
            for entry in await stored_entries(self.database, record.id):
                if entry.kind in (EntryKind.PROMPT, EntryKind.WHISPER):
                    unanswered.append(entry)
                elif entry.kind is not EntryKind.NOTE:
                    unanswered = [each for each in unanswered if each.kind is EntryKind.WHISPER]
        return unanswered

    def _heard(self, brain: str) -> int:
        """How many of the runs the brain's own conversation holds."""
        numbered = enumerate(self.runs, 1)
        return max(
            (n for n, run in numbered if run.conversation_id and run.brain == brain), default=0
        )


def _retold(entry: TranscriptEntry) -> str:
    if entry.kind is EntryKind.TOOL:
        output = shortened(entry.output, RETOLD_OUTPUT_CHARACTERS)
        return f"You called {entry.tool} ({entry.state}): {entry.text}\n{output}".rstrip()
    return f"{_SPEAKERS[entry.kind]}: {entry.text}" if entry.kind in _SPEAKERS else ""
