"""Which of a turn's changes are kept, and how they are put in rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from sweepspace_tui.plugins.undo.edits import FileEdit
from sweepspace_tui.plugins.undo.records import ChangeAuthor, ChangedFile
from sweepspace_tui.plugins.undo.snapshots import (
    ProjectSnapshot,
    VersionChange,
    folder_among,
    folders_above,
    repository_of,
)

ROWS_OF_AN_IGNORED_FOLDER = 20

_BYTECODE = re.compile(r"(.*/|)__pycache__/([^/.]+)\.[^/]*\.pyc")
_CACHE = re.compile(r"(.*/|)\.\w+_cache/")


def worth_keeping(
    start: ProjectSnapshot, end: ProjectSnapshot, edited: Collection[str]
) -> list[VersionChange]:
    """The changes from `start` to `end`, less the routine work of tools in their own folders."""
    changes, generated = start.changes_to(end), start.generated | end.generated
    were_files = {f"{path}/" for path, old, _ in changes if old and not old.is_folder}
    in_repository = Counter(repository_of(change.path) for change in changes)

    def is_routine(path: str, existed: bool, exists: bool) -> bool:
        if folder_among(path, were_files):
            # It must go before the file can come back.
            return False
        if repository := repository_of(path):
            if existed:
                # Even `git status` writes the index.
                return exists and path == f"{repository}index" and in_repository[repository] == 1
            # A later commit may need a new object, so it is never taken back alone.
            is_object = path.startswith(f"{repository}objects/")
            return is_object and f"{repository}HEAD" in start.versions
        if not existed:
            return bool(folder_among(f"{path}/", generated))
        if source := _BYTECODE.fullmatch(path):
            return f"{source[1]}{source[2]}.py" in start.versions
        if path.rpartition("/")[2] == "__pycache__":
            return not exists
        cache = _CACHE.match(path)
        return bool(exists and cache and f"{cache[0]}CACHEDIR.TAG" in start.versions)

    kept = {
        path
        for path, old, new in changes
        if path in edited or not is_routine(path, bool(old), bool(new))
    }
    kept |= {folder[:-1] for path in kept for folder in folders_above(path)}
    return [change for change in changes if change.path in kept]


def rows(
    start: ProjectSnapshot,
    end: ProjectSnapshot,
    edits: Mapping[str, Sequence[FileEdit]],
    *,
    all_own: bool = False,
) -> list[ChangedFile]:
    """One row for each file, but one for all of a generated or much changed ignored folder."""
    changes = start.changes_to(end)
    generated, ignored = start.generated | end.generated, start.ignored | end.ignored
    holders = {folder for change in changes for folder in folders_above(change.path)}
    by_folder = defaultdict[str, list[VersionChange]](list)
    for change in changes:
        # A folder that came or went with its files is restored with them.
        if not (f"{change.path}/" in holders and _is_whole_folder(change)):
            inside = "" if change.path in edits else change.path
            by_folder[folder_among(inside, generated) or folder_among(inside, ignored)] += [change]
    found = []
    for folder, some in by_folder.items():
        if folder in generated or (folder and len(some) > ROWS_OF_AN_IGNORED_FOLDER):
            found.append(ChangedFile(folder, some, "own" if all_own else "other"))
        else:
            found += (
                ChangedFile(it.path, [it], "own" if all_own else _author(it, edits.get(it.path)))
                for it in some
            )
    return sorted(found, key=lambda row: (not row.ticked, row.path))


def with_their_folders(paths: set[str], changes: Sequence[VersionChange]) -> list[VersionChange]:
    """The changes to `paths`, and to the folders that came or went with them."""
    above = {folder[:-1] for path in paths for folder in folders_above(path)}
    return [it for it in changes if it.path in paths or (it.path in above and _is_whole_folder(it))]


def _is_whole_folder(change: VersionChange) -> bool:
    only = None if change.old and change.new else change.old or change.new
    return bool(only and only.is_folder)


def _author(change: VersionChange, edits: Sequence[FileEdit] | None) -> ChangeAuthor:
    if not edits:
        return "other"
    starts, ends = [it.old for it in edits], [it.new for it in edits]
    return "own" if [*starts, change.new] == [change.old, *ends] else "mixed"
