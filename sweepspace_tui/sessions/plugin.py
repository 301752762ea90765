"""The one way to attach a feature to a session."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sweepspace_tui.core.moments import Moment
from sweepspace_tui.core.tools import Tool

if TYPE_CHECKING:
    from sweepspace_tui.sessions.headless.driver import HeadlessDriver
    from sweepspace_tui.sessions.session import Session
    from sweepspace_tui.sessions.terminal.driver import TerminalDriver


@dataclass
class Attachment:
    """What a plugin adds to one session."""

    tools: Sequence[Tool] = ()
    instructions: str = ""
    """For the model, as the MCP server's instructions."""
    on: Callable[[Moment], Awaitable[str | None]] | None = None
    """Is told of each moment, and may return a reply for the model."""
    system_prompt: str = ""
    """Added to the system prompt. In a pane it fills `<context>`, if the agent's file has that."""
    mcp_servers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Further MCP servers for a brain, as Claude Code's settings spell them."""
    launch_values: Mapping[str, str | bool | list[str]] = field(default_factory=dict)
    """Values for other placeholders in the file of an agent in a pane."""

    def attach(self, session: "Session") -> AbstractAsyncContextManager["Attachment"]:
        """An attachment with nothing to set up or clean up serves as its own plugin."""
        return nullcontext(self)


Plugin = Callable[["Session"], AbstractAsyncContextManager[Attachment]]
"""Entered before the session's program starts, and left after it ends. An error stops the start."""


def by_kind(
    *,
    pane: Callable[["TerminalDriver"], AbstractAsyncContextManager[Attachment]] | None = None,
    bot: Callable[["HeadlessDriver"], AbstractAsyncContextManager[Attachment]] | None = None,
    role: Callable[["HeadlessDriver"], AbstractAsyncContextManager[Attachment]] | None = None,
) -> Plugin:
    """A plugin for only these kinds of session. Each function is given that kind's driver."""
    ways: dict[str, Any] = {"pane": pane, "bot": bot, "role": role}
    return lambda it: way(it.driver) if (way := ways.get(it.kind)) else nullcontext(Attachment())
