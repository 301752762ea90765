"""Joins an agent in a pane to the team, and gives a bot tools for Team chat."""

import textwrap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import Field

from sweepspace_tui.core.tools import Tool, ToolArguments, TypedTool
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.team.team import Team

POST = "post_to_team"
_RECENT = 20


class _Post(ToolArguments):
    text: str = Field(description="A few sentences that make sense without your conversation.")


class TeamPlugin:
    def __init__(self, team: Team) -> None:
        self._team = team

    @asynccontextmanager
    async def attach(self, session: Session) -> AsyncIterator[Attachment]:
        if not isinstance(session.driver, TerminalDriver):
            yield Attachment(_bot_tools(self._team, session.name) if session.kind == "bot" else ())
            return
        member = self._team.join(session.driver)
        try:
            yield Attachment(member.tools, member.instructions, member.on)
        finally:
            self._team.remove(member)


def _bot_tools(team: Team, name: str) -> list[Tool]:
    async def post(message: _Post) -> str:
        readers = await team.send(name, message.text)
        told = f"and so do {', '.join(readers)}" if readers else "and no agent is open now"
        return f"Posted in Team chat. The user reads it, {told}."

    async def read(_: ToolArguments) -> str:
        messages = await team.chat.history(_RECENT)
        quoted = [
            f"From {message.sender}:\n" + textwrap.indent(message.text, "> ", lambda _: True)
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
