"""A pane's scrollback and screen at one moment, to read while the program goes on."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from sweepspace_tui.terminal.cells import Row


class Position(NamedTuple):
    y: int
    x: int


def pattern_for(wanted: str) -> re.Pattern[str]:
    """Case counts if `wanted` has a capital."""
    return re.compile(re.escape(wanted), 0 if wanted != wanted.lower() else re.IGNORECASE)


class ScreenHistory:
    def __init__(self, length: int, row: Callable[[int], Row], text: str, unwrapped: str) -> None:
        self.length = length
        self.row = row
        self._text, self._unwrapped = text, unwrapped

    def wraps(self, y: int) -> bool:
        """Whether the row's line goes on in the next row."""
        return y in self._wrapping

    def between(self, first: Position, last: Position) -> str:
        """The text from `first` to `last` inclusive. A wrapped line comes out whole."""
        parts = []
        for y in range(first.y, last.y + 1):
            if y in (first.y, last.y):
                cells = self.row(y).cells[: last.x + 1 if y == last.y else None]
                start = first.x if y == first.y else 0
                text = "".join(cells[start - (cells[start : start + 1] == ("",)) :])
                if self.wraps(y) and y < last.y and not self._lines[y].endswith(" "):
                    # A wide character that did not fit left the last column empty.
                    text = text.rstrip(" ")
            else:
                text = self._lines[y]
            parts.append(text if self.wraps(y) and y < last.y else text.rstrip(" ") + "\n")
        return "".join(parts)[:-1]

    def find(
        self, wanted: str, origin: Position, *, backwards: bool
    ) -> tuple[Position, Position] | None:
        """The nearest match past `origin`, round the end."""
        text, starts = self._joined
        here = starts[origin.y] + len("".join(self.row(origin.y).cells[: origin.x]))
        here = min(here, starts[origin.y + 1] - 1)
        pattern = pattern_for(wanted)
        if backwards:
            offsets = [found.start() for found in pattern.finditer(text)]
            if not offsets:
                return None
            start = offsets[bisect_right(offsets, here - 1) - 1]
        elif found := pattern.search(text, here + 1) or pattern.search(text):
            start = found.start()
        else:
            return None
        return self._spot(start), self._spot(start + len(wanted) - 1)

    def match(self, wanted: str, number: int) -> tuple[Position, Position] | None:
        """The match with this number, from 0, or the last if there are fewer."""
        found = list(islice(pattern_for(wanted).finditer(self._joined[0]), number + 1))
        return (self._spot(found[-1].start()), self._spot(found[-1].end() - 1)) if found else None

    def _spot(self, offset: int) -> Position:
        starts = self._joined[1]
        y = bisect_right(starts, offset) - 1
        ends = list(accumulate(map(len, self.row(y).cells)))
        return Position(y, min(bisect_right(ends, offset - starts[y]), len(ends) - 1))

    @cached_property
    def _lines(self) -> list[str]:
        lines = self._text.split("\n")
        return lines + [""] * (self.length - len(lines))

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        """All the text, with wrapped lines whole, and where each row starts in it."""
        lines = [line if self.wraps(y) else line + "\n" for y, line in enumerate(self._lines)]
        return "".join(lines), [0, *accumulate(map(len, lines))]

    @cached_property
    def _wrapping(self) -> set[int]:
        """The rows that wrap, found by comparing both texts, as one engine does not mark them."""
        wrapping = set()
        rows = enumerate(map(_ink, self._lines))
        for whole in filter(None, map(_ink, self._unwrapped.split("\n"))):
            found = 0
            for y, ink in rows:
                found += ink
                if found >= whole:
                    break
                if found:
                    wrapping.add(y)
        return wrapping


def _ink(line: str) -> int:
    return len(line) - line.count(" ")
