"""What the user has chosen in a dialog, and where they have been. Shared by all projects."""

import json
import os
import time
from pathlib import Path

from sweepspace_tui.store.database import Database

RECENT_PROJECTS = 20


class Preferences:
    def __init__(self, shared: Database) -> None:
        self._database = shared

    async def get(self, name: str) -> object:
        row = await self._database.row("SELECT value FROM preferences WHERE name = ?", (name,))
        return json.loads(row["value"]) if row else None

    async def set(self, name: str, value: object) -> None:
        await self._database.insert("preferences", replace=True, name=name, value=json.dumps(value))

    async def opened(self, root: Path) -> None:
        await self._database.execute(
            "INSERT OR REPLACE INTO recent_projects VALUES (?, ?)", (os.fsencode(root), time.time())
        )

    async def recent_projects(self) -> list[Path]:
        rows = await self._database.rows(
            "SELECT root FROM recent_projects ORDER BY opened_at DESC LIMIT ?", (RECENT_PROJECTS,)
        )
        return [Path(os.fsdecode(row["root"])) for row in rows]
