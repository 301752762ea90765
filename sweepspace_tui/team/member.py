"""An agent's membership of the team: its tools, and when it gets its messages."""

import asyncio
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pydantic import BaseModel, ConfigDict, Field

from sweepspace_tui.core.delivery import delivery
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import (
    AfterTool,
    BeforeTool,
    ConversationStarted,
    Moment,
    TurnEnded,
    TurnStarted,
)
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.team import words
from sweepspace_tui.team.chat import SWEEPSPACE, USER, ChatMessage
from sweepspace_tui.team.prompt_line import PromptLine
from sweepspace_tui.terminal.pane import Pane

if TYPE_CHECKING:
    from sweepspace_tui.team.team import Team

# Both start again when the user speaks, so no two agents can keep each other talking.
MOST_WAKES = 3
MOST_SENT = 20
_BRIEFED_MESSAGES = 10


class PaneAgent(Protocol):
    """One launch of an agent."""

    name: str
    folder: Path
    hooked: bool
    reads_briefing: bool
    pane: Pane | None

    async def brief(self, topic: str, text: str) -> None: ...


class Member:
    def __init__(self, team: "Team", agent: PaneAgent) -> None:
        self.agent = agent
        self.tools = _tools_for(self)
        self.instructions = words.instructions(agent.hooked)
        self.prompt_line: PromptLine | None = None
        self._team = team
        self._wakes = self._sent = self._woken_for = 0
        self._user_prompted = False
        self._briefed: deque[ChatMessage] = deque(maxlen=_BRIEFED_MESSAGES)

    @property
    def name(self) -> str:
        return self.agent.pane.title if self.agent.pane else self.agent.name

    @property
    def address(self) -> str:
        """What its unread messages are kept under. A new name or a restart leaves it the same."""
        return self.agent.pane.address if self.agent.pane else self.agent.name

    def user_spoke(self) -> None:
        self._wakes = self._sent = 0

    def user_pressed_enter(self) -> None:
        """Notes a prompt of the user's own. Wakes and a refused stop also fire the prompt hook."""
        self.user_spoke()
        self._user_prompted = True

    async def on(self, moment: Moment) -> str | None:
        """Claims the files of an edit, and at other moments returns unread messages."""
        if isinstance(moment, BeforeTool):
            return await self._claim(list(moment.edits), by_hook=True) if moment.edits else None
        if not isinstance(moment, ConversationStarted | TurnStarted | AfterTool | TurnEnded):
            return None
        ended = isinstance(moment, TurnEnded)
        if isinstance(moment, ConversationStarted | TurnStarted) and self.prompt_line:
            self.prompt_line.submitted()
        if isinstance(moment, TurnStarted) and self._user_prompted:
            self._team.release(self)
        if isinstance(moment, TurnStarted | TurnEnded):
            # An Enter in the middle of a turn that led to no prompt answered a dialog.
            self._user_prompted = False
        self._team.alerts.look(self, finished=ended)
        if not moment.can_reply or (ended and not await self._may_go_on()):
            return None
        return await self._mail()

    async def wake(self) -> bool:
        """Start a turn for its unread messages. True if it should be tried again later."""
        line = self.prompt_line
        news = await self._news()
        if not (line and self.agent.hooked and news and news[-1].id > self._woken_for):
            return False
        if not line.is_free:
            return True
        self._woken_for = news[-1].id
        if await self._may_go_on() and line.is_free:
            await line.submit(f"[chat#{news[-1].id}]", words.WAKE)
        return False

    async def brief(self) -> None:
        """Writes the roster and messages to the file that an agent without tools reads."""
        if self.agent.reads_briefing:
            async with delivery() as writing:
                news = await self._team.chat.take_unread(self.address)
                briefed = deque([*self._briefed, *news], _BRIEFED_MESSAGES)
                await self.agent.brief("team", words.briefing(self._team.roster(self), briefed))
                self._briefed, writing.arrived = briefed, True

    async def status(self) -> str:
        return await self._with_mail(f"You are {self.name}.\n{self._team.roster(self)}")

    async def send(self, text: str, to: str) -> str:
        if self._sent >= MOST_SENT:
            raise UserError(
                f"Not sent: you have sent {MOST_SENT} messages since your user last spoke, which "
                "is the limit. Go on without the chat, and tell your user what is still open."
            )
        readers = await self._team.send(self.name, text, to)
        self._sent += 1
        unhooked = [member.name for member in self._team.members if not member.agent.hooked]
        slow = [name for name in readers if name in unhooked]
        return await self._with_mail(words.sent(readers, slow, self.agent.hooked))

    async def claim(self, names: Sequence[str]) -> str:
        self._team.alerts.look(self, finished=not names)
        if not names:
            self._team.release(self)
            return await self._with_mail("You now hold no files.")
        paths = [self.agent.folder / name.replace("\\", "/") for name in names]
        return await self._with_mail(await self._claim(paths, by_hook=False) or "Claimed.")

    async def _claim(self, paths: list[Path], by_hook: bool) -> str | None:
        resolved = await asyncio.to_thread(lambda: [path.resolve() for path in paths])
        clashes = await self._team.claim(self, resolved)
        return words.clash(clashes, by_hook) if clashes else None

    async def _news(self) -> list[ChatMessage]:
        """The unread messages worth a turn, which Sweepspace's own are not."""
        unread = await self._team.chat.unread(self.address)
        return [message for message in unread if message.sender != SWEEPSPACE]

    async def _may_go_on(self) -> bool:
        """Whether its messages are worth a turn that the user did not ask for."""
        news = await self._news()
        if not news or any(message.sender == USER for message in news):
            return bool(news)
        self._wakes += 1
        if self._wakes == MOST_WAKES + 1:
            await self._team.tell_user(
                f"Other agents have woken {self.name} {MOST_WAKES} times. Their messages now wait "
                "until you prompt it or write to it here."
            )
        return self._wakes <= MOST_WAKES

    async def _mail(self) -> str:
        return words.mail(await self._team.chat.take_unread(self.address))

    async def _with_mail(self, text: str) -> str:
        return f"{text}\n\n{await self._mail()}".rstrip()


class TeamArguments(BaseModel):
    # A misnamed `to` would otherwise send a private message to everyone.
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Send(TeamArguments):
    text: str
    to: str = Field("everyone", description="A name from team_status, `user` or `everyone`")


class Claim(TeamArguments):
    paths: list[str] = Field(max_length=200, description="Relative to your folder")


def _tools_for(member: Member) -> list[Tool]:
    tools: list[Tool] = [
        TypedTool(
            "team_status",
            "Your name, the other agents with the files that each is changing, and new messages.",
            TeamArguments,
            lambda _: member.status(),
        ),
        TypedTool(
            "team_send",
            "Post to Team chat. Most idle agents are woken by it. Do not wait for the reply.",
            Send,
            lambda sending: member.send(sending.text, sending.to),
            read_only=False,
        ),
    ]
    if not member.agent.hooked:
        tools.append(
            TypedTool(
                "team_claim",
                "Say which files you are about to change, and learn if another agent holds one. "
                "Call it with no paths when you are done with them all.",
                Claim,
                lambda claiming: member.claim(claiming.paths),
                read_only=False,
            )
        )
    return tools
