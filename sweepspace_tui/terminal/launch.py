"""What to run in a pane."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sweepspace_tui.core.text import one_line
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.terminal.reports import Activity
from sweepspace_tui.terminal.win32_input import ShiftEnter

if TYPE_CHECKING:
    from sweepspace_tui.terminal.pane import Pane

PANE_VARIABLE = "SWEEPSPACE_PANE"

# These describe the terminal that started the host, and would mislead a program in a pane.
_OUTER_NAMES = {"COLUMNS", "LINES", "STY", "TERMINFO", "TERM_PROGRAM_VERSION", "VTE_VERSION"}
_OUTER_PREFIXES = ("ITERM_", "KITTY_", "LC_TERMINAL", "TMUX_PANE", "WEZTERM_", "ZELLIJ")


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str | None] = field(default_factory=dict)
    """Changes to the host's environment. None removes a variable."""
    title: str = ""
    agent: str | None = None
    on_end: Callable[[], object] | None = None
    """Called once, when the program has ended, was ended or could not start."""
    judge: Callable[["Pane"], Activity | Literal["starting"] | None] | None = None
    """Reads the program's state from its pane. None leaves it to what the program reports.

    "starting" shows as working, but its end is no news.
    """
    shell: bool = False
    """The user's own shell: leaving it closes the pane."""
    windows_shift_enter: ShiftEnter = "record"

    @cached_property
    def label(self) -> str:
        """Its title, or else its program's name."""
        return one_line(self.title or Path(self.argv[0]).stem)

    def environment(self, pane_id: str, variables: Mapping[str, str]) -> dict[str, str]:
        """`variables` are those that every pane gets, such as PATH."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in (*_OUTER_NAMES, "TMUX") and not name.startswith(_OUTER_PREFIXES)
        }
        ours = {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "TERM_PROGRAM": "sweepspace",
            **variables,
            "PWD": str(self.cwd),
            PANE_VARIABLE: pane_id,
            AGENT_MARK: "1" if self.agent else None,
        }
        whole = {**inherited, **ours, **self.env}
        return {name: value for name, value in whole.items() if value is not None}
