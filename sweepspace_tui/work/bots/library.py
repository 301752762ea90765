"""Lists, creates and changes bots, and checks that a project's bot is trusted."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sweepspace_tui.core.errors import UserError, file_access
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.core.text import one_line, relative_name
from sweepspace_tui.policy.trust import ProjectFile, Trust
from sweepspace_tui.rules.written import slug
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.work.bots import files
from sweepspace_tui.work.bots.bot import Bot, Home
from sweepspace_tui.work.bots.scanner import FOLDER, MOST_BOTS, BotScanner

_CATALOG = Path(__file__).with_name("catalog")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


@dataclass(frozen=True)
class BotsChanged(Event):
    """A bot's file, state or jobs changed."""


class Library:
    def __init__(self, root: Path, trust: Trust, database: Database, events: Events) -> None:
        self.bots: dict[str, Bot] = {}
        """As of the last `refresh`."""
        self._root, self._trust, self._database, self._events = root, trust, database, events
        self._scanner = BotScanner(root)
        self._looking = asyncio.Lock()
        self._writing = asyncio.Lock()

    async def refresh(self) -> None:
        async with self._looking:
            before, self.bots = self.bots, await asyncio.to_thread(self._scanner.scan)
        if before != self.bots:
            self._events.emit(BotsChanged())

    async def find(self, name: str) -> Bot:
        """Returns a bot by its slug or its title, as its file is now. It may be broken."""
        await self.refresh()
        by_title = {slug(bot.title): bot for bot in self.bots.values()}
        if bot := self.bots.get(slug(name)) or by_title.get(slug(name)):
            return bot
        known = f"The bots are {', '.join(self.bots)}." if self.bots else "None is hired yet."
        raise UserError(f"There is no bot `{one_line(name)}`. {known}")

    async def catalog(self) -> list[Bot]:
        paths = await asyncio.to_thread(lambda: sorted(_CATALOG.glob("*.md")))
        return await asyncio.to_thread(lambda: [files.read(path, "project") for path in paths])

    async def hire(self, name: str, home: Home) -> Bot:
        catalog = {bot.name: bot for bot in await self.catalog()}
        if slug(name) not in catalog:
            raise UserError(f"The catalog has no `{one_line(name)}`. It has {', '.join(catalog)}.")
        return await self.create(name, home, catalog[slug(name)].text)

    async def create(self, title: str, home: Home, text: str, *, by_user: bool = True) -> Bot:
        name = slug(title)
        if not name:
            raise UserError("A bot needs a name with a letter or a digit in it.")
        if name in files.TAKEN_NAMES or _WINDOWS_DEVICES.fullmatch(name):
            raise UserError(f"The name `{name}` is taken. Choose another.")
        async with self._writing:
            await self.refresh()
            if bot := self.bots.get(name):
                raise UserError(f"There is a bot `{name}` already: {self.shown(bot.path)}")
            if len(self.bots) >= MOST_BOTS:
                raise UserError(f"There can be {MOST_BOTS} bots. Dismiss one first.")
            bot = files.parse(self._scanner.folders[home] / f"{name}.md", home, text)
            await self._write(bot, trusted=by_user, by_user=by_user)
            return self.bots.get(name, bot)

    async def change(self, seen: Bot, fields: Mapping[str, Any], role: str | None = None) -> None:
        """Changes fields of a bot's file. It becomes trusted only if the role is among them."""
        async with self._writing:
            now = await self.find(seen.name)
            if now.problem:
                raise now.problem
            vouched = role is not None and now.text == seen.text
            text = files.changed(now.path, now.text, fields, None if role == seen.role else role)
            await self._replace(now, text, trusted=vouched or await self.is_trusted(now))

    async def rewrite(self, seen: Bot, text: str) -> None:
        async with self._writing:
            now = await self.find(seen.name)
            if now.text != seen.text:
                raise UserError("The file was changed by something else meanwhile. Nothing saved.")
            await self._replace(now, text, trusted=True)

    async def delete(self, bot: Bot) -> None:
        with file_access(bot.path, "deleted"):
            await asyncio.to_thread(bot.path.unlink, missing_ok=True)
        await self.refresh()

    async def is_trusted(self, bot: Bot) -> bool:
        return bot.home == "personal" or await self._trust.covers(self._file(bot))

    async def cleared(self, name: str, *, may_ask: bool) -> Bot:
        """Returns a bot that may run. Raises `UserError` if it is broken or not trusted."""
        bot = await self.find(name)
        if not bot.problem and not await self.is_trusted(bot):
            if not may_ask:
                raise UserError(
                    f"{self.shown(bot.path)} is not trusted as it stands, so it did not run. "
                    "`sweepspace trust` shows it and trusts it."
                )
            file = await self._trust.require(self._file(bot).name)
            bot = replace(files.parse(bot.path, bot.home, file.text), shares_title=bot.shares_title)
        if bot.problem:
            raise bot.problem
        return bot

    async def made_by(self, bot: Bot) -> str:
        """Returns `user` or `ceo` if the file is unchanged since they wrote it here."""
        if bot.home == "personal":
            return "user"
        row = await self._database.row(
            "SELECT by_user FROM bot_origins WHERE bot = ? AND digest = ?", (bot.name, bot.digest)
        )
        return "" if not row else "user" if row["by_user"] else "ceo"

    def shown(self, path: Path) -> str:
        return relative_name(path, self._root)

    def _file(self, bot: Bot) -> ProjectFile:
        return ProjectFile(f"{FOLDER}/{bot.path.name}", bot.text)

    async def _replace(self, old: Bot, text: str, *, trusted: bool) -> None:
        own = await self.made_by(old) == "user"
        bot = files.parse(old.path, old.home, text)
        await self._write(bot, trusted=trusted, by_user=True if own else None)

    async def _write(self, bot: Bot, *, trusted: bool, by_user: bool | None) -> None:
        if bot.problem:
            raise bot.problem
        await asyncio.to_thread(self._store, bot)
        if bot.home == "project" and trusted:
            await self._trust.accept(self._file(bot))
        if bot.home == "project" and by_user is not None:
            await self._database.execute(
                "INSERT OR REPLACE INTO bot_origins VALUES (?, ?, ?)",
                (bot.name, bot.digest, by_user),
            )
        await self.refresh()

    def _store(self, bot: Bot) -> None:
        if problem := self._scanner.link_problem(bot.path, bot.home):
            raise problem
        with file_access(bot.path, "saved"):
            crlf = b"\r\n" in read_small_or_empty(bot.path)
            write_atomically(bot.path, bot.text.replace("\n", "\r\n" if crlf else "\n").encode())
