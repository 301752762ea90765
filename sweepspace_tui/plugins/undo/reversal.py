"""Works out what each file becomes when some edits are taken back and all others are kept."""

import asyncio
import functools
import os
import stat
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sweepspace_tui.git.command import Git
from sweepspace_tui.plugins.undo.edits import FileEdit
from sweepspace_tui.plugins.undo.records import UndoConflict
from sweepspace_tui.plugins.undo.snapshots import VersionChange, path_of, repository_of, status_of
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion, link_key
from sweepspace_tui.plugins.undo.writing import Clash, clash_reason

_NOT_HELD = "it was too large to copy, and no link to it has survived"


async def plan_undo(
    root: Path,
    store: ContentStore,
    changes: Sequence[VersionChange],
    edits: Mapping[str, Sequence[FileEdit]],
    *,
    overwrite: bool,
) -> tuple[list[VersionChange], dict[str, str]]:
    """Returns the changes to make, and the clashes. What they would replace is saved by then."""
    clashes: dict[str, str] = {}
    present: dict[str, FileVersion | None] = {}

    def save_all() -> None:
        spellings = Counter(change.path.casefold() for change in changes)
        names_in = functools.cache(lambda folder: set(os.listdir(folder)))
        for change in changes:
            try:
                present[change.path] = now = _save_present(root, store, change)
                # After a rename that changed only the case, Windows and macOS find both names.
                is_twin = now and spellings[change.path.casefold()] > 1
                if is_twin and not _is_spelt_so(root, change.path, names_in):
                    present[change.path] = None
            except (Clash, OSError) as error:
                clashes[change.path] = clash_reason(error)

    await asyncio.to_thread(save_all)
    planned = []
    for path, old, new in (change for change in changes if change.path in present):
        now, own = present[path], edits.get(path) or [FileEdit(path, old, new)]
        try:
            wanted = old if overwrite else await _without(own, now, store)
        except Clash as clash:
            # Checked below like the others, so that no overwrite is offered that would fail.
            clashes[path], wanted = clash.reason, old
        planned += [VersionChange(path, now, wanted)] if wanted != now else []

    def check_all() -> None:
        for path, now, wanted in planned:
            if now and wanted and now.key == wanted.key:
                continue
            if wanted and not store.holds(wanted):
                clashes[path] = _NOT_HELD
            elif now and not store.holds(now):
                clashes[path] = "it is too large to save first. Move it away, and try again"

        # Half an undo of a move would take the only copy out of the project.
        lost = {it.old.key for it in changes if it.old and clashes.get(it.path) == _NOT_HELD}
        for path in (it.path for it in planned if lost and not it.new):
            if (status := status_of(root, path)) and link_key(status) in lost:
                clashes[path] = "it was moved here, and cannot be put back. Move it yourself"

    await asyncio.to_thread(check_all)
    # Half an undo would damage a repository.
    for path in list(filter(repository_of, clashes)):
        if isinstance(clashes.pop(path), UndoConflict):
            clashes.setdefault(repository_of(path), UndoConflict.REPOSITORY)
        else:
            clashes[repository_of(path)] = "a part of this repository cannot be restored"
    return [it for it in planned if (repository_of(it.path) or it.path) not in clashes], clashes


def _is_spelt_so(root: Path, name: str, names_in: Callable[[Path], set[str]]) -> bool:
    path = path_of(root, name)
    steps = [path, *path.parents][: name.count("/") + 1]
    return all(step.name in names_in(step.parent) for step in steps)


def _save_present(root: Path, store: ContentStore, change: VersionChange) -> FileVersion | None:
    """The file as it is now, under the key of the change's side that has the same content."""
    if (status := status_of(root, change.path)) is None:
        return None
    sides = [side for side in (change.old, change.new) if side]
    copy = all(side.key != link_key(status) for side in sides)
    if (now := store.save(str(path_of(root, change.path)), status, copy=copy)) is None:
        raise Clash("it is now no plain file")
    same = next((side for side in sides if store.same_content(side, now)), now)
    return FileVersion(now.mode, same.key)


async def _without(
    edits: Sequence[FileEdit], now: FileVersion | None, store: ContentStore
) -> FileVersion | None:
    """`edits` come oldest first. Raises `Clash`."""
    if now == edits[0].old:
        return now
    for edit in reversed(edits):
        now = await _without_one(edit.old, edit.new, now, store)
    return now


async def _without_one(
    old: FileVersion | None, new: FileVersion | None, now: FileVersion | None, store: ContentStore
) -> FileVersion | None:
    if now in (old, new):
        return old
    if old == new:
        return now
    if now is None:
        raise Clash(UndoConflict.DELETED)
    if new is None:
        if old and old.is_folder and now.is_folder:
            return now
        raise Clash(UndoConflict.MADE_ANEW)
    if old is None:
        if now.key == new.key:
            return None
        raise Clash(UndoConflict.EDITED)
    if len({stat.S_IFMT(each.mode) for each in (old, new, now)}) > 1 or now.is_symlink:
        raise Clash(UndoConflict.NO_FILE)
    key = old.key if now.key in (old.key, new.key) else await _merged(now, new, old, store)
    return FileVersion(old.mode if now.mode == new.mode else now.mode, key)


async def _merged(
    ours: FileVersion, base: FileVersion, theirs: FileVersion, store: ContentStore
) -> str:
    """The key of the three-way merge. Raises `Clash`."""
    if base.key == theirs.key:
        return ours.key
    versions = ours, base, theirs
    if not await asyncio.to_thread(lambda: all(map(store.is_comparable, versions))):
        raise Clash(UndoConflict.TOO_LARGE)
    paths = (store.path(each.key) for each in versions)
    done = await Git(store.folder).run("merge-file", "-p", *paths, ok=range(256))
    if done.code:
        raise Clash(UndoConflict.SAME_LINES)
    return await asyncio.to_thread(store.save_bytes, done.stdout)
