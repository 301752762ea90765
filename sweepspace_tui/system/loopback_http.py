"""An HTTP server on a free port of 127.0.0.1, on the host's own event loop."""

import asyncio
import contextlib
import contextvars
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


class LoopbackServer:
    """Serves from its creation until `aclose`."""

    def __init__(self, answer: ASGIApp, *, for_bots: bool = False) -> None:
        listener = socket.create_server(("127.0.0.1", 0))
        # Accepted sockets inherit this. Without it each reply waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = listener.getsockname()[1]
        if not for_bots:
            _listeners.add(listener)
        config = uvicorn.Config(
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
        self._server = _ServerWithoutSignals(config)
        # It serves everyone, so it must not act on behalf of the run that started it.
        self._serving = asyncio.create_task(
            self._server.serve([listener]), context=contextvars.Context()
        )

    async def aclose(self) -> None:
        self._server.should_exit = True
        await self._serving


def is_own_port(port: int) -> bool:
    """Whether this process has a server there that is not `for_bots`."""
    return any(each.fileno() >= 0 and each.getsockname()[1] == port for each in _listeners)


async def read_body(request: Request, most: int) -> bytes | None:
    """None if it is longer than `most`."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            return None
    return bytes(body)
