"""What an agent's pane needs to come back after a stop or a reboot."""

import os
from dataclasses import astuple, dataclass, field

from sweepspace_tui.store.database import Database


@dataclass
class SavedAgent:
    agent: str
    files: str = field(default_factory=lambda: os.urandom(4).hex())
    """Names the folder of its launch files."""
    worktree: str | None = None
    base: str | None = None
    """The branch that its own branch started from."""
    conversation: str | None = None


class SavedAgents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.by_pane: dict[str, SavedAgent] = {}

    async def load(self) -> None:
        rows = await self._database.rows(
            "SELECT pane, agent, files, worktree, base, conversation FROM agent_panes"
        )
        self.by_pane = {pane: SavedAgent(*rest) for pane, *rest in rows}

    async def save(self, pane_id: str, saved: SavedAgent) -> None:
        self.by_pane[pane_id] = saved
        await self._database.execute(
            "INSERT OR REPLACE INTO agent_panes VALUES (?, ?, ?, ?, ?, ?)",
            (pane_id, *astuple(saved)),
        )

    async def forget(self, pane_id: str) -> None:
        self.by_pane.pop(pane_id, None)
        await self._database.execute("DELETE FROM agent_panes WHERE pane = ?", (pane_id,))
