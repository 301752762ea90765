"""A blocking connection to a host on this machine, for one request or one attach."""

import contextlib
import sys
import threading
from collections import deque
from typing import Any

from sweepspace_tui.client import wire
from sweepspace_tui.client.wire import TIMEOUT_SECONDS, NotAnswering, read_greeting, read_result
from sweepspace_tui.core.text import visible
from sweepspace_tui.system.channel import Channel


class Connection:
    """A host does not end by itself while a connection that it has greeted is open."""

    def __init__(self, address: str) -> None:
        self._channel = Channel(address)
        self._decoder = wire.Decoder()
        self._frames: deque[wire.Frame] = deque()
        self._sending = threading.Lock()
        try:
            self.host = read_greeting(self.receive(TIMEOUT_SECONDS))
        except BaseException:
            self.close()
            raise

    def send(self, frame: wire.Frame) -> None:
        """Ignores errors: `receive` reports a host that has gone."""
        with self._sending, contextlib.suppress(OSError):
            self._channel.write(wire.encode(frame))

    def receive(self, timeout: float | None = None) -> wire.Frame | None:
        """Returns the next frame, or None once the host has hung up."""
        while not self._frames:
            try:
                data = self._channel.read(timeout)
            except TimeoutError:
                raise NotAnswering from None
            except OSError:
                return None
            if not data:
                return None
            self._frames.extend(self._decoder.feed(data))
        return self._frames.popleft()

    def call(self, method: str, **params: object) -> Any:
        """Sends a request and returns its result. Warnings are printed on standard error."""
        self.send({"method": method, "params": params})
        while isinstance(reply := self.receive(), dict) and "warning" in reply:
            print(f"sweepspace: {visible(reply['warning'])}", file=sys.stderr)
        return read_result(reply)

    def close(self) -> None:
        self._channel.close()
