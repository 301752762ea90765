"""A pseudo terminal on Linux and macOS, read and written on the event loop."""

import asyncio
import contextlib
import contextvars
import errno
import os
import signal
import sys
import termios
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.system.fd_writer import FdWriter
from sweepspace_tui.system.marks import OWNER_MARK, mark_as_users
from sweepspace_tui.system.programs import find_program

assert sys.platform != "win32"

if TYPE_CHECKING:
    from ptyprocess import PtyProcess

_IGNORED_BY_HOST = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGTSTP", "SIGPIPE", "SIGXFSZ")
_IUTF8 = 0x4000
# The kernel hands over 4 KB at most. Several such reads are passed on as one.
_BATCH_BYTES = 16_000
# A program that never stops printing gets this long before the keyboard is looked at again.
_TURN_SECONDS = 0.0003
_ECHO_BYTES = 256
_LAST_READS = 64


class Pty:
    """Output is never queued: while it is not read, the kernel holds the program back."""

    def __init__(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], size: tuple[int, int]
    ) -> None:
        """Blocks while the program starts. Raises `OSError` if it cannot."""
        self._process = _start(argv, cwd, env, size)
        self.pid: int = self._process.pid
        self._fd: int = self._process.fd
        os.set_inheritable(self._fd, False)
        os.set_blocking(self._fd, False)
        self._writer = FdWriter(self._fd)
        self._open = True
        self._paused_until: float | None = None

    def listen(self, on_output: Callable[[bytes], None], on_exit: Callable[[int], None]) -> None:
        """`on_exit` comes after the last output. Its code is negative for a signal."""
        self._loop = asyncio.get_running_loop()
        self._on_output, self._on_exit = on_output, on_exit
        self._loop.add_reader(self._fd, self._read)
        threading.Thread(target=self._wait, name="pty exit", daemon=True).start()

    @property
    def backlog(self) -> int:
        """Bytes of input that the program has not taken yet."""
        return len(self._writer.unsent)

    def write(self, data: bytes) -> None:
        if self._open:
            self._writer.write(data)

    def pause(self, seconds: float) -> None:
        """Leave the output unread for a moment."""
        until = time.monotonic() + seconds
        if self._open and self._paused_until is None:
            self._loop.remove_reader(self._fd)
            # The next reader inherits this context. A window's would keep it alive once closed.
            self._loop.call_at(until, self._resume, until, context=contextvars.Context())
        self._paused_until = max(until, self._paused_until or until)

    def wake(self) -> None:
        """Continues the program if it has suspended itself. The jobs of a shell stay stopped."""
        if self._open:
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGCONT)

    def resize(self, size: tuple[int, int]) -> None:
        termios.tcsetwinsize(self._fd, size[::-1])

    def close(self) -> None:
        """Hangs up. `PtyProcess.close` would also sleep, and kill the program."""
        if self._open:
            self._open = False
            self._loop.remove_reader(self._fd)
            self._loop.remove_writer(self._fd)
            self._process.fileobj.close()

    def _resume(self, due: float) -> None:
        if (until := self._paused_until) and until > due:
            self._loop.call_at(until, self._resume, until)
        elif self._open:
            self._paused_until = None
            self._loop.add_reader(self._fd, self._read)

    def _read(self) -> None:
        deadline = time.monotonic() + _TURN_SECONDS
        while self._read_batch() >= _BATCH_BYTES:
            if self._paused_until or time.monotonic() > deadline:
                break

    def _read_batch(self) -> int:
        batch = b""
        while len(batch) < _BATCH_BYTES:
            try:
                data = os.read(self._fd, _BATCH_BYTES)
            except BlockingIOError:
                break
            except OSError:
                data = b""
            batch += data
            if not data:
                # Nothing holds the terminal now, but the program may open it again.
                self.pause(0.5)
            if not data or len(batch) <= _ECHO_BYTES:
                break
        if batch:
            self._on_output(batch)
        return len(batch)

    def _wait(self) -> None:
        self._process.wait()
        code = os.waitstatus_to_exitcode(self._process.status)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._exited, code)

    def _exited(self, code: int) -> None:
        if self._open:
            # The limit is for a child of the program that goes on printing.
            for _ in range(_LAST_READS):
                if not self._read_batch():
                    break
            self._on_exit(code)


def _start(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], size: tuple[int, int]
) -> "PtyProcess":
    from ptyprocess import PtyProcess

    # ptyprocess would search the host's PATH and folder, not the pane's.
    name = str(cwd.absolute() / argv[0]) if os.sep in argv[0] else argv[0]
    if not (found := find_program(name, env.get("PATH", os.defpath))):
        code = errno.EACCES if os.sep in name and os.path.exists(name) else errno.ENOENT
        raise OSError(code, os.strerror(code), argv[0])
    if b"\0" in os.fsencode("".join([*argv, *env, *env.values()])):
        raise ValueError("embedded null byte")

    def prepare_child() -> None:
        os.chdir(cwd)
        mark_as_users(OWNER_MARK not in env)
        attributes = termios.tcgetattr(0)
        attributes[0] |= _IUTF8
        termios.tcsetattr(0, termios.TCSANOW, attributes)
        for ignored in _IGNORED_BY_HOST:
            signal.signal(signal.Signals[ignored], signal.SIG_DFL)

    host = os.getpid()
    try:
        process = PtyProcess.spawn(
            [*found, *argv[1:]], env=env, preexec_fn=prepare_child, dimensions=size[::-1]
        )
    except OSError as error:
        # Here, and not on the event loop, as freeing a failed `PtyProcess` sleeps.
        traceback.clear_frames(error.__traceback__)
        raise
    finally:
        if os.getpid() != host:
            # An error that ptyprocess does not expect would leave a second host running.
            os._exit(127)
    process.delayafterclose = 0
    return process
