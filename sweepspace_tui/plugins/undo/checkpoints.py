"""Takes a checkpoint round each turn, keeps the recent ones, and restores from them.

A turn that has ended keeps only the files that changed in it.
"""

import asyncio
import contextlib
import os
import time
from collections import ChainMap
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from operator import eq
from pathlib import Path
from typing import Any, NamedTuple

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.diffs import Patch
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.undo import diffs
from sweepspace_tui.plugins.undo.commands import CommandWatch
from sweepspace_tui.plugins.undo.edits import EDIT_COLUMNS, EditLog, FileEdit
from sweepspace_tui.plugins.undo.listing import rows, with_their_folders, worth_keeping
from sweepspace_tui.plugins.undo.records import (
    PARTIAL,
    ChangedFile,
    Checkpoint,
    RestoreResult,
    TurnKey,
    TurnReview,
)
from sweepspace_tui.plugins.undo.retention import KEPT_DAYS, prune
from sweepspace_tui.plugins.undo.reversal import plan_undo
from sweepspace_tui.plugins.undo.snapshots import (
    LATEST,
    ProjectSnapshot,
    VersionChange,
    folder_among,
    folders_above,
    save_file,
    take_snapshot,
)
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion
from sweepspace_tui.plugins.undo.targets import save_targets, written_by
from sweepspace_tui.plugins.undo.turn import TurnWatch
from sweepspace_tui.plugins.undo.upgrade import upgrade
from sweepspace_tui.plugins.undo.writing import apply_changes
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.rules import Scope
from sweepspace_tui.store.database import Database

_TITLE_LENGTH = 120
# A secret is recognised only whole, so more is masked than is kept.
_MASKED_LENGTH = 4000
_COLUMNS = ", ".join(each.name for each in fields(Checkpoint))
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
YOU = "you"


@dataclass(eq=False)
class OpenTurn:
    key: TurnKey
    root: Path
    name: str
    """That of its first snapshot."""
    watch: TurnWatch
    taking: asyncio.Task[None] = field(init=False)
    start: ProjectSnapshot | None = None
    has_ended: bool = False


class LoggedEdit(NamedTuple):
    edit: FileEdit
    checkpoint: int
    who: str
    key: TurnKey
    title: str


