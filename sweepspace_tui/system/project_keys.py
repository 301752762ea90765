"""Finds the key under which a folder's data is stored, wherever the folder has moved to.

Nothing may be written into a project, so it is recognised by what the file system knows of it.
"""

from __future__ import annotations

import os

from sweepspace_tui.core.quick import TYPE_CHECKING, NamedTuple, loads, read_bytes, suppress
from sweepspace_tui.system.file_ids import file_id, same_file, same_path

if TYPE_CHECKING:
    from _typeshed import StrPath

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


def fingerprint(root: StrPath) -> Fingerprint:
    # A linked worktree's or a submodule's `.git` is a file, which git may write anew.
    git_id = file_id(git) if os.path.isdir(git := os.path.join(root, ".git")) else ""
    return Fingerprint(str(root), _inode(root), file_id(root), git_id, _git_made(root))


def read_record(folder: StrPath) -> Fingerprint | None:
    """How the project whose data is in `folder` looked when it was last opened."""
    try:
        return Fingerprint(**loads(read_bytes(folder, RECORD)))
    except (OSError, ValueError, TypeError):
        return None


def find_key(projects: StrPath, root: StrPath) -> str:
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
        if was := read_record(os.path.join(projects, key)):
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
    return next(key for n in range(len(records) + 1) if (key := _key(root, n)) not in records)


def _is_continued_by(was: Fingerprint, now: Fingerprint) -> bool:
    old = was.root
    in_place, same_folder = same_path(old, now.root), _same(was.folder_id, now.folder_id)
    if was.has_git and now.has_git:
        if not (_same(was.git_id, now.git_id) or _same(was.git_made, now.git_made)):
            return False
    elif not same_folder:
        return in_place and not (was.folder_id and now.folder_id)
    if same_folder:
        # A snapshot of the file system has the same ids as its original.
        return same_file(old, now.root) or file_id(old) != was.folder_id
    # The repository was copied here. That is a move or a restore only if the original is gone.
    if not in_place and _same(was.git_made, _git_made(old)):
        return False
    parent = os.path.dirname(old)
    return not any(_same(was.folder_id, file_id(os.path.join(parent, it))) for it in _names(parent))


def _same(one: object, other: object) -> bool:
    return bool(one) and one == other


def _key(root: StrPath, number: int) -> str:
    # Slow to import, and a project that has been opened before does not need it.
    import hashlib

    digest = hashlib.sha256(os.fsencode(os.path.normcase(root)) + b"\0" * number).hexdigest()
    return _prefix(root) + digest[:10]


def _prefix(root: StrPath) -> str:
    slug = ""
    for letter in os.path.basename(root).lower():
        if letter.isascii() and letter.isalnum():
            slug += letter
        elif not slug.endswith("-"):
            slug += "-"
    return f"{slug[:16]}-".lstrip("-")


def _names(folder: StrPath) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _inode(path: StrPath) -> int:
    with suppress(OSError):
        return os.stat(path).st_ino
    return 0


def _git_made(root: StrPath) -> int:
    """In microseconds, which most disks keep. Git writes this file once, at `init` or `clone`."""
    with suppress(OSError):
        return os.stat(os.path.join(root, ".git", "description")).st_mtime_ns // 1000
    return 0
