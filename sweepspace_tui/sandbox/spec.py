"""What a sandbox on this machine is opened for."""

import os
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.system import paths
from sweepspace_tui.system.marks import OWNER_MARK


@dataclass(frozen=True)
class SandboxSpec:
    root: Path
    """The user's checkout."""
    folder: Path
    """Where commands work: the checkout, a worktree or a copy."""
    read_only: bool = False
    path: str | None = None
    """The commands' PATH, if it is not ours."""
    owner: str = ""
    """The bot or role whose temporary files are kept for its next sandbox in this folder."""
    expects_commands: bool = False
    """Whether to prepare for the first command while its model thinks."""

    def users_environment(self) -> dict[str, str]:
        """With the user's keys still in it."""
        users = {**os.environ, **({"PATH": self.path} if self.path else {})}
        users.pop(OWNER_MARK, None)
        return users


def shells_dir() -> Path:
    """Holds the scratch folder of each open sandbox."""
    return paths.app_dir() / "shells"
