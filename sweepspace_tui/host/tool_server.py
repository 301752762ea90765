"""Serves MCP tools and hooks to agents over loopback HTTP. A token reaches only its own."""

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.tools import Grant, Hook, Tool

if TYPE_CHECKING:
    from sweepspace_tui.host.tool_http import TokenAccess
    from sweepspace_tui.system.loopback_http import LoopbackServer


class LoopbackToolServer:
    """Starts listening at the first grant, since the HTTP server is slow to import."""

    def __init__(self) -> None:
        self._tokens: dict[str, TokenAccess] = {}
        self._server: LoopbackServer | None = None

    async def grant(
        self, tools: Sequence[Tool], *, instructions: str = "", hook: Hook | None = None
    ) -> Grant:
        await preload("sweepspace_tui.host.tool_http")
        from sweepspace_tui.host.tool_http import TokenAccess, serve

        self._server = self._server or serve(self._tokens)
        address = f"http://127.0.0.1:{self._server.port}"
        token = secrets.token_hex(24)
        self._tokens[token] = TokenAccess(tools, instructions, hook)
        return Grant(
            token=token,
            mcp_url=f"{address}/mcp",
            hook_url=f"{address}/hook",
            revoke=lambda: self._tokens.pop(token, None),
        )

    async def close(self) -> None:
        self._tokens.clear()
        if self._server:
            await self._server.aclose()
