"""Works out which files a restore changes, and to what. It writes none of them."""

import asyncio
from collections.abc import Collection, Mapping
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.undo.listing import with_their_folders
from sweepspace_tui.plugins.undo.records import (
    TurnReview,
)
from sweepspace_tui.plugins.undo.reversal import plan_undo
from sweepspace_tui.plugins.undo.review import StoredTurn
from sweepspace_tui.plugins.undo.snapshots import (
    VersionChange,
    folder_among,
    folders_above,
    save_file,
)
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion


async def plan_restore(
    turn: StoredTurn,
    root: Path,
    store: ContentStore,
    paths: Collection[str],
    whole: Collection[str],
    overwrite: bool,
) -> tuple[list[VersionChange], dict[str, str]]:
    """Also returns the clashes. The files in `whole` lose all their changes during the turn."""
    edits = {path: it for path, it in turn.edits.items() if path not in whole}
    chosen = await asyncio.to_thread(
        lambda: with_their_folders(_chosen(turn.review, paths), turn.start.changes_to(turn.end))
    )
    if not await asyncio.to_thread(root.is_dir):
        raise UserError(f"This turn was in {root}, which is gone.")
    return await plan_undo(root, store, chosen, edits, overwrite=overwrite)


def plan_replacement(
    root: Path, store: ContentStore, wanted: Mapping[str, tuple[int, bytes] | None]
) -> list[VersionChange]:
    """Saves both versions of each file. Blocks."""
    store.prepare()
    changes = []
    for path, file in wanted.items():
        now = save_file(root, path, store)
        if now and not store.holds(now):
            raise UserError(f"{listing([path])} is too large to save first.")
        new = file and FileVersion(file[0], store.save_bytes(file[1]))
        changes += [VersionChange(path, now, new)] if now != new else []
    return changes


def _chosen(review: TurnReview, paths: Collection[str]) -> set[str]:
    """The changed files that `paths` mean. Each is a row, a file in a row, or a folder."""
    by_row = {file.path: [change.path for change in file.changes] for file in review.files}
    changed = {path for each in by_row.values() for path in each}
    chosen = {each for path in paths for each in by_row.get(path, [path]) if each in changed}
    folders = {f"{path}/" for path in paths if path not in by_row}
    below = {path: folder for path in changed if (folder := folder_among(path, folders))}
    found = {above for path in below for above in folders_above(path)}
    if unknown := [it for it in paths if not (it in by_row or it in changed or f"{it}/" in found)]:
        raise UserError(f"Checkpoint {review.checkpoint.id} has no change to {listing(unknown)}.")
    return chosen | below.keys()
