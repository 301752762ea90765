"""Drops old checkpoints, and frees the space that only they used."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Sequence

from sweepspace_tui.plugins.undo.snapshots import LATEST, ProjectSnapshot, folder_among
from sweepspace_tui.plugins.undo.store import ContentStore
from sweepspace_tui.store.database import Database

KEPT = 100
"""Older turns stay only if they deleted a file, since they may hold its only copy."""
KEPT_DAYS = 14
MAX_KEPT_BYTES = 10 * 1024**3


async def prune(
    store: ContentStore,
    database: Database,
    latest: Sequence[ProjectSnapshot],
    in_turn: Callable[[], bool],
) -> None:
    """Stops once a turn is under way. `latest` has each folder's newest snapshot."""
    stored = await database.rows("SELECT * FROM checkpoints ORDER BY id DESC")
    recent = [row for row in stored if row["at"] >= time.time() - KEPT_DAYS * 24 * 3600]
    kept, keys = await asyncio.to_thread(_within_the_limit, store, recent)
    if in_turn():
        return
    await database.execute(
        "DELETE FROM checkpoints WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(list({row["id"] for row in stored} - {row["id"] for row in kept})),),
    )
    for edit in await database.rows("SELECT old_content, new_content FROM checkpoint_edits"):
        keys |= {key.decode("latin-1") for key in edit if key}
    documents = {LATEST, *(row[side] for row in kept for side in ("tree_before", "tree_after"))}
    await asyncio.to_thread(
        lambda: store.keep_only(documents, keys.union(*map(_reusable, latest)), in_turn)
    )


def _within_the_limit(
    store: ContentStore, newest_first: Sequence[sqlite3.Row]
) -> tuple[list[sqlite3.Row], set[str]]:
    """The checkpoints whose copies fit, and the keys that they need."""
    store.prepare()
    kept, keys, size = list[sqlite3.Row](), set[str](), 0
    for age, row in enumerate(newest_first):
        before, after = (_load(store, row[side]) for side in ("tree_before", "tree_after"))
        if age >= KEPT and before.versions.keys() <= after.versions.keys():
            continue
        versions = *before.versions.values(), *after.versions.values()
        copies = {it.key for it in versions if not it.is_hard_link} - keys
        needed = sum(map(store.size, copies))
        # An older turn that is small still fits, however large the turns after it were.
        if kept and size + needed > MAX_KEPT_BYTES:
            continue
        size += needed
        kept.append(row)
        keys |= copies | {it.key for it in before.versions.values()}
    return kept, keys


def _reusable(latest: ProjectSnapshot) -> set[str]:
    """The keys to keep. Hard links stay only in generated folders, as `gzip` refuses them."""
    return {
        version.key
        for path, version in latest.versions.items()
        if not version.is_hard_link or folder_among(path, latest.generated)
    }


def _load(store: ContentStore, name: str | None) -> ProjectSnapshot:
    return (ProjectSnapshot.load(store, name) if name else None) or ProjectSnapshot()
