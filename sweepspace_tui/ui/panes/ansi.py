"""Rows as the bytes that draw them, and as segments for when Textual draws them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size
from rich.segment import Segment
from rich.style import Style

from sweepspace_tui.terminal.cells import BACKGROUND, FOREGROUND, Color, Row, Sgr, color_sgr
from sweepspace_tui.ui.themes.paint import Paint, Painted, as_style

_PART = re.compile(r";(?:([345]8);(?:5;(\d+)|2;(\d+);(\d+);(\d+))|(\d+)(:\d)?)")
_RICH_NAMES = {
    1: "bold", 2: "dim", 3: "italic", 4: "underline", 5: "blink",
    7: "reverse", 8: "conceal", 9: "strike", 53: "overline",
}  # fmt: skip
_EFFECTS = {"dim": ";2", "underline": ";4", "reverse": ";7"}
_WORTH_ERASING = 8


class _Pen(NamedTuple):
    """Parameters of SGR. Most changes are of the ink alone, which then takes half the bytes."""

    ink: str = "39"
    rest: str = ""


_PLAIN = _Pen()


def changed_span(old: Row, new: Row) -> tuple[int, int]:
    """The columns to repaint."""
    width = len(new.cells)
    if len(old.cells) != width or old.links != new.links:
        return 0, width
    if isinstance(old.cells, str) and isinstance(new.cells, str):
        # As two long numbers, their first and last differences are found without a loop.
        bits = _number(old.cells) ^ _number(new.cells)
        start = ((bits & -bits).bit_length() - 1) // 32 if bits else width
        stop = (bits.bit_length() + 31) // 32
    else:
        pairs = enumerate(zip(old.cells, new.cells, strict=True))
        start, stop = next((x for x, (was, now) in pairs if was != now), width), width
    if old.runs != new.runs:
        same = 0
        for (old_end, old_sgr), (new_end, new_sgr) in zip(old.runs, new.runs, strict=False):
            if old_sgr == new_sgr:
                same = min(old_end, new_end)
            if (old_end, old_sgr) != (new_end, new_sgr):
                break
        start = min(start, same)
        if old.runs[-1][1] == new.runs[-1][1]:
            stop = max(stop, *(row.runs[-2][0] for row in (old, new) if len(row.runs) > 1))
        else:
            stop = width
    while 0 < start < width and not (new.cells[start] and old.cells[start]):
        start -= 1
    return start, stop


def draw(
    row: Row, start: int, stop: int, x: int, y: int, paint: Paint, *, erases: bool = True
) -> str:
    """Columns `start` to `stop` of a row that begins at `x`, `y`. Begins and ends in plain text."""
    if row.links:
        return "".join(_draw_with_links(row, start, stop, x, y, paint))
    parts = [f"\x1b[{y + 1};{x + start + 1}H"]
    cells, pen = row.cells, _PLAIN
    for first, end, sgr in row.spans(start, stop):
        if (wanted := _pen(sgr, paint)) != pen:
            anew = "" if wanted.rest == pen.rest else f"0{wanted.rest};"
            parts.append(f"\x1b[{anew}{wanted.ink}m")
            pen = wanted
        text = cells[first:end] if isinstance(cells, str) else _careful(cells, first, end, x, stop)
        if first == start and not cells[start]:
            text = f" {text}"
        if erases and end == stop and not sgr and text.endswith(" " * _WORTH_ERASING):
            inked = text.rstrip(" ")
            text = f"{inked}\x1b[{len(text) - len(inked)}X"
        parts.append(text)
    if pen != _PLAIN:
        parts.append("\x1b[m")
    return "".join(parts)


def segments(row: Row, paint: Paint) -> list[Segment]:
    """Exactly as wide as the row, by Rich's measure too."""
    cells = row.cells
    if isinstance(cells, tuple) or not (cells.isascii() or cell_len(cells) == len(cells)):
        cells = tuple(cell and _stand_in(cell, _width(cells, x)) for x, cell in enumerate(cells))
    return [
        Segment("".join(cells[start:end]), style(sgr, paint))
        for start, end, sgr in row.spans(0, len(cells))
    ]


