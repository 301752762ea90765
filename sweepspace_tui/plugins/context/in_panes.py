"""Gives an agent in a pane the project's rules and the skills, and later their changes."""

import asyncio
import json
import re
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.agents import own_reading
from sweepspace_tui.agents.own_reading import Unread
from sweepspace_tui.context import briefing, native
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.loader import Loader
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import (
    AfterTool,
    ConversationStarted,
    Moment,
    TurnStarted,
    UserSaid,
)
from sweepspace_tui.core.tools import SERVER_NAME
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.store.user_files import write_atomically

BRIEFING_SECONDS = 2
_TOLD_FILE = "told.json"
_CONVERSATIONS_KEPT = 10


class PaneContext:
    """The text goes by the first way that the agent has: `<context>` in its wiring, its briefing,
    the hook that instructs it, or else the MCP server's instructions.
    """

    def __init__(self, context: Context, loader: Loader, driver: TerminalDriver) -> None:
        self._context, self._loader, self._driver = context, loader, driver
        self._attachment = Attachment([] if driver.reads_briefing else [loader.tool], on=self._on)
        self._at_start = ""
        """What each new conversation has without being told."""
        self._told: dict[str, str] = {}
        """What each conversation has by now."""
        self._told_file = driver.launch.files / _TOLD_FILE
        self._compacted = False

    async def start(self, background: Background) -> Attachment:
        driver, agent, attachment = self._driver, self._driver.agent, self._attachment
        unread = await self._read_again()
        attachment.launch_values = {
            "each_rules_file": [_glob(file) for file in unread.files],
            "each_skill": [skill.folder.name for skill in unread.skills],
            "skills_hold_commands": await asyncio.to_thread(native.hold_commands, driver.folder),
        }
        if agent.takes_context:
            self._at_start = unread.text
        elif agent.reads_briefing:
            await driver.brief("context", unread.text)
            background.start(self._keep_briefed(unread.text), "Briefing an agent")
        elif not any(hook.instructs for hook in agent.hooks.values()):
            self._at_start = attachment.instructions = unread.text
        if agent.reads.once:
            self._told = await asyncio.to_thread(_read_told, self._told_file)
        return attachment

    async def _on(self, moment: Moment) -> str:
        if isinstance(moment, ConversationStarted):
            self._compacted |= moment.compacted
        if not moment.can_reply:
            return ""
        if isinstance(moment, TurnStarted) or (self._compacted and isinstance(moment, AfterTool)):
            return await self._changes()
        return self._asked_for(moment.text) if isinstance(moment, UserSaid) else ""

    async def _changes(self) -> str:
        """Returns what the conversation has not been told, or has lost to a summary."""
        conversation = self._driver.saved.conversation or ""
        compacted, self._compacted = self._compacted, False
        text = (await self._read_again()).text
        known = self._told.pop(conversation, None)
        self._told[conversation] = text
        if known != text and self._driver.agent.reads.once:
            kept = dict(list(self._told.items())[-_CONVERSATIONS_KEPT:])
            await asyncio.to_thread(write_atomically, self._told_file, json.dumps(kept).encode())
        return briefing.of_change(self._at_start if known is None or compacted else known, text)

    def _asked_for(self, prompt: str) -> str:
        """The body comes through the tool, since agents cut a hook's long reply."""
        try:
            invocation = self._loader.invoke(prompt)
        except UserError as error:
            return f"Sweepspace did not load that skill, so tell the user this: {error}"
        if not invocation:
            return ""
        if self._driver.agent.reads.slash_commands and invocation.skill not in self._unread.skills:
            return ""
        name = invocation.skill.command
        return (
            f"The user's message starts the skill `{name}`. Unless its text is above, first call "
            f"the `{briefing.TOOL}` tool (of the `{SERVER_NAME}` server) with that name."
        )

    async def _read_again(self) -> Unread:
        context, agent = self._context, self._driver.agent
        await context.refresh()
        self._unread = await asyncio.to_thread(
            own_reading.unread,
            agent.reads,
            self._driver.folder,
            list(context.all_rules.project),
            context.usable_skills,
            has_tool=bool(self._attachment.tools),
        )
        self._attachment.system_prompt = self._unread.text
        return self._unread

    async def _keep_briefed(self, text: str) -> None:
        while True:
            await asyncio.sleep(BRIEFING_SECONDS)
            if (now := (await self._read_again()).text) != text:
                text = now
                await self._driver.brief("context", text)


def _glob(path: Path) -> str:
    return re.sub(r"[][*?(){}]", lambda special: f"[{special[0]}]", path.as_posix())


def _read_told(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}
