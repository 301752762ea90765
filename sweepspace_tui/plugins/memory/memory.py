"""Keeps each bot's notes, and the crew's, for one project."""

import asyncio
from collections.abc import Collection
from pathlib import Path

from sweepspace_tui.core.errors import UserError, file_access
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.text import one_line
from sweepspace_tui.plugins.memory.notes import NotesFile
from sweepspace_tui.policy.known_secrets import KnownSecrets
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.policy.redaction import Redactor
from sweepspace_tui.system import paths

CREW = "crew"
"""The owner of the notes that all roles share. No bot can have this name."""
LONGEST_NOTE = 500


class Memory:
    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, paths.project_dir(root) / "memory"
        self._writing = asyncio.Lock()

    def path(self, owner: str) -> Path:
        return self._folder / f"{owner}.md"

    async def read(self, owner: str) -> NotesFile:
        return await asyncio.to_thread(NotesFile, self.path(owner))

    async def add(self, owner: str, text: str, *, drop: Collection[str] = ()) -> str:
        """Stores a note in place of those in `drop`. Returns it as stored, without secrets."""
        check_length("A note", " ".join(text.split()), LONGEST_NOTE, "Make it shorter.")
        if not (note := await self.without_secrets(text)):
            raise UserError("The note is empty.")
        await self._write(owner, note, drop)
        return note

    async def forget(self, owner: str, notes: Collection[str]) -> None:
        await self._write(owner, "", notes)

    async def delete(self, owner: str) -> None:
        with file_access(self.path(owner), "deleted"):
            await asyncio.to_thread(self.path(owner).unlink, missing_ok=True)

    async def without_secrets(self, text: str) -> str:
        """Returns one line. Unlike a run's own redactor, it also hides what the user has shown."""
        redactor = Redactor(KnownSecrets(self._root, self._root))
        try:
            text = await redactor.redact(text, with_history=True, plain=True)
        finally:
            await redactor.close()
        return one_line(await asyncio.to_thread(mask, text))

    async def _write(self, owner: str, add: str, drop: Collection[str]) -> None:
        async with self._writing:
            await asyncio.to_thread((await self.read(owner)).write, add, drop)
