"""Carries a container's connections to the proxy over its link, since it has no network."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.containers.link import ContainerLink
from sweepspace_tui.sandbox.network.proxy import serve_proxy
from sweepspace_tui.sandbox.network.requests import Caller
from sweepspace_tui.sandbox.network.streams import CHUNK, Stream, serve_stream


@asynccontextmanager
async def proxy_inside(guest: ContainerLink, caller: Caller) -> AsyncIterator[str]:
    """Gives the proxy's address in the container. Leaving the block ends its connections."""
    tasks: set[asyncio.Task[None]] = set()

    async def accept() -> None:
        with suppress(UserError):
            while True:
                task = asyncio.create_task(
                    _relay(guest, await guest.ask("accept_socket", number=listener), caller)
                )
                tasks.add(task)
                task.add_done_callback(tasks.discard)

    listener, port = await guest.ask("listen")
    tasks.add(asyncio.create_task(accept()))
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        guest.tell("close_socket", number=listener)
        await cancel_all(*tasks)


async def _relay(guest: ContainerLink, number: int, caller: Caller) -> None:
    async def from_guest(stream: Stream) -> None:
        with suppress(UserError, OSError):
            while data := await guest.ask("read_socket", number=number, most=CHUNK):
                stream[1].write(data)
                await stream[1].drain()
            stream[1].write_eof()

    ours, proxys = [await asyncio.open_connection(sock=it) for it in socket.socketpair()]
    serving = serve_stream(lambda client: serve_proxy(client, lambda _: caller), proxys)
    tasks = asyncio.create_task(serving), asyncio.create_task(from_guest(ours))
    try:
        with closing(ours[1]), suppress(UserError, OSError):
            while data := await ours[0].read(CHUNK):
                await guest.ask("write_socket", data, number=number)
    finally:
        guest.tell("close_socket", number=number)
        await cancel_all(*tasks)
