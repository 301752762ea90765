"""Rows, colours and the cursor of a terminal, independent of the engine and the window."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

Color = int | tuple[int, int, int] | None
"""A palette index, red, green and blue, or the terminal's default."""
Sgr = str
"""A style as SGR parameters, each after a semicolon, such as `;1;31`. Empty for plain text."""

ATTRIBUTES = {
    "bold": 1,
    "italic": 3,
    "faint": 2,
    "blink": 5,
    "inverse": 7,
    "invisible": 8,
    "strikethrough": 9,
    "overline": 53,
}
FOREGROUND, BACKGROUND, UNDERLINE_COLOR = 38, 48, 58

# The engine keeps some of these in cells, and the outer terminal would obey them.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


class Row(NamedTuple):
    cells: str | tuple[str, ...]
    """One grapheme a column, and "" after a wide one. A string if each is one narrow character."""
    runs: tuple[tuple[int, Sgr], ...]
    """The column at which each style ends, and that style."""
    links: tuple[tuple[int, int, str], ...] = ()
    """Each link's first column, its end, and its address in printable ASCII."""

    @classmethod
    def blank(cls, width: int) -> "Row":
        return cls(" " * width, ((width, ""),))

    @classmethod
    def of(cls, cells: Sequence[str], sgrs: Sequence[Sgr]) -> "Row":
        text = "".join(cells)
        if CONTROLS.search(text):
            return cls.of([CONTROLS.sub(" ", cell) for cell in cells], sgrs)
        runs, end = [], 0
        for sgr, group in groupby(sgrs):
            end += len(list(group))
            runs.append((end, sgr))
        return cls(text if len(text) == len(cells) and all(cells) else tuple(cells), tuple(runs))

    def spans(self, start: int, stop: int) -> Iterator[tuple[int, int, Sgr]]:
        """The runs that lie between two columns, cut to fit."""
        for end, sgr in self.runs:
            if end > start and start < stop:
                yield start, min(end, stop), sgr
                start = end

    def marked(self, start: int, stop: int, mark: Sgr) -> "Row":
        """A copy with the style `mark` between two columns."""
        width = len(self.cells)
        stop = min(stop, width)
        if start >= stop:
            return self
        before = [(end, sgr) for _, end, sgr in self.spans(0, start)]
        after = [(end, sgr) for _, end, sgr in self.spans(stop, width)]
        return self._replace(runs=(*before, (stop, mark), *after))


class Cursor(NamedTuple):
    x: int
    y: int
    visible: bool


def color_sgr(layer: int, color: Color) -> Sgr:
    if color is None:
        return ""
    if isinstance(color, tuple):
        return ";{};2;{};{};{}".format(layer, *color)
    if color >= 16 or layer == UNDERLINE_COLOR:
        return f";{layer};5;{color}"
    return f";{layer - 8 + color if color < 8 else layer + 44 + color}"


def make_sgr(flags: Sequence[bool], underline: int, colors: Sequence[Color]) -> Sgr:
    """`flags` follow `ATTRIBUTES`; `colors` are the text's, its background's and its line's."""
    sgr = "".join(f";{code}" for code, on in zip(ATTRIBUTES.values(), flags, strict=True) if on)
    if underline:
        sgr += ";4" if underline == 1 else f";4:{underline}"
    return sgr + "".join(map(color_sgr, (FOREGROUND, BACKGROUND, UNDERLINE_COLOR), colors))
