"""Identifies a file or folder across renames."""

import os
import struct
import sys
from pathlib import Path


def file_id(path: Path) -> str:
    """A value that a rename keeps and no later file gets. Empty if there is none to be had."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    if sys.platform == "win32":
        # NTFS counts reuses within the number. A creation time would pass to a new namesake.
        return f"{status.st_dev}-{status.st_ino}" if status.st_ino else ""
    # Inode numbers are reused, and device numbers change with a reboot.
    born = _born_on_linux(path) if sys.platform == "linux" else getattr(status, "st_birthtime", 0)
    return f"{status.st_ino}-{born}" if born else ""


def stamp(path: str | Path) -> tuple[int, ...]:
    """Changes when the file is written or replaced. Empty if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _born_on_linux(path: Path) -> int:
    """`os.stat` leaves the birth time out, so this calls statx(2)."""
    import ctypes

    at_fdcwd, statx_btime, btime_offset = -100, 0x800, 80
    result = ctypes.create_string_buffer(256)
    if statx := getattr(ctypes.CDLL(None), "statx", None):
        statx(at_fdcwd, os.fsencode(path), 0, statx_btime, result)
    if not struct.unpack_from("I", result)[0] & statx_btime:
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", result, btime_offset)
    return int(seconds * 10**9 + nanoseconds)


def same_file(one: Path | str, other: Path | str) -> bool:
    """Whether both paths lead to one place, even if nothing is there."""
    try:
        return Path(one) == Path(other) or os.path.samefile(one, other)
    except OSError:
        return False
