"""Serves a folder's files on loopback."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import FileResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from sweepspace_tui.system.loopback_http import LoopbackServer


@asynccontextmanager
async def serve_folder(
    folder: Path, may_read: Callable[[str], Awaitable[bool]]
) -> AsyncIterator[int]:
    """Yields the port. `may_read` is asked about each file, by its real path."""

    class Files(StaticFiles):
        async def get_response(self, path: str, scope: Scope) -> Response:
            response = await super().get_response(path, scope)
            hidden = any(part.startswith(".") for part in Path(path).parts)
            if hidden or (
                isinstance(response, FileResponse) and not await may_read(str(response.path))
            ):
                raise HTTPException(403)
            if path.lower().endswith((".js", ".mjs")) and response.status_code == 200:
                # Windows' registry often calls these plain text, which no browser runs as a module.
                response.headers["Content-Type"] = "text/javascript; charset=utf-8"
            response.headers["Cache-Control"] = "no-store"
            return response

    app = Starlette(
        routes=[Mount("/", Files(directory=folder, html=True, check_dir=False))],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])],
    )
    async with aclosing(LoopbackServer(app, for_bots=True)) as server:
        yield server.port
