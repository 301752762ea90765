"""A widget made of rectangles of rows, which it paints straight to the terminal.

Textual's compositor costs a key's echo several milliseconds, so it draws these rows only when it
has a reason of its own. Both ways draw the same rows, so they agree.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import is_not

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from sweepspace_tui.terminal.cells import Row
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.ui.console.driver import link_driver
from sweepspace_tui.ui.console.private import front_to_back, is_on_top
from sweepspace_tui.ui.kit.base_app import window_of
from sweepspace_tui.ui.panes import ansi


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._patches: dict[Rect, Sequence[Row]] = {}
        self._segments: dict[int, tuple[Row, list[Segment]]] = {}
        self._segments_for: object = None
        self._drawn_by_textual = False
        self._layout_seen: object = None
        self._place: Region | None = None
        self._covers: list[Region] = []

    def on_mount(self) -> None:
        self.outer = link_driver(self.app).outer
        self._home, self._window = self.screen, window_of(self)

    @property
    def on_top(self) -> bool:
        """Whether no dialog is open."""
        return is_on_top(self._window, self._home)

    @property
    def place(self) -> Region | None:
        """Where it is on the screen. None while another view shows."""
        layout = front_to_back(self._home)
        if layout is not self._layout_seen:
            self._layout_seen, self._place, self._covers = layout, None, []
            for widget, (region, clip) in layout.items():
                if widget is self:
                    self._place = region
                    self._covers = [cover for cover in self._covers if cover.overlaps(region)]
                    break
                self._covers.append(region.intersection(clip))
        return self._place

    def is_open_at(self, x: int, y: int) -> bool:
        """Whether it is what the user sees at a place on the screen."""
        place = self.place
        inside = self.on_top and place is not None and place.contains(x, y)
        return inside and not (self._covers and any(it.contains(x, y) for it in self._covers))

    def keep_only(self, rects: Sequence[Rect]) -> None:
        self._patches = {rect: self._patches[rect] for rect in self._patches.keys() & rects}

    def put(self, rect: Rect, rows: Sequence[Row]) -> str:
        """Returns what to send to the terminal for the change."""
        before, self._patches[rect] = self._patches.get(rect), rows
        place = self.place
        if place is None or before == rows:
            return ""
        if not self.on_top:
            self.refresh(Region(*rect))
            return ""
        parts: list[str] = []
        if before is None:
            for y in range(len(rows)):
                parts += self._draw(place, rect, y, 0, rect.width)
        else:
            for y in compress(count(), map(is_not, before, rows)):
                parts += self._draw(place, rect, y, *ansi.changed_span(before[y], rows[y]))
        return "".join(parts)

    def corrections(self) -> str:
        """What Textual's last frame could not draw exactly."""
        drawn, self._drawn_by_textual = self._drawn_by_textual, False
        place = self.place
        if not drawn or place is None or not self.on_top:
            return ""
        return "".join(
            part
            for rect, rows in self._patches.items()
            for y, row in enumerate(rows)
            if not ansi.strip_is_exact(row)
            for part in self._draw(place, rect, y, 0, rect.width)
        )

    def render_lines(self, crop: Region) -> list[Strip]:
        paint = window_of(self).paint
        base = ansi.style("", paint)
        known = self._segments if self._segments_for is paint else {}
        self._segments, self._segments_for, self._drawn_by_textual = {}, paint, True
        # One strip for each line and not for each pane's row, as a strip is dear to make.
        lines: list[list[Segment]] = [[] for _ in range(crop.height)]
        ends = [0] * crop.height
        for rect in sorted(self._patches):
            for y, row in enumerate(self._patches[rect], rect.y - crop.y):
                if 0 <= y < crop.height and rect.x >= ends[y]:
                    made = known.get(id(row)) or (row, ansi.segments(row, paint))
                    self._segments[id(row)] = known[id(row)] = made
                    if rect.x > ends[y]:
                        lines[y].append(Segment(" " * (rect.x - ends[y]), base))
                    lines[y] += made[1]
                    ends[y] = rect.x + len(row.cells)
        strips = map(Strip, lines, ends)
        return [strip.crop_extend(crop.x, crop.right, base) for strip in strips]

    def _draw(self, place: Region, rect: Rect, y: int, start: int, stop: int) -> Iterator[str]:
        row, left, top = self._patches[rect][y], place.x + rect.x, place.y + rect.y + y
        spans = [(start, min(stop, rect.width, len(row.cells), place.right - left))]
        for cover in self._covers:
            if cover.y <= top < cover.bottom:
                spans = [
                    part
                    for first, end in spans
                    for part in (
                        (first, min(end, cover.x - left)),
                        (max(first, cover.right - left), end),
                    )
                ]
        for first, end in spans:
            if first < end and top < place.bottom:
                yield ansi.draw(row, first, end, left, top, self._window.paint)
