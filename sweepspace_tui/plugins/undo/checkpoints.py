"""Takes a checkpoint round each turn, keeps the recent ones, and restores from them.

A turn that has ended keeps only the files that changed in it.
"""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import fields
from pathlib import Path

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.diffs import Patch
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.undo import diffs
from sweepspace_tui.plugins.undo.edits import EditLog, EditWatch, FileEdit
from sweepspace_tui.plugins.undo.listing import rows, with_their_folders, worth_keeping
from sweepspace_tui.plugins.undo.records import ChangedFile, Checkpoint, RestoreResult, TurnReview
from sweepspace_tui.plugins.undo.retention import KEPT_DAYS, prune
from sweepspace_tui.plugins.undo.reversal import plan_undo
from sweepspace_tui.plugins.undo.snapshots import (
    LATEST,
    ProjectSnapshot,
    VersionChange,
    folder_among,
    folders_above,
    take_snapshot,
)
from sweepspace_tui.plugins.undo.store import ContentStore
from sweepspace_tui.plugins.undo.targets import save_targets
from sweepspace_tui.plugins.undo.upgrade import upgrade
from sweepspace_tui.plugins.undo.writing import apply_changes
from sweepspace_tui.rules import Scope
from sweepspace_tui.store.database import Database

_TITLE_LENGTH = 120
_COLUMNS = ", ".join(field.name for field in fields(Checkpoint))
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


