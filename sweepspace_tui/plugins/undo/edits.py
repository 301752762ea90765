"""Records what a turn's edit tools did, so that it can be told from anybody else's work."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.text import relative_name
from sweepspace_tui.plugins.undo.snapshots import save_file
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion
from sweepspace_tui.store.database import Database


@dataclass(frozen=True)
class FileEdit:
    """None on both sides is a write that no checkpoint covers."""

    path: str
    old: FileVersion | None = None
    new: FileVersion | None = None


class EditLog:
    def __init__(self, checkpoint_id: int, database: Database) -> None:
        self.checkpoint_id = checkpoint_id
        self._database = database

    async def add(self, edits: Iterable[FileEdit]) -> None:
        """An edit that starts where the file's last one ended is joined to it."""
        async with self._database.transaction() as database:
            for edit in edits:
                file = self.checkpoint_id, os.fsencode(edit.path)
                last = await database.row(
                    "SELECT id, new_kind IS ? AND new_content IS ? AS meets FROM checkpoint_edits"
                    " WHERE checkpoint_id = ? AND path = ? ORDER BY id DESC LIMIT 1",
                    (*_columns(edit.old), *file),
                )
                if last and last["meets"]:
                    await database.execute(
                        "UPDATE checkpoint_edits SET new_kind = ?, new_content = ? WHERE id = ?",
                        (*_columns(edit.new), last["id"]),
                    )
                else:
                    await database.execute(
                        "INSERT INTO checkpoint_edits VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        (*file, *_columns(edit.old), *_columns(edit.new)),
                    )

    async def by_file(self) -> dict[str, list[FileEdit]]:
        """Each file's edits, oldest first."""
        rows = await self._database.rows(
            "SELECT path, old_kind, old_content, new_kind, new_content FROM checkpoint_edits"
            " WHERE checkpoint_id = ? ORDER BY id",
            (self.checkpoint_id,),
        )
        edits: dict[str, list[FileEdit]] = {}
        for row in rows:
            path = os.fsdecode(row[0])
            old, new = (_version(row[at], row[at + 1]) for at in (1, 3))
            edits.setdefault(path, []).append(FileEdit(path, old, new))
        return edits


class EditWatch:
    """Reads a file just before and just after an edit tool writes it."""

    def __init__(self, root: Path, store: ContentStore, log: EditLog) -> None:
        self.log = log
        self._root = root
        self._store = store
        self._before: dict[Path, FileEdit | None] = {}
        self._writers = Counter[Path]()
        self._turn = asyncio.Lock()

    async def before(self, paths: Sequence[Path]) -> None:
        async with self._turn:
            for path in paths:
                # Calls can run side by side, and then the earliest reading stands.
                if not self._writers[path]:
                    self._before[path] = await asyncio.to_thread(self._read, path)
                self._writers[path] += 1

    async def after(self, paths: Sequence[Path], failed: bool) -> None:
        """Logs what changed, also after a failure: a patch may have written some files."""
        async with self._turn:
            for path in paths:
                self._writers[path] = max(self._writers[path] - 1, 0)
                was, now = self._before[path], await asyncio.to_thread(self._read, path)
                self._before[path] = now
                if was and now:
                    if was != now:
                        await self.log.add([FileEdit(was.path, was.new, now.new)])
                elif not failed:
                    await self.log.add([FileEdit(relative_name(path, self._root))])

    async def rewrote(self, path: Path, old: bytes, new: bytes) -> None:
        """Logs a formatter's pass as part of the edit that set it off."""
        async with self._turn:
            now = await asyncio.to_thread(lambda: self._read(Path(os.path.realpath(path))))
            # A file that only commands wrote stays theirs, so that undo takes all of it back.
            if now and now.new and self._root / now.path in self._before:
                keys = [await asyncio.to_thread(self._store.save_bytes, it) for it in (old, new)]
                versions = [FileVersion(now.new.mode, key) for key in keys]
                await self.log.add([FileEdit(now.path, *versions)])

    def settle(self) -> None:
        """Forgets the calls whose end the brain never reported. Call it between calls."""
        self._writers.clear()

    def _read(self, path: Path) -> FileEdit | None:
        """None for a file that is outside the project, or cannot be looked at."""
        name = relative_name(path, self._root)
        if os.path.isabs(name):
            return None
        try:
            return FileEdit(name, new=save_file(self._root, name, self._store))
        except OSError:
            return None


def _columns(version: FileVersion | None) -> tuple[str | None, bytes | None]:
    return (f"{version.mode:o}", version.key.encode()) if version else (None, None)


def _version(kind: str | None, key: bytes) -> FileVersion | None:
    return FileVersion(int(kind, 8), key.decode("latin-1")) if kind else None
