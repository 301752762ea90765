"""Reads a stored turn back: what changed in it, and by whom."""

import asyncio
import os
from collections.abc import Sequence
from typing import NamedTuple

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.plugins.undo.edits import EditLog, FileEdit
from sweepspace_tui.plugins.undo.listing import rows
from sweepspace_tui.plugins.undo.records import (
    Checkpoint,
    TurnReview,
)
from sweepspace_tui.plugins.undo.snapshots import (
    ProjectSnapshot,
    VersionChange,
)
from sweepspace_tui.plugins.undo.store import ContentStore
from sweepspace_tui.store.database import Database


class StoredTurn(NamedTuple):
    review: TurnReview
    start: ProjectSnapshot
    end: ProjectSnapshot
    edits: dict[str, list[FileEdit]]

    @property
    def untooled(self) -> set[str]:
        """The edited files that no edit tool wrote."""
        return {
            path for path, each in self.edits.items() if all(it.source != "tool" for it in each)
        }


async def read_turn(turn: Checkpoint, store: ContentStore, database: Database) -> StoredTurn:
    written = await EditLog(turn.id, database).by_file()
    edits = real_edits(written)
    commanded = {path for path, each in edits.items() if any(it.source != "tool" for it in each)}
    unsure, others = await _not_its_own(turn, database)
    by_user = not written and bool(turn.undoes or not turn.key)

    def read() -> StoredTurn:
        start, end = _load(store, turn.tree_before), _load(store, turn.tree_after)
        for path, *sides in start.changes_to(end):
            # Only files are logged, so the log lacks a part of such a change.
            if any(side and side.is_folder for side in sides):
                edits.pop(path, None)
        files = rows(start, end, edits, all_own=by_user)
        lost = [path for path, each in written.items() if FileEdit(path) in each]
        lost += not_held(store, start.changes_to(end))
        return StoredTurn(
            TurnReview(turn, files, lost, commanded, unsure, others), start, end, edits
        )

    return await asyncio.to_thread(read)


async def _not_its_own(
    turn: Checkpoint, database: Database
) -> tuple[set[str], dict[str, list[str]]]:
    """The files that a turn only may have changed, and who else changed files meanwhile."""
    found = await database.rows(
        "SELECT DISTINCT path, who, checkpoint_id = ?1 AS own FROM checkpoint_edits"
        " JOIN checkpoints ON checkpoints.id = checkpoint_id"
        " WHERE folder = ?2 AND checkpoint_edits.at BETWEEN ?3 AND ?4"
        " AND (checkpoint_id = ?1) = (source = 'unsure')",
        (turn.id, turn.folder, turn.at, turn.ended),
    )
    others: dict[str, list[str]] = {}
    for path, who, own in found:
        if not own:
            others.setdefault(os.fsdecode(path), []).append(who)
    return {os.fsdecode(path) for path, _, own in found if own}, others


def not_held(store: ContentStore, changes: Sequence[VersionChange]) -> list[str]:
    """The files whose earlier content is gone. Blocks."""
    return [
        path
        for path, old, new in changes
        if old and not (new and new.key == old.key) and not store.holds(old)
    ]


def _load(store: ContentStore, name: str) -> ProjectSnapshot:
    if snapshot := ProjectSnapshot.load(store, name):
        return snapshot
    raise UserError(f"This checkpoint's files are missing from {store.folder}.")


def real_edits(written: dict[str, list[FileEdit]]) -> dict[str, list[FileEdit]]:
    real = {path: [it for it in each if it.old != it.new] for path, each in written.items()}
    return {path: each for path, each in real.items() if each}
