"""Identifies a file or folder across renames."""

from __future__ import annotations

import os
import sys

from sweepspace_tui.core.quick import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import StrPath


def file_id(path: StrPath) -> str:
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


def stamp(path: StrPath) -> tuple[int, ...]:
    """Changes when the file is written or replaced. Empty if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _born_on_linux(path: StrPath) -> int:
    """`os.stat` leaves the birth time out, so this calls statx(2)."""
    import ctypes
    import struct

    at_fdcwd, statx_btime, btime_offset = -100, 0x800, 80
    result = ctypes.create_string_buffer(256)
    if statx := getattr(ctypes.CDLL(None), "statx", None):
        statx(at_fdcwd, os.fsencode(path), 0, statx_btime, result)
    if not struct.unpack_from("I", result)[0] & statx_btime:
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", result, btime_offset)
    return int(seconds * 10**9 + nanoseconds)


def same_path(one: StrPath, other: StrPath) -> bool:
    return os.path.normcase(one) == os.path.normcase(other)


def same_file(one: StrPath, other: StrPath) -> bool:
    """Whether both paths lead to one place, even if nothing is there."""
    try:
        return same_path(one, other) or os.path.samefile(one, other)
    except OSError:
        return False
