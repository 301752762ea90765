"""A row of keys and what they do. Each can be clicked."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from sweepspace_tui.ui.kit.commands import BoundCommand

_GAP = 2


class Hints(Widget):
    """Wraps where its height is `auto`. On one row, it drops what does not fit, `pinned` last."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Hints { height: auto; color: $text-muted; text-wrap: nowrap; }
    """

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lead = ""
        self._commands: list[BoundCommand] = []
        self._pinned = 0

    def show(self, commands: Sequence[BoundCommand], *, lead: str = "", pinned: int = 0) -> None:
        """`lead` is said first. The last `pinned` hints always stay."""
        by_key: dict[str, BoundCommand] = {}
        for bound in commands:
            if bound.command.hint and bound.command.keys:
                by_key.setdefault(bound.command.key_label, bound)
        shown = (lead, list(by_key.values()), pinned)
        if shown != (self._lead, self._commands, self._pinned):
            self._lead, self._commands, self._pinned = shown
            self.refresh(layout=self._wraps)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max((y + 1 for _, y, _ in self._place(width)), default=0)

    def render(self) -> Content:
        rows = [Content.styled(self._lead, "bold $foreground")]
        for x, y, bound in self._place(self.size.width):
            if y == len(rows):
                rows.append(Content())
            rows[y] += Content(" " * (x - rows[y].cell_length)) + _hint(bound)
        return Content("\n").join(rows)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        for x, y, bound in self._place(self.size.width):
            # An Offset of 0, 0 is false.
            if at is not None and at.y == y and x <= at.x < x + _hint(bound).cell_length:
                bound.run()

    @property
    def _wraps(self) -> bool:
        return bool(self.styles.height and self.styles.height.is_auto)

    def _place(self, width: int) -> list[tuple[int, int, BoundCommand]]:
        commands = list(self._commands)
        x, y = len(self._lead) + _GAP if self._lead else 0, 0
        while not self._wraps and len(commands) > self._pinned:
            if x + sum(_hint(bound).cell_length + _GAP for bound in commands) - _GAP <= width:
                break
            del commands[-1 - self._pinned]
        placed = []
        for bound in commands:
            length = _hint(bound).cell_length
            if self._wraps and x and x + length > width:
                x, y = 0, y + 1
            placed.append((x, y, bound))
            x += length + _GAP
        return placed


def _hint(bound: BoundCommand) -> Content:
    return Content.assemble((bound.command.key_label, "bold $primary"), " ", bound.command.hint)
