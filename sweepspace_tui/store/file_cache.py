"""Remembers what was read from files until they change. It blocks: call it in a thread."""

import os
import threading
from collections.abc import Callable, Container
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class FileCache(Generic[T]):
    """Safe in several threads. A file has changed if its mtime, ctime, size or inode has."""

    def __init__(self) -> None:
        self._entries: dict[Path, tuple[object, T]] = {}
        self._lock = threading.Lock()

    def get(self, path: Path, read: Callable[[Path], T]) -> T:
        """Calls `read` at first and after each change, also for a missing or unreadable file."""
        stamp: object
        try:
            status = os.stat(path)
            stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        except OSError as error:
            stamp = error.errno
        entry = self._entries.get(path)
        if entry is None or entry[0] != stamp:
            with self._lock:
                entry = self._entries[path] = stamp, read(path)
        return entry[1]

    def keep_only(self, paths: Container[Path]) -> None:
        with self._lock:
            self._entries = {path: it for path, it in self._entries.items() if path in paths}

    def clear(self) -> None:
        """Call it after a write, as two within one tick of the disk's clock can look the same."""
        self._entries = {}
