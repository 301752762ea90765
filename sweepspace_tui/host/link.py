"""The attached terminal: opened directly where that is allowed, else reached through its client."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from sweepspace_tui.host.peer import Frame, Peer

MAX_UNSENT_BYTES = 32 * 1024 * 1024


class _Way(Protocol):
    @property
    def backlog(self) -> int: ...

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class _Relay:
    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        peer.send({"relay": True})

    @property
    def backlog(self) -> int:
        return self._peer.unsent_bytes

    def write(self, data: bytes) -> None:
        self._peer.send(data)

    def close(self) -> None:
        """The connection is not ours to close: it carries the host's last word."""


class ClientLink:
    def __init__(self, peer: Peer, size: tuple[int, int], environment: Mapping[str, str]) -> None:
        self._peer = peer
        self.size, self.pixels = size, (0, 0)
        self.environment = environment
        self._way: _Way | None = None
        # What is written before the client has made its terminal ready.
        self._early = b""
        self._closed = False
        peer.gone.add_done_callback(lambda _: self.close())

    @property
    def backlog(self) -> int:
        return self._way.backlog if self._way else len(self._early)

    def listen(self, on_input: Callable[[bytes], None], on_resize: Callable[[], None]) -> None:
        def deliver(frame: Frame) -> None:
            if self._closed:
                return
            if frame == b"":
                # The terminal has gone, and a client that ignores SIGHUP would stay for ever.
                self._peer.drop()
            elif isinstance(frame, bytes):
                on_input(frame)
            elif "terminal" in frame:
                self._way = _borrow(frame["terminal"], deliver) or _Relay(self._peer)
                self._way.write(self._early)
            else:
                before = self.size
                (columns, rows), (width, height) = frame["size"], frame["pixels"]
                self.size, self.pixels = (columns, rows), (width, height)
                if self._way or self.size != before:
                    on_resize()

        self._peer.stream_to(deliver)

    def write(self, data: bytes) -> None:
        if self.backlog > MAX_UNSENT_BYTES:
            # A link that has died without a word is a detach too.
            self._peer.drop()
        elif self._way:
            self._way.write(data)
        else:
            self._early += data

    def browse(self, address: str) -> None:
        self._peer.send({"browse": address})

    def close(self) -> None:
        self._closed = True
        if self._way:
            self._way.close()


def _borrow(address: Any, on_input: Callable[[bytes], None]) -> _Way | None:
    if sys.platform != "win32" and address:
        from sweepspace_tui.system.borrowed_terminal import BorrowedTerminal

        return BorrowedTerminal.open(address, on_input)
    return None
