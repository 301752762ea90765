"""How a window ends, and what becomes of the work that is running."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog


@dataclass(frozen=True)
class ExitRequest:
    stop: bool = False
    open_folder: Path | None = None


class Quit(Dialog[Literal["leave", "stop"]]):
    KEYS = [
        Command("enter l", "Leave it running", "choose('leave')", "Leave it running"),
        Command("s", "Stop everything", "choose('stop')", "Stop everything"),
    ]

    def __init__(self, running: Sequence[str]) -> None:
        super().__init__("Quit")
        self._work = ", ".join(running)

    def body(self) -> ComposeResult:
        yield Static(
            Content(
                f"Still open: {self._work}.\n\n"
                "Leave it running, and `sweepspace` brings you back to it. Stopping ends the "
                "programs in the panes and pauses the crew and the bots. Their work is kept."
            )
        )

    def action_choose(self, choice: Literal["leave", "stop"]) -> None:
        self.answer(choice)
