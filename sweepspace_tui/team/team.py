"""The agents of one project: their chat and their claims."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.core.background import Background, CoalescedJob
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Events, Notice
from sweepspace_tui.core.text import one_line
from sweepspace_tui.store.database import Database
from sweepspace_tui.team.chat import SWEEPSPACE, USER, Chat, ChatMessage, TeamChanged
from sweepspace_tui.team.claims import Claims
from sweepspace_tui.team.dependency_alerts import DependencyAlerts
from sweepspace_tui.team.prompt_line import PromptLine
from sweepspace_tui.terminal.events import PaneChanged

if TYPE_CHECKING:
    from sweepspace_tui.team.member import Member, PaneAgent

_EVERYONE = ("", "everyone", "all")
_RETRY_SECONDS = 1.0
_LISTED_FILES = 30


class Team:
    def __init__(self, code_map: CodeMap, database: Database, events: Events) -> None:
        self.chat = Chat(database, events)
        self.claims: Claims[Member] = Claims()
        self._root, self._events = code_map.root, events
        self._background = Background(events)
        self.alerts = DependencyAlerts(self, code_map, self._background)
        self._joined: list[Member] = []
        self._announced: dict[Member, str] = {}
        self._retry: asyncio.TimerHandle | None = None
        self._closed = False
        self._delivery = CoalescedJob(self._background, self._deliver, "Team chat")
        events.subscribe(TeamChanged, lambda _: self._deliver_soon())
        events.subscribe(PaneChanged, lambda _: self._announce_changes())

    @property
    def members(self) -> list[Member]:
        return [member for member in self._joined if member.agent.pane]

    @property
    def in_use(self) -> bool:
        return len(self.members) >= 2

    def join(self, agent: PaneAgent) -> Member:
        from sweepspace_tui.team.member import Member  # The first frame does not need it.

        self._joined.append(Member(self, agent))
        return self._joined[-1]

    def remove(self, member: Member) -> None:
        self._joined.remove(member)
        self.alerts.look(member, finished=True)
        self.release(member)

    async def close(self) -> None:
        self._closed = True
        await self._background.close()

    async def send(self, sender: str, text: str, to: str = "") -> list[str]:
        """Returns the names of the agents that it is for."""
        to = to.strip().lstrip("@").casefold()
        others = [member for member in self.members if member.name != sender]
        recipient: str | None = None
        if to in _EVERYONE:
            readers = others
        elif to == USER:
            readers, recipient = [], USER
        else:
            readers = [_find(to, others)]
            recipient = readers[0].name
        if sender == USER:
            for reader in readers:
                reader.user_spoke()
        await self.chat.post(sender, recipient, text, [reader.address for reader in readers])
        if recipient == USER and sender != SWEEPSPACE:
            self._events.emit(Attention(f"{sender}: {one_line(text)}"))
        return [reader.name for reader in readers]

    async def history(self, most: int) -> list[ChatMessage]:
        """The latest messages, with the present names of those who have yet to read them."""
        names = {member.address: member.name for member in self.members}
        return [
            replace(said, unread_by=tuple(names.get(it, it) for it in said.unread_by))
            for said in await self.chat.history(most)
        ]

    async def tell_user(self, text: str) -> None:
        await self.send(SWEEPSPACE, text, USER)
        self._events.emit(Notice(text, "warning"))

    async def claim(self, member: Member, paths: list[Path]) -> list[tuple[str, str]]:
        """Returns who holds which of them. If anyone does, the user is told too."""
        paths = [path for path in paths if path.is_relative_to(member.agent.folder)]
        clashes = [
            (holder.name, self.relative(path, holder))
            for holder, path in self.claims.claim(member, paths)
        ]
        if clashes:
            name, path = clashes[0]
            await self.tell_user(f"Clash: {member.name} wants {path}, which {name} is changing.")
        else:
            await self.alerts.expect(member, paths)
            self._events.emit(TeamChanged())
        return clashes

    def release(self, member: Member) -> None:
        self.claims.release(member)
        self._events.emit(TeamChanged())

    def relative(self, path: Path, member: Member | None = None) -> str:
        return path.relative_to(member.agent.folder if member else self._root).as_posix()

    def files_of(self, member: Member) -> list[str]:
        return [self.relative(path, member) for path in self.claims.held_by(member)]

    def roster(self, reader: Member) -> str:
        lines = []
        for member in self.members:
            if member is not reader and (pane := member.agent.pane):
                apart = ", in another checkout" * (member.agent.folder != reader.agent.folder)
                files = ", ".join(self.files_of(member)[-_LISTED_FILES:]) or "no files"
                lines.append(f"{member.name} ({pane.state}{apart}): {files}")
        return "\n".join(lines) or "No other agent is open."

    def _announce_changes(self) -> None:
        for member in self.members:
            if member not in self._announced and member.agent.pane:
                member.prompt_line = PromptLine(member.agent.pane, member.user_pressed_enter)
            elif (before := self._announced[member]) != member.name and self.in_use:
                telling = self.send(SWEEPSPACE, f"{before} is now called {member.name}.")
                self._background.start(telling, "Team chat")
        if self._announced != (names := {member: member.name for member in self.members}):
            self._announced = names
            self._events.emit(TeamChanged())

    def _deliver_soon(self) -> None:
        if not self._closed:
            self._delivery.wanted()

    async def _deliver(self) -> None:
        if self._retry:
            self._retry.cancel()
        behind = await self.chat.readers_behind() if self.members else ()
        if any(await asyncio.gather(*(it.wake() for it in self.members if it.address in behind))):
            self._retry = asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._deliver_soon)
        await asyncio.gather(*(member.brief() for member in self.members))


def _find(name: str, members: list[Member]) -> Member:
    """By its name. Else by its first name, its pane's id, or its kind if only one is of it."""
    found = [member for member in members if member.name.casefold() == name] or [
        member
        for member in members
        if name in (member.address, member.agent.name, member.address.rpartition("-")[2])
    ]
    if len(found) != 1:
        names = ", ".join([*(member.name for member in members), USER, "everyone"])
        raise UserError(f"Not sent: `{one_line(name)}` names no one agent. Use one of: {names}.")
    return found[0]
