"""One file's diff. Only the rows on screen are drawn, and long lines wrap, so none is hidden."""

import bisect
import itertools

from rich.cells import cell_len, chop_cells
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.visual import Visual

from sweepspace_tui.context.excerpts import Excerpt, line_span
from sweepspace_tui.git.listing import plain_path
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from sweepspace_tui.ui.kit.line_cursor import SELECTED, LineCursor, on_selection_background
from sweepspace_tui.ui.kit.text import MUTED


class PatchView(LineCursor, can_focus=True):
    """The cursor stops only on the file's own lines."""

    def __init__(self) -> None:
        super().__init__(classes="reader")
        self._lines: list[DiffLine] = []
        self._first_rows = [0]
        self._digits = 3
        self._room = 1
        self._pieces: dict[int, list[int]] = {}

    def show(self, lines: list[DiffLine], *, from_top: bool = True) -> None:
        places = {(line.sign, line.number): at for at, line in enumerate(lines) if line.number}

        def moved(at: int | None) -> int | None:
            before = None if from_top or at is None else self._lines[at]
            return places.get((before.sign, before.number)) if before else None

        cursor, anchor = moved(self.cursor), moved(self._anchor)
        if cursor is None:
            cursor, anchor = min(places.values(), default=None), None
        self._lines = lines
        self.place_cursor(cursor, anchor)
        self._digits = max(3, len(str(max((line.number for line in lines[-200:]), default=0))))
        self._room = max(8, self.scrollable_content_region.width - self._digits - 3)
        self._pieces = {
            number: self._breaks(line.text)
            for number, line in enumerate(lines)
            if len(line.text) * (1 if line.text.isascii() else 2) > self._room
        }
        heights = (len(self._pieces.get(number, (0, 0))) - 1 for number in range(len(lines)))
        self._first_rows = list(itertools.accumulate(heights, initial=0))
        self.virtual_size = Size(self._room, self._first_rows[-1])
        if from_top:
            self.scroll_home(animate=False, immediate=True)
        self.refresh()

    @property
    def line(self) -> DiffLine | None:
        return None if self.cursor is None else self._lines[self.cursor]

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def excerpt(self, path: str) -> Excerpt | None:
        """The selected lines. `path` is the file that it shows."""
        lines = [self._lines[at] for at in self.selected_lines if self._lines[at].sign != "»"]
        if not lines:
            return None
        kept = [line.number for line in lines if line.sign in "+ "]
        numbers = kept or [line.number for line in lines if line.number]
        span = f"{'' if kept else 'removed '}{line_span(numbers[0], numbers[-1])}"
        text = "\n".join(line.sign + line.text if line.number else "@@" for line in lines)
        return Excerpt(f"The change to {plain_path(path)}, {span}", text, "diff")

    def text_of(self, lines: range) -> list[str]:
        return [self._lines[at].text for at in lines if self.takes_cursor(at)]

    def line_at(self, row: int) -> int:
        return min(bisect.bisect_right(self._first_rows, row), len(self._lines)) - 1

    def row_of(self, line: int) -> int:
        return self._first_rows[line]

    def takes_cursor(self, line: int) -> bool:
        return bool(self._lines[line].number)

    def on_resize(self) -> None:
        self.show(self._lines, from_top=False)

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.size.width
        if row >= self._first_rows[-1]:
            return Strip.blank(width, self.rich_style)
        at = bisect.bisect_right(self._first_rows, row) - 1
        line, part = self._lines[at], row - self._first_rows[at]
        start, end = self._pieces.get(at, (0, len(line.text)))[part : part + 2]
        number = str(line.number) if line.number and not part else ""
        selected = at in self.selected_lines
        content = Content.assemble(
            (f"{number:>{self._digits}}", SELECTED if selected else MUTED),
            ("▸" if at == self.cursor and not part else " ", "bold $primary"),
            (line.styled_sign() or Content(" ")).extend_right(1),
            line.styled_text(start, end),
        )
        content = (on_selection_background if selected else line.on_background)(content, width)
        return Visual.to_strips(self, content, width, 1, self.visual_style, pad=True)[0]

    def _breaks(self, text: str) -> list[int]:
        if cell_len(text) == len(text):
            return [*range(0, len(text), self._room), len(text)]
        return list(itertools.accumulate(map(len, chop_cells(text, self._room)), initial=0))
