"""Starts the viewer's server when it is first wanted, and gives out its addresses."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.events import Events
from sweepspace_tui.plugins.screens import Screens
from sweepspace_tui.system import web_browser
from sweepspace_tui.work.bots.viewer.tokens import ViewerTicket, ViewerTokens

if TYPE_CHECKING:
    from sweepspace_tui.system.loopback_http import LoopbackServer


class Viewer:
    def __init__(self, screens: Screens, folder: Path, events: Events) -> None:
        """Only the user can read `folder`."""
        self._screens, self._events = screens, events
        self._redirect_page = folder / "its-screen.html"
        self._tokens = ViewerTokens()
        self._closing = asyncio.Event()
        self._server: LoopbackServer | None = None

    async def invite(self, name: str, title: str) -> ViewerTicket:
        await preload("sweepspace_tui.work.bots.viewer.site")
        from sweepspace_tui.system.loopback_http import LoopbackServer
        from sweepspace_tui.work.bots.viewer.site import ViewerSite

        if not self._server:
            site = ViewerSite(self._screens, self._tokens, self._events, self._closing)
            self._server = LoopbackServer(site)
        return self._tokens.issue(name, title, self._server.port)

    async def start_page(self, ticket: ViewerTicket) -> str:
        """Returns a private file that redirects to the viewer, to keep the secret out of argv."""
        if not web_browser.ARGUMENTS_ARE_PUBLIC:
            return ticket.address
        page = f'<!doctype html><meta http-equiv="refresh" content="0;url={ticket.address}">'
        await asyncio.to_thread(self._redirect_page.write_text, page, encoding="utf-8")
        return self._redirect_page.as_uri()

    async def close(self) -> None:
        self._closing.set()
        if self._server:
            await self._server.aclose()
            await asyncio.to_thread(self._redirect_page.unlink, missing_ok=True)
