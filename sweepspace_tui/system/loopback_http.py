"""An HTTP server on a free port of 127.0.0.1, on the host's own event loop."""

import asyncio
import contextlib
import socket
import weakref
from collections.abc import Generator

import uvicorn
from starlette.requests import Request
from starlette.types import ASGIApp

_listeners: weakref.WeakSet[socket.socket] = weakref.WeakSet()


class _ServerWithoutSignals(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        """Leaves the host's signal handlers in place."""
        yield


def listen() -> socket.socket:
    listener = socket.create_server(("127.0.0.1", 0))
    # Accepted sockets inherit this. Without it each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _listeners.add(listener)
    return listener


def is_own_port(port: int) -> bool:
    """Whether this process serves there, through `listen`."""
    return any(each.fileno() >= 0 and each.getsockname()[1] == port for each in _listeners)


async def serve(answer: ASGIApp, listener: socket.socket, closing: asyncio.Event) -> None:
    server = _ServerWithoutSignals(
        uvicorn.Config(
            answer,
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            # Closing an idle connection races with a caller that is about to reuse it.
            timeout_keep_alive=24 * 3600,
            timeout_graceful_shutdown=1,
        )
    )
    serving = asyncio.create_task(server.serve([listener]))
    await closing.wait()
    server.should_exit = True
    await serving


async def read_body(request: Request, most: int) -> bytes | None:
    """None if it is longer than `most`."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            return None
    return bytes(body)
