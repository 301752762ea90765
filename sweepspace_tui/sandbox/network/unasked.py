"""Answers for a command where there is nobody to ask."""

import asyncio

from sweepspace_tui.sandbox.network.registries import Endpoint, users_registries
from sweepspace_tui.sandbox.network.requests import Request


class UnaskedCaller:
    """Lets it reach the registries, and read pages on this machine."""

    def __init__(self, *_command: object) -> None:
        self._opened: set[Endpoint] = set()
        self._refused: dict[str, None] = {}

    async def refusal(self, request: Request) -> str:
        if why := await self.why_not(request):
            why = f"Not connected to {request.target}. {why}"
            self._refused[why] = None
        return why

    async def why_not(self, request: Request) -> str:
        registries = await asyncio.to_thread(users_registries)
        is_free = registries.serve(request, self._opened) or (request.local and request.reads)
        return "" if is_free else "This command can reach only package registries."

    def take_news(self) -> str:
        refused, self._refused = self._refused, {}
        return "\n".join(refused)

    async def wait_for_cards(self) -> bool:
        return False

    async def aclose(self) -> None:
        """It raises no cards."""
