"""What surrounds the programs: title rows, the tab row, the list of panes."""

import functools
from collections.abc import Sequence

from rich.cells import get_character_cell_size

from sweepspace_tui.terminal.cells import BACKGROUND, FOREGROUND, Row, Sgr, color_sgr
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.ui.themes.paint import Paint
from sweepspace_tui.ui.themes.theme import INKS

Parts = tuple[tuple[str, Sgr], ...]

_BOLD, _UNDERLINE, _REVERSE = ";1", ";4", ";7"
_TAB_CELLS = 24
# Each state has its own mark and word, so none is told by colour alone.
_STATES = {
    "waiting": ("◆", "waiting for you", "accent"),
    "done": ("✓", "done", "success"),
    "working": ("●", "working", "primary"),
    "exited": ("■", "exited", "muted"),
    "idle": ("○", "idle", "muted"),
}


def state_of(pane: Pane) -> str:
    return "done" if pane.unseen and pane.state == "idle" else pane.state


def state_words(pane: Pane) -> str:
    mark, words, _ = _STATES[state_of(pane)]
    if pane.state == "exited" and pane.exit_code is None:
        words = "not running"
    elif pane.exit_code:
        words += f" ({pane.exit_code})" if pane.exit_code > 0 else f" (signal {-pane.exit_code})"
    return f"{mark} {words}"


class PaneDecorations:
    def __init__(self, paint: Paint) -> None:
        self._ink = {role: color_sgr(FOREGROUND, paint.rgb(role)) for role in INKS}
        self._surface = color_sgr(BACKGROUND, paint.rgb("surface"))
        self._raised = color_sgr(BACKGROUND, paint.rgb("selection"))
        # A title row is all that parts a pane from the one above it.
        stands_out = paint.shades["surface"] != paint.shades["background"]
        self._ruled = self._surface + ("" if stands_out else _UNDERLINE)

    def title(self, pane: Pane, width: int, *, focused: bool, note: str) -> Row:
        """`note`, such as "zoomed", takes the place of the program's own title."""
        paper = self._raised if focused else self._ruled
        ink = self._ink
        state = state_of(pane)
        words = "" if state == "idle" and not pane.agent else f" {state_words(pane)} "
        if width < 2 * len(words) + 4:
            words = words[:3]
        detail = note or ("" if pane.reports.title == pane.title else pane.reports.title)
        left = (
            ("▌" if focused else " ", paper + ink["primary"]),
            (f"{pane.id} ", paper + ink["muted"]),
            (pane.title, paper + (_BOLD + ink["text"] if focused else ink["muted"])),
            (f"  {detail}" if detail else "", paper + ink["accent" if note else "muted"]),
        )
        loud = _BOLD + _REVERSE if state == "waiting" else ""
        return _line(left, ((words, paper + loud + ink[_STATES[state][2]]),), width, paper)

    def divider(self, height: int) -> list[Row]:
        return [Row("│", ((1, self._ink["border"]),))] * height

    def tabs(
        self, tabs: Sequence[tuple[str, Sequence[Pane]]], current: int, width: int
    ) -> tuple[Row, dict[int, range]]:
        """Also gives the columns of each tab that there is room for."""
        each = min(max(width // len(tabs), 10), _TAB_CELLS, width)
        first = max(0, current + 1 - width // each)
        cells: list[str] = []
        sgrs: list[Sgr] = []
        places = {}
        for index, (name, panes) in list(enumerate(tabs))[first : first + width // each]:
            state = min(map(state_of, panes), key=list(_STATES).index)
            label = self._entry(
                name,
                state,
                min(each, len(_cells(name)) + (2 if state == "idle" else 4)),
                index == current,
            )
            places[index] = range(len(cells), len(cells) + len(label.cells))
            cells += label.cells
            sgrs += [sgr for a, b, sgr in label.spans(0, each) for _ in range(a, b)]
        rest = width - len(cells)
        return Row.of(cells + [" "] * rest, sgrs + [self._surface] * rest), places

    def listing(self, panes: Sequence[Pane], focus: str, width: int, height: int) -> list[Row]:
        rows = [
            self._entry(f"{pane.id} {pane.title}", state_of(pane), width, pane.id == focus)
            for pane in panes
        ]
        return rows + [_line((), (), width, self._surface)] * (height - len(rows))

    def _entry(self, name: str, state: str, width: int, chosen: bool) -> Row:
        paper = self._raised if chosen else self._surface
        mark, _, ink = _STATES[state]
        text = paper + (_BOLD + self._ink["text"] if chosen else self._ink["muted"])
        left = (("▌" if chosen else " ", paper + self._ink["primary"]), (name, text))
        right = ((" " if state == "idle" else f" {mark} ", paper + self._ink[ink]),)
        return _line(left, right, width, paper)


def _cells(text: str) -> list[str]:
    cells: list[str] = []
    for character in text:
        size = get_character_cell_size(character)
        if size:
            cells += [character, ""][:size]
        elif cells and cells[-1] and character not in "\u200d\ufe0f":
            cells[-1] += character
    return cells


@functools.lru_cache(256)
def _line(left: Parts, right: Parts, width: int, paper: Sgr) -> Row:
    """The left is shortened, by display width, to leave room for the right."""
    start, end = (
        [(cell, sgr) for text, sgr in parts for cell in _cells(text)] for parts in (left, right)
    )
    room = max(width - len(end), 1)
    if len(start) > room:
        cut = room - 1 if start[room - 1][0] else room - 2
        start = [*start[:cut], ("…", start[cut][1])]
    whole = [*start, *[(" ", paper)] * (room - len(start)), *end][:width]
    return Row.of([cell for cell, _ in whole], [sgr for _, sgr in whole])
