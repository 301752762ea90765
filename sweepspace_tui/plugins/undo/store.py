"""Saved file contents, and the JSON documents that refer to them. All of it blocks.

A file is saved as a copy, named by its hash, or as a hard link, named by its inode, size and
modification time. A link costs nothing and survives a delete, a move or a replacement, but not a
write into the file.
"""

import contextlib
import filecmp
import hashlib
import io
import json
import os
import shutil
import stat
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from sweepspace_tui.core.renaming import replace
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system.paths import private_dir
from sweepspace_tui.system.removal import remove_tree

MAX_FILE_BYTES = 1024**3
MAX_TEXT_BYTES = 10 * 1024**2
MIN_FREE_BYTES = 512 * 1024**2
"""A large copy leaves this much of the disk, since a full one would cut the turn's own writes."""

_CHUNK = 1 << 20
_LINKED = "link-"
_BINARY = getattr(os, "O_BINARY", 0)
# The file may have become a link or a pipe since it was looked at.
_READ = os.O_RDONLY | _BINARY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class FileVersion(NamedTuple):
    mode: int
    """Its type and permissions, as in `st_mode`."""
    key: str
    """The name of its content in the store. Empty for a folder."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def is_hard_link(self) -> bool:
        """Whether it is saved as a hard link, and not as a copy."""
        return self.key.startswith(_LINKED)


def link_key(status: os.stat_result) -> str:
    return f"{_LINKED}{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"


class ContentStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._contents = str(folder / "contents")
        self._documents = folder / "snapshots"

    def prepare(self) -> None:
        """Only the owner can enter the folders, as secret files are saved too."""
        for folder in (self.folder, Path(self._contents), self._documents):
            private_dir(folder).chmod(0o700)

    def path(self, key: str) -> str:
        return f"{self._contents}{os.sep}{key}"

    def keys(self) -> set[str]:
        return set(os.listdir(self._contents))

    def save(self, path: str, status: os.stat_result, *, copy: bool = True) -> FileVersion | None:
        """Saves what is at `path`. None for a pipe, a socket or a device.

        What cannot be copied is linked. What cannot be linked either still has a version, so
        that a change to it is noticed.
        """
        mode = status.st_mode
        if stat.S_ISLNK(mode):
            return FileVersion(stat.S_IFLNK, self.save_bytes(os.fsencode(os.readlink(path))))
        if stat.S_ISDIR(mode):
            return FileVersion(mode, "")
        if not stat.S_ISREG(mode):
            return None
        if copy and self._has_room(status.st_size):
            with contextlib.suppress(OSError), open(os.open(path, _READ), "rb") as file:
                return FileVersion(mode, self._copy(file))
        key = link_key(status)
        with contextlib.suppress(OSError):
            os.link(path, self.path(key))
        return FileVersion(mode, key)

    def save_bytes(self, content: bytes) -> str:
        return self._copy(io.BytesIO(content))

    def holds(self, version: FileVersion) -> bool:
        if version.is_folder:
            return True
        try:
            status = os.lstat(self.path(version.key))
        except OSError:
            return False
        # Without the inode, which changes when the app folder is moved to another disk.
        unwritten = version.key.endswith(f"-{status.st_size}-{status.st_mtime_ns}")
        return unwritten or not version.is_hard_link

    def same_content(self, one: FileVersion, other: FileVersion) -> bool:
        if one.key == other.key:
            return True
        return (
            (one.is_hard_link or other.is_hard_link)
            and all(stat.S_ISREG(each.mode) and self.holds(each) for each in (one, other))
            and filecmp.cmp(self.path(one.key), self.path(other.key), shallow=False)
        )

    def is_comparable(self, version: FileVersion) -> bool:
        """Whether it is held, and small enough for a diff or a merge."""
        return self.holds(version) and self.size(version.key) <= MAX_TEXT_BYTES

    def size(self, key: str) -> int:
        try:
            return os.lstat(self.path(key)).st_size
        except OSError:
            return 0

    def read_document(self, name: str) -> Any:
        """None if there is none."""
        try:
            return json.loads((self._documents / name).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write_document(self, name: str, value: object) -> None:
        # `json.dumps` would hold the GIL, and so a key's echo, for all of a large project.
        text = "".join(json.JSONEncoder().iterencode(value))
        write_atomically(self._documents / name, text.encode())

    def keep_only(
        self, documents: Collection[str], keys: set[str], stop: Callable[[], bool]
    ) -> None:
        unused = [str(it) for it in self._documents.iterdir() if it.name not in documents]
        for path in (*unused, *map(self.path, self.keys() - keys)):
            if stop():
                return
            # Windows refuses while the file is read-only or running. It goes at a later turn.
            with contextlib.suppress(OSError):
                # While the project has the file too, its being read-only is not ours to change.
                if os.name == "nt" and os.stat(path).st_nlink == 1:
                    os.chmod(path, stat.S_IWRITE)
                os.unlink(path)

    def drop_all_else(self) -> None:
        """Removes whatever in the folder is not this store's."""
        for path in set(self.folder.iterdir()) - {Path(self._contents), self._documents}:
            remove_tree(path)

    def _has_room(self, size: int) -> bool:
        return size <= MAX_FILE_BYTES and (
            size < _CHUNK or shutil.disk_usage(self.folder).free - size >= MIN_FREE_BYTES
        )

    def _copy(self, source: BinaryIO) -> str:
        chunk = source.read(_CHUNK)
        digest = hashlib.sha256(chunk)
        if len(chunk) < _CHUNK and os.path.exists(self.path(key := digest.hexdigest()[:32])):
            return key
        temporary = self.path(f"new-{os.urandom(8).hex()}")
        try:
            with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | _BINARY, 0o600), "wb") as copy:
                while chunk:
                    copy.write(chunk)
                    digest.update(chunk := source.read(_CHUNK))
            replace(temporary, Path(self.path(key := digest.hexdigest()[:32])))
        except OSError:
            remove_tree(Path(temporary))
            raise
        return key
