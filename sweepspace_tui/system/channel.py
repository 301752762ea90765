"""The calling end of a control channel: a Unix socket, or a named pipe on Windows."""

import os
import sys
from pathlib import Path

_CHUNK = 256 * 1024

if sys.platform == "win32":
    import _winapi

    from sweepspace_tui.core.errors import UserError

    _BUSY_MILLISECONDS = 30_000
    # The host may learn who is calling, but not act as them.
    _IDENTIFY_ONLY = 0x00110000

    def new_address(folder: Path) -> str:
        """Pipe names are open to all users, so it is one that nobody can take first."""
        return rf"\\.\pipe\sweepspace-{os.urandom(16).hex()}"

    def open_pipe(address: str) -> int:
        access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
        flags = _winapi.FILE_FLAG_OVERLAPPED | _IDENTIFY_ONLY
        while True:
            try:
                return _winapi.CreateFile(address, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
            except PermissionError:
                raise UserError(
                    "This project's host runs as administrator, as it does when an administrator "
                    "starts it over SSH. Run this command as administrator too."
                ) from None
            except OSError as error:
                if error.winerror != _winapi.ERROR_PIPE_BUSY:
                    raise
            # A pipe has no queue: each caller takes the one instance, and the host makes the next.
            _winapi.WaitNamedPipe(address, _BUSY_MILLISECONDS)

    class Channel:
        """Overlapped, since a plain handle cannot be written while another thread reads it."""

        def __init__(self, address: str) -> None:
            self._handle = open_pipe(address)

        def read(self, timeout: float | None = None) -> bytes:
            operation, _ = _winapi.ReadFile(self._handle, _CHUNK, overlapped=True)
            wait = _winapi.INFINITE if timeout is None else int(timeout * 1000)
            # Unlike a wait for one object, this one lets Ctrl+C through.
            outcome = _winapi.WaitForMultipleObjects([operation.event], False, wait)
            if outcome == _winapi.WAIT_TIMEOUT:
                operation.cancel()
                raise TimeoutError
            operation.GetOverlappedResult(True)
            return operation.getbuffer() or b""

        def write(self, data: bytes) -> None:
            operation, _ = _winapi.WriteFile(self._handle, data, overlapped=True)
            operation.GetOverlappedResult(True)

        def close(self) -> None:
            # Windows soon gives the number to another handle, which a late write would reach.
            handle, self._handle = self._handle, _winapi.NULL
            if handle:
                _winapi.CloseHandle(handle)

else:
    import contextlib
    import socket
    import threading

    _moving = threading.Lock()
    """All threads share the current folder."""

    def new_address(folder: Path) -> str:
        return str(folder / "control")

    def open_socket(address: str, *, blocking: bool = True) -> socket.socket:
        opened = socket.socket(socket.AF_UNIX)
        opened.setblocking(blocking)
        folder, name = os.path.split(address)
        try:
            # A socket's path may be 104 bytes at most, which an app folder can pass.
            with _moving, contextlib.chdir(folder):
                opened.connect(name)
        except OSError:
            opened.close()
            raise
        return opened

    class Channel:
        def __init__(self, address: str) -> None:
            self._socket = open_socket(address)

        def read(self, timeout: float | None = None) -> bytes:
            if timeout != self._socket.gettimeout():
                self._socket.settimeout(timeout)
            return self._socket.recv(_CHUNK)

        def write(self, data: bytes) -> None:
            self._socket.sendall(data)

        def close(self) -> None:
            # Closing alone would not wake a thread that is reading, nor tell the host.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
