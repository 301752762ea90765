"""The calling end of a control channel, for asyncio."""

import asyncio
import sys

from sweepspace_tui.system import channel

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

if sys.platform == "win32":
    from asyncio.windows_utils import PipeHandle

    async def open_streams(address: str) -> Streams:
        pipe = await asyncio.to_thread(lambda: PipeHandle(channel.open_pipe(address)))
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        # The public `create_pipe_connection` would let the other end act as this user.
        transport = loop._make_duplex_pipe_transport(pipe, protocol)  # type: ignore[attr-defined]
        return reader, asyncio.StreamWriter(transport, protocol, reader, loop)

else:

    async def open_streams(address: str) -> Streams:
        return await asyncio.open_unix_connection(sock=channel.open_socket(address, blocking=False))
