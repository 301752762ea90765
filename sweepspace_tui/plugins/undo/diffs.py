"""The patch of one row of a checkpoint, for the user or for a model."""

import asyncio
import os
from collections.abc import Iterable
from pathlib import Path

from sweepspace_tui.core.secrets import MAX_SECRET_BYTES, has_secret_name, is_secret
from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.core.text import count
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.diffs import PATCH_BYTES, Patch
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.plugins.undo.records import ChangedFile
from sweepspace_tui.plugins.undo.snapshots import VersionChange
from sweepspace_tui.plugins.undo.store import ContentStore

_DIFF = ("diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--")


def secret_keys(changes: Iterable[VersionChange], store: ContentStore) -> set[str]:
    """The contents of the secret files, which stay hidden if they were moved to another name."""

    def holds_secret(path: str, key: str) -> bool:
        content = read_start(Path(store.path(key)), MAX_SECRET_BYTES + 1)
        return is_secret(path, content, tracked=False)

    named = ((path, sides) for path, *sides in changes if has_secret_name(path))
    return {it.key for path, sides in named for it in sides if it and holds_secret(path, it.key)}


async def patch_of(row: ChangedFile, store: ContentStore, hidden: set[str]) -> Patch:
    """Where no lines can be shown, the patch is one sentence that says why."""
    if row.path.endswith("/"):
        names = [change.path.removeprefix(row.path) for change in row.changes]
        return Patch(f"{count(len(names), 'file')} in this folder: {listing(names)}.\n", False)
    [(path, old, new)] = row.changes
    files = [side for side in (old, new) if side and not side.is_folder]
    if any(side.key in hidden for side in files):
        return Patch("It may hold keys or passwords, so its content is not shown.\n", False)
    if not await asyncio.to_thread(lambda: all(map(store.is_comparable, files))):
        return Patch("It is too large to compare.\n", False)
    empty = await asyncio.to_thread(store.save_bytes, b"")
    sides = (store.path((side and side.key) or empty) for side in (old, new))
    git = Git(store.folder, {"core.autocrlf": "false", "core.attributesFile": os.devnull})
    output = (await git.run(*_DIFF, *sides, ok=(0, 1))).stdout
    _, start, hunks = output.partition(b"\n@@ ")
    if not hunks:
        modes = old and new and old.mode != new.mode and (old.mode & 0o7777, new.mode & 0o7777)
        said = "Its mode went from {:o} to {:o}.".format(*modes) if modes else ""
        return Patch(f"{said or 'No lines of text to show.'}\n", False)
    before, after = f"a/{plain_path(path)}", f"b/{plain_path(path)}"
    header = f"diff --git {before} {after}\n--- {before if old else '/dev/null'}\n"
    header += f"+++ {after if new else '/dev/null'}"
    text = (start + hunks)[:PATCH_BYTES].decode(errors="replace")
    return Patch(header + text, len(hunks) > PATCH_BYTES)
