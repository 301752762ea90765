"""What an agent's pane needs to come back after a stop or a reboot."""

import os
from dataclasses import dataclass, field

from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import from_row, to_row


@dataclass
class SavedAgent:
    agent: str
    files: str = field(default_factory=lambda: os.urandom(4).hex())
    """Names the folder of its launch files."""
    worktree: str | None = None
    base: str | None = None
    """The branch that its own branch started from."""
    conversation: str | None = None
    prompt: str = ""
    """Its first prompt, until that has been sent."""
    arguments: list[str] = field(default_factory=list)
    """The user's own, for each start."""
    title: str = ""
    """What its own branch is for. It is not stored, since the task has it from then on."""


class SavedAgents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.by_pane: dict[str, SavedAgent] = {}

    async def load(self) -> None:
        for row in await self._database.rows("SELECT * FROM agent_panes"):
            self.by_pane[row["pane"]] = from_row(SavedAgent, row)

    async def save(self, pane_id: str, saved: SavedAgent) -> None:
        self.by_pane[pane_id] = saved
        row = to_row(saved, "title")
        await self._database.insert("agent_panes", replace=True, pane=pane_id, **row)

    async def forget(self, pane_id: str) -> None:
        self.by_pane.pop(pane_id, None)
        await self._database.execute("DELETE FROM agent_panes WHERE pane = ?", (pane_id,))
        await self._database.execute("DELETE FROM pane_messages WHERE pane = ?", (pane_id,))
