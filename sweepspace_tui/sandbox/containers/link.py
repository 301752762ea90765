"""The host's end of a Docker stream to a program that answers frames."""

import asyncio
import itertools
import json
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.containers.frames import SIZES, packed
from sweepspace_tui.sandbox.containers.stream import Stream
from sweepspace_tui.sandbox.portable import LARGEST_FILE

log = logging.getLogger(__name__)

SILENCE_SECONDS = 60.0
"""A container ends by itself when the host has said nothing for this long."""

_BEATS_IN_A_SILENCE = 12
_LOST_SECONDS = 120
"""Beats are echoed, so a silence this long means that the engine is out of reach."""
_LARGEST_MESSAGE = 2 * LARGEST_FILE


class ContainerStopped(UserError):
    """The link has ended."""


class ContainerLink:
    """Sends requests, which may overlap, and a heartbeat that keeps the container alive."""

    def __init__(self, attached: Any, stopped: str) -> None:
        """`stopped` is the message of `ContainerStopped`."""
        self._stopped = stopped
        self.on_news: Callable[[bytes], object] = lambda _: None
        """Gets what the program sends that is no answer."""
        self.ended = asyncio.Event()
        self._stream = Stream(attached, _LOST_SECONDS)
        self._loop = asyncio.get_running_loop()
        self._writer = ThreadPoolExecutor(1, "container")
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        threading.Thread(target=self._listen, name="container", daemon=True).start()
        self._beat()

    async def ask(self, request: str, data: bytes | None = None, /, **arguments: Any) -> Any:
        if self.ended.is_set():
            raise ContainerStopped(self._stopped)
        number = next(self._numbers)
        self._waiting[number] = answer = self._loop.create_future()
        self._send({"id": number, "do": request, "data": data is not None, "with": arguments}, data)
        try:
            return await answer
        finally:
            del self._waiting[number]

    def tell(self, request: str, data: bytes | None = None, /, **arguments: Any) -> None:
        """Sends a request that gets no answer. These are carried out in order."""
        self._send({"do": request, "data": data is not None, "with": arguments}, data)

    def close(self) -> None:
        if not self.ended.is_set():
            self.ended.set()
            self._writer.submit(self._stream.close)
            self._writer.shutdown(wait=False)
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(ContainerStopped(self._stopped))
            self.on_news(b"")

    def _beat(self) -> None:
        if not self.ended.is_set():
            self._send({}, None)
            self._loop.call_later(SILENCE_SECONDS / _BEATS_IN_A_SILENCE, self._beat)

    def _send(self, head: dict[str, Any], data: bytes | None) -> None:
        if not self.ended.is_set():
            self._writer.submit(self._write, head, data or b"")

    def _write(self, head: dict[str, Any], data: bytes) -> None:
        try:
            self._stream.write(packed(head, data))
        except Exception:
            self._on_the_loop(self.close)

    def _listen(self) -> None:
        try:
            while True:
                sizes = SIZES.unpack(self._stream.read(SIZES.size))
                if sum(sizes) > _LARGEST_MESSAGE:
                    raise ValueError("The message is too large.")
                text, data = map(self._stream.read, sizes)
                self._on_the_loop(self._received, dict(json.loads(text)), data)
        except Exception as error:
            # A named pipe's errors are no OSError.
            log.debug("A container's stream ended: %r", error)
            self._on_the_loop(self.close)

    def _received(self, head: dict[str, Any], data: bytes) -> None:
        if "id" not in head:
            self.on_news(data)
        elif (answer := self._waiting.get(head["id"])) and not answer.done():
            if "error" in head:
                answer.set_exception(UserError(str(head["error"])))
            else:
                answer.set_result(data if "data" in head else head.get("result"))

    def _on_the_loop(self, call: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(call, *arguments)
