"""Locks that end with the process that holds them."""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    _Taken = OSError
else:
    import fcntl

    _Taken = BlockingIOError


def try_lock(path: Path) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if the lock is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except _Taken:
        os.close(descriptor)
        return None
    return descriptor


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    descriptor = try_lock(path)
    if descriptor is not None:
        if sys.platform == "win32":
            # Windows may take its time over a lock that is only closed.
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)
    return descriptor is None
