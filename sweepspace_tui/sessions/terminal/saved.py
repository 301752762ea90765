"""What an agent's pane needs to come back after a stop or a reboot."""

import json
import os
from dataclasses import dataclass, field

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
        rows = await self._database.rows(
            "SELECT pane, agent, files, worktree, base, conversation, prompt, arguments"
            " FROM agent_panes"
        )
        for pane, *rest, arguments in rows:
            self.by_pane[pane] = saved = SavedAgent(*rest)
            saved.arguments = json.loads(arguments)

    async def save(self, pane_id: str, saved: SavedAgent) -> None:
        self.by_pane[pane_id] = saved
        await self._database.execute(
            "INSERT OR REPLACE INTO agent_panes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                pane_id, saved.agent, saved.files, saved.worktree, saved.base, saved.conversation,
                json.dumps(saved.arguments), saved.prompt,
            ),
        )  # fmt: skip

    async def forget(self, pane_id: str) -> None:
        self.by_pane.pop(pane_id, None)
        await self._database.execute("DELETE FROM agent_panes WHERE pane = ?", (pane_id,))
        await self._database.execute("DELETE FROM pane_messages WHERE pane = ?", (pane_id,))
