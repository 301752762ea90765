"""The host's end of a Docker stream to one of the programs in `inside/`."""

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
from sweepspace_tui.sandbox.containers.frames import LARGEST_FILE, SIZES, packed
from sweepspace_tui.sandbox.containers.stream import Stream

log = logging.getLogger(__name__)

_LOST_SECONDS = 120
"""Beats are echoed, so a silence this long means that the engine is out of reach."""
_LARGEST_MESSAGE = 2 * LARGEST_FILE


class Stopped(UserError):
    def __init__(self) -> None:
        super().__init__(
            "The computer has stopped, so nothing more can be done on it in this run. Continue "
            "starts it again, with its files as they were."
        )


class Link:
    """Every message carries its size, as a Windows named pipe cannot be closed in one direction."""

    def __init__(self, attached: Any) -> None:
        self.on_news: Callable[[bytes], object] = lambda _: None
        """Gets what the program says unasked."""
        self.ended = asyncio.Event()
        self._stream = Stream(attached, _LOST_SECONDS)
        self._loop = asyncio.get_running_loop()
        self._writer = ThreadPoolExecutor(1, "computer")
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        threading.Thread(target=self._listen, name="computer", daemon=True).start()

    async def ask(self, order: str, data: bytes | None = None, /, **arguments: Any) -> Any:
        if self.ended.is_set():
            raise Stopped
        number = next(self._numbers)
        self._waiting[number] = answer = self._loop.create_future()
        self._send({"id": number, "do": order, "data": data is not None, "with": arguments}, data)
        try:
            return await answer
        finally:
            del self._waiting[number]

    def tell(self, order: str, data: bytes) -> None:
        self._send({"do": order, "data": True, "with": {}}, data)

    def beat(self) -> None:
        self._send({}, None)

    def close(self) -> None:
        if not self.ended.is_set():
            self.ended.set()
            self._writer.submit(self._stream.close)
            self._writer.shutdown(wait=False)
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(Stopped())
            self.on_news(b"")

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
                self._on_the_loop(self._heard, dict(json.loads(text)), data)
        except Exception as error:
            # A named pipe's errors are no OSError.
            log.debug("A computer's stream ended: %r", error)
            self._on_the_loop(self.close)

    def _heard(self, head: dict[str, Any], data: bytes) -> None:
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
