"""What the tabs of a task's page have in common."""

from textual import events
from textual.containers import Container
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList

from sweepspace_tui.ui.kit.commands import HasCommands
from sweepspace_tui.work.crew.tasks import Task

WIDE = 130
WIDE_INDEX = 32
"""The index's share of a wide screen, in per cent, as in the stylesheet."""


class TaskTab(HasCommands, Container):
    """An index above what it selects, or beside it on a wide screen."""

    DEFAULT_CSS = """
    TaskTab { height: 1fr; }
    TaskTab > TabIndex, TaskTab > TabIndex.-textual-compact {
        height: auto; max-height: 30%; margin-bottom: 1; background: $surface;
        text-wrap: nowrap; text-overflow: ellipsis;
        & > .option-list--option-highlighted { background: $block-cursor-blurred-background; }
    }
    TaskTab.-wide { layout: horizontal; }
    TaskTab.-wide > TabIndex, TaskTab.-wide > TabIndex.-textual-compact {
        width: 32%; height: 1fr; max-height: 100%; margin: 0 2 0 0;
    }
    TaskTab > .reader { width: 1fr; height: 1fr; background: $background; overflow: hidden scroll;
        scrollbar-background: $background; }
    """

    front: Widget
    """What scrolls, and has the focus."""

    def show(self, task: Task) -> None:
        """Called when the tab comes to the front, and while there at each change of the task."""
        raise NotImplementedError

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= WIDE, "-wide")


class TabIndex(OptionList, can_focus=False):
    class Resized(Message):
        """Sent one layout after the tab has turned wide or narrow."""

    def __init__(self) -> None:
        super().__init__(compact=True)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def step(self, by: int) -> None:
        if self.highlighted is not None:
            self.highlighted = max(0, self.highlighted + by)
