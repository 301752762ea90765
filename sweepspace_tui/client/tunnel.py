"""Carries many connections over one stream of bytes, so that a machine needs only one `ssh`.

Each frame of the control protocol gets its connection's number. Number 0 is the tunnel's own.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import IO

from sweepspace_tui.client import wire

START = b"\0sweepspace-tunnel\0"
"""Precedes the first frame, since a login script may print before it."""

_NUMBER_BYTES = 4


class Tunnel:
    def __init__(self, read: Callable[[], bytes], output: IO[bytes]) -> None:
        self._read, self._output = read, output
        self._sending = threading.Lock()

    def send(self, number: int, frame: wire.Frame | None) -> None:
        """None closes that connection. Errors are ignored: `frames` ends when the link does."""
        if isinstance(frame, bytes):
            data = wire.encode(number.to_bytes(_NUMBER_BYTES) + frame)
        else:
            data = wire.encode({"number": number, "frame": frame})
        with self._sending, contextlib.suppress(OSError, ValueError):
            self._output.write(data)
            self._output.flush()

    def frames(self, first: bytes = b"") -> Iterator[tuple[int, wire.Frame | None]]:
        """Raises `ValueError` for what `send` would not have made. `first` was read earlier."""
        decoder, data = wire.Decoder(), first or self._read()
        while data:
            for frame in decoder.feed(data):
                if isinstance(frame, bytes):
                    yield int.from_bytes(frame[:_NUMBER_BYTES]), frame[_NUMBER_BYTES:]
                elif (
                    isinstance(frame, dict)
                    and isinstance(frame.get("number"), int)
                    and isinstance(frame.get("frame"), dict | None)
                ):
                    yield frame["number"], frame.get("frame")
                else:
                    raise ValueError("not a frame")
            data = self._read()


def in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    """Starts a thread that ends with the process."""
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
