"""The computer as the place where a bot's browser runs.

Playwright, on this PC, drives that browser through a relay, so the computer opens no port.
"""

import asyncio
import hmac
import posixpath
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

from playwright.async_api import BrowserContext, Download, Error, Playwright
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from sweepspace_tui.browser.location import MOST_FILE_BYTES
from sweepspace_tui.computer.inside.constants import DOWNLOADS, PROJECT
from sweepspace_tui.computer.machine import Machine
from sweepspace_tui.computer.tools import absolute, on_file
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import ToolContext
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


class OnTheComputer:
    def __init__(self, machine: Machine) -> None:
        self._desk, self._shell = machine.desk, machine.shell

    @asynccontextmanager
    async def open(self, playwright: Playwright, run: ToolContext) -> AsyncIterator[BrowserContext]:
        async with relay(self._desk) as address:
            browser = await playwright.chromium.connect_over_cdp(address)
            try:
                session = await browser.new_browser_cdp_session()
                # Playwright has named a folder of this PC.
                await session.send(
                    "Browser.setDownloadBehavior",
                    {"behavior": "allowAndName", "downloadPath": DOWNLOADS},
                )
                # It starts with the keyboard in its address bar, where a password must not go.
                for page in browser.contexts[0].pages:
                    await page.bring_to_front()
                yield browser.contexts[0]
            finally:
                with suppress(Error):
                    await browser.close()

    def is_own_port(self, port: int) -> bool:
        return False

    async def read(self, path: str) -> bytes:
        path = await self._without_links(path)
        content: bytes = await on_file(path, self._shell.ask("read", path=path))
        if len(content) > MOST_FILE_BYTES:
            raise UserError(f"{path} is larger than {MOST_FILE_BYTES // 10**6} MB.")
        return content

    async def save(self, download: Download, path: str) -> None:
        path = await self._without_links(path)
        name = (await download.path()).name
        content = await on_file(path, self._desk.ask("take_download", name=name))
        await on_file(path, self._shell.ask("write", content, path=path, replace=False))

    async def _without_links(self, name: str) -> str:
        """The absolute path. Refuses a link, since the gate judged only the name."""
        path = posixpath.normpath(absolute(name, PROJECT))
        if (real := await on_file(path, self._shell.ask("locate", path=path))) != path:
            raise UserError(f"{path} leads through a link. Give its real path, {real}.")
        return path
