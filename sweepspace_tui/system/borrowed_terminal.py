"""A client's terminal, opened by the host so that keys and frames skip the client. POSIX only."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Self

from sweepspace_tui.system.fd_writer import FdWriter

assert sys.platform != "win32"


class BorrowedTerminal:
    """`on_input` gets empty bytes once the terminal has gone."""

    def __init__(self, descriptor: int, on_input: Callable[[bytes], None]) -> None:
        self._fd: int | None = descriptor
        self._on_input = on_input
        self._writer = FdWriter(descriptor)
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(descriptor, self._read, descriptor)

    @classmethod
    def open(cls, address: Sequence[Any], on_input: Callable[[bytes], None]) -> Self | None:
        """`address` is from `console_address`. None after `su`, or from another container."""
        path, *identity = address
        try:
            status = os.stat(path)
            if [status.st_dev, status.st_ino] != identity:
                return None
            # Opened anew, not passed, so that the user's shell is never left non-blocking.
            return cls(os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK), on_input)
        except OSError:
            return None

    @property
    def backlog(self) -> int:
        return len(self._writer.unsent)

    def write(self, data: bytes) -> None:
        if self._fd is not None:
            self._writer.write(data)

    def close(self) -> None:
        if self._fd is not None:
            self._loop.remove_reader(self._fd)
            self._loop.remove_writer(self._fd)
            os.close(self._fd)
            self._fd = None

    def _read(self, descriptor: int) -> None:
        try:
            data = os.read(descriptor, 65536)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self.close()
        self._on_input(data)
