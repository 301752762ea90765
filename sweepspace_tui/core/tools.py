"""The tools that Sweepspace serves to agents, and the interface of their server."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from sweepspace_tui.core.actions import Action, Gate

SERVER_NAME = "sweep"

Hook = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]
"""Answers the JSON that an agent's hook or plugin posts."""


@dataclass(frozen=True)
class Picture:
    """A tool's result that the model sees as well as reads."""

    text: str
    jpeg: bytes


class Tool(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def read_only(self) -> bool: ...

    @property
    def input_schema(self) -> dict[str, Any]: ...

    async def call(self, arguments: Mapping[str, Any]) -> str | Picture:
        """Returns the result for the model. A `UserError` reaches it as a failed call."""


def declaration(tool: Tool) -> tuple[str, str, bool, dict[str, Any]]:
    """All that an agent is told of a tool."""
    return tool.name, tool.description, tool.read_only, tool.input_schema


class ToolContext(Gate, Protocol):
    """What a tool that judges its own actions needs from its session."""

    async def allows(self, action: Action) -> bool:
        """Whether the action would need no card. Nothing is asked or logged."""

    def note(self, text: str) -> None:
        """Tells the user, and not the model. In a run it goes into the transcript."""

    def waiting_for_user(self) -> AbstractContextManager[None]:
        """Time in this block does not make the run count as silent."""


@dataclass(frozen=True)
class Grant:
    """A session's access to the tool server. Requests carry `Authorization: Bearer <token>`."""

    token: str
    mcp_url: str
    hook_url: str
    revoke: Callable[[], object]


class ToolServer(Protocol):
    async def grant(
        self, tools: Sequence[Tool], *, instructions: str = "", hook: Hook | None = None
    ) -> Grant:
        """Returns a token that is valid for these tools and this hook alone."""
