"""The tool server's HTTP endpoints, `/mcp` and `/hook`."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Message, Receive, Scope, Send

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.delivery import delivery
from sweepspace_tui.core.tools import Hook, Tool
from sweepspace_tui.system import loopback_http

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

MAX_HOOK_BYTES = 32 * 1024 * 1024


class TokenAccess:
    """The tools and the hook that one token may use."""

    def __init__(self, tools: Sequence[Tool], instructions: str, hook: Hook | None) -> None:
        self.hook = hook
        # The MCP library is slow to import, so that is done while the agent starts.
        self._server = asyncio.create_task(_load_server(tools, instructions))

    async def answer_mcp(self, scope: Scope, receive: Receive, send: Send) -> None:
        server = await asyncio.shield(self._server)
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        sessions = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        async with sessions.run():
            await sessions.handle_request(scope, receive, send)


async def _load_server(tools: Sequence[Tool], instructions: str) -> "Server[Any]":
    await preload("sweepspace_tui.host.mcp_server")
    from sweepspace_tui.host.mcp_server import mcp_server

    return mcp_server(tools, instructions)


def serve(tokens: Mapping[str, TokenAccess]) -> loopback_http.LoopbackServer:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        access = tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "))
        response: Response
        # A page always sends Origin with a POST, and a rebound name shows in Host.
        if "origin" in request.headers or request.headers.get("host") != f"127.0.0.1:{server.port}":
            response = PlainTextResponse("Requests from web pages are refused.", 403)
        elif access is None:
            response = PlainTextResponse("This token is unknown or has ended.", 401)
        elif scope["path"] == "/mcp":
            async with _delivering(request, send) as watched:
                await access.answer_mcp(scope, receive, watched)
            return
        elif scope["path"] == "/hook" and request.method == "POST" and access.hook:
            async with _delivering(request, send) as watched:
                await (await _answer_hook(request, access.hook))(scope, receive, watched)
            return
        else:
            response = PlainTextResponse("There is nothing here.", 404)
        await response(scope, receive, send)

    server = loopback_http.LoopbackServer(answer)
    return server


@asynccontextmanager
async def _delivering(request: Request, send: Send) -> AsyncIterator[Send]:
    """Wraps `send` to record whether the caller was still connected when the reply was sent."""
    async with delivery() as reply:

        async def watched(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                reply.arrived = not await request.is_disconnected()
            await send(message)

        yield watched


async def _answer_hook(request: Request, hook: Hook) -> Response:
    if (body := await loopback_http.read_body(request, MAX_HOOK_BYTES)) is None:
        return PlainTextResponse(f"A hook takes at most {MAX_HOOK_BYTES >> 20} MB.", 413)
    try:
        message = json.loads(body)
    except ValueError:
        message = None
    if not isinstance(message, dict):
        return PlainTextResponse("Send one JSON object.", 400)
    # A card must not outlive the call that raised it, so a caller that hangs up cancels its hook.
    answering = asyncio.ensure_future(hook(message))
    hung_up = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((answering, hung_up), return_when=asyncio.FIRST_COMPLETED)
        return JSONResponse(answering.result()) if answering.done() else Response(status_code=499)
    finally:
        answering.cancel()
        hung_up.cancel()
