"""Scans a large project without a look at each folder: the kernel names those that changed."""

import ctypes
import os
import struct
import sys
import threading
import weakref
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.sandbox.secret_scanner import Listing, ScanResult, SecretScanner

# See inotify(7).
_ENTRIES = 0x40 | 0x80 | 0x100 | 0x200
_ATTRIBUTES, _MOVED, _MOVED_ITSELF, _OVERFLOW = 0x4, 0xC0, 0x800, 0x4000
_GONE, _IS_FOLDER = 0x8000, 0x40000000
_NO_WAIT, _NOT_INHERITED = 0o4000, 0o2000000
_EVENT = struct.Struct("iIII")
_MANY_FOLDERS = 200
_SHARE = 16
"""One watch takes at most this part of what the user's editors and servers draw on too."""


class WatchingScanner(SecretScanner):
    def __init__(self) -> None:
        super().__init__()
        self._turn = threading.Lock()
        self._watch: _Watch | None = None
        self._inodes: dict[Path, int] = {}
        self._watched: dict[str, tuple[int, Listing]] = {}
        self._results: dict[tuple[Path, bool, str | None], ScanResult] = {}
        self._unwatched = 0
        """How many folders of the current scan would have to be looked at again."""

    def of(self, top: Path, *, deep: bool = True, root: str | None = None) -> ScanResult:
        with self._turn:
            if self._watch and (self._watch.catch_up() | self._was_replaced(top, self._watch)):
                self._results.clear()
            if found := self._results.get((top, deep, root)):
                return found
            self._unwatched = 0
            found = super().of(top, deep=deep, root=root)
            if not self._unwatched:
                self._results[top, deep, root] = found
            elif self._unwatched > _MANY_FOLDERS and not self._watch:
                self._watch = _Watch()
            return found

    def _was_replaced(self, top: Path, watch: "_Watch") -> bool:
        """No event tells of a folder above `top` that is moved."""
        inode = os.stat(top).st_ino if os.path.exists(top) else 0
        if replaced := self._inodes.get(top, inode) != inode:
            watch.unchanged.clear()
        self._inodes[top] = inode
        return replaced

    def _listing(self, folder: str, inside: int) -> Listing:
        watch = self._watch
        known = self._watched.get(folder)
        if watch and known and known[0] == inside and folder in watch.unchanged:
            return known[1]
        self._watched.pop(folder, None)
        self._unwatched += 1
        is_watched = bool(watch and watch.add(folder))
        listing = super()._listing(folder, inside)
        if is_watched:
            self._watched[folder] = inside, listing
            self._unwatched -= 1
        return listing


class _Watch:
    """For Linux, and for one thread at a time. It gives up quietly where the system says no."""

    def __init__(self) -> None:
        self.unchanged: set[str] = set()
        self._folders = defaultdict[int, set[str]](set)
        self._library, self._most = ctypes.CDLL(""), 0
        self._events = self._library.inotify_init1(_NO_WAIT | _NOT_INHERITED)
        if self._events >= 0:
            weakref.finalize(self, os.close, self._events)
            with suppress(OSError):
                limit = Path("/proc/sys/fs/inotify/max_user_watches").read_bytes()
                self._most = int(limit) // _SHARE

    def add(self, folder: str) -> bool:
        """Call it before the folder is read. Returns whether it is watched."""
        if sys.platform != "linux":
            raise NotImplementedError
        # Only a disk has a major number. A network's files change without this kernel.
        if len(self._folders) < self._most and os.major(os.stat(folder).st_dev):
            kinds = _ENTRIES | _ATTRIBUTES | _MOVED_ITSELF
            number = self._library.inotify_add_watch(self._events, os.fsencode(folder), kinds)
            if number >= 0:
                self._folders[number].add(folder)
                self.unchanged.add(folder)
        return folder in self.unchanged

    def catch_up(self) -> bool:
        """Takes what has changed out of `unchanged`. Returns whether anything has."""
        before = len(self.unchanged)
        with suppress(BlockingIOError):
            while self._most and (data := os.read(self._events, 65536)):
                start = 0
                while start < len(data):
                    number, kind, _, length = _EVENT.unpack_from(data, start)
                    start += _EVENT.size + length
                    if kind & (_OVERFLOW | _MOVED_ITSELF) or (kind & _IS_FOLDER and kind & _MOVED):
                        self.unchanged.clear()
                    self.unchanged.difference_update(self._folders.get(number, ()))
                    if kind & _GONE:
                        self._folders.pop(number, None)
        return len(self.unchanged) < before
