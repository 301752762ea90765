"""Scrolling back, selecting and searching in a pane's history. The program goes on meanwhile."""

from sweepspace_tui.terminal.cells import Cursor, Row
from sweepspace_tui.terminal.history import Position
from sweepspace_tui.terminal.pane import Pane

_SELECTED, _FOUND = ";7", ";1;4;7"
# Paths and addresses count as one word.
_BETWEEN_WORDS = set(" \"'`()[]{}<>,;|│")


class Scrollback:
    def __init__(self, pane: Pane) -> None:
        self.pane = pane
        self.size = self._width, self._height = pane.emulator.size
        self.history = pane.emulator.history()
        self.by_keyboard = False
        """Keys move its cursor. Otherwise a key returns to the program."""
        self.top = self._bottom = self.history.length - self._height
        live = pane.emulator.frame()[1]
        self.at = Position(self.top + live.y, live.x)
        self.anchor: Position | None = None
        self.whole_lines = False
        self.wanted = ""
        self._found: tuple[Position, Position] | None = None

    @property
    def rows_back(self) -> int:
        return self._bottom - self.top

    @property
    def note(self) -> str:
        if self.wanted and not self._found:
            return f"no “{self.wanted}”"
        return f"↑ {self.rows_back:,} of {self._bottom:,}"

    def frame(self) -> tuple[list[Row], Cursor]:
        rows = [self.history.row(self.top + y) for y in range(self._height)]
        for span, mark in ((self._found, _FOUND), (self._selection(), _SELECTED)):
            if span:
                first, last = span
                for y in range(max(first.y, self.top), min(last.y + 1, self.top + self._height)):
                    start, stop = (
                        first.x if y == first.y else 0,
                        last.x if y == last.y else self._width,
                    )
                    rows[y - self.top] = rows[y - self.top].marked(start, stop + 1, mark)
        return rows, Cursor(self.at.x, self.at.y - self.top, self.by_keyboard)

    def selected(self) -> str:
        span = self._selection() or self._found
        return self.history.between(*span) if span else ""

    def scroll(self, rows: int) -> None:
        top = min(max(self.top + rows, 0), self._bottom)
        self.top, self.at = top, self.at._replace(y=self.at.y + top - self.top)

    def go(self, y: int, x: int) -> None:
        self.at = Position(min(max(y, 0), self.history.length - 1), min(max(x, 0), self._width - 1))
        self.top = min(max(self.top, self.at.y - self._height + 1), self.at.y)

    def page(self, pages: int) -> None:
        y = self.at.y + pages * (self._height - 1 or 1)
        self.scroll(y - self.at.y)
        self.go(y, self.at.x)

    def go_to_line_end(self) -> None:
        cells = self.history.row(self.at.y).cells
        self.go(self.at.y, max((x for x, cell in enumerate(cells) if cell.strip()), default=0))

    def go_by_word(self, step: int) -> None:
        cells = self.history.row(self.at.y).cells
        starts = [
            x
            for x, cell in enumerate(cells)
            if cell != " " and (x == 0 or cells[x - 1] == " ") and (x - self.at.x) * step > 0
        ]
        if starts:
            self.go(self.at.y, starts[0 if step > 0 else -1])
        else:
            self.go(self.at.y + step, 0)

    def select_word(self) -> None:
        self.anchor, self.at = self._word_edge(-1), self._word_edge(1)

    def find(self, *, backwards: bool) -> None:
        self.show(self.history.find(self.wanted, self.at, backwards=backwards))

    def show(self, found: tuple[Position, Position] | None) -> None:
        self._found = found
        if found:
            y, x = found[0]
            if not self.top <= y < self.top + self._height:
                self.scroll(y - self._height // 2 - self.top)
            self.go(y, x)

    def _word_edge(self, step: int) -> Position:
        edge = self.at
        while True:
            rows, x = divmod(edge.x + step, self._width)
            y = edge.y + rows
            if rows and not self.history.wraps(min(y, edge.y)):
                return edge
            if self.history.row(y).cells[x] in _BETWEEN_WORDS:
                return edge
            edge = Position(y, x)

    def _selection(self) -> tuple[Position, Position] | None:
        if self.anchor is None:
            return None
        first, last = sorted((self.anchor, self.at))
        if not self.whole_lines:
            return first, last
        top, bottom = first.y, last.y
        while self.history.wraps(top - 1):
            top -= 1
        while self.history.wraps(bottom):
            bottom += 1
        return Position(top, 0), Position(bottom, self._width - 1)
