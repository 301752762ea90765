"""Asks the user to trust each file of a project that can run something, by its content."""

import asyncio
import difflib
import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem, UserError, file_access
from sweepspace_tui.policy.asks import Asks, Choice, Question
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.user_files import MAX_BYTES, as_text
from sweepspace_tui.system import subprojects

ROUTINES = ".sweepspace/routines.yaml"

_SERVERS = ".mcp.json"
_BOTS = ".sweepspace/bots"
_SERVERS_AND_COMMANDS = {
    _SERVERS: "Its MCP servers are programs that run on this machine.",
    "sweep.yaml": "Its commands run when the project is checked.",
    ROUTINES: "Its jobs run by themselves, with nobody watching, and spend your budget.",
}
_BOT = "It tells a bot what to do, and which tools it has."


@dataclass(frozen=True)
class ProjectFile:
    name: str
    """Relative to the project, with forward slashes."""
    text: str

    @property
    def digest(self) -> str:
        """For a bot, this is its `Scope.project_file`."""
        return hashlib.sha256(self.text.encode()).hexdigest()


class Trust:
    def __init__(self, root: Path, asks: Asks, database: Database, copies: Path) -> None:
        """`copies` is a folder for the text that was last trusted, to compare a change with."""
        self._copies = copies
        self._root = root
        self._asks = asks
        self._database = database
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._cards: dict[str, ProjectFile] = {}

    async def require(self, name: str) -> ProjectFile:
        """Asks if the file is new or changed, and raises `UserError` on a no.

        Run the text that this returns. The file may have changed again while the card was open.
        """
        async with self._asks.turn(self._turns[name]):
            file = await asyncio.to_thread(self._read, name)
            known = await self._trusted_digest(name)
            if known == file.digest:
                return file
            news = "has changed since you trusted it" if known else "came with this project"
            known_as = name if name == ROUTINES else Path(name).name
            text = f"{name} {news}. {_SERVERS_AND_COMMANDS.get(known_as, _BOT)}"
            diff = await asyncio.to_thread(self._diff, file, known) if known else ""
            card = Question(
                "Sweepspace", f"Trust {name}?", text, "Trust", "Not now", file.text, diff
            )
            self._cards[card.id] = file
            try:
                answer = await self._asks.ask(card)
            finally:
                del self._cards[card.id]
            if not answer.yes:
                raise UserError(
                    f"{name} is not trusted, so nothing in it ran. `sweepspace trust` trusts it."
                )
            await self.accept(file)
            return file

    async def covers(self, file: ProjectFile) -> bool:
        return await self._trusted_digest(file.name) == file.digest

    async def trust_all(self) -> list[ProjectFile]:
        """Returns what it has trusted. If one file cannot be read, none is trusted."""
        files = await asyncio.to_thread(lambda: list(map(self._read, self._names())))
        for file in files:
            await self.accept(file)
        for card in self._asks.open:
            if self._cards.get(card.id) in files:
                self._asks.answer(card.id, Choice.ONCE)
        return files

    async def _trusted_digest(self, name: str) -> str | None:
        row = await self._database.row(
            "SELECT digest FROM trusted_files WHERE name = ?", (os.fsencode(name),)
        )
        return row["digest"] if row else None

    async def accept(self, file: ProjectFile) -> None:
        """Trusts content that the user has seen or written, without a card."""
        name = os.fsencode(file.name)
        await self._database.insert("trusted_files", replace=True, name=name, digest=file.digest)
        await asyncio.to_thread(self._keep_copy, file)

    def _copy_of(self, file: ProjectFile) -> Path:
        return self._copies / hashlib.sha256(os.fsencode(file.name)).hexdigest()[:16]

    def _keep_copy(self, file: ProjectFile) -> None:
        # A secret must not outlive the file. Servers' settings hold them under any name.
        if file.name == _SERVERS or mask(file.text) != file.text:
            return
        # Without a copy, the next card only lacks its diff.
        with suppress(OSError):
            self._copies.mkdir(parents=True, exist_ok=True)
            self._copy_of(file).write_bytes(file.text.encode())

    def _diff(self, file: ProjectFile, trusted_digest: str) -> str:
        """The hunks from the trusted text to this one. Empty without a true copy of that text."""
        try:
            old = ProjectFile(file.name, self._copy_of(file).read_bytes().decode())
        except (OSError, UnicodeError):
            return ""
        if old.digest != trusted_digest:
            return ""
        lines = difflib.unified_diff(old.text.split("\n"), file.text.split("\n"), n=2, lineterm="")
        return "\n".join(list(lines)[2:])

    def _names(self) -> list[str]:
        bots = sorted(f"{_BOTS}/{path.name}" for path in (self._root / _BOTS).glob("*.[mM][dD]"))
        inner = (f"{folder}/sweep.yaml" for folder in subprojects.read(self._root).known)
        others = (*_SERVERS_AND_COMMANDS, *inner)
        return [*bots, *(name for name in others if (self._root / name).exists())]

    def _read(self, name: str) -> ProjectFile:
        """Reads a file, without a byte order mark or CRLF."""
        path = Path(os.path.realpath(self._root / name))
        if not path.is_relative_to(self._root):
            raise FileProblem(name, None, "it is a link that leads out of the project.")
        if not path.is_file():
            raise FileProblem(name, None, "it is missing, or not a plain file.")
        with file_access(name, "read"), path.open("rb") as file:
            return ProjectFile(name, as_text(name, file.read(MAX_BYTES + 1)))
