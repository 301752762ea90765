"""Scrolls a transcript or a document. It draws the last page first, then only what changes."""

from textual import events, on
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from sweepspace_tui.ui.kit.markdown import Prose, markdown_rows
from sweepspace_tui.ui.transcript.items import Item, ToolCallItem, call_text

PAGE = 60
"""How many of the last items are drawn. As many follow each time the user scrolls to the top."""
_WIDEST = 120

CallKey = tuple[int, int]


class TranscriptView(ScrollView, can_focus=True):
    """A click opens or folds a tool call."""

    class AtTop(Message):
        """The user has scrolled to the first item, so its owner may load earlier ones."""

    def __init__(self, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.all_open = False
        self._items: list[Item] = []
        self._first = 0
        """The index of the first item that is drawn."""
        self._following = True
        self._rows: list[Strip] = []
        self._drawn: dict[object, list[Strip]] = {}
        self._calls: dict[CallKey, range] = {}
        self._toggled: set[CallKey] = set()
        self._chosen: CallKey | None = None

    def show(
        self, items: list[Item], *, follow: bool | None = None, grown_above: bool = False
    ) -> None:
        """`follow` True goes to the end, and False to the start. None follows the end unless the
        user has scrolled away from it. `grown_above` says that the new items come before the old.
        """
        added, self._items = len(items) - len(self._items), items
        self._following = self._following if follow is None else follow
        if follow is False:
            self._first = 0
            self.scroll_to(y=0, animate=False, immediate=True)
        if grown_above:
            self._first += added
            self._draw_earlier()
        else:
            self._redraw()

    def toggle_all(self) -> None:
        """Opens all tool calls, or folds them all again."""
        self.all_open, self._toggled = not self.all_open, set()
        self._redraw()

    def action_fold(self) -> None:
        if self._chosen not in self._calls:
            self._chosen = list(self._calls)[-1]
        self._toggled ^= {self._chosen}
        self._reveal_chosen()

    def action_scroll_home(self) -> None:
        self.show(self._items, follow=False)

    def on_click(self, event: events.Click) -> None:
        for key, rows in self._calls.items():
            if event.y + self.scroll_offset.y in rows:
                self._chosen = key
                return self.action_fold()
        return None

    def on_theme_changed(self) -> None:
        self._drawn = {}
        self._redraw()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._following = new_value >= self.max_scroll_y
        if new_value <= 0 and not self._following:
            if self._first:
                self.call_next(self._draw_earlier)
            else:
                self.post_message(self.AtTop())

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        row = self._rows[y] if y < len(self._rows) else Strip([])
        return row.adjust_cell_length(self.size.width, self.rich_style)

    def _reveal_chosen(self) -> None:
        self._redraw()
        if self._chosen in self._calls:
            rows = self._calls[self._chosen]
            top = min(max(self.scroll_y, rows.stop - self.size.height), rows.start)
            self.scroll_to(y=top, animate=False, immediate=True)

    def _draw_earlier(self) -> None:
        """The rows in sight stay where they are."""
        before, self._first = len(self._rows), max(self._first - PAGE, 0)
        self._redraw()
        self.scroll_to(y=self.scroll_y + len(self._rows) - before, animate=False, immediate=True)

    @on(events.Resize)
    def _redraw(self) -> None:
        following, had_calls = self._following, bool(self._calls)
        if following or self._first >= len(self._items):
            self._first = max(len(self._items) - max(PAGE, 2 * self.size.height), 0)
        if (width := min(self.scrollable_content_region.width, _WIDEST)) <= 0:
            return
        self._lay_out(width)
        self.virtual_size = Size(width, len(self._rows))
        if following:
            self.scroll_end(animate=False, immediate=True, x_axis=False)
        self._following = following
        if had_calls != bool(self._calls):
            self.refresh_bindings()
        self.refresh()

    def _lay_out(self, width: int) -> None:
        earlier, self._drawn, self._rows, self._calls = self._drawn, {}, [], {}
        after_call = False
        for item in self._items[self._first :]:
            key = item.key if isinstance(item, ToolCallItem) else None
            opened = key is not None and (key in self._toggled) != self.all_open
            chosen = key is not None and key == self._chosen
            # Two Contents with the same letters are equal, whatever their styles.
            look = (item, tuple(getattr(item, "spans", ())), width, opened, chosen)
            rows = self._drawn[look] = earlier.get(look) or self._draw(item, width, opened, chosen)
            if rows and self._rows and not (key and after_call):
                self._rows.append(Strip([]))
            if key:
                self._calls[key] = range(len(self._rows), len(self._rows) + len(rows))
            self._rows += rows
            after_call = key is not None and not opened

    def _draw(self, item: Item, width: int, opened: bool, chosen: bool) -> list[Strip]:
        if isinstance(item, Prose):
            return markdown_rows(item.text, width, self.rich_style, self.app.theme_variables)
        if isinstance(item, ToolCallItem):
            item = call_text(item, width, opened, chosen)
            if not opened:
                # It fits already, and wrapping would double the time.
                return [Strip(it.render_segments(self.visual_style)) for it in item.split()]
        return Visual.to_strips(self, item, width, None, self.visual_style) if item.plain else []
