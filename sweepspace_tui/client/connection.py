"""A blocking connection to a host, for one request or one attach."""

import contextlib
import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from typing import Any

from sweepspace_tui.client import wire
from sweepspace_tui.client.wire import TIMEOUT_SECONDS, NotAnswering, read_greeting, read_result
from sweepspace_tui.core.text import visible
from sweepspace_tui.system.channel import Channel


class Link(ABC):
    """Carries frames to and from a host, on this machine or another."""

    host: wire.Greeting

    @abstractmethod
    def send(self, frame: wire.Frame) -> None:
        """Ignores errors: `receive` reports a host that has gone."""

    @abstractmethod
    def receive(self) -> wire.Frame | None:
        """Returns the next frame, or None once the host has hung up."""

    @abstractmethod
    def close(self) -> None: ...

    def call(self, method: str, **params: object) -> Any:
        """Sends a request and returns its result. Warnings are printed on standard error."""
        self.send({"method": method, "params": params})
        while isinstance(reply := self.receive(), dict) and "warning" in reply:
            print(f"sweepspace: {visible(str(reply['warning']))}", file=sys.stderr)
        return read_result(reply)


class Connection(Link):
    """A host does not end by itself while a connection that it has greeted is open."""

    def __init__(self, address: str, timeout: float = TIMEOUT_SECONDS) -> None:
        self._channel = Channel(address)
        self._decoder = wire.Decoder()
        self._frames: deque[wire.Frame] = deque()
        self._sending = threading.Lock()
        try:
            self.host = read_greeting(self.receive(timeout))
        except BaseException:
            self.close()
            raise

    def send(self, frame: wire.Frame) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._channel.write(wire.encode(frame))

    def receive(self, timeout: float | None = None) -> wire.Frame | None:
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

    def close(self) -> None:
        self._channel.close()
