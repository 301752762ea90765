"""The agent, if any, whose pane is open in a worktree."""

from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes


@dataclass(frozen=True)
class AgentPanes:
    panes: Panes
    home: Path
    """The folder that holds the worktrees."""

    def at(self, worktree: str) -> Pane | None:
        folder = self.home / worktree
        return next((it for it in self.panes.all() if it.agent and it.launch.cwd == folder), None)

    def require_idle(self, worktree: str) -> None:
        """Raises `UserError` during the agent's turn, when a change may be half written."""
        if (pane := self.at(worktree)) and pane.pid and pane.in_turn:
            raise UserError(
                f"{pane.title} is in the middle of a turn, so its work may be half done. Nothing "
                "was changed. Wait until it is done, or interrupt it in its pane."
            )

    def require_closed(self, worktree: str) -> None:
        if self.at(worktree):
            raise UserError("An agent still works on this branch. Close its pane first.")
