"""Moves the checkpoints that 0.1.0 kept as git trees into the content store."""

import asyncio
import json
import os
import sqlite3
import stat
from pathlib import Path

from sweepspace_tui.git.command import Git, GitError
from sweepspace_tui.plugins.undo.snapshots import ProjectSnapshot, folders_above
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion
from sweepspace_tui.store.database import Database

_BLOBS_AT_ONCE = 50


async def upgrade(root: Path, store: ContentStore, database: Database) -> None:
    """Does nothing once the git repository is gone. It can be cut off and started again."""
    if not await asyncio.to_thread((store.folder / "HEAD").exists):
        return
    await asyncio.to_thread(store.prepare)
    git = Git(store.folder, variables={"GIT_DIR": str(store.folder)})
    for row in await database.rows("SELECT * FROM checkpoints WHERE length(tree_before) = 40"):
        try:
            await _move(row, root, git, store, database)
        except GitError:
            if await git.succeeds("cat-file", "-e", row["tree_before"]):
                raise
    await asyncio.to_thread(store.drop_all_else)


async def _move(
    row: sqlite3.Row, root: Path, git: Git, store: ContentStore, database: Database
) -> None:
    trees = [await _tree(git, tree) for tree in (row["tree_before"], row["tree_after"]) if tree]
    same = trees[0].items() & trees[1].items() if row["tree_after"] else set()
    changed = [dict(tree.items() - same) for tree in trees]
    keys = await _copy_blobs(git, store, [blob for tree in changed for _, blob in tree.values()])
    edits = await database.rows(
        "SELECT * FROM checkpoint_edits WHERE checkpoint_id = ?", (row["id"],)
    )

    def snapshot(files: dict[str, tuple[str, str]], other: dict[str, tuple[str, str]]) -> str:
        versions = {
            path: FileVersion(_mode(root / path, kind), keys[blob])
            for path, (kind, blob) in files.items()
        }
        folders = {folder for path in other for folder in folders_above(path)}
        for folder in {each for path in files for each in folders_above(path)} - folders:
            versions[folder[:-1]] = FileVersion(_mode(root / folder, "40755"), "")
        left_out = set(json.loads(row["left_out"]))
        return ProjectSnapshot(versions, left_out | {it.rstrip("/") for it in left_out}).save(store)

    def columns(edit: sqlite3.Row, side: str) -> tuple[str | None, bytes | None]:
        if not (kind := edit[f"{side}_kind"]):
            return None, None
        mode = _mode(root / os.fsdecode(edit["path"]), kind)
        return f"{mode:o}", store.save_bytes(edit[f"{side}_content"]).encode()

    before = await asyncio.to_thread(snapshot, changed[0], trees[1] if trees[1:] else {})
    after = await asyncio.to_thread(snapshot, changed[1], trees[0]) if trees[1:] else None
    moved = await asyncio.to_thread(
        lambda: [(*columns(edit, "old"), *columns(edit, "new"), edit["id"]) for edit in edits]
    )
    async with database.transaction() as writing:
        await writing.update("checkpoints", row["id"], tree_before=before, tree_after=after)
        for values in moved:
            await writing.execute(
                "UPDATE checkpoint_edits"
                " SET old_kind = ?, old_content = ?, new_kind = ?, new_content = ? WHERE id = ?",
                values,
            )


async def _tree(git: Git, tree: str) -> dict[str, tuple[str, str]]:
    """Each file's git mode and blob."""
    lines = await git.fields("ls-tree", "-r", "-z", tree)
    return {line[53:]: (line[:6], line[12:52]) for line in lines}


async def _copy_blobs(git: Git, store: ContentStore, blobs: list[str]) -> dict[str, str]:
    """Returns each blob's key."""
    keys = dict.fromkeys(blobs, "missing")
    for at in range(0, len(blobs), _BLOBS_AT_ONCE):
        for blob, content in (await git.blobs(blobs[at : at + _BLOBS_AT_ONCE])).items():
            keys[blob] = await asyncio.to_thread(store.save_bytes, content)
    return keys


def _mode(path: Path, kind: str) -> int:
    """Git knew only whether a file runs, so the other permissions are those that it has now."""
    mode, telling = int(kind, 8), 0o170000 | (stat.S_IXUSR if os.name == "posix" else 0)
    try:
        now = path.lstat().st_mode
    except OSError:
        return mode
    return now if now & telling == mode & telling else mode
