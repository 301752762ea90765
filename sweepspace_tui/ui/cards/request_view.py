"""The whole of a command or a diff, however long, with nothing hidden."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, tee

from rich.cells import chop_cells
from textual import work
from textual.content import Content, Span
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sweepspace_tui.core.text import count
from sweepspace_tui.ui.kit.diff_lines import DiffLine, of_edit, shown
from sweepspace_tui.ui.kit.text import MUTED, one_row

_CONTINUED = "↪ "
_ROWS_AT_ONCE = 500
_RISKY = "bold underline $error"

Row = tuple[DiffLine, int, int]
"""A line, and where this row of it starts and ends."""


class Sentence(DiffLine):
    """Wraps without the continuation mark that a command needs."""


def marked_lines(
    text: str, risky: Sequence[tuple[int, int]] = (), kind: type[DiffLine] = DiffLine
) -> Iterator[DiffLine]:
    """`risky` holds offsets in `text`. Spelling out a hidden character moves what follows it."""
    start = 0
    for line in text.split("\n"):
        end = start + len(line)
        spans = [
            Span(len(shown(line[: max(a - start, 0)])), len(shown(line[: b - start])), _RISKY)
            for a, b in risky
            if a < end and b > start
        ]
        yield kind("", shown(line), spans=spans)
        start = end + 1


def detail_lines(detail: str) -> Iterator[DiffLine]:
    is_diff = detail.startswith(("--- ", "diff ", "@@", "*** ", "+", "-"))
    return of_edit(detail) if is_diff else marked_lines(detail.removesuffix("\n"))


def _breaks(line: DiffLine, width: int) -> Iterator[int]:
    """Where each row ends: after a space if one is near, so that no character is dropped."""
    text, start = line.text, 0
    while True:
        room = max(width - len(_CONTINUED if start else line.sign), 2)
        piece = text[start : start + room]
        fits = len(piece if piece.isascii() else chop_cells(piece, room)[0]) or 1
        if start + fits >= len(text):
            yield len(text)
            return
        after_space = piece.rfind(" ", 0, fits) + 1
        start += after_space if after_space > fits // 2 else fits
        yield start


class RequestView(ScrollView, can_focus=True):
    """Draws only the rows in sight, and opens at the first risky one."""

    DEFAULT_CSS = """
    RequestView {
        height: 3; overflow-x: hidden; scrollbar-gutter: stable; padding-left: 1;
        background: $background; border: round $border-blurred;
        border-title-color: $text-muted; border-subtitle-color: $warning;
    }
    """

    def __init__(self, lines: Iterable[DiffLine]) -> None:
        super().__init__()
        self._lines = iter(lines)
        self._rows: list[Row] = []
        self._width = 0

    def show(self, lines: Iterable[DiffLine]) -> None:
        """Replaces the lines. Call `fit` afterwards."""
        self._lines, self._width = iter(lines), 0
        self.scroll_home(animate=False)
        self.refresh()

    def fit(self, width: int, most_rows: int) -> None:
        """Both sizes include the border."""
        width -= self.styles.gutter.width + 1
        if width != self._width:
            self._width = width
            self._lines, lines = tee(self._lines)
            rows = (
                (line, start, end)
                for line in lines
                for start, end in pairwise(chain([0], _breaks(line, width)))
            )
            self._rows = list(islice(rows, _ROWS_AT_ONCE))
            self._wrap_the_rest(rows, self._rows)
        self.styles.height = max(min(len(self._rows) + 2, most_rows), 3)
        self.call_after_refresh(self._say_what_is_out_of_sight)

    @work(exclusive=True)
    async def _wrap_the_rest(self, rows: Iterator[Row], wrapped: list[Row]) -> None:
        """Wraps the remaining rows in batches, so that a huge diff holds up no pane."""
        while more := list(islice(rows, _ROWS_AT_ONCE)):
            wrapped += more
            await asyncio.sleep(0)
        self.virtual_size = Size(self._width, len(wrapped))
        self.call_after_refresh(self._show_the_risk)
        self.call_after_refresh(self._say_what_is_out_of_sight)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._say_what_is_out_of_sight()

    def render_line(self, y: int) -> Strip:
        index = round(self.scroll_y) + y
        if index >= len(self._rows):
            return Strip.blank(self.size.width, self.visual_style.rich_style)
        line, start, end = self._rows[index]
        continued = Content.styled("" if isinstance(line, Sentence) else _CONTINUED, MUTED)
        row = (continued if start else line.styled_sign()) + line.styled_text(start, end)
        return one_row(self, line.on_background(row, self._width), self.size.width)

    def _show_the_risk(self) -> None:
        for index, (line, _, end) in enumerate(self._rows):
            if line.spans and any(span.start < end for span in line.spans):
                if index >= self.size.height:
                    self.scroll_to(y=index - self.size.height // 2, animate=False)
                return

    def _say_what_is_out_of_sight(self) -> None:
        above = round(self.scroll_y)
        below = len(self._rows) - above - self.size.height
        unseen = [
            f"{arrow} {count(n, 'more line')}" for arrow, n in (("↑", above), ("↓", below)) if n > 0
        ]
        self.border_subtitle = "  ".join(unseen)
