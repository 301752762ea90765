"""What a confined command asks of the network, and who answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sweepspace_tui.core.actions import Action, Needs


@dataclass(frozen=True)
class Request:
    """One connection, or one request of plain HTTP."""

    host: str
    """In lower case. With no port, the path of a Unix socket."""
    port: int
    local: bool = False
    """It goes to a service of this machine, outside the run."""
    method: str = ""
    """Empty where the content cannot be seen, as with TLS."""
    url: str = ""
    reads: bool = False
    """It is plain HTTP that only fetches a page."""

    @property
    def target(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else self.host


class Caller(Protocol):
    """Answers for the connections of one command."""

    async def refusal(self, request: Request) -> str:
        """Why it may not go out, in words for a model. Empty if it may. Can wait for a card."""

    def take_news(self) -> str:
        """What was refused since the last call. Most tools hide a proxy's own words."""

    async def wait_for_cards(self) -> bool:
        """Whether one was allowed after the command had given up, so that a retry may work."""

    async def aclose(self) -> None:
        """Withdraws its cards."""


Callers = Callable[[Action, Needs], Caller]
"""Makes the caller of a command."""


@dataclass(frozen=True)
class NetworkCommand:
    """One command, as the network of its sandbox knows it."""

    text: str
    caller: Caller
    may_stay: bool = False
    """What it leaves running lives until the sandbox closes."""
