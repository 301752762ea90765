"""Joins an agent in a pane to the team, and gives a bot tools for Team chat."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from pydantic import Field

from sweepspace_tui.core.text import as_quote
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import ToolArguments, TypedTool
from sweepspace_tui.sessions.plugin import Attachment, Plugin, by_kind
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.team.team import Team

POST = "post_to_team"
_RECENT = 20


class _Post(ToolArguments):
    text: str = Field(description="A few sentences that make sense without your conversation.")


def team_plugin(team: Team) -> Plugin:
    @asynccontextmanager
    async def join(driver: TerminalDriver) -> AsyncIterator[Attachment]:
        member = team.join(driver)
        try:
            yield Attachment(member.tools, member.instructions, member.on)
        finally:
            team.remove(member)

    return by_kind(pane=join, bot=lambda it: nullcontext(Attachment(_tools(team, it.session.name))))


def _tools(team: Team, name: str) -> list[Tool]:
    async def post(message: _Post) -> str:
        readers = await team.send(name, message.text)
        told = f"and so do {', '.join(readers)}" if readers else "and no agent is open now"
        return f"Posted in Team chat. The user reads it, {told}."

    async def read(_: ToolArguments) -> str:
        messages = await team.chat.history(_RECENT)
        quoted = [
            f"From {message.sender}:\n" + as_quote(message.text)
            for message in messages
            if message.recipient is None
        ]
        return "\n".join(quoted) or "Team chat is empty."

    return [
        TypedTool(
            POST,
            "Post to Team chat, which the user and the agents in their terminals read. Use it "
            "when told to tell the team. It brings no reply, and does not reach other bots.",
            _Post,
            post,
            read_only=False,
        ),
        TypedTool("read_team_chat", "The latest messages in Team chat.", ToolArguments, read),
    ]
