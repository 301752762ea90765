"""Accepts connections, and joins one to another."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sweepspace_tui.core.background import cancel_all

log = logging.getLogger(__name__)

CHUNK = 256 * 1024
MOST_CONNECTIONS = 400
"""Each takes two of the host's open files, of which most systems allow 1,024."""
Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Handler = Callable[[Stream], Awaitable[None]]


class Listeners:
    """Owns listening sockets and their connections. Closing ends them all."""

    def __init__(self) -> None:
        self._servers: set[asyncio.Server] = set()
        self._connections: set[asyncio.Task[None]] = set()

    async def serve(self, bound: socket.socket, handle: Handler) -> Callable[[], None]:
        """Returns what stops the listening. Connections that are open then go on."""
        if bound.family in (socket.AF_INET, socket.AF_INET6):
            # Accepted sockets inherit this. Without it a reply can wait 40 ms for an ACK.
            bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            if len(self._connections) < MOST_CONNECTIONS:
                self.handle(handle, (reader, writer))
            else:
                why = f"Sweepspace allows {MOST_CONNECTIONS} connections at once"
                writer.write(f"HTTP/1.1 503 {why}\r\nContent-Length: 0\r\n\r\n".encode())
                writer.close()

        server = await asyncio.start_server(accept, sock=bound, limit=CHUNK, backlog=1024)
        self._servers.add(server)

        def stop() -> None:
            self._servers.discard(server)
            server.close()

        return stop

    def handle(self, handle: Handler, stream: Stream) -> None:
        """Serves a connection that is open already."""
        task = asyncio.create_task(serve_stream(handle, stream))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def close(self) -> None:
        while self._servers:
            self._servers.pop().close()
        await cancel_all(*self._connections)


async def serve_stream(handle: Handler, stream: Stream) -> None:
    """Closes the stream afterwards, and raises nothing."""
    try:
        with suppress(OSError):
            await handle(stream)
    except Exception:
        log.exception("A connection of a confined command failed")
    finally:
        stream[1].close()


async def splice(one: Stream, other: Stream) -> None:
    """Copies both ways until both have ended, or one fails. Closes `other`."""
    copies = [asyncio.create_task(_copy(a[0], b[1])) for a, b in ((one, other), (other, one))]
    try:
        await asyncio.wait(copies, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        other[1].close()
        await cancel_all(*copies)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(CHUNK):
        writer.write(data)
        await writer.drain()
    if writer.can_write_eof():
        writer.write_eof()
    else:
        writer.close()
