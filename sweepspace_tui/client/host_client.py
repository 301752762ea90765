"""Calls a host from an event loop, over any transport. It never starts a host."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, closing
from typing import Any

from sweepspace_tui.client import wire
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.wire import TIMEOUT_SECONDS, NotAnswering, read_greeting, read_result
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.channel_streams import Streams, open_streams

_CHUNK_BYTES = 256 * 1024


Transport = Callable[[], AbstractAsyncContextManager[Streams]]
"""Opens one connection, and closes it on exit. Raises `OSError` if the host cannot be reached."""


def local(files: HostFiles) -> Transport:
    """The control channel of a running host on this machine."""

    @asynccontextmanager
    async def connection() -> AsyncIterator[Streams]:
        reader, writer = await open_streams(await asyncio.to_thread(files.read_address))
        with closing(writer):
            yield reader, writer

    return connection


class HostClient:
    """Each call has a connection of its own. Every failure is a `UserError`."""

    def __init__(self, transport: Transport, version: str, warn: Callable[[str], object]) -> None:
        """`version` is the caller's `code_version()`. `warn` gets the host's warnings."""
        self._transport, self._version, self._warn = transport, version, warn

    async def call(self, method: str, /, **params: object) -> Any:
        """Sends a request and returns its result."""
        async with aclosing(self._replies(method, params)) as replies:
            return read_result(await anext(replies, None))

    async def events(self, after: int | None = None) -> AsyncGenerator[wire.Message, None]:
        """Yields events until the host stops. `after` is the last `seq` that was received."""
        # As text, since it is past the limit on a request's numbers.
        params = {"after": None if after is None else str(after)}
        async with aclosing(self._replies("events", params)) as replies:
            async for reply in replies:
                if "event" not in reply:
                    read_result(reply)
                    return
                yield reply["event"]
        raise UserError("The host ended unexpectedly.")

    async def _replies(
        self, method: str, params: wire.Message
    ) -> AsyncGenerator[wire.Message, None]:
        try:
            async with self._transport() as (reader, writer), aclosing(_read(reader)) as messages:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    host = read_greeting(await anext(messages, None))
                if host.version != self._version:
                    raise UserError(
                        f"That host runs Sweepspace {host.version}, and this is {self._version}."
                    )
                writer.write(wire.encode({"method": method, "params": params}))
                async for message in messages:
                    if "warning" in message:
                        self._warn(message["warning"])
                    else:
                        yield message
        except TimeoutError:
            raise NotAnswering from None
        except OSError as error:
            raise UserError("The host cannot be reached. It may not be running.") from error
        except (ValueError, RecursionError) as error:
            raise UserError("What answered is not a Sweepspace host.") from error


async def _read(reader: asyncio.StreamReader) -> AsyncGenerator[wire.Message, None]:
    decoder = wire.Decoder()
    while data := await reader.read(_CHUNK_BYTES):
        for frame in decoder.feed(data):
            if not isinstance(frame, dict):
                raise ValueError("not a message")
            yield frame
