"""A row of keys and what they do. Each can be clicked."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from sweepspace_tui.ui.keys.spelling import key_label
from sweepspace_tui.ui.kit.commands import BoundCommand

_GAP = 2


class _Hint(NamedTuple):
    text: Content
    bound: BoundCommand


class Hints(Widget):
    """Wraps where its height is `auto`. On one row, it drops what does not fit, `pinned` last."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Hints { height: auto; color: $text-muted; text-wrap: nowrap; }
    """

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lead = ""
        self._commands: list[_Hint] = []
        self._pinned = 0

    def show(self, commands: Sequence[BoundCommand], *, lead: str = "", pinned: int = 0) -> None:
        """`lead` is said first. The last `pinned` hints always stay."""
        hints: list[_Hint] = []
        taken: set[str] = set()
        for bound in commands:
            # An earlier command takes a key from a later one, which then shows its next key.
            free = (key for key in bound.command.keys.split() if key not in taken)
            if bound.command.hint and (key := next(free, None)):
                text = Content.assemble((key_label(key), "bold $primary"), " ", bound.command.hint)
                hints.append(_Hint(text, bound))
                taken.update(bound.command.keys.split())
        shown = (lead, hints, pinned)
        if shown != (self._lead, self._commands, self._pinned):
            self._lead, self._commands, self._pinned = shown
            self.refresh(layout=self._wraps)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max((y + 1 for _, y, _ in self._place(width)), default=0)

    def render(self) -> Content:
        rows = [Content.styled(self._lead, "bold $foreground")]
        for x, y, hint in self._place(self.size.width):
            if y == len(rows):
                rows.append(Content())
            rows[y] += Content(" " * (x - rows[y].cell_length)) + hint.text
        return Content("\n").join(rows)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        for x, y, hint in self._place(self.size.width):
            # An Offset of 0, 0 is false.
            if at is not None and at.y == y and x <= at.x < x + hint.text.cell_length:
                hint.bound.run()

    @property
    def _wraps(self) -> bool:
        return bool(self.styles.height and self.styles.height.is_auto)

    def _place(self, width: int) -> list[tuple[int, int, _Hint]]:
        commands = list(self._commands)
        x, y = len(self._lead) + _GAP if self._lead else 0, 0
        while not self._wraps and len(commands) > self._pinned:
            if x + sum(hint.text.cell_length + _GAP for hint in commands) - _GAP <= width:
                break
            del commands[-1 - self._pinned]
        placed = []
        for hint in commands:
            length = hint.text.cell_length
            if self._wraps and x and x + length > width:
                x, y = 0, y + 1
            placed.append((x, y, hint))
            x += length + _GAP
        return placed
