"""Reads a file whole when its name says that it is small, which a project's file may belie."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

MAX_BYTES = 16 * 1024 * 1024


def read_small(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> bytes:
    """Raises `OSError`, also for a larger file, a pipe or a device. Blocks."""
    # Opening a pipe would wait for ever.
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not a plain file", os.fspath(path))
    if status.st_size > limit:
        raise OSError(errno.EFBIG, f"it is larger than {limit // 1024:,} KB", os.fspath(path))
    with open(path, "rb") as file:
        return file.read(status.st_size)


def read_small_or_empty(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> bytes:
    """Empty where `read_small` would raise."""
    try:
        return read_small(path, limit)
    except OSError:
        return b""


def read_start(path: str | os.PathLike[str], size: int) -> bytes | None:
    """The first `size` bytes. None for a pipe, a device or a file that cannot be read. Blocks."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(size)
    return None


def cut_lines(file: IO[bytes], limit: int) -> Iterator[bytes]:
    """Each line, with its newline. A longer one is cut, but stays longer than `limit`. Blocks."""
    while line := file.readline(limit + 1):
        rest = line
        while len(rest) > limit and not rest.endswith(b"\n"):
            rest = file.readline(limit + 1)
        yield line if rest is line else line + rest[-1:]
