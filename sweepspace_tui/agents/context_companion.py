"""Gives one launch the project's rules and the skills, and later what has changed in them."""

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from sweepspace_tui.agents import own_reading
from sweepspace_tui.agents.definition import Moment
from sweepspace_tui.agents.own_reading import Unread
from sweepspace_tui.agents.seat import Seat
from sweepspace_tui.context import briefing, native
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.loader import Loader
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import SERVER_NAME, Tool
from sweepspace_tui.store.user_files import write_atomically

BRIEFING_SECONDS = 2
_TOLD_FILE = "told.json"
_CONVERSATIONS_KEPT = 10


class ContextCompanion:
    """The text goes by the first way that the agent has: `<context>` in its wiring, its briefing,
    the hook that instructs it, or else the MCP server's instructions.
    """

    def __init__(self, context: Context, seat: Seat) -> None:
        self._context, self._seat = context, seat
        self._loader = Loader(context, seat.folder)
        self.tools: Sequence[Tool] = [] if seat.agent.reads_briefing else [self._loader.tool]
        self.instructions = ""
        self._at_start = ""
        """What each new conversation has without being told."""
        self._told: dict[str, str] = {}
        """What each conversation has by now."""
        self._compactions = 0
        self._briefing: asyncio.Task[None] | None = None

    @classmethod
    async def join(cls, context: Context, background: Background, seat: Seat) -> Self:
        self, agent = cls(context, seat), seat.agent
        unread = await self._unread()
        seat.values |= {
            "context": unread.text,
            "each_rules_file": [_glob(file) for file in unread.files],
            "each_skill": [skill.folder.name for skill in unread.skills],
            "skills_hold_commands": await asyncio.to_thread(native.hold_commands, seat.folder),
        }
        if agent.takes_context:
            self._at_start = unread.text
        elif agent.reads_briefing:
            await seat.brief("context", unread.text)
            self._briefing = background.start(self._keep_briefed(unread.text), "Briefing an agent")
        elif not any(hook.instructs for hook in agent.hooks.values()):
            self._at_start = self.instructions = unread.text
        if agent.reads.once:
            self._told = await asyncio.to_thread(_read_told, seat.files / _TOLD_FILE)
        return self

    async def heard(self, moment: Moment, edits: list[Path], can_reply: bool) -> str | None:
        seat = self._seat
        conversation = seat.place.conversation or ""
        was_compacted = self._compactions != seat.compactions
        if not (can_reply and (moment == "prompt" or (was_compacted and moment == "post-tool"))):
            return None
        self._compactions = seat.compactions
        unread = await self._unread()
        seat.values["context"] = unread.text
        known = self._told.pop(conversation, None)
        self._told[conversation] = unread.text
        if known != unread.text and seat.agent.reads.once:
            kept = dict(list(self._told.items())[-_CONVERSATIONS_KEPT:])
            await asyncio.to_thread(
                write_atomically, seat.files / _TOLD_FILE, json.dumps(kept).encode()
            )
        before = self._at_start if known is None or was_compacted else known
        asked = self._asked_for(seat.prompt, unread) if moment == "prompt" else ""
        return "\n\n".join(filter(None, [briefing.of_change(before, unread.text), asked]))

    def leave(self) -> None:
        if self._briefing:
            self._briefing.cancel()

    def _asked_for(self, prompt: str, unread: Unread) -> str:
        """The body comes through the tool, since agents cut a hook's long reply."""
        try:
            invocation = self._loader.invoke(prompt)
        except UserError as error:
            return f"Sweepspace did not load that skill, so tell the user this: {error}"
        if not invocation:
            return ""
        if self._seat.agent.reads.slash_commands and invocation.skill not in unread.skills:
            return ""
        name = invocation.skill.command
        return (
            f"The user's message starts the skill `{name}`. Unless its text is above, first call "
            f"the `{briefing.TOOL}` tool (of the `{SERVER_NAME}` server) with that name."
        )

    async def _unread(self) -> Unread:
        context, agent = self._context, self._seat.agent
        await context.refresh()
        return await asyncio.to_thread(
            own_reading.unread,
            agent.reads,
            self._seat.folder,
            list(context.all_rules.project),
            context.usable_skills,
            has_tool=bool(self.tools),
        )

    async def _keep_briefed(self, text: str) -> None:
        while True:
            await asyncio.sleep(BRIEFING_SECONDS)
            if (now := (await self._unread()).text) != text:
                text = now
                await self._seat.brief("context", text)


def _glob(path: Path) -> str:
    return re.sub(r"[][*?(){}]", lambda special: f"[{special[0]}]", path.as_posix())


def _read_told(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}
