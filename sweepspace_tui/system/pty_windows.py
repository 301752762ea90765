"""A ConPTY, through pywinpty. Its calls block, so threads make them."""

import asyncio
import codecs
import contextlib
import errno
import math
import os
import queue
import re
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil
import winpty

from sweepspace_tui.system.programs import find_program

_DRAIN_SECONDS = 3.0
_QUIET_SECONDS = 0.25
_WRITE_BYTES = 4096
_SPECIAL_TO_CMD = re.compile(r'[&|<>^%"\r\n]')
# Each start replaces this process's standard handles, which the program then takes after.
_starting = threading.Lock()


class Pty:
    """Output reaches the event loop one piece at a time. pywinpty holds the rest."""

    def __init__(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], size: tuple[int, int]
    ) -> None:
        """Blocks while the program starts. Raises `OSError` if it cannot."""
        program, *arguments = _command(argv, cwd, env.get("PATH"))
        try:
            with _starting:
                self._pty = winpty.PTY(*size, backend=winpty.Backend.ConPTY)
                self._pty.spawn(
                    # It goes into the command line as it is, where `C:\Program` would be tried.
                    f'"{program}"',
                    cmdline=subprocess.list2cmdline(arguments) or None,
                    cwd=str(cwd),
                    env="".join(f"{name}={env[name]}\0" for name in sorted(env, key=str.upper)),
                )
        except winpty.WinptyError as error:
            raise OSError(errno.EIO, str(error), argv[0]) from error
        self.pid: int = self._pty.pid
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._queued = self._sent = 0
        self._open = True
        self._taken = threading.Event()
        self._quiet_since = self._paused_until = 0.0

    def listen(self, on_output: Callable[[bytes], None], on_exit: Callable[[int], None]) -> None:
        """`on_exit` comes after the last output."""
        self._loop = asyncio.get_running_loop()
        self._on_output, self._on_exit = on_output, on_exit
        for work in (self._read, self._send, self._wait):
            threading.Thread(target=work, name="pty", daemon=True).start()

    @property
    def backlog(self) -> int:
        """Bytes of input that the program has not taken yet."""
        return self._queued - self._sent

    def write(self, data: bytes) -> None:
        self._queued += len(data)
        for start in range(0, len(data), _WRITE_BYTES):
            self._unsent.put(data[start : start + _WRITE_BYTES])

    def pause(self, seconds: float) -> None:
        """Leave the output unread for a moment."""
        self._paused_until = time.monotonic() + seconds

    def wake(self) -> None:
        """Nothing suspends itself on Windows."""

    def resize(self, size: tuple[int, int]) -> None:
        with contextlib.suppress(winpty.WinptyError):  # The console has just ended.
            self._pty.set_size(*size)

    def close(self) -> None:
        """Stops the threads. The console closes once they have ended."""
        self._open = False
        self._unsent.put(None)
        self._taken.set()

    def _read(self) -> None:
        with contextlib.suppress(winpty.WinptyError, RuntimeError):
            while self._open:
                if text := self._pty.read(blocking=True):
                    self._quiet_since = math.inf
                    self._taken.clear()
                    self._loop.call_soon_threadsafe(self._take, text.encode(errors="replace"))
                    self._taken.wait()
                    self._quiet_since = max(time.monotonic(), self._paused_until)
                time.sleep(max(0 if text else 0.005, self._paused_until - time.monotonic()))

    def _take(self, data: bytes) -> None:
        try:
            if self._open:
                self._on_output(data)
        finally:
            self._taken.set()

    def _send(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with contextlib.suppress(winpty.WinptyError):
            while (data := self._unsent.get()) is not None:
                self._pty.write(decoder.decode(data))
                self._sent += len(data)

    def _wait(self) -> None:
        with contextlib.suppress(psutil.Error):
            psutil.Process(self.pid).wait()
        # The end of the output may never be reported: wait until it has gone quiet.
        deadline = time.monotonic() + _DRAIN_SECONDS
        time.sleep(_QUIET_SECONDS)
        while time.monotonic() < min(deadline, self._quiet_since + _QUIET_SECONDS):
            time.sleep(0.02)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._exited, self._pty.get_exitstatus() or 0)

    def _exited(self, code: int) -> None:
        if self._open:
            self._on_exit(code)


def _command(argv: Sequence[str], cwd: Path, path: str | None) -> list[str]:
    found = find_program(str(cwd / argv[0]) if os.path.dirname(argv[0]) else argv[0], path)
    if found is None:
        raise FileNotFoundError(errno.ENOENT, "No such program", argv[0])
    if any("\0" in word for word in argv):
        raise ValueError("embedded null character")
    if found[0].lower().endswith((".bat", ".cmd")) and any(map(_SPECIAL_TO_CMD.search, argv[1:])):
        raise ValueError("it is a batch file, and cmd.exe would run part of its arguments")
    return [*found, *argv[1:]]
