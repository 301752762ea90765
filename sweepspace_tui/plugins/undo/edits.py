"""Records what a turn's calls did, so that it can be told from anybody else's work."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from sweepspace_tui.core.text import relative_name
from sweepspace_tui.plugins.undo.snapshots import folders_above, path_of, save_file
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion
from sweepspace_tui.store.database import Database

Source = Literal["tool", "command", "unsure"]
"""`unsure` is a change during a command, which the user or another agent may have made."""

_SIDE_BY_SIDE = 1.0
"""Calls that start within this many seconds may be running together."""

EDIT_COLUMNS = "path, old_kind, old_content, new_kind, new_content, source"


@dataclass(frozen=True)
class FileEdit:
    """None on both sides is a write that no checkpoint covers."""

    path: str
    old: FileVersion | None = None
    new: FileVersion | None = None
    source: Source = field(default="tool", compare=False)

    @classmethod
    def from_row(cls, row: Any) -> "FileEdit":
        """`row` starts with `EDIT_COLUMNS`."""
        return cls(os.fsdecode(row[0]), _version(row[1], row[2]), _version(row[3], row[4]), row[5])

    def by(self, source: Source) -> "FileEdit":
        return replace(self, source=source)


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
                    "SELECT id, new_kind IS ? AND new_content IS ? AND source = ? AS meets"
                    " FROM checkpoint_edits"
                    " WHERE checkpoint_id = ? AND path = ? ORDER BY id DESC LIMIT 1",
                    (*_columns(edit.old), edit.source, *file),
                )
                if last and last["meets"]:
                    await database.execute(
                        "UPDATE checkpoint_edits SET new_kind = ?, new_content = ?, at = ?"
                        " WHERE id = ?",
                        (*_columns(edit.new), time.time(), last["id"]),
                    )
                else:
                    await database.execute(
                        "INSERT INTO checkpoint_edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                        (*file, *_columns(edit.old), *_columns(edit.new), edit.source, time.time()),
                    )

    async def mark_partial(self) -> None:
        await self._database.update("checkpoints", self.checkpoint_id, partial=True)

    async def by_file(self) -> dict[str, list[FileEdit]]:
        """Each file's edits that are the turn's own, oldest first."""
        rows = await self._database.rows(
            f"SELECT {EDIT_COLUMNS} FROM checkpoint_edits"
            " WHERE checkpoint_id = ? AND source != 'unsure' ORDER BY id",
            (self.checkpoint_id,),
        )
        edits: dict[str, list[FileEdit]] = {}
        for edit in map(FileEdit.from_row, rows):
            edits.setdefault(edit.path, []).append(edit)
        return edits


class EditWatch:
    """Reads a file just before and just after an edit tool writes it."""

    def __init__(
        self,
        root: Path,
        store: ContentStore,
        log: EditLog,
        on_edit: Callable[[FileEdit], None],
        being_edited: Counter[str],
    ) -> None:
        """`being_edited` counts the calls under way for each file, over all turns."""
        self.log = log
        self.first_read: dict[str, FileVersion | None] = {}
        """Each file before the turn's first edit of it, and the folders that it lacked."""
        self._on_edit, self._being_edited = on_edit, being_edited
        self._root = root
        self._store = store
        self._before: dict[Path, FileEdit | None] = {}
        self._writers = Counter[Path]()
        self._read_at = 0.0
        self._turn = asyncio.Lock()

    async def before(self, paths: Sequence[Path]) -> None:
        async with self._turn:
            for path in await _real(paths):
                # Calls can run side by side, and then the earliest reading stands. An older one
                # is that of a call that was refused.
                if not self._writers[path] or time.monotonic() - self._read_at > _SIDE_BY_SIDE:
                    self._before[path], first = await asyncio.to_thread(self._read_first, path)
                    self.first_read = first | self.first_read
                self._count(path, 1)
            self._read_at = time.monotonic() if paths else self._read_at

    async def read_pending(self) -> dict[Path, FileEdit | None]:
        """Reads the files that calls under way are to write."""
        paths = list(+self._writers)
        return await asyncio.to_thread(lambda: {it: self._read(it) for it in paths})

    def start_from(self, readings: dict[Path, FileEdit | None]) -> None:
        self._before |= {path: it for path, it in readings.items() if self._writers[path]}

    async def after(self, paths: Sequence[Path], failed: bool) -> None:
        """Logs what changed, also after a failure: a patch may have written some files."""
        async with self._turn:
            for path in filter(self._before.__contains__, await _real(paths)):
                was, now = self._before[path], await asyncio.to_thread(self._read, path)
                self._before[path] = now
                if now and was != now:
                    self._on_edit(now)
                self._count(path, -min(self._writers[path], 1))
                if was and now:
                    if was != now:
                        await self.log.add([FileEdit(was.path, was.new, now.new)])
                elif not failed:
                    await self.log.add([FileEdit(relative_name(path, self._root))])

    async def refused(self, paths: Sequence[Path]) -> None:
        for path in await _real(paths):
            self._count(path, -min(self._writers[path], 1))

    async def rewrote(self, path: Path, old: bytes, new: bytes) -> None:
        """Logs a formatter's pass as part of the edit that set it off."""
        async with self._turn:
            now = await asyncio.to_thread(lambda: self._read(Path(os.path.realpath(path))))
            # A file that only commands wrote stays theirs, so that undo takes all of it back.
            if now and now.new and self._root / now.path in self._before:
                self._on_edit(now)
                keys = [await asyncio.to_thread(self._store.save_bytes, it) for it in (old, new)]
                versions = [FileVersion(now.new.mode, key) for key in keys]
                await self.log.add([FileEdit(now.path, versions[0], versions[1])])

    def settle(self) -> None:
        """Forgets the calls whose end the brain never reported. Call it between calls."""
        for path, calls in list(self._writers.items()):
            self._count(path, -calls)

    def _count(self, path: Path, calls: int) -> None:
        self._writers[path] += calls
        self._being_edited[relative_name(path, self._root)] += calls

    def _read_first(self, path: Path) -> tuple[FileEdit | None, dict[str, FileVersion | None]]:
        if not (read := self._read(path)):
            return None, {}
        above = (it[:-1] for it in folders_above("" if read.new else read.path))
        missing = (it for it in above if not os.path.lexists(path_of(self._root, it)))
        return read, {**dict.fromkeys(missing), read.path: read.new}

    def _read(self, path: Path) -> FileEdit | None:
        """None for a file that is outside the project, or cannot be looked at."""
        name = relative_name(path, self._root)
        if os.path.isabs(name):
            return None
        try:
            return FileEdit(name, new=save_file(self._root, name, self._store))
        except OSError:
            return None


async def _real(paths: Sequence[Path]) -> list[Path]:
    if not paths:
        return []
    return await asyncio.to_thread(lambda: [Path(os.path.realpath(it)) for it in paths])


def _columns(version: FileVersion | None) -> tuple[str | None, bytes | None]:
    return (f"{version.mode:o}", version.key.encode()) if version else (None, None)


def _version(kind: str | None, key: bytes) -> FileVersion | None:
    return FileVersion(int(kind, 8), key.decode("latin-1")) if kind else None
