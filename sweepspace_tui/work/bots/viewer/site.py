"""The viewer's HTTP: its page, a stream of pictures, and the user's input."""

import asyncio
import base64
import json
import re
from contextlib import aclosing
from importlib import resources
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from sweepspace_tui.core.background import first_of
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.screens import Pointed, Pressed, Scrolled, Typed
from sweepspace_tui.plugins.screens import ScreenChanged, Screens
from sweepspace_tui.system.loopback_http import read_body
from sweepspace_tui.work.bots.viewer.tokens import ViewerAccess, ViewerTokens

# Any port, as `ssh -L` may use another at its end.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\]):\d+")
_MOST_BYTES = 1024 * 1024
_MOST_NOTCHES = 30
_FRAME_SECONDS = 1 / 20
_FILES = {
    path: (resources.files(__package__).joinpath(name).read_bytes(), kind)
    for path, name, kind in [
        ("/", "page.html", "text/html"),
        ("/page.js", "page.js", "text/javascript"),
        ("/page.css", "page.css", "text/css"),
    ]
}
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class _Inputs(BaseModel, allow_inf_nan=False):
    events: list[Annotated[Typed | Pressed | Pointed | Scrolled, Field(union_mode="left_to_right")]]


class ViewerSite:
    def __init__(
        self, screens: Screens, tokens: ViewerTokens, events: Events, closing: asyncio.Event
    ) -> None:
        self._screens, self._tokens, self._events, self._closing = screens, tokens, events, closing

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        host, path = request.headers.get("host", ""), scope["path"]
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        own_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"
        response: Response
        if not _OUR_HOST.fullmatch(host) or not own_origin:
            response = PlainTextResponse("Requests from other sites are refused.", 403)
        elif request.method != "POST":
            content, kind = _FILES.get(path, (None, None))
            response = Response(content, 200 if content else 404, media_type=kind)
        elif path == "/enter" and (new := self._tokens.redeem(token)):
            response = PlainTextResponse(new)
        elif not (access := self._tokens.find(token)):
            response = PlainTextResponse("This address was used already, or is too old.", 401)
        elif path == "/watch":
            await self._watch(access, request, send)
            return
        else:
            response = await self._act(access, path, request)
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    async def _act(self, access: ViewerAccess, path: str, request: Request) -> Response:
        try:
            if path == "/seen":
                access.seen.set()
            elif path == "/take":
                self._screens.take(access.name)
            elif path == "/hand-back":
                self._screens.hand_back(access.name)
            elif path == "/input":
                self._input(access.name, await read_body(request, _MOST_BYTES))
            else:
                return Response(status_code=404)
        except UserError as error:
            return PlainTextResponse(str(error), 409)
        except (ValidationError, ClientDisconnect):
            return PlainTextResponse("That is not a list of input events.", 400)
        return Response(status_code=204)

    def _input(self, name: str, body: bytes | None) -> None:
        if body is None:
            raise UserError("That is too much to paste at once.")
        if not self._screens.with_user(name):
            raise UserError("Take control first.")
        for event in _Inputs.model_validate_json(body).events:
            on_screen = isinstance(event, Typed | Pressed) or 0 <= event.x <= 1 >= event.y >= 0
            if on_screen and not (
                isinstance(event, Scrolled) and abs(event.notches) > _MOST_NOTCHES
            ):
                self._screens.send(name, event)

    async def _watch(self, access: ViewerAccess, request: Request, send: Send) -> None:
        """Streams JSON lines: the screen's state, then pictures. It ends when the state changes."""

        async def tell(**news: object) -> None:
            line = json.dumps(news).encode() + b"\n"
            await send({"type": "http.response.body", "body": line, "more_body": True})

        async def hang_up() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        async def stream() -> None:
            screen = self._screens.of(access.name)
            yours = self._screens.with_user(access.name)
            await tell(title=access.title, open=screen is not None, yours=yours)
            if screen:
                async with aclosing(screen.frames()) as frames:
                    async for frame in frames:
                        access.seen.clear()
                        await tell(jpeg=base64.b64encode(frame.jpeg).decode())
                        await asyncio.sleep(_FRAME_SECONDS)
                        await access.seen.wait()
            await changed.wait()

        changed = asyncio.Event()
        headers = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        with self._events.listening(
            ScreenChanged, lambda event: changed.set() if event.name == access.name else None
        ):
            await first_of(stream(), hang_up(), changed.wait(), self._closing.wait())
        await send({"type": "http.response.body", "body": b""})
