"""Serves MCP tools and hooks to agents over loopback HTTP. A token reaches only its own."""

import asyncio
import contextvars
import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.tools import Grant, Hook, Tool

if TYPE_CHECKING:
    from sweepspace_tui.host.tool_http import TokenAccess


class LoopbackToolServer:
    """Starts listening at the first grant, since the HTTP server is slow to import."""

    def __init__(self) -> None:
        self._tokens: dict[str, TokenAccess] = {}
        self._opening = asyncio.Lock()
        self._closing = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None
        self._address = ""

    async def grant(
        self, tools: Sequence[Tool], *, instructions: str = "", hook: Hook | None = None
    ) -> Grant:
        await self._open()
        from sweepspace_tui.host.tool_http import TokenAccess

        token = secrets.token_hex(24)
        self._tokens[token] = TokenAccess(tools, instructions, hook)
        return Grant(
            token=token,
            mcp_url=f"http://{self._address}/mcp",
            hook_url=f"http://{self._address}/hook",
            revoke=lambda: self._tokens.pop(token, None),
        )

    async def close(self) -> None:
        self._tokens.clear()
        self._closing.set()
        if self._serving:
            await self._serving

    async def _open(self) -> None:
        async with self._opening:
            if self._serving:
                return
            await preload("sweepspace_tui.host.tool_http")
            from sweepspace_tui.host.tool_http import serve
            from sweepspace_tui.system.loopback_http import listen

            listener = listen()
            self._address = "{}:{}".format(*listener.getsockname())
            # It serves everyone, so it must not act on behalf of the run that opened it.
            self._serving = asyncio.create_task(
                serve(listener, self._address, self._tokens, self._closing),
                context=contextvars.Context(),
            )
