"""Takes a checkpoint round each turn, and lets one snapshot, review or restore run at a time.

A turn that has ended keeps only the files that changed in it.
"""

import asyncio
import contextlib
import os
from collections import ChainMap
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field
from operator import eq
from pathlib import Path
from typing import Any

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.diffs import Patch
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.undo import diffs
from sweepspace_tui.plugins.undo.commands import CommandWatch
from sweepspace_tui.plugins.undo.edits import EditLog, FileEdit
from sweepspace_tui.plugins.undo.listing import worth_keeping
from sweepspace_tui.plugins.undo.records import (
    PARTIAL,
    Checkpoint,
    RestoreResult,
    TurnKey,
    TurnReview,
)
from sweepspace_tui.plugins.undo.restoring import plan_replacement, plan_restore
from sweepspace_tui.plugins.undo.retention import KEPT_DAYS, prune
from sweepspace_tui.plugins.undo.review import StoredTurn, not_held, read_turn, real_edits
from sweepspace_tui.plugins.undo.snapshots import (
    LATEST,
    ProjectSnapshot,
    VersionChange,
    folders_above,
    take_snapshot,
)
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion
from sweepspace_tui.plugins.undo.table import CheckpointTable
from sweepspace_tui.plugins.undo.targets import save_targets, written_by
from sweepspace_tui.plugins.undo.turn import TurnWatch
from sweepspace_tui.plugins.undo.upgrade import upgrade
from sweepspace_tui.plugins.undo.writing import apply_changes, remove_unfinished
from sweepspace_tui.rules import Scope
from sweepspace_tui.store.database import Database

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


class Checkpoints:
    """A turn calls `begin`, then `protect` before each call, then `finish`.

    One that must not wait for its snapshot calls `open` and `close`.
    """

    def __init__(self, root: Path, store: Path, database: Database) -> None:
        self._root = Path(os.path.realpath(root))
        self.store = ContentStore(store)
        self._database = database
        self.table = CheckpointTable(self._root, self.store, database)
        self._lock, self._upgrading = asyncio.Lock(), asyncio.Lock()
        self._open: list[OpenTurn] = []
        self._ending: set[asyncio.Task[Any]] = set()
        self._commands: dict[Path, CommandWatch] = {}
        self._latest: dict[Path, ProjectSnapshot] = {}
        """Each folder's newest snapshot, which spares reading its unchanged files again."""

    async def recover(self) -> None:
        """Ends the turns of a host that died, and drops the checkpoints that are too old."""
        async with self._locked():
            await asyncio.to_thread(remove_unfinished, self.store)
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
                    await self._database.update("checkpoints", row["id"], late=True)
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
        log = EditLog(await self.table.insert(key, who, title, root, name), self._database)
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
        return await self.table.stored(keys)

    async def replace_files(
        self, title: str, wanted: Mapping[str, tuple[int, bytes] | None]
    ) -> RestoreResult:
        """Gives files in the checkout a mode and content, or deletes them. It can be undone."""
        async with self._locked():
            planned = await asyncio.to_thread(plan_replacement, self._root, self.store, wanted)
            none = ProjectSnapshot()
            made = await self.table.insert(0, YOU, title, self._root, "")
            return await self._apply(made, self._root, planned, none, none)

    async def undone(self, keys: Collection[TurnKey], since: float) -> list[str]:
        """The files that undoing these turns has changed."""
        await self._upgrade()
        undos = [each for each in await self.table.stored(keys) if each.undoes and each.at >= since]
        # Without the lock, which a snapshot may hold for long.
        reviews = [(await read_turn(each, self.store, self._database)).review for each in undos]
        return sorted({file.path for it in reviews for file in it.files if file.ticked})

    async def review(self, checkpoint_id: int) -> TurnReview:
        async with self._locked():
            return (await self._read(checkpoint_id)).review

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
            stored = await self._read(checkpoint_id)
            turn = stored.review.checkpoint
            root = Path(turn.folder or self._root)
            untooled = stored.untooled if whole else set()
            planned, clashes = await plan_restore(
                stored, root, self.store, paths, untooled, overwrite
            )
            if not planned:
                return RestoreResult([], clashes)
            title = _title_of_undo(turn.title)
            undo_id = await self.table.insert(turn.key, turn.who, title, root, "", turn.id)
            result = await self._apply(undo_id, root, planned, stored.start, stored.end)
        result.clashes = clashes | result.clashes
        result.warnings = stored.review.warnings(result.restored, untooled)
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
        await self.table.record(checkpoint_id, planned, start, end, {})
        made, clashes = await asyncio.to_thread(apply_changes, root, self.store, planned)
        for change in made if root in self._commands else ():
            self._commands[root].saw(FileEdit(*change))
        done = await self.table.record(checkpoint_id, made, start, end, {})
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

    async def _read(self, checkpoint_id: int) -> StoredTurn:
        for turn in await self.table.stored():
            if turn.id == checkpoint_id:
                return await read_turn(turn, self.store, self._database)
        raise UserError(f"There is no checkpoint {checkpoint_id}. `sweepspace undo` lists them.")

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

    async def _newest(self, root: Path) -> ProjectSnapshot:
        newest = self._latest.get(root)
        if not newest and root == self._root:
            newest = await asyncio.to_thread(ProjectSnapshot.load, self.store, LATEST)
        return newest or ProjectSnapshot()

    async def _take(self, root: Path, earlier: ProjectSnapshot, *, ends: bool) -> ProjectSnapshot:
        listed = await Git(root).fields(*_IGNORED, ok=(0, 128))
        ignored = {path for path in listed if path.endswith("/")}
        return await asyncio.to_thread(take_snapshot, root, self.store, ignored, earlier, ends=ends)

    async def _finish(
        self, root: Path, log: EditLog, start: ProjectSnapshot | None, turn: OpenTurn | None
    ) -> str:
        """Without `start`, it keeps what the log holds."""
        checkpoint_id, edits = log.checkpoint_id, real_edits(await log.by_file())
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
        files = await self.table.record(checkpoint_id, changes, start, end, edits)
        lost = set(await asyncio.to_thread(not_held, self.store, changes))
        notes = [PARTIAL] if partial else []
        if deleted := [it.path for it in files if it.status == "deleted" and it.path not in lost]:
            notes.append(
                f"Deleted or moved during this turn: {listing(deleted, 5)}. "
                f"`sweepspace undo {checkpoint_id} PATH` brings one back within {KEPT_DAYS} days."
            )
        if lost:
            notes.append(f"Changed, and too large for undo to hold: {listing(sorted(lost), 5)}.")
        return " ".join(notes)

    async def _prune(self) -> None:
        # A turn under way has saved files that nothing on disk names yet.
        if not self._open:
            self._commands.clear()
            roots = await asyncio.to_thread(list, filter(os.path.isdir, self._latest))
            self._latest = {root: self._latest[root] for root in roots}
            latest = [await self._newest(root) for root in {self._root, *self._latest}]
            await prune(self.store, self._database, latest, lambda: bool(self._open))


def _title_of_undo(title: str) -> str:
    """Undoing an undo is a redo, so titles do not pile up."""
    undo, redo = "Undo of: ", "Redo of: "
    if title.startswith(undo):
        return redo + title.removeprefix(undo)
    return undo + title.removeprefix(redo)
