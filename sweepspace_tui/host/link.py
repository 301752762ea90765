"""The attached terminal: opened directly where that is allowed, else reached through its client."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from sweepspace_tui.client.wire import Frame, Message
from sweepspace_tui.host.peer import Peer

MAX_UNSENT_BYTES = 32 * 1024 * 1024


class _Output(Protocol):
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
        """Leaves the connection open, since the host's final message is still to be sent on it."""


class ClientLink:
    def __init__(
        self,
        peer: Peer,
        size: tuple[int, int],
        environment: Mapping[str, str],
        on_message: Callable[[Message], None],
    ) -> None:
        """`on_message` gets what the client sends that is not about its terminal."""
        self._peer, self._on_message = peer, on_message
        self.size, self.pixels = size, (0, 0)
        self.environment = environment
        self._output: _Output | None = None
        # What is written before the client has made its terminal ready.
        self._early = b""
        self._closed = False
        peer.gone.add_done_callback(lambda _: self.close())

    @property
    def backlog(self) -> int:
        return self._output.backlog if self._output else len(self._early)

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
                self._output = _borrow(frame["terminal"], deliver) or _Relay(self._peer)
                self._output.write(self._early)
            elif "size" not in frame:
                self._on_message(frame)
            else:
                before = self.size
                (columns, rows), (width, height) = frame["size"], frame["pixels"]
                self.size, self.pixels = (columns, rows), (width, height)
                if self._output or self.size != before:
                    on_resize()

        self._peer.stream_to(deliver)

    def write(self, data: bytes) -> None:
        if self.backlog > MAX_UNSENT_BYTES:
            # A client that has stopped reading counts as detached.
            self._peer.drop()
        elif self._output:
            self._output.write(data)
        else:
            self._early += data

    def browse(self, address: str) -> None:
        self._peer.send({"browse": address})

    def close(self) -> None:
        self._closed = True
        if self._output:
            self._output.close()


def _borrow(address: Any, on_input: Callable[[bytes], None]) -> _Output | None:
    if sys.platform != "win32" and address:
        from sweepspace_tui.system.borrowed_terminal import BorrowedTerminal

        return BorrowedTerminal.open(address, on_input)
    return None
