"""Which changed files the user has marked as seen. A file that changes again is unseen."""

import asyncio
import hashlib
from pathlib import Path

from sweepspace_tui.git.diffs import FileDiff
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system.paths import project_dir

MOST_SEEN = 5000


class SeenFiles:
    def __init__(self) -> None:
        self._marks: list[str] = []
        self._writing = asyncio.Lock()

    def __contains__(self, file: FileDiff) -> bool:
        return _mark(file) in self._marks

    def count(self, files: list[FileDiff]) -> int:
        return len(set(self._marks).intersection(map(_mark, files))) if self._marks else 0

    async def load(self, root: Path) -> None:
        self._marks = await asyncio.to_thread(_read, root)

    async def toggle(self, root: Path, file: FileDiff) -> None:
        async with self._writing:
            # Another view may have marked files meanwhile.
            marks, mark = await asyncio.to_thread(_read, root), _mark(file)
            marks = [it for it in marks if it != mark] if mark in marks else [*marks, mark]
            self._marks = marks[-MOST_SEEN:]
            text = "\n".join(self._marks).encode()
            await asyncio.to_thread(lambda: write_atomically(_path(root), text))


def _mark(file: FileDiff) -> str:
    facts = f"{file.path}\0{file.kind}\0{file.blobs}"
    return hashlib.sha256(facts.encode(errors="backslashreplace")).hexdigest()[:24]


def _path(root: Path) -> Path:
    return project_dir(root) / "seen.txt"


def _read(root: Path) -> list[str]:
    try:
        return _path(root).read_text("ascii", errors="ignore").split()
    except FileNotFoundError:
        return []
