"""The computer as the place where a bot's browser runs."""

import posixpath
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import BrowserContext, Download, Error, Playwright

from sweepspace_tui.browser.location import MOST_FILE_BYTES
from sweepspace_tui.computer.inside.constants import DOWNLOADS, PROJECT
from sweepspace_tui.computer.machine import Machine
from sweepspace_tui.computer.relay import relay
from sweepspace_tui.computer.tools import absolute, on_file
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import ToolContext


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
        """The gate has judged the name, and not where it leads."""
        path = posixpath.normpath(absolute(name, PROJECT))
        if (real := await on_file(path, self._shell.ask("locate", path=path))) != path:
            raise UserError(f"{path} leads through a link. Give its real path, {real}.")
        return path
