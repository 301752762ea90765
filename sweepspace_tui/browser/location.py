"""Where a bot's browser runs: on this PC, or on the bot's own computer."""

from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Protocol

from sweepspace_tui.core.tools import ToolContext

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Download, Playwright

MOST_FILE_BYTES = 50_000_000


class BrowserLocation(Protocol):
    def open(
        self, playwright: "Playwright", run: ToolContext
    ) -> AbstractAsyncContextManager["BrowserContext"]:
        """Starts the browser with the bot's profile. Raises `UserError` with the next step."""

    def is_own_port(self, port: int) -> bool:
        """Whether Sweepspace itself listens there, on the machine that the browser runs on."""

    async def read(self, path: str) -> bytes:
        """A file to upload, which the gate has allowed. Raises `UserError`."""

    async def save(self, download: "Download", path: str) -> None:
        """The gate has allowed `path`. Raises `UserError` if a file is there already."""