class Checkpoints:
    """A run calls `begin`, then `protect` before each call, then `finish`."""

    def __init__(self, root: Path, store: Path, database: Database) -> None:
        self._root = Path(os.path.realpath(root))
        self._store = ContentStore(store)
        self._database = database
        self._lock = asyncio.Lock()
        self._starts: dict[int, tuple[str, ProjectSnapshot]] = {}
        """The first snapshot of each turn that is under way, and its name, by run."""

    async def recover(self) -> None:
        """Ends the turns of a host that died, and drops the checkpoints that are too old."""
        async with self._locked():
            stored = await self._database.rows("SELECT * FROM checkpoints")
            for row in stored:
                name = row["tree_before"]
                if not name or row["tree_after"] or row["run_id"] in self._starts:
                    continue
                if start := await asyncio.to_thread(ProjectSnapshot.load, self._store, name):
                    await self._database.execute(
                        "UPDATE checkpoints SET late = 1 WHERE id = ?", (row["id"],)
                    )
                    await self._finish(name, start)
            if stored:
                await self._prune()

    async def begin(self, run_id: int, who: str, title: str) -> EditWatch:
        async with self._locked():
            latest = await asyncio.to_thread(ProjectSnapshot.load, self._store, LATEST)
            start = await self._take(latest or ProjectSnapshot(), ends=False)
            name = await asyncio.to_thread(start.save, self._store)
            log = EditLog(await self._insert(run_id, who, title, name), self._database)
            self._starts[run_id] = name, start
        return EditWatch(self._root, self._store, log)

    async def protect(self, run_id: int, action: Action, scope: Scope) -> list[str]:
        """Saves what a call would remove or overwrite. Returns the files that cannot be saved."""
        if run_id not in self._starts or not (action.write or action.intent is Intent.SHELL):
            return []
        name, start = self._starts[run_id]
        async with self._lock:
            unsaved, changed = await asyncio.to_thread(
                save_targets, action, scope, self._root, start, self._store
            )
            if changed:
                await asyncio.to_thread(start.save, self._store, name)
        return unsaved

    async def finish(self, run_id: int) -> str:
        """Returns a note for the user if files were deleted during the turn."""
        async with self._lock:
            if run_id not in self._starts:
                return ""
            note = await self._finish(*self._starts.pop(run_id))
            await self._prune()
        return note

    async def all(self, run_ids: Collection[int] | None = None) -> list[Checkpoint]:
        """Newest first. A turn is listed once it has ended, and only if something changed."""
        found = await self._database.rows(
            f"SELECT {_COLUMNS} FROM checkpoints WHERE tree_after IS NOT NULL ORDER BY id DESC"
        )
        return [Checkpoint(*row) for row in found if run_ids is None or row["run_id"] in run_ids]

    async def undone(self, run_ids: Collection[int], since: float) -> list[str]:
        """The files that undoing these runs' turns has changed."""
        undos = [each for each in await self.all(run_ids) if each.undoes and each.at >= since]
        reviews = [await self.review(each.id) for each in undos]
        return sorted({file.path for it in reviews for file in it.files if file.ticked})

    async def review(self, checkpoint_id: int) -> TurnReview:
        async with self._locked():
            return (await self._review(checkpoint_id))[0]

    async def patch(self, review: TurnReview, path: str) -> Patch:
        [row] = [file for file in review.files if file.path == path]
        changes = (change for file in review.files for change in file.changes)
        hidden = await asyncio.to_thread(diffs.secret_keys, changes, self._store)
        return await diffs.patch_of(row, self._store, hidden)

    async def restore(
        self, checkpoint_id: int, paths: Collection[str], *, overwrite: bool = False
    ) -> RestoreResult:
        """Keeps all other edits, unless `overwrite` asks for the files as they were."""
        async with self._locked():
            review, start, end, edits = await self._review(checkpoint_id)
            chosen = await asyncio.to_thread(
                lambda: with_their_folders(_chosen(review, paths), start.changes_to(end))
            )
            root, store, turn = self._root, self._store, review.checkpoint
            planned, clashes = await plan_undo(root, store, chosen, edits, overwrite=overwrite)
            if not planned:
                return RestoreResult([], clashes)
            # Recorded first, so that what it replaces can be found even after a crash.
            title = f"Undo of: {turn.title}"
            undo_id = await self._insert(turn.run_id, turn.who, title, "", turn.id)
            await self._record(undo_id, planned, start, end, {})
            made, more = await asyncio.to_thread(apply_changes, root, store, planned)
            done = await self._record(undo_id, made, start, end, {})
            await self._prune()
        return RestoreResult([row.path for row in done], clashes | more, undo_id if done else None)

    @contextlib.asynccontextmanager
    async def _locked(self) -> AsyncIterator[None]:
        async with self._lock:
            await upgrade(self._root, self._store, self._database)
            yield

    async def _review(
        self, checkpoint_id: int
    ) -> tuple[TurnReview, ProjectSnapshot, ProjectSnapshot, dict[str, list[FileEdit]]]:
        turn = next((each for each in await self.all() if each.id == checkpoint_id), None)
        if turn is None:
            raise UserError(
                f"There is no checkpoint {checkpoint_id}. `sweepspace undo` lists them."
            )
        written = await EditLog(turn.id, self._database).by_file()
        edits = _real_edits(written)

        def read() -> tuple[TurnReview, ProjectSnapshot, ProjectSnapshot]:
            start, end = self._load(turn.tree_before), self._load(turn.tree_after)
            files = rows(start, end, edits, all_own=bool(turn.undoes and not written))
            lost = [path for path, each in written.items() if FileEdit(path) in each]
            lost += self._not_held(start.changes_to(end))
            return TurnReview(turn, files, lost), start, end

        return *await asyncio.to_thread(read), edits

    def _not_held(self, changes: Sequence[VersionChange]) -> list[str]:
        """The files whose earlier content is gone. Blocks."""
        return [
            path
            for path, old, new in changes
            if old and not (new and new.key == old.key) and not self._store.holds(old)
        ]

    def _load(self, name: str) -> ProjectSnapshot:
        if snapshot := ProjectSnapshot.load(self._store, name):
            return snapshot
        raise UserError(f"This checkpoint's files are missing from {self._store.folder}.")

    async def _take(self, earlier: ProjectSnapshot, *, ends: bool) -> ProjectSnapshot:
        listed = await Git(self._root).fields(*_IGNORED, ok=(0, 128))
        ignored = {path for path in listed if path.endswith("/")}
        return await asyncio.to_thread(
            take_snapshot, self._root, self._store, ignored, earlier, ends=ends
        )

    async def _insert(
        self, run_id: int, who: str, title: str, start: str, undoes: int | None = None
    ) -> int:
        short_title = one_line(title[: 4 * _TITLE_LENGTH])[:_TITLE_LENGTH]
        return await self._database.execute(
            "INSERT INTO checkpoints (run_id, who, title, at, undoes, tree_before, left_out)"
            " VALUES (?, ?, ?, ?, ?, ?, '[]')",
            (run_id, who, short_title, time.time(), undoes, start),
        )

    async def _finish(self, name: str, start: ProjectSnapshot) -> str:
        [[checkpoint_id]] = await self._database.rows(
            "SELECT id FROM checkpoints WHERE tree_before = ?", (name,)
        )
        end = await self._take(start, ends=True)
        await asyncio.to_thread(end.save, self._store, LATEST)
        edits = _real_edits(await EditLog(checkpoint_id, self._database).by_file())
        changes = await asyncio.to_thread(worth_keeping, start, end, edits)
        files = await self._record(checkpoint_id, changes, start, end, edits)
        lost, notes = set(await asyncio.to_thread(self._not_held, changes)), []
        if deleted := [it.path for it in files if it.status == "deleted" and it.path not in lost]:
            notes.append(
                f"Deleted or moved during this turn: {listing(deleted, 5)}. "
                f"`sweepspace undo {checkpoint_id} PATH` brings one back within {KEPT_DAYS} days."
            )
        if lost:
            notes.append(f"Changed, and too large for undo to hold: {listing(sorted(lost), 5)}.")
        return " ".join(notes)

    async def _record(
        self,
        checkpoint_id: int,
        changes: Sequence[VersionChange],
        start: ProjectSnapshot,
        end: ProjectSnapshot,
        edits: dict[str, list[FileEdit]],
    ) -> list[ChangedFile]:
        """Stores the changes as a finished checkpoint, or drops it if there are none."""

        def save() -> tuple[str, str, list[ChangedFile]]:
            folders = set[str](), start.generated | end.generated, start.ignored | end.ignored
            before = ProjectSnapshot({it.path: it.old for it in changes if it.old}, *folders)
            after = ProjectSnapshot({it.path: it.new for it in changes if it.new})
            return before.save(self._store), after.save(self._store), rows(before, after, edits)

        if not changes:
            await self._database.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint_id,))
            return []
        before, after, files = await asyncio.to_thread(save)
        await self._database.execute(
            "UPDATE checkpoints SET tree_before = ?, tree_after = ?, files = ? WHERE id = ?",
            (before, after, len(files), checkpoint_id),
        )
        return files

    async def _prune(self) -> None:
        # A turn under way has saved files that nothing on disk names yet.
        if not self._starts:
            await prune(self._store, self._database)


def _real_edits(written: dict[str, list[FileEdit]]) -> dict[str, list[FileEdit]]:
    real = {path: [it for it in each if it.old != it.new] for path, each in written.items()}
    return {path: each for path, each in real.items() if each}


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
