"""Answers for a command where there is nobody to ask."""

import asyncio
import os

from sweepspace_tui.sandbox.network.registries import Registries
from sweepspace_tui.sandbox.network.requests import Request


class UnaskedCaller:
    """Lets it reach the registries, and read pages on this machine."""

    def __init__(self, *_command: object) -> None:
        self._registries: Registries | None = None
        self._refused: dict[str, None] = {}

    async def refusal(self, request: Request) -> str:
        if why := await self.why_not(request):
            why = f"Not connected to {request.target}. {why}"
            self._refused[why] = None
        return why

    async def why_not(self, request: Request) -> str:
        self._registries = self._registries or await asyncio.to_thread(Registries, os.environ)
        is_free = self._registries.serve(request) or (request.local and request.reads)
        return "" if is_free else "This command can reach only package registries."

    def take_news(self) -> str:
        refused, self._refused = self._refused, {}
        return "\n".join(refused)

    async def wait_for_cards(self) -> bool:
        return False

    async def aclose(self) -> None:
        """It raises no cards."""
