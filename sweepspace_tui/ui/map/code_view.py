"""One file's text, numbered and highlighted, with one definition marked."""

import asyncio
from collections.abc import Iterator
from itertools import islice

from pygments.lexers import get_lexer_by_name
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.visual import Visual

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.kit.line_cursor import SELECTED, LineCursor, on_selection_background
from sweepspace_tui.ui.themes.code import Runs, highlighted_lines

MAX_COLUMNS = 1000

_LINES_AT_ONCE = 100


def _highlighted(text: str, lexer: str) -> Iterator[Runs]:
    """A generator, so that the lexer loads in the thread that reads it."""
    yield from highlighted_lines(text, get_lexer_by_name(lexer))


class CodeView(LineCursor, can_focus=True):
    """Draws only the rows on screen, and gains its colours a few lines at a time."""

    def __init__(self, background: Background) -> None:
        super().__init__()
        self._background = background
        self._text: str | None = None
        self._lines: list[str] = []
        self._coloured: list[Runs] = []
        self.marked = range(0)
        """The definition's lines, counted from 1."""

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def text_of(self, lines: range) -> list[str]:
        written = (self._text or "").split("\n")[lines.start : lines.stop]
        return [line.removesuffix("\r") for line in written]

    def show(self, text: str, lexer: str) -> None:
        if text == self._text:
            return
        self._text = text
        plain = visible(text.removesuffix("\n")).expandtabs(4)
        self._lines, self._coloured = plain.split("\n"), []
        # The same numbers may now be other lines.
        self.place_cursor(min(self.cursor or 0, self.line_count - 1))
        widest = min(MAX_COLUMNS, max(map(len, self._lines)))
        self.virtual_size = Size(self._gutter + widest, len(self._lines))
        colouring = self._colour(_highlighted(plain, lexer), self._coloured)
        self._background.start(colouring, "Highlighting the code")
        self.refresh()

    def mark(self, lines: range, *, scroll: bool) -> None:
        self.marked = lines
        if scroll:
            self.place_cursor(min(max(0, lines.start - 1), self.line_count - 1))
            # Forced, as a file that was just shown has no scrollbar yet, and would not scroll.
            self.scroll_to(0, max(0, lines.start - 2), animate=False, force=True)
        self.refresh()

    @property
    def _gutter(self) -> int:
        return len(str(len(self._lines))) + 2

    async def _colour(self, source: Iterator[Runs], into: list[Runs]) -> None:
        while into is self._coloured:
            lines: list[Runs] = await asyncio.to_thread(list, islice(source, _LINES_AT_ONCE))
            if not lines:
                break
            into += lines
            if len(into) - len(lines) < self.scroll_y + self.size.height:
                self.refresh()

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        row, width = top + y, self.size.width
        if row >= len(self._lines):
            return Strip.blank(width, self.rich_style)
        number = str(row + 1).rjust(self._gutter - 2)
        marked, selected = row + 1 in self.marked, row in self.selected_lines
        pointer = "▸" if row == self.cursor and self.has_focus else " "
        style = SELECTED if selected else "$primary" if marked else "$text-disabled"
        margin = Content.assemble((number + ("▎" if marked else " "), style), (pointer, "$primary"))
        runs = self._coloured[row] if row < len(self._coloured) else [(self._lines[row], "")]
        content = Content.assemble(margin, *runs[:MAX_COLUMNS])[: self._gutter + MAX_COLUMNS]
        if selected:
            content = on_selection_background(content, left + width)
        strip = Visual.to_strips(self, content, content.cell_length, 1, self.visual_style)[0]
        code = strip.crop(self._gutter + left, left + width)
        line = Strip.join([strip.crop(0, self._gutter), code])
        return line.adjust_cell_length(width, self.rich_style)
