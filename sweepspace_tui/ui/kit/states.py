"""The one mark and colour of each state, for panes, tasks and bots alike.

No two states share a mark, so each can be told without colour. None has the `primary` colour,
which means focus.
"""

from enum import Enum

from textual.content import Content


class Mark(Enum):
    """A symbol and a theme role. The most urgent comes first."""

    NEEDS_YOU = "◆", "accent"
    FAILED = "✗", "error"
    WARNING = "!", "warning"
    DONE = "✓", "success"
    WORKING = "●", "secondary"
    QUEUED = "◐", "secondary"
    PAUSED = "‖", "warning"
    IDLE = "○", "muted"
    ENDED = "■", "muted"

    def __init__(self, symbol: str, role: str) -> None:
        self.symbol, self.role = symbol, role

    @property
    def style(self) -> str:
        return "$text-muted" if self.role == "muted" else f"${self.role}"

    @property
    def urgency(self) -> int:
        """A sort key: 0 is the most urgent."""
        return list(Mark).index(self)

    def label(self, words: str = "") -> Content:
        """Such as `● working`, in the state's colour."""
        return Content.styled(f"{self.symbol} {words}".rstrip(), self.style)


_WORDS = {
    Mark.NEEDS_YOU: "waiting asking held",
    Mark.FAILED: "failed blocked broken failing",
    Mark.WARNING: "conflict stale",
    Mark.DONE: "done ready",
    Mark.WORKING: "working starting planning building reviewing",
    Mark.QUEUED: "queued",
    Mark.PAUSED: "paused stopped capped interrupted",
    Mark.IDLE: "idle todo",
    Mark.ENDED: "exited merged",
}
_MARKS = {word: mark for mark, words in _WORDS.items() for word in words.split()}


def mark_of(state: str, kind: str = "") -> Mark:
    """The mark of a pane's, task's, run's or bot's state. An unknown state is idle."""
    # A pane that waits, waits for the user. A bot waits for its team or for a computer.
    if (kind, state) == ("bot", "waiting"):
        return Mark.QUEUED
    return _MARKS.get(state, Mark.IDLE)


def state_label(state: str, kind: str = "") -> Content:
    return mark_of(state, kind).label(state)