class Checkpoints:
    """A turn calls `begin`, then `protect` before each call, then `finish`.

    One that must not wait for its snapshot calls `open` and `close`.
    """

    def __init__(self, root: Path, store: Path, database: Database) -> None:
        self._root = Path(os.path.realpath(root))
        self.store = ContentStore(store)
        self._database = database
        self._lock, self._upgrading = asyncio.Lock(), asyncio.Lock()
        self._open: list[OpenTurn] = []
        self._ending: set[asyncio.Task[Any]] = set()
        self._commands: dict[Path, CommandWatch] = {}
        self._latest: dict[Path, ProjectSnapshot] = {}
        """Each folder's newest snapshot, which spares reading its unchanged files again."""

    async def recover(self) -> None:
        """Ends the turns of a host that died, and drops the checkpoints that are too old."""
        async with self._locked():
            stored = await self._database.rows("SELECT * FROM checkpoints")
            for row in stored:
                name = row["tree_before"]
                is_open = any(turn.name == name for turn in self._open)
                root = Path(row["folder"] or self._root)
                if not name or row["tree_after"] or is_open:
                    continue
                if not await asyncio.to_thread(root.is_dir):
                    continue
                start = await asyncio.to_thread(ProjectSnapshot.load, self.store, name)
                if start or row["pane"]:
                    await self._database.execute(
                        "UPDATE checkpoints SET late = 1 WHERE id = ?", (row["id"],)
                    )
                    await self._finish(root, EditLog(row["id"], self._database), start, None)
            if stored:
                await self._prune()

    async def prepare(self, folder: Path) -> None:
        """Takes a folder's first snapshot, which copies its files, before a turn must wait."""
        root = Path(await asyncio.to_thread(os.path.realpath, folder))
        # Reading the first command loads the parser, which is slow.
        await asyncio.to_thread(written_by, Action(Intent.SHELL, "ls"), root)
        async with self._locked():
            if root not in self._latest:
                await self._keep(root, await self._take(root, await self._newest(root), ends=False))

    async def open(
        self, key: TurnKey, who: str, title: str, folder: Path | None, patience: float | None
    ) -> OpenTurn:
        """Returns at once, and takes the snapshot in the background."""

        def prepare() -> Path:
            self.store.prepare()
            return Path(os.path.realpath(folder or self._root))

        root, name = await asyncio.to_thread(prepare), os.urandom(8).hex()
        log = EditLog(await self._insert(key, who, title, root, name), self._database)
        if not any(turn.root == root and not turn.has_ended for turn in self._open):
            self._commands[root] = CommandWatch(root, self.store)
        watch = TurnWatch(root, self.store, log, self._commands[root], patience)
        self._open.append(turn := OpenTurn(key, root, name, watch))
        turn.taking = asyncio.create_task(self._take_start(turn))
        return turn

    async def begin(
        self, key: TurnKey, who: str, title: str, folder: Path | None = None
    ) -> TurnWatch:
        turn = await self.open(key, who, title, folder, None)
        try:
            await turn.taking
        except Exception:
            await self.close(turn)
            raise
        return turn.watch

    async def protect(self, run_id: int, action: Action, scope: Scope) -> list[str]:
        """Saves what a call would remove or overwrite. Returns the files that cannot be saved."""
        turn = self._turn_of(run_id)
        if not (turn and turn.start and (action.write or action.intent is Intent.SHELL)):
            return []
        root, name, start = turn.root, turn.name, turn.start
        async with self._lock:
            unsaved, changed = await asyncio.to_thread(
                save_targets, action, scope, root, start, self.store
            )
            if changed:
                await asyncio.to_thread(start.save, self.store, name)
        return unsaved

    async def finish(self, key: TurnKey) -> str:
        turn = self._turn_of(key)
        return await self.close(turn) if turn else ""

    async def close(self, turn: OpenTurn) -> str:
        """Returns a note for the user if files were deleted, or the turn is recorded in part."""
        turn.has_ended = True
        try:
            await turn.watch.close()
            await asyncio.wait([turn.taking])
            async with self._lock:
                note = await self._finish(turn.root, turn.watch.log, turn.start, turn)
                self._open.remove(turn)
                await self._prune()
            return note
        finally:
            self._open = [it for it in self._open if it is not turn]
            await cancel_all(turn.taking)

    def list_after(self, ending: asyncio.Task[Any]) -> None:
        """Makes `all` wait for a task that closes a turn."""
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)

    async def all(self, keys: Collection[TurnKey] | None = None) -> list[Checkpoint]:
        """Newest first. A turn is listed once it has ended, and only if something changed."""
        if self._ending:
            await asyncio.wait(self._ending)
        return await self._stored(keys)

    async def logged_edits(self) -> list[LoggedEdit]:
        """What all turns in the checkout have changed, oldest first. Turns under way count too."""
        found = await self._database.rows(
            f"SELECT {EDIT_COLUMNS}, checkpoint_id, who, pane, run_id, title FROM checkpoint_edits"
            " JOIN checkpoints ON checkpoints.id = checkpoint_id"
            " WHERE folder = '' ORDER BY checkpoint_edits.id"
        )
        return [
            LoggedEdit(
                FileEdit.from_row(row), row[6], row[7], row["pane"] or row["run_id"], row["title"]
            )
            for row in found
        ]

    async def replace_files(
        self, title: str, wanted: Mapping[str, tuple[int, bytes] | None]
    ) -> RestoreResult:
        """Gives files in the checkout a mode and content, or deletes them. It can be undone."""

        def plan() -> list[VersionChange]:
            self.store.prepare()
            changes = []
            for path, file in wanted.items():
                now = save_file(self._root, path, self.store)
                if now and not self.store.holds(now):
                    raise UserError(f"{listing([path])} is too large to save first.")
                new = file and FileVersion(file[0], self.store.save_bytes(file[1]))
                changes += [VersionChange(path, now, new)] if now != new else []
            return changes

        async with self._locked():
            planned, none = await asyncio.to_thread(plan), ProjectSnapshot()
            made = await self._insert(0, YOU, title, self._root, "")
            return await self._apply(made, self._root, planned, none, none)

    async def _stored(self, keys: Collection[TurnKey] | None = None) -> list[Checkpoint]:
        found = await self._database.rows(
            f"SELECT {_COLUMNS} FROM checkpoints WHERE tree_after IS NOT NULL ORDER BY id DESC"
        )
        turns = (Checkpoint(*row) for row in found)
        return [turn for turn in turns if keys is None or turn.key in keys]

    async def last_began(self, key: TurnKey) -> float:
        """When its newest listed turn began."""
        return max((it.at for it in await self._stored({key}) if not it.undoes), default=0)

    async def undone(self, keys: Collection[TurnKey], since: float) -> list[str]:
        """The files that undoing these turns has changed."""
        await self._upgrade()
        undos = [each for each in await self._stored(keys) if each.undoes and each.at >= since]
        # Without the lock, which a snapshot may hold for long.
        reviews = [(await self._review(each.id))[0] for each in undos]
        return sorted({file.path for it in reviews for file in it.files if file.ticked})

    async def review(self, checkpoint_id: int) -> TurnReview:
        async with self._locked():
            return (await self._review(checkpoint_id))[0]

    async def patch(self, review: TurnReview, path: str) -> Patch:
        [row] = [file for file in review.files if file.path == path]
        changes = (change for file in review.files for change in file.changes)
        hidden = await asyncio.to_thread(diffs.secret_keys, changes, self.store)
        return await diffs.patch_of(row, self.store, hidden)

    async def restore(
        self,
        checkpoint_id: int,
        paths: Collection[str],
        *,
        overwrite: bool = False,
        whole: bool = False,
    ) -> RestoreResult:
        """Keeps all other edits, unless `overwrite` asks for the files as they were.

        With `whole`, a file that no edit tool wrote loses all its changes during the turn, since
        a command may have made those too.
        """
        async with self._locked():
            review, start, end, edits = await self._review(checkpoint_id)
            untooled = {it for it in edits if all(each.source != "tool" for each in edits[it])}
            edits = {path: it for path, it in edits.items() if not (whole and path in untooled)}
            chosen = await asyncio.to_thread(
                lambda: with_their_folders(_chosen(review, paths), start.changes_to(end))
            )
            store, turn = self.store, review.checkpoint
            root = Path(turn.folder or self._root)
            if not await asyncio.to_thread(root.is_dir):
                raise UserError(f"This turn was in {root}, which is gone.")
            planned, clashes = await plan_undo(root, store, chosen, edits, overwrite=overwrite)
            if not planned:
                return RestoreResult([], clashes)
            title = f"Undo of: {turn.title}"
            undo_id = await self._insert(turn.key, turn.who, title, root, "", turn.id)
            result = await self._apply(undo_id, root, planned, start, end)
        result.clashes = clashes | result.clashes
        result.warnings = review.warnings(result.restored, untooled if whole else ())
        return result

    async def _apply(
        self,
        checkpoint_id: int,
        root: Path,
        planned: list[VersionChange],
        start: ProjectSnapshot,
        end: ProjectSnapshot,
    ) -> RestoreResult:
        # Recorded first, so that what it replaces can be found even after a crash.
        await self._record(checkpoint_id, planned, start, end, {})
        made, clashes = await asyncio.to_thread(apply_changes, root, self.store, planned)
        for change in made if root in self._commands else ():
            self._commands[root].saw(FileEdit(*change))
        done = await self._record(checkpoint_id, made, start, end, {})
        await self._prune()
        return RestoreResult([row.path for row in done], clashes, checkpoint_id if done else None)

    @contextlib.asynccontextmanager
    async def _locked(self) -> AsyncIterator[None]:
        async with self._lock:
            await self._upgrade()
            yield

    async def _upgrade(self) -> None:
        async with self._upgrading:
            await upgrade(self._root, self.store, self._database)

    def _turn_of(self, key: TurnKey) -> OpenTurn | None:
        return next((it for it in self._open if it.key == key and not it.has_ended), None)

    def _read_later(self, turn: OpenTurn) -> dict[str, FileVersion | None]:
        """The files as the agent's later turns found them. Those wait for no snapshot."""
        later = (it for it in self._open[self._open.index(turn) + 1 :] if it.key == turn.key)
        return dict(ChainMap(*(it.watch.first_read for it in later)))

    async def _take_start(self, turn: OpenTurn) -> None:
        root, watch = turn.root, turn.watch
        try:
            async with self._locked():
                await watch.commands.before_base()
                start = await self._take(root, await self._newest(root), ends=False)
                if watch.partial:
                    # A command may have been halfway through writing a file.
                    again = await self._take(root, start, ends=False)
                    start = await asyncio.to_thread(again.where_same_as, start)
                turn.start = start = start.with_files(self._read_later(turn) | watch.first_read)
                watch.commands.base = watch.commands.base or start
                watch.ready.set()
                await asyncio.to_thread(start.save, self.store, turn.name)
        finally:
            watch.ready.set()

    async def _keep(self, root: Path, newest: ProjectSnapshot) -> None:
        earlier, self._latest[root] = self._latest.get(root), newest
        if root == self._root and not (earlier and await asyncio.to_thread(eq, earlier, newest)):
            await asyncio.to_thread(newest.save, self.store, LATEST)

    async def _review(
        self, checkpoint_id: int
    ) -> tuple[TurnReview, ProjectSnapshot, ProjectSnapshot, dict[str, list[FileEdit]]]:
        turn = next((each for each in await self._stored() if each.id == checkpoint_id), None)
        if turn is None:
            raise UserError(
                f"There is no checkpoint {checkpoint_id}. `sweepspace undo` lists them."
            )
        written = await EditLog(turn.id, self._database).by_file()
        edits = _real_edits(written)
        commanded = {
            path for path, each in edits.items() if any(it.source != "tool" for it in each)
        }
        unsure, others = await self._not_its_own(turn)
        by_user = not written and bool(turn.undoes or not turn.key)

        def read() -> tuple[TurnReview, ProjectSnapshot, ProjectSnapshot]:
            start, end = self._load(turn.tree_before), self._load(turn.tree_after)
            for path, *sides in start.changes_to(end):
                # Only files are logged, so the log lacks a part of such a change.
                if any(side and side.is_folder for side in sides):
                    edits.pop(path, None)
            files = rows(start, end, edits, all_own=by_user)
            lost = [path for path, each in written.items() if FileEdit(path) in each]
            lost += self._not_held(start.changes_to(end))
            return TurnReview(turn, files, lost, commanded, unsure, others), start, end

        return *await asyncio.to_thread(read), edits

    async def _not_its_own(self, turn: Checkpoint) -> tuple[set[str], dict[str, list[str]]]:
        """The files that a turn only may have changed, and who else changed files meanwhile."""
        found = await self._database.rows(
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

    def _not_held(self, changes: Sequence[VersionChange]) -> list[str]:
        """The files whose earlier content is gone. Blocks."""
        return [
            path
            for path, old, new in changes
            if old and not (new and new.key == old.key) and not self.store.holds(old)
        ]

    def _load(self, name: str) -> ProjectSnapshot:
        if snapshot := ProjectSnapshot.load(self.store, name):
            return snapshot
        raise UserError(f"This checkpoint's files are missing from {self.store.folder}.")

    async def _newest(self, root: Path) -> ProjectSnapshot:
        newest = self._latest.get(root)
        if not newest and root == self._root:
            newest = await asyncio.to_thread(ProjectSnapshot.load, self.store, LATEST)
        return newest or ProjectSnapshot()

    async def _take(self, root: Path, earlier: ProjectSnapshot, *, ends: bool) -> ProjectSnapshot:
        listed = await Git(root).fields(*_IGNORED, ok=(0, 128))
        ignored = {path for path in listed if path.endswith("/")}
        return await asyncio.to_thread(take_snapshot, root, self.store, ignored, earlier, ends=ends)

    async def _insert(
        self, key: TurnKey, who: str, title: str, root: Path, start: str, undoes: int | None = None
    ) -> int:
        short_title = one_line(mask(title[:_MASKED_LENGTH]))[:_TITLE_LENGTH]
        run_and_pane = (0, key) if isinstance(key, str) else (key, "")
        folder = "" if root == self._root else str(root)
        return await self._database.execute(
            "INSERT INTO checkpoints"
            " (run_id, pane, folder, who, title, at, undoes, tree_before, left_out)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, '[]')",
            (*run_and_pane, folder, who, short_title, time.time(), undoes, start),
        )

    async def _finish(
        self, root: Path, log: EditLog, start: ProjectSnapshot | None, turn: OpenTurn | None
    ) -> str:
        """Without `start`, it keeps what the log holds."""
        checkpoint_id, edits = log.checkpoint_id, _real_edits(await log.by_file())
        if start:
            await self._keep(root, end := await self._take(root, start, ends=True))
            end = end.with_files(self._read_later(turn) if turn else {})
        else:
            await log.mark_partial()
            start = ProjectSnapshot()
            end = start.with_files({path: it[-1].new for path, it in edits.items()})
        [[partial]] = await self._database.rows(
            "SELECT partial FROM checkpoints WHERE id = ?", (checkpoint_id,)
        )
        if partial:
            start = start.with_files({path: it[0].old for path, it in edits.items()})
        changes = await asyncio.to_thread(worth_keeping, start, end, edits)
        if partial:
            # What seems new may have been moved here from a place that the snapshot missed.
            own = {*edits, *(it[:-1] for path in edits for it in folders_above(path))}
            changes = [it for it in changes if it.old or it.path in own]
        files = await self._record(checkpoint_id, changes, start, end, edits)
        lost = set(await asyncio.to_thread(self._not_held, changes))
        notes = [PARTIAL] if partial else []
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
            return before.save(self.store), after.save(self.store), rows(before, after, edits)

        if not changes:
            await self._database.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint_id,))
            return []
        before, after, files = await asyncio.to_thread(save)
        await self._database.execute(
            "UPDATE checkpoints SET tree_before = ?, tree_after = ?, files = ?, ended = ?"
            " WHERE id = ?",
            (before, after, len(files), time.time(), checkpoint_id),
        )
        return files

    async def _prune(self) -> None:
        # A turn under way has saved files that nothing on disk names yet.
        if not self._open:
            self._commands.clear()
            roots = await asyncio.to_thread(list, filter(os.path.isdir, self._latest))
            self._latest = {root: self._latest[root] for root in roots}
            latest = [await self._newest(root) for root in {self._root, *self._latest}]
            await prune(self.store, self._database, latest, lambda: bool(self._open))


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
