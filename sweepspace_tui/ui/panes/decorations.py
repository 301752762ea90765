"""What surrounds the programs: frames, the rows of a stack, and the tab row."""

import functools
from collections.abc import Sequence

from rich.cells import get_character_cell_size

from sweepspace_tui.terminal.cells import BACKGROUND, FOREGROUND, Row, Sgr, color_sgr
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.ui.kit.states import Mark, mark_of
from sweepspace_tui.ui.themes.paint import Paint
from sweepspace_tui.ui.themes.theme import INKS

Parts = tuple[tuple[str, Sgr], ...]

_BOLD, _REVERSE = ";1", ";7"
_TAB_CELLS, _NARROWEST_TAB = 48, 12
# Four corners, then the level and the upright line.
_ROUND, _HEAVY = "╭╮╰╯─│", "┏┓┗┛━┃"


def state_of(pane: Pane) -> str:
    if pane.state == "waiting" or pane.exit_code is not None:
        return pane.state
    return "interrupted" if pane.interrupted else "done" if pane.unseen else pane.state


def state_words(pane: Pane) -> str:
    state = state_of(pane)
    words = "waiting for you" if state == "waiting" else state
    if state == "exited" and pane.exit_code is None:
        words = "not running"
    elif pane.exit_code:
        words += f" ({pane.exit_code})" if pane.exit_code > 0 else f" (signal {-pane.exit_code})"
    return f"{_mark(pane).symbol} {words}"


class PaneDecorations:
    def __init__(self, paint: Paint) -> None:
        self._ink = {role: color_sgr(FOREGROUND, paint.rgb(role)) for role in INKS}
        self._surface = color_sgr(BACKGROUND, paint.rgb("surface"))
        self._raised = color_sgr(BACKGROUND, paint.rgb("selection"))

    def frame(
        self, pane: Pane, number: str, tile: Rect, *, focused: bool, note: str
    ) -> dict[Rect, Sequence[Row]]:
        """The four edges. `note`, such as "zoomed", takes the place of the program's own title."""
        lines, line = _HEAVY if focused else _ROUND, self._ink["primary" if focused else "border"]
        x, y, width, height = tile
        kind = f" {pane.launch.title} " if pane.agent and pane.launch.title else ""
        start = ((lines[2] + lines[4], line), (kind, self._ink["muted"]))
        bottom = _line(start, ((lines[4] + lines[3], line),), width, (lines[4], line))
        side = [_line(((lines[5], line),), (), 1, (" ", ""))] * (height - 2)
        ends = lines[0] + lines[4], lines[4] + lines[1]
        return {
            Rect(x, y, width, 1): [self._title(pane, number, width, ends, focused, note)],
            Rect(x, y + 1, 1, height - 2): side,
            Rect(x + width - 1, y + 1, 1, height - 2): side,
            Rect(x, y + height - 1, width, 1): [bottom],
        }

    def folded(self, pane: Pane, number: str, width: int) -> Row:
        return self._title(pane, number, width, ("▸─", "──"), False, "")

    def tabs(
        self, tabs: Sequence[tuple[str, Sequence[Pane]]], current: int, width: int
    ) -> tuple[Row, dict[int, range]]:
        """Also gives the columns of each tab that there is room for."""
        each = min(max(width // len(tabs), _NARROWEST_TAB), _TAB_CELLS, width)
        first = max(0, current + 1 - width // each)
        cells: list[str] = []
        sgrs: list[Sgr] = []
        places = {}
        for index, (name, panes) in list(enumerate(tabs))[first : first + width // each]:
            label = self._tab(name, panes, each, index == current)
            places[index] = range(len(cells), len(cells) + len(label.cells))
            cells += label.cells
            sgrs += [sgr for a, b, sgr in label.spans(0, each) for _ in range(a, b)]
        rest = width - len(cells)
        return Row.of(cells + [" "] * rest, sgrs + [self._surface] * rest), places

    def _title(
        self, pane: Pane, number: str, width: int, ends: tuple[str, str], focused: bool, note: str
    ) -> Row:
        ink, mark = self._ink, _mark(pane)
        line = ink["primary" if focused else "border"]
        words = "" if mark is Mark.IDLE and not pane.agent else f" {state_words(pane)} "
        if width < 2 * len(words) + 8:
            words = words[:3]
        said = pane.reports.title
        detail = note or ("" if said in (pane.title, pane.launch.title) else said)
        filled = _BOLD + _REVERSE + line
        left = (
            (ends[0], line),
            (f" {number}" if number else "", filled if focused else _BOLD + ink["primary"]),
            (f" {pane.title} ", filled if focused else _BOLD + ink["text"]),
            (f"{' ' * focused}{detail} " if detail else "", ink["accent" if note else "muted"]),
        )
        loud = _BOLD + _REVERSE if mark is Mark.NEEDS_YOU else ""
        right = ((words, loud + ink[mark.role]), (ends[1], line))
        return _line(left, right, width, (ends[1][0], line))

    def _tab(self, name: str, panes: Sequence[Pane], room: int, chosen: bool) -> Row:
        """A mark stands only beside the name of the pane that it is about, or the tab's own."""
        paper = self._raised if chosen else self._surface
        text = paper + (_BOLD + self._ink["text"] if chosen else self._ink["muted"])

        def entry(words: str, pane: Pane) -> Parts:
            mark = _mark(pane)
            symbol = "" if mark is Mark.IDLE else f"{mark.symbol} "
            return (symbol, paper + self._ink[mark.role]), (words, text)

        def width_of(parts: Parts) -> int:
            return sum(len(_cells(words)) for words, _ in parts)

        urgent = min(panes, key=lambda pane: _mark(pane).urgency)
        between = (" · ", paper + self._ink["muted"])
        label = tuple(part for it in panes for part in (between, *entry(it.title, it)))[1:]
        end = " "
        if name or width_of(label) + 2 > room:
            label = entry(name or urgent.title, urgent)
            end = f" +{len(panes) - 1} " if panes[1:] and not name else " "
        left = (("▌" if chosen else " ", paper + self._ink["primary"]), *label)
        return _line(left, ((end, text),), min(room, width_of(left) + len(end)), (" ", paper))


def _mark(pane: Pane) -> Mark:
    return mark_of(state_of(pane))


@functools.lru_cache(512)
def _cells(text: str) -> tuple[str, ...]:
    cells: list[str] = []
    for character in text:
        size = get_character_cell_size(character)
        if size:
            cells += [character, ""][:size]
        elif cells and cells[-1] and character not in "\u200d\ufe0f":
            cells[-1] += character
    return tuple(cells)


@functools.lru_cache(256)
def _line(left: Parts, right: Parts, width: int, fill: tuple[str, Sgr]) -> Row:
    """The left is shortened, by display width, to leave room for the right."""
    start, end = (
        [(cell, sgr) for text, sgr in parts for cell in _cells(text)] for parts in (left, right)
    )
    room = max(width - len(end), 1)
    if len(start) > room:
        cut = room - 1 if start[room - 1][0] else room - 2
        start = [*start[:cut], ("…", start[cut][1])]
    whole = [*start, *[fill] * (room - len(start)), *end][:width]
    return Row.of([cell for cell, _ in whole], [sgr for _, sgr in whole])
