"""The tokens that let a web page see one bot's screen.

An address ends up in a browser's history and on the clipboard, so its secret works once. The page
trades it for a token, which only that tab holds.
"""

import asyncio
import secrets
import time
from dataclasses import dataclass, field

TICKET_MINUTES = 10


@dataclass(frozen=True, repr=False)
class ViewerTicket:
    name: str
    title: str
    port: int
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(18))
    expires: float = field(default_factory=lambda: time.time() + TICKET_MINUTES * 60)
    used: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def address(self) -> str:
        """Returns the page's address. The secret is after `#`, which no server is sent."""
        return f"http://127.0.0.1:{self.port}/#{self.secret}"


@dataclass(frozen=True)
class ViewerAccess:
    name: str
    title: str
    seen: asyncio.Event = field(default_factory=asyncio.Event)
    """The page has shown the last picture, and can take another."""


class ViewerTokens:
    def __init__(self) -> None:
        self._tickets: dict[str, ViewerTicket] = {}
        self._tokens: dict[str, ViewerAccess] = {}

    def issue(self, name: str, title: str, port: int) -> ViewerTicket:
        ticket = ViewerTicket(name, title, port)
        self._tickets[ticket.secret] = ticket
        return ticket

    def redeem(self, secret: str) -> str | None:
        """Exchanges a one-time ticket for a token."""
        ticket = self._tickets.pop(secret, None)
        if ticket is None or time.time() > ticket.expires:
            return None
        ticket.used.set()
        token = secrets.token_urlsafe(24)
        self._tokens[token] = ViewerAccess(ticket.name, ticket.title)
        return token

    def find(self, token: str) -> ViewerAccess | None:
        return self._tokens.get(token)
