"""Runs an agent CLI in a pane, and turns what its hooks post into moments."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.agents.hooks import HookCall, read_hook
from sweepspace_tui.agents.states import StateReader
from sweepspace_tui.agents.templates import fill
from sweepspace_tui.agents.usage import UsageReader
from sweepspace_tui.agents.wiring import BRIEFING_FILE, DEFAULT_VALUES, wire
from sweepspace_tui.core import moments
from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.core.tools import ToolServer
from sweepspace_tui.core.usage import Reported
from sweepspace_tui.sessions.plugin import Plugin
from sweepspace_tui.sessions.session import Owner, Session
from sweepspace_tui.sessions.terminal.saved import SavedAgent
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.terminal.events import PaneChanged
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.pane import Pane


@dataclass(frozen=True)
class AgentLaunch:
    """How to start one agent."""

    agent: Agent
    saved: SavedAgent
    command: list[str]
    folder: Path
    title: str
    files: Path
    """The folder for the files that this launch needs."""
    connected: bool
    """False while the agent's own config lacks an entry that it needs to reach us."""
    open_pane: Callable[[Launch], Awaitable[Pane]]


class TerminalDriver:
    def __init__(
        self,
        launch: AgentLaunch,
        plugins: Sequence[Plugin],
        tool_server: ToolServer,
        events: Events,
        on_conversation: Callable[["TerminalDriver"], Awaitable[None]],
    ) -> None:
        self.launch, self.agent, self.saved = launch, launch.agent, launch.saved
        self.name, self.folder = launch.saved.agent, launch.folder
        self.session = Session("pane", self.name, self.agent.title, self.folder, self, plugins)
        self.hooked = launch.connected and bool(self.agent.hooks)
        """Whether its hooks were set up. The agent may still have them switched off."""
        self.reads_briefing = self.agent.reads_briefing
        self.pane: Pane | None = None
        """Set once its program has started."""
        self.ended = asyncio.Event()
        self.was_heard = False
        self._tool_server, self._events = tool_server, events
        self._on_conversation = on_conversation
        self._instructed = self.saved.conversation
        self._briefings: dict[str, str] = {}
        self._writing = asyncio.Lock()
        self._usage = UsageReader(self.agent)
        self.reports_usage = self.hooked and bool(self.agent.usage)
        self.last_message = ""

    @property
    def owner(self) -> Owner:
        return Owner("pane", self.saved.files, (self.pane or self.launch).title)

    @property
    def reports_turns(self) -> bool:
        return self.was_heard

    async def usage(self) -> list[Reported]:
        return await asyncio.to_thread(self._usage.take)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Leaving revokes the agent's token. The pane owns the program, and ends it."""
        launch, session = self.launch, self.session
        values = dict(DEFAULT_VALUES)
        for attachment in session.attachments:
            values |= attachment.launch_values
        values |= {"instructions": session.instructions, "context": session.system_prompt}
        grant = await self._tool_server.grant(
            session.tools, instructions=session.instructions, hook=self._answer_hook
        )
        try:
            arguments, env = await asyncio.to_thread(
                wire, self.name, self.agent, grant, launch.files, values
            )
            self.pane = await launch.open_pane(
                Launch(
                    [*launch.command, *arguments],
                    self.folder,
                    env,
                    launch.title,
                    agent=self.name,
                    on_end=self.ended.set,
                    judge=StateReader(self.agent.states),
                    windows_shift_enter=self.agent.windows_shift_enter,
                )
            )
            async with Background(self._events) as background:
                background.start(self._publish_states(self.pane), self.agent.title)
                yield
        finally:
            grant.revoke()

    async def _publish_states(self, pane: Pane) -> None:
        changed, state = asyncio.Event(), "idle"
        with self._events.listening(PaneChanged, lambda _: changed.set()):
            while await changed.wait():
                changed.clear()
                if pane.state != "exited" and pane.state != state and not pane.loading:
                    state = pane.state
                    await self.session.publish(moments.StateChanged(pane.state, can_reply=False))

    async def check(self, action: Action) -> Ruling:
        return Ruling(False, "Only a bot or a crew role can use this tool.")

    async def allows(self, action: Action) -> bool:
        return False

    def note(self, text: str) -> None:
        self._events.emit(Notice(f"{(self.pane or self.launch).title}: {text}"))

    def waiting_for_user(self) -> AbstractContextManager[None]:
        return nullcontext()

    async def brief(self, topic: str, text: str) -> None:
        """Replaces one part of the file that an agent without MCP reads before each request."""
        self._briefings[topic] = text
        async with self._writing:
            content = paragraphs(*self._briefings.values()).encode(errors="replace")
            await asyncio.to_thread(write_atomically, self.launch.files / BRIEFING_FILE, content)

    async def _answer_hook(self, message: dict[str, Any]) -> dict[str, Any]:
        call = read_hook(self.agent, self.folder, message)
        if call is None:
            return {}
        self.was_heard = True
        self._usage.heard(message)
        hook, texts = call.hook, []
        # What a sub-agent is told never reaches the agent that the message was for.
        can_reply = hook.reply is not None and (
            hook.moment in ("pre-edit", "subagent") or not call.by_subagent
        )
        if hook.moment == "subagent":
            # It starts without the system prompt that holds the rules.
            texts.append(self.session.system_prompt)
        elif hook.moment in ("start", "prompt") and not call.by_subagent:
            texts.append(await self._follow_conversation(call))
        texts += [await self.session.publish(moment) for moment in _moments(call, can_reply)]
        text = paragraphs(*texts)
        if hook.moment == "stop" and not call.by_subagent:
            self.last_message = call.last_message
            if not (can_reply and text):
                await self.session.publish(moments.StateChanged("idle", can_reply=False))
        return fill(hook.reply, {"text": text}) if hook.reply and can_reply and text else {}

    async def _follow_conversation(self, call: HookCall) -> str:
        """Saves the conversation's id. Returns the instructions, if it has yet to get them."""
        conversation = None if call.cleared else call.conversation or self.saved.conversation
        if conversation != self.saved.conversation:
            self.saved.conversation = conversation
            await self._on_conversation(self)
        if call.compacted:
            self._instructed = None
        if not call.hook.instructs or self._instructed == call.conversation:
            return ""
        self._instructed = call.conversation
        return self.session.instructions


def _moments(call: HookCall, can_reply: bool) -> list[moments.Moment]:
    match call.hook.moment:
        case "pre-edit" if call.edits:
            return [moments.BeforeTool(call.edits, can_reply=can_reply)]
        case "pre-edit" if call.commands:
            return [moments.BeforeTool(actions=call.commands, can_reply=False)]
        case "post-tool" | "tool-failed":
            failed = call.hook.moment == "tool-failed"
            return [moments.AfterTool(call.edits, call.commands, failed, can_reply=can_reply)]
        case "start" if not call.by_subagent:
            return [moments.ConversationStarted(call.compacted, can_reply=can_reply)]
        case "prompt" if not call.by_subagent:
            said = moments.UserSaid(call.prompt, can_reply=can_reply)
            return [moments.TurnStarted(can_reply=can_reply), said]
        case "stop" if not call.by_subagent:
            return [moments.TurnEnded(can_reply=can_reply)]
    return []
