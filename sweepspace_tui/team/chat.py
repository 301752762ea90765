"""The chat's history, and what each agent has yet to be told."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from sweepspace_tui.core.delivery import ask_receipt
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.store.database import Database

USER = "user"
SWEEPSPACE = "sweepspace"
MOST_CHARACTERS = 4000
MOST_LISTED = 100_000
# Claude Code moves hook text past 10,000 characters into a file. The rest comes next time.
MOST_CHARACTERS_AT_ONCE = 8000

_MESSAGES = """
    SELECT chat_messages.*,
        (SELECT group_concat(reader, ' ') FROM chat_unread WHERE message = id) AS unread_by
    FROM chat_messages
"""


@dataclass(frozen=True)
class ChatMessage:
    id: int
    at: float
    sender: str
    recipient: str | None
    """None is everyone."""
    text: str
    unread_by: tuple[str, ...]


@dataclass(frozen=True)
class TeamChanged(Event):
    """A message was posted or delivered, or a claim or a member has changed."""


class Chat:
    def __init__(self, database: Database, events: Events) -> None:
        self._database, self._events = database, events
        self._on_the_way: set[tuple[str, int]] = set()

    async def post(
        self, sender: str, recipient: str | None, text: str, readers: Iterable[str]
    ) -> None:
        text = text.strip().encode(errors="replace").decode()
        if not text:
            raise UserError("The message is empty, so nothing was sent.")
        if len(text) > MOST_CHARACTERS:
            raise UserError(
                f"A message may have {MOST_CHARACTERS:,} characters, and this has {len(text):,}. "
                "Put the long part in a file, and send its name."
            )
        async with self._database.transaction() as changes:
            message = await changes.execute(
                "INSERT INTO chat_messages (at, sender, recipient, text) VALUES (?, ?, ?, ?)",
                (time.time(), sender, recipient, text),
            )
            for reader in readers:
                await changes.execute("INSERT INTO chat_unread VALUES (?, ?)", (reader, message))
        self._events.emit(TeamChanged())

    async def history(self, most: int) -> list[ChatMessage]:
        """The latest, oldest first."""
        if not 0 < most <= MOST_LISTED:
            raise UserError(f"Ask for 1 to {MOST_LISTED:,} messages.")
        return (await _select(self._database, "ORDER BY id DESC LIMIT ?", most))[::-1]

    async def readers_behind(self) -> set[str]:
        """The readers that have unread messages."""
        rows = await self._database.rows("SELECT DISTINCT reader FROM chat_unread")
        return {row["reader"] for row in rows}

    async def unread(self, reader: str) -> list[ChatMessage]:
        """The reader's unread messages, except those that are being delivered."""
        mine = "WHERE id IN (SELECT message FROM chat_unread WHERE reader = ?) ORDER BY id"
        messages = await _select(self._database, mine, reader)
        return [message for message in messages if (reader, message.id) not in self._on_the_way]

    async def take_unread(self, reader: str) -> list[ChatMessage]:
        """Each message is given to each reader once. It stays unread if the reply is lost."""
        taken: list[ChatMessage] = []
        for message in await self.unread(reader):
            if sum(len(each.text) for each in (*taken, message)) > MOST_CHARACTERS_AT_ONCE:
                break
            taken.append(message)
        keys = {(reader, message.id) for message in taken}

        async def settle(arrived: bool) -> None:
            try:
                for key in keys if arrived else ():
                    await self._database.execute(
                        "DELETE FROM chat_unread WHERE reader = ? AND message = ?", key
                    )
            finally:
                self._on_the_way -= keys
            self._events.emit(TeamChanged())

        if taken:
            self._on_the_way |= keys
            await ask_receipt(settle)
        return taken


async def _select(database: Database, clause: str, value: object) -> list[ChatMessage]:
    return [
        ChatMessage(**{**row, "unread_by": tuple((row["unread_by"] or "").split())})
        for row in await database.rows(_MESSAGES + clause, (value,))
    ]
