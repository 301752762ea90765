"""Keeps the prompts and last messages of an agent in a pane, so that a search finds them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sweepspace_tui.core.moments import Moment, StateChanged, UserSaid
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.store.database import Database


@asynccontextmanager
async def keep_messages(database: Database, driver: TerminalDriver) -> AsyncIterator[Attachment]:
    replied = ""

    async def keep(kind: EntryKind, text: str) -> None:
        if text and driver.pane:
            masked = await asyncio.to_thread(mask, text)
            await database.insert("pane_messages", pane=driver.pane.id, kind=kind, text=masked)

    async def on(moment: Moment) -> None:
        nonlocal replied
        if isinstance(moment, UserSaid):
            await keep(EntryKind.PROMPT, moment.text)
        elif isinstance(moment, StateChanged) and driver.last_message != replied:
            replied = driver.last_message
            await keep(EntryKind.REPLY, replied)

    yield Attachment(on=on)
