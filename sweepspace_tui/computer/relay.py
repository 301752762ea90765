"""Lets Playwright, on this PC, drive the computer's browser. The computer opens no port."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from sweepspace_tui.sandbox.containers.link import ContainerLink, ContainerStopped

# Playwright has every tab pass for focused. On a desktop it matters which one is.
_FOCUS = b'"Emulation.setFocusEmulationEnabled","params":{"enabled":%b}'


@asynccontextmanager
async def relay(desk: ContainerLink) -> AsyncIterator[str]:
    """Starts the browser, and yields a loopback address with a secret, good for one connection."""
    path, is_used = f"/{secrets.token_urlsafe(24)}", False
    news: asyncio.Queue[bytes] = asyncio.Queue()

    def admit(connection: ServerConnection, request: Request) -> Response | None:
        nonlocal is_used
        knows = hmac.compare_digest(request.path.encode(errors="replace"), path.encode())
        if is_used or not knows or "Origin" in request.headers:
            return connection.respond(HTTPStatus.FORBIDDEN, "Forbidden\n")
        is_used = True
        return None

    async def pass_out(connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            while message := await news.get():
                await connection.send(message, text=True)
            await connection.close()

    async def pass_in(connection: ServerConnection) -> None:
        passing = asyncio.create_task(pass_out(connection))
        try:
            with suppress(ConnectionClosed):
                while True:
                    message = await connection.recv(decode=False)
                    desk.tell("tell_browser", message.replace(_FOCUS % b"true", _FOCUS % b"false"))
        finally:
            passing.cancel()
            # With nothing to judge its requests, it must not run.
            with suppress(ContainerStopped):
                await desk.ask("close_browser")

    await desk.ask("close_browser")
    desk.on_news = news.put_nowait
    await desk.ask("open_browser")
    async with serve(
        pass_in,
        "127.0.0.1",
        0,
        process_request=admit,
        max_size=None,
        compression=None,
        ping_interval=None,
        close_timeout=1,
    ) as server:
        yield f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}{path}"
