"""Finds the key under which a folder's data is stored, wherever the folder has moved to.

Nothing may be written into a project, so it is recognised by what the file system knows of it.
"""

import itertools
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sweepspace_tui.system.file_ids import file_id, same_file

RECORD = "folder.json"


class Fingerprint(NamedTuple):
    """Each field is empty or 0 where it is unknown."""

    root: str
    inode: int
    folder_id: str
    git_id: str
    git_made: int
    """When git made the repository. A move to another disk keeps this, and so does `cp -a`."""

    @property
    def has_git(self) -> bool:
        return bool(self.git_id or self.git_made)


def fingerprint(root: Path) -> Fingerprint:
    # A linked worktree's or a submodule's `.git` is a file, which git may write anew.
    git_id = file_id(root / ".git") if os.path.isdir(root / ".git") else ""
    return Fingerprint(str(root), _inode(root), file_id(root), git_id, _git_made(root))


def read_record(folder: Path) -> Fingerprint | None:
    """How the project whose data is in `folder` looked when it was last opened."""
    try:
        return Fingerprint(**json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def find_key(projects: Path, root: Path) -> str:
    """The name of `root`'s folder in `projects`: the one it has, or else the one it is to get."""
    glance = (str(root), _inode(root), _git_made(root))

    def is_unchanged(was: Fingerprint) -> bool:
        # A repository needs no birth time, which is slow to ask for.
        return (was.root, was.inode, was.git_made) == glance and (
            bool(was.git_made) or was == fingerprint(root)
        )

    records = {}
    prefix = _prefix(root)
    for key in sorted(_names(projects), key=lambda key: (not key.startswith(prefix), key)):
        if was := read_record(projects / key):
            if is_unchanged(was):
                return key
            records[key] = was
    now = fingerprint(root)
    matches = [
        (_same(was.folder_id, now.folder_id), was.root == now.root, key)
        for key, was in records.items()
        if _is_continued_by(was, now)
    ]
    if matches:
        return max(matches)[-1]
    # A folder with no record is from a version that knew projects by their paths alone.
    return next(key for n in itertools.count() if (key := _key(root, n)) not in records)


def _is_continued_by(was: Fingerprint, now: Fingerprint) -> bool:
    same_path, same_folder = Path(was.root) == Path(now.root), _same(was.folder_id, now.folder_id)
    if was.has_git and now.has_git:
        if not (_same(was.git_id, now.git_id) or _same(was.git_made, now.git_made)):
            return False
    elif not same_folder:
        return same_path and not (was.folder_id and now.folder_id)
    old = Path(was.root)
    if same_folder:
        # A snapshot of the file system has the same ids as its original.
        return same_file(old, now.root) or file_id(old) != was.folder_id
    # The repository was copied here. That is a move or a restore only if the original is gone.
    if not same_path and _same(was.git_made, _git_made(old)):
        return False
    return not any(_same(was.folder_id, file_id(old.parent / it)) for it in _names(old.parent))


def _same(one: object, other: object) -> bool:
    return bool(one) and one == other


def _key(root: Path, number: int) -> str:
    # Slow to import, and a project that has been opened before does not need it.
    import hashlib

    digest = hashlib.sha256(os.fsencode(os.path.normcase(root)) + b"\0" * number).hexdigest()
    return _prefix(root) + digest[:10]


def _prefix(root: Path) -> str:
    return f"{re.sub(r'[^a-z0-9]+', '-', root.name.lower())[:16]}-".lstrip("-")


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _inode(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_ino
    return 0


def _git_made(root: Path) -> int:
    """In microseconds, which most disks keep. Git writes this file once, at `init` or `clone`."""
    with suppress(OSError):
        return (root / ".git" / "description").stat().st_mtime_ns // 1000
    return 0