def strip_is_exact(row: Row) -> bool:
    """Whether Textual can draw the row exactly. If not, it is drawn again after Textual."""
    if isinstance(row.cells, tuple):
        if any(len(cell) > 1 or cell >= "\U0001f000" for cell in row.cells):
            return False
    elif not row.cells.isascii() and cell_len(row.cells) != len(row.cells):
        return False
    return not row.links and not any(":" in sgr or ";58;" in sgr for _, sgr in row.runs)


def _draw_with_links(
    row: Row, start: int, stop: int, x: int, y: int, paint: Paint
) -> Iterator[str]:
    plain = row._replace(links=())
    for first, end, address in row.links:
        first, end = max(first, start), min(end, stop)
        if first < end:
            yield draw(plain, start, first, x, y, paint) if start < first else ""
            # An erased cell has no link.
            linked = draw(plain, first, end, x, y, paint, erases=False)
            yield f"\x1b]8;;{address}\x1b\\{linked}\x1b]8;;\x1b\\"
            start = end
    yield draw(plain, start, stop, x, y, paint) if start < stop else ""


def _number(text: str) -> int:
    return int.from_bytes(text.encode("utf-32-le", "surrogatepass"), "little")


def _width(cells: Sequence[str], x: int) -> int:
    return 2 if x + 1 < len(cells) and not cells[x + 1] else 1


def _careful(cells: tuple[str, ...], start: int, end: int, x: int, stop: int) -> str:
    """Draws cells at fixed columns, as terminals disagree on the width of emoji."""
    parts = []
    for column in range(start, end):
        cell = cells[column]
        if len(cell) > 1 or cell >= "\U0001f000" or (column + 1 == stop and cell):
            width = _width(cells, column)
            widest = max(width, sum(map(get_character_cell_size, cell)))
            if column + widest > stop:
                cell = _stand_in(cell, min(width, stop - column))
            if not cell.isascii():
                cell = f"{' ' * width}\x1b[{x + column + 1}G{cell}\x1b[{x + column + width + 1}G"
        parts.append(cell)
    return "".join(parts)


def _stand_in(cell: str, width: int) -> str:
    size = get_character_cell_size(cell[0])
    return cell[0] + " " * (width - size) if 0 < size <= width else " " * width


def _painted(sgr: Sgr, paint: Paint) -> tuple[Sgr, Painted]:
    """The parameters without the colours, and what the theme makes of them."""
    colors: dict[int, Color] = {}
    rest = ""
    for part in _PART.finditer(sgr):
        code, whole = int(part[1] or part[6]), paint.depth == "truecolor"
        tens, index = divmod(code, 10)
        if code in (FOREGROUND, BACKGROUND):
            colors[code] = int(part[2]) if part[2] else (int(part[3]), int(part[4]), int(part[5]))
        elif tens in (3, 4, 9, 10):
            colors[FOREGROUND if tens in (3, 9) else BACKGROUND] = index + (8 if tens > 8 else 0)
        elif whole or not part[1]:
            rest += part[0] if whole else f";{code}"
    ink, paper = colors.get(FOREGROUND), colors.get(BACKGROUND)
    return rest, paint.resolve(paint.legible(ink, paper), paper)


@lru_cache(4096)
def _pen(sgr: Sgr, paint: Paint) -> _Pen:
    rest, (ink, paper, effects) = _painted(sgr, paint)
    rest += "".join(_EFFECTS[effect] for effect in effects)
    return _Pen(color_sgr(FOREGROUND, ink)[1:] or _PLAIN.ink, rest + color_sgr(BACKGROUND, paper))


@lru_cache(4096)
def style(sgr: Sgr, paint: Paint) -> Style:
    rest, painted = _painted(sgr, paint)
    codes = (int(part[6]) for part in _PART.finditer(rest) if part[6])
    return as_style(painted) + Style.parse(" ".join(_RICH_NAMES[code] for code in codes))
