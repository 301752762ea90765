"""The list of projects. It draws only the lines in sight, and only when they have changed."""

import time
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sweepspace_tui.api.monitor import SummaryChanged
from sweepspace_tui.api.overview import AllProjects, OthersChanged
from sweepspace_tui.ui.kit.text import MUTED, on_background, one_row
from sweepspace_tui.ui.kit.work import listen
from sweepspace_tui.ui.sidebar.entries import Entry, entries, first_line, remarks, strip_line

_AGE_SECONDS = 20


class Line(NamedTuple):
    entry: Entry | None = None
    """None between two projects."""
    remark: str = ""


class ProjectList(ScrollView, can_focus=False):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    ProjectList { height: 1fr; overflow-x: hidden; background: $background; }
    """

    class Chosen(Message):
        def __init__(self, entry: Entry) -> None:
            super().__init__()
            self.entry = entry

    def __init__(self, overview: AllProjects, *, with_cursor: bool = False) -> None:
        super().__init__()
        self.overview = overview
        self.folded = False
        self.cursor: Entry | None = None
        self._with_cursor = with_cursor
        self._entries: list[Entry] = []
        self._lines: list[Line] = []
        self._drawn: dict[int, Content] = {}

    def on_mount(self) -> None:
        for kind in (SummaryChanged, OthersChanged):
            listen(self, self.overview.monitor.workspace.events, kind, lambda _: self.update())
        self.set_interval(_AGE_SECONDS, self.update)

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        if not self.display:
            return
        self._entries, self._lines = entries(self.overview.projects), []
        for entry in self._entries:
            if self._lines and not entry.row:
                self._lines.append(Line())
            below = [] if self.folded else remarks(entry, self._width)
            self._lines += [Line(entry, remark) for remark in ("", *below)]
        if self._with_cursor:
            wanted = self.cursor and self.cursor.identity
            same = (entry for entry in self._entries if entry.identity == wanted)
            self.cursor = next(same, self._entries[0])
        self.virtual_size = Size(0, len(self._lines))
        self._redraw()

    def move(self, steps: int) -> None:
        if self.cursor:
            at = self._entries.index(self.cursor) + steps
            self.cursor = self._entries[min(max(at, 0), len(self._entries) - 1)]
            own = [y for y, line in enumerate(self._lines) if line.entry is self.cursor]
            self.scroll_to_region(Region(0, own[0], 1, len(own)), animate=False)
            self._redraw()

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is not None and (entry := self._line_at(at.y).entry):
            event.stop()
            self.post_message(self.Chosen(entry))

    def render_line(self, y: int) -> Strip:
        self._drawn[y] = content = self._content(y)
        return one_row(self, content, self.size.width)

    @property
    def _width(self) -> int:
        return self.scrollable_content_region.width

    def _redraw(self) -> None:
        for y in range(self.size.height):
            if y not in self._drawn or not self._content(y).is_same(self._drawn[y]):
                self.refresh_line(y + round(self.scroll_y))

    def _line_at(self, y: int) -> Line:
        index = y + round(self.scroll_y)
        return self._lines[index] if index < len(self._lines) else Line()

    def _content(self, y: int) -> Content:
        entry, remark = self._line_at(y)
        if not entry:
            return Content()
        width, is_here = self._width, self.overview.is_own(entry.summary)
        if self.folded:
            return strip_line(entry, is_here)
        if remark:
            content = Content.styled(f"   {remark}", MUTED).truncate(width, ellipsis=True)
        else:
            content = first_line(entry, width, time.time(), is_here)
        if entry is self.cursor:
            # Reversed, so that it shows without colour too.
            content = content if remark else Content.styled(content.plain, "bold reverse $primary")
            return on_background(content, width, "$block-cursor-background")
        return content
