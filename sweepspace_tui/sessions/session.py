"""One running agent, as its plugins see it."""

import logging
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from sweepspace_tui.core.moments import BeforeTool, Moment, ToolRefused
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.core.tools import Tool, ToolContext
from sweepspace_tui.core.usage import Reported
from sweepspace_tui.sessions.plugin import Attachment, Plugin

log = logging.getLogger(__name__)

SessionKind = Literal["pane", "bot", "role", "draft"]
"""A draft is a run that only writes a text for Sweepspace."""


class Owner(NamedTuple):
    """The pane, task or bot that a session works for."""

    kind: str
    key: str
    """Stays the same through restarts and later runs."""
    name: str


class Driver(ToolContext, Protocol):
    """Runs the agent's program: `TerminalDriver` in a pane, `HeadlessDriver` for a brain."""

    @property
    def owner(self) -> Owner:
        """Read it when it is needed: a pane gets its name late, and may be renamed."""

    @property
    def reports_turns(self) -> bool:
        """Whether hooks report its turns. If not, only `StateChanged` shows when it works."""

    @property
    def reports_usage(self) -> bool: ...

    async def usage(self) -> Sequence[Reported]:
        """What the agent has reported since the last call."""

    def open(self) -> AbstractAsyncContextManager[object]:
        """Starts the program, with what the plugins have attached to the session."""


@dataclass(eq=False)
class Session:
    """One launch of an agent in a pane, or one run of a bot or a crew role."""

    kind: SessionKind
    name: str
    """The name of its agent file, bot file or role, such as `claude` or `forge`."""
    who: str
    """The name that the user sees."""
    folder: Path
    driver: Driver
    plugins: Sequence[Plugin]
    attachments: list[Attachment] = field(default_factory=list, init=False)

    @property
    def tools(self) -> list[Tool]:
        return [tool for each in self.attachments for tool in each.tools]

    @property
    def instructions(self) -> str:
        return paragraphs(*(each.instructions for each in self.attachments))

    @property
    def system_prompt(self) -> str:
        return paragraphs(*(each.system_prompt for each in self.attachments))

    async def open(self, stack: AsyncExitStack) -> None:
        """Attaches the plugins in order, then starts the program. Closing `stack` undoes both."""
        for plugin in self.plugins:
            self.attachments.append(await stack.enter_async_context(plugin(self)))
        await stack.enter_async_context(self.driver.open())

    async def publish(self, moment: Moment) -> str:
        """Tells the plugins in order, and returns their replies. One that fails is skipped."""
        replies = []
        for on in filter(None, (each.on for each in self.attachments)):
            try:
                replies.append(await on(moment))
            except Exception:
                log.exception("A plugin of %s failed at %s", self.who, type(moment).__name__)
        if isinstance(moment, BeforeTool) and moment.can_reply and any(replies):
            await self.publish(ToolRefused(moment.edits, can_reply=False))
        return paragraphs(*replies)
