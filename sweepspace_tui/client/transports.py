"""How `HostClient` reaches a host: anything that gives a stream of bytes each way will do."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.system.channel_streams import Streams, open_streams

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
