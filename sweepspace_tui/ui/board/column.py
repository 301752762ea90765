"""One column of cards. Only the cards on screen are drawn."""

import bisect
import functools
import itertools

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.kit.commands import with_keys
from sweepspace_tui.ui.kit.frames import set_title
from sweepspace_tui.ui.kit.text import MUTED, one_row
from sweepspace_tui.work.crew.tasks import Task

_TITLE_CELLS = 70
_MARGINS = 2
# Below a card's title are its state and a rule.
_OTHER_ROWS = 2


class Column(ScrollView, can_focus=False):
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"column--chosen", "column--rule"}
    DEFAULT_CSS = """
    Column {
        height: 1fr; overflow-x: hidden;
        & > .column--chosen { background: $block-cursor-background; }
        & > .column--rule { color: $panel; }
    }
    """

    class Clicked(Message):
        def __init__(self, task_id: int) -> None:
            super().__init__()
            self.task_id = task_id

    class Dropped(Message):
        def __init__(self, task_id: int, onto: int) -> None:
            super().__init__()
            self.task_id, self.onto = task_id, onto

    def __init__(self, title: str, purpose: str = "") -> None:
        """`purpose` shows while it is empty, and may name keys."""
        super().__init__(classes="framed")
        self.title = title
        self._purpose = purpose
        self.task_ids: list[int] = []
        self._tasks: list[Task] = []
        self._selected: int | None = None
        self._first_rows = [0]
        self._room = 0
        self._held: int | None = None

    def show(self, tasks: list[Task], selected: int | None) -> None:
        set_title(self, Content(f"{self.title}  {len(tasks)}" if tasks else self.title))
        task_ids = [task.id for task in tasks]
        selected = selected if selected in task_ids else None
        self.set_class(selected is not None, "-current")
        moved = (task_ids, selected) != (self.task_ids, self._selected)
        if moved or tasks != self._tasks:
            self._tasks, self.task_ids, self._selected = tasks, task_ids, selected
            self._lay_out(reveal=moved)

    def on_resize(self) -> None:
        self._lay_out(reveal=True)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._held = self._task_under(event)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        held, onto, self._held = self._held, self._task_under(event), None
        if held and onto:
            self.post_message(self.Clicked(held) if held == onto else self.Dropped(held, onto))

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if not self._tasks and y < len(
            rows := _title_rows(with_keys(self._purpose), max(width - 2, 2))
        ):
            content = Content.styled(f" {rows[y]}", "$text-disabled")
            return one_row(self, content, width)
        if row >= self._first_rows[-1] - 1:
            return one_row(self, Content(), width)
        at = bisect.bisect_right(self._first_rows, row) - 1
        task, part = self._tasks[at], row - self._first_rows[at]
        title, chosen = _title_rows(task.title, self._room), task.id == self._selected
        if part < len(title):
            content = Content.styled(f" {title[part]}", "bold" if chosen else "")
        elif part == len(title):
            mark, look = ("▸", "bold $primary") if chosen else ("#", MUTED)
            content = Content.assemble((f" {mark} {task.id}  ", look), words.state_of(task))
        else:
            return one_row(self, Content("─" * width), width, self.get_visual_style("column--rule"))
        style = self.get_visual_style("column--chosen") if chosen else self.visual_style
        return one_row(self, content.truncate(width, ellipsis=True), width, style)

    def _lay_out(self, *, reveal: bool) -> None:
        # Hidden, it has no size, and may be drawn again before it hears of one.
        if self.size:
            # There is always room for a scrollbar, so that its coming wraps nothing anew.
            self._room = max(self.size.width - _MARGINS - 1, 2)
        if not (room := self._room):
            return
        heights = (len(_title_rows(task.title, room)) + _OTHER_ROWS for task in self._tasks)
        self._first_rows = rows = list(itertools.accumulate(heights, initial=0))
        self.virtual_size = Size(room, max(rows[-1] - 1, 0))
        if reveal and self._selected:
            at = self.task_ids.index(self._selected)
            card = Region(0, rows[at], 1, rows[at + 1] - rows[at] - 1)
            self.scroll_to_region(card, animate=False, force=True, immediate=True)
        self.refresh()

    def _task_under(self, event: events.MouseEvent) -> int | None:
        row = event.screen_y - self.content_region.y
        at = bisect.bisect_right(self._first_rows, row + self.scroll_offset.y) - 1
        return self.task_ids[at] if 0 <= at < len(self._tasks) else None


@functools.lru_cache(8192)
def _title_rows(title: str, width: int) -> tuple[str, ...]:
    shown = Content(one_line(title)).truncate(_TITLE_CELLS, ellipsis=True)
    if shown.cell_length <= width:
        return (shown.plain,)
    return tuple(row.plain.rstrip() for row in shown.wrap(width))
