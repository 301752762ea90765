"""The stored list of checkpoints."""

import asyncio
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from sweepspace_tui.core.text import one_line
from sweepspace_tui.plugins.undo.edits import EDIT_COLUMNS, FileEdit
from sweepspace_tui.plugins.undo.listing import rows
from sweepspace_tui.plugins.undo.records import (
    ChangedFile,
    Checkpoint,
    TurnKey,
)
from sweepspace_tui.plugins.undo.snapshots import (
    ProjectSnapshot,
    VersionChange,
)
from sweepspace_tui.plugins.undo.store import ContentStore
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.store.database import Database

_TITLE_LENGTH = 120
# A secret is recognised only whole, so more is masked than is kept.
_MASKED_LENGTH = 4000


class LoggedEdit(NamedTuple):
    edit: FileEdit
    checkpoint: int
    who: str
    key: TurnKey
    title: str


class CheckpointTable:
    def __init__(self, root: Path, store: ContentStore, database: Database) -> None:
        self._root, self.store, self._database = root, store, database

    async def insert(
        self, key: TurnKey, who: str, title: str, root: Path, start: str, undoes: int | None = None
    ) -> int:
        short_title = one_line(mask(title[:_MASKED_LENGTH]))[:_TITLE_LENGTH]
        run_and_pane = (0, key) if isinstance(key, str) else (key, "")
        folder = "" if root == self._root else str(root)
        return await self._database.execute(
            "INSERT INTO checkpoints"
            " (run_id, pane, folder, who, title, at, undoes, tree_before, left_out)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, '[]')",
            (*run_and_pane, folder, who, short_title, time.time(), undoes, start),
        )

    async def record(
        self,
        checkpoint_id: int,
        changes: Sequence[VersionChange],
        start: ProjectSnapshot,
        end: ProjectSnapshot,
        edits: dict[str, list[FileEdit]],
    ) -> list[ChangedFile]:
        """Stores the changes as a finished checkpoint, or drops it if there are none."""

        def save() -> tuple[str, str, list[ChangedFile]]:
            folders = set[str](), start.generated | end.generated, start.ignored | end.ignored
            before = ProjectSnapshot({it.path: it.old for it in changes if it.old}, *folders)
            after = ProjectSnapshot({it.path: it.new for it in changes if it.new})
            return before.save(self.store), after.save(self.store), rows(before, after, edits)

        if not changes:
            await self._database.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint_id,))
            return []
        before, after, files = await asyncio.to_thread(save)
        trees = {"tree_before": before, "tree_after": after}
        await self._database.update(
            "checkpoints", checkpoint_id, files=len(files), ended=time.time(), **trees
        )
        return files

    async def stored(self, keys: Collection[TurnKey] | None = None) -> list[Checkpoint]:
        ended = "SELECT * FROM checkpoints WHERE tree_after IS NOT NULL ORDER BY id DESC"
        turns = await self._database.select(Checkpoint, ended)
        return [turn for turn in turns if keys is None or turn.key in keys]

    async def last_began(self, key: TurnKey) -> float:
        """When its newest listed turn began."""
        return max((it.at for it in await self.stored({key}) if not it.undoes), default=0)

    async def logged_edits(self) -> list[LoggedEdit]:
        """What all turns in the checkout have changed, oldest first. Turns under way count too."""
        found = await self._database.rows(
            f"SELECT {EDIT_COLUMNS}, checkpoint_id, who, pane, run_id, title FROM checkpoint_edits"
            " JOIN checkpoints ON checkpoints.id = checkpoint_id"
            " WHERE folder = '' ORDER BY checkpoint_edits.id"
        )
        return [
            LoggedEdit(
                FileEdit.from_row(row), row[6], row[7], row["pane"] or row["run_id"], row["title"]
            )
            for row in found
        ]
