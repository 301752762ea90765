"""A container's input and output, over a socket, TLS, SSH or a named pipe. All of it blocks."""

import socket
import struct
from contextlib import suppress
from typing import Any

_FRAME = struct.Struct("!BxxxI")
_STDOUT = 1
_CHUNK = 256 * 1024


class Stream:
    """One thread may read while another writes. Reading past the end raises `EOFError`."""

    def __init__(self, attached: Any, seconds: float | None = None) -> None:
        """`seconds` is the longest silence. The limit on an answer of the engine does not apply."""
        self._attached = attached
        # Over a Unix socket or TCP the SDK wraps the socket; the others are themselves.
        self._socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(seconds)
        self._received = bytearray()

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), _CHUNK):
            self._socket.sendall(data[start : start + _CHUNK])

    def read(self, size: int) -> bytes:
        while len(self._received) < size:
            self._next_frame()
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken

    def close(self) -> None:
        for each in (self._attached, self._socket):
            # Each kind fails in a way of its own once the other end has gone.
            with suppress(Exception):
                each.close()

    def _next_frame(self) -> None:
        channel, length = _FRAME.unpack(self._exactly(_FRAME.size))
        frame = self._exactly(length)
        if channel == _STDOUT:
            self._received += frame

    def _exactly(self, size: int) -> bytes:
        """Reads `size` bytes. The SDK's reader polls first, and misses what TLS or SSH buffers."""
        data = bytearray()
        while len(data) < size:
            if not (chunk := self._receive(size - len(data))):
                raise EOFError
            data += chunk
        return bytes(data)

    def _receive(self, most: int) -> bytes:
        if isinstance(self._socket, socket.socket):
            return bytes(self._socket.recv(most))
        # Only this call is overlapped, which a pipe needs while another thread writes to it.
        buffer = bytearray(most)
        return bytes(buffer[: self._socket.recv_into(buffer)])
