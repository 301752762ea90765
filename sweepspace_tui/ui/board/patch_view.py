"""One file's diff. Only the rows on screen are drawn, and long lines wrap, so none is hidden."""

import bisect
import functools
import itertools

from rich.cells import cell_len, chop_cells
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from sweepspace_tui.context.excerpts import Excerpt, line_span
from sweepspace_tui.git.listing import plain_path
from sweepspace_tui.ui.kit.diff_lines import DiffLine, Pair, side_by_side
from sweepspace_tui.ui.kit.line_cursor import SELECTED, LineCursor, on_selection_background
from sweepspace_tui.ui.kit.text import MUTED, one_row

SIDE_BY_SIDE_WIDTH = 120


class PatchView(LineCursor, can_focus=True):
    """Where it is wide, old and new lines stand side by side, and the cursor takes both.

    The cursor stops only on the file's own lines.
    """

    def __init__(self) -> None:
        super().__init__(classes="reader")
        self.is_split = False
        self._split_wanted: bool | None = None
        self._lines: list[DiffLine] = []
        self._pairs: list[Pair] = []
        self._first_rows = [0]
        self._digits = 3
        self._width = 1

    def show(self, lines: list[DiffLine], *, from_top: bool = True) -> None:
        self._width = self.scrollable_content_region.width
        self._digits = max(3, len(str(max((line.number for line in lines[-200:]), default=0))))
        wanted = self._split_wanted
        if wanted is None:
            # A file that is all new or all gone would leave one side blank.
            signs = {line.sign for line in lines if line.number}
            wanted = self._width >= SIDE_BY_SIDE_WIDTH and len(signs) > 1
        pairs: list[Pair] = side_by_side(lines) if wanted else [(line,) for line in lines]
        places = {
            (line.sign, line.number): at
            for at, pair in enumerate(pairs)
            for line in pair
            if line and line.number
        }

        def moved(at: int | None) -> int | None:
            before = None if from_top or at is None else self._line(at)
            return places.get((before.sign, before.number)) if before else None

        cursor, anchor = moved(self.cursor), moved(self._anchor)
        if cursor is None:
            cursor, anchor = min(places.values(), default=None), None
        turned, self.is_split = wanted != self.is_split, wanted
        self._lines, self._pairs = lines, pairs
        self.place_cursor(cursor, anchor)
        self._first_rows = list(itertools.accumulate(map(self._height, pairs), initial=0))
        self.virtual_size = Size(self._width, self._first_rows[-1])
        if from_top:
            self.scroll_home(animate=False, immediate=True)
        elif turned:
            self._show_cursor()
        self.refresh()

    def colours_on_screen(self) -> list[object]:
        return [line.spans for line in self.lines_on_screen()]

    def lines_on_screen(self, rows_below: int = 0) -> list[DiffLine]:
        top = self.scroll_offset.y
        last = self.line_at(top + self.size.height + rows_below)
        return [line for pair in self._pairs[self.line_at(top) : last + 1] for line in pair if line]

    def toggle_split(self) -> None:
        self._split_wanted = not self.is_split
        self.show(self._lines, from_top=False)

    def go_to_hunk(self, by: int) -> bool:
        """Moves to the start of the next or previous run of changed lines. False if none."""
        if self.cursor is None:
            return False
        starts, inside = [], False
        for at in range(len(self._pairs)):
            if (sign := self._line(at).sign) in ("+", "-") and not inside:
                starts.append(at)
            inside = sign in ("+", "-") or (inside and sign == "»")
        ahead = [at for at in starts[::by] if (at - self.cursor) * by > 0]
        if ahead:
            self.place_cursor(ahead[0], self._anchor)
            self.scroll_to(y=max(self.row_of(ahead[0]) - 3, 0), animate=False, immediate=True)
        return bool(ahead)

    @property
    def line(self) -> DiffLine | None:
        """The line at the cursor. Of two side by side, the new one."""
        return None if self.cursor is None else self._line(self.cursor)

    @property
    def line_count(self) -> int:
        return len(self._pairs)

    def excerpt(self, path: str) -> Excerpt | None:
        """The selected lines. `path` is the file that it shows."""
        chosen = {id(line) for at in self.selected_lines for line in self._pairs[at]}
        lines = [line for line in self._lines if id(line) in chosen and line.sign != "»"]
        if not lines:
            return None
        kept = [line.number for line in lines if line.sign in "+ "]
        numbers = kept or [line.number for line in lines if line.number]
        span = f"{'' if kept else 'removed '}{line_span(numbers[0], numbers[-1])}"
        text = "\n".join(line.sign + line.text if line.number else "@@" for line in lines)
        return Excerpt(f"The change to {plain_path(path)}, {span}", text, "diff")

    def text_of(self, lines: range) -> list[str]:
        return [self._line(at).text for at in lines if self.takes_cursor(at)]

    def line_at(self, row: int) -> int:
        return min(bisect.bisect_right(self._first_rows, row), len(self._pairs)) - 1

    def row_of(self, line: int) -> int:
        return self._first_rows[line]

    def takes_cursor(self, line: int) -> bool:
        return bool(self._line(line).number)

    def on_resize(self) -> None:
        self.show(self._lines, from_top=False)

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.size.width
        if row >= self._first_rows[-1]:
            return Strip.blank(width, self.visual_style.rich_style)
        at = bisect.bisect_right(self._first_rows, row) - 1
        pair, part = self._pairs[at], row - self._first_rows[at]
        sides = (self._side(at, part, side) for side in range(len(pair)))
        content = Content.styled("│", "$border-blurred").join(sides)
        return one_row(self, content, width)

    def _side(self, at: int, part: int, side: int) -> Content:
        """One row of one line, where `part` counts the rows that the line wraps into."""
        pair = self._pairs[at]
        line, is_left = pair[side], side < len(pair) - 1
        width = (self._width - 1) // 2 if is_left else self.size.width
        if line is None:
            return Content(" " * width)
        breaks = _breaks(line.text, self._room(pair))[part : part + 2]
        number = line.old_number if is_left else line.number
        selected = at in self.selected_lines
        content = Content.assemble(
            (f"{'' if part else number or '':>{self._digits}}", SELECTED if selected else MUTED),
            ("▸" if at == self.cursor and not part else " ", "bold $primary"),
            (line.styled_sign() or Content(" ")).extend_right(1),
            line.styled_text(*breaks) if breaks[1:] else "",
        )
        content += " " * (width - content.cell_length)
        return (on_selection_background if selected else line.on_background)(content, width)

    def _line(self, at: int) -> DiffLine:
        return next(filter(None, reversed(self._pairs[at])))

    def _room(self, pair: Pair) -> int:
        return max(8, (self._width - len(pair) + 1) // len(pair) - self._digits - 3)

    def _height(self, pair: Pair) -> int:
        room = self._room(pair)
        return max(len(_breaks(line.text, room)) - 1 for line in pair if line)


@functools.lru_cache(256)
def _breaks(text: str, room: int) -> list[int]:
    """Where each row of `text` starts, and where the last one ends."""
    if cell_len(text) == len(text):
        return [*range(0, len(text) or 1, room), len(text)]
    return list(itertools.accumulate(map(len, chop_cells(text, room)), initial=0))
