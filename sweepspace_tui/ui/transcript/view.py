"""Scrolls a transcript or a document. Only what is on screen is drawn, and kept drawn."""

import bisect
import itertools
import textwrap
from collections.abc import Hashable
from typing import NamedTuple

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from sweepspace_tui.ui.kit.markdown import Prose, markdown_rows
from sweepspace_tui.ui.transcript.items import Item, Reply, ToolCallItem, call_text
from sweepspace_tui.ui.transcript.parts import parts_of

_WIDEST = 120

CallKey = tuple[int, int]
_Cell = tuple[int, int, int]
"""A block, a row in that, and a column."""


class _Block(NamedTuple):
    """A tool call, or one part of a text."""

    place: tuple[int, int]
    """The index of its item, and of the part in that."""
    item: Item
    spaced: bool
    """A blank row comes first."""


class TranscriptView(ScrollView, can_focus=True):
    """A click opens or folds a tool call, and a drag copies text.

    Its position is a block and a row in that. The scrollbar goes by guessed heights.
    """

    # Textual's selection needs all the text drawn.
    ALLOW_SELECT = False

    class AtEdge(Message):
        """The user has scrolled to the first or last item, so its owner may load more."""

        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step
            """-1 at the top, and 1 at the bottom."""

    def __init__(self, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.all_open = False
        self._items: list[Item] = []
        self._blocks: list[_Block] = []
        self._heights: list[int] = []
        self._top = 0, 0
        self._following = True
        self._more_below = self._placing = False
        self._rows: list[tuple[int, Strip]] = []
        """Those on screen, each with the index of its block."""
        self._drawn: dict[Hashable, list[Strip]] = {}
        self._calls: dict[CallKey, int] = {}
        self._toggled: set[CallKey] = set()
        self._chosen: CallKey | None = None
        self._anchor: _Cell | None = None
        """Where the drag in progress began."""
        self._selected: list[_Cell] = []
        """The first and last cell of the latest drag, if it moved."""

    def show(
        self,
        items: list[Item],
        *,
        follow: bool | None = None,
        shift: int = 0,
        more_below: bool = False,
    ) -> None:
        """`follow` True goes to the end, and False to the start. None follows the end unless the
        user has scrolled away from it. `shift` is how far the old items have moved in the list.
        """
        if shift or follow is not None:
            self._anchor, self._selected = None, []
        at, row = self._top
        if shift and self._rows:
            # The first item on screen may be a note that there is more, which has gone.
            at, row = self._rows[-1][0], row - sum(self._heights[at : self._rows[-1][0]])
        item, part = self._blocks[at].place if at < len(self._blocks) else (0, 0)
        if follow is not None or self._more_below:
            self._following = bool(follow)
        self._items, self._more_below = items, more_below
        self._split()
        at = bisect.bisect_left(self._blocks, (item + shift, part), key=lambda it: it.place)
        self._top = (0, 0) if follow is False else (at, row)
        self.on_resize()

    def toggle_all(self) -> None:
        """Opens all tool calls, or folds them all again."""
        self.all_open, self._toggled = not self.all_open, set()
        self._top = self._top[0], 0
        self.show(self._items, more_below=self._more_below)

    def copy_reply(self) -> None:
        """Copies the last reply on screen, or else the nearest above, as it was written."""
        end = self._blocks[self._rows[-1][0]].place[0] + 1 if self._rows else 0
        replies = [it.text for it in self._items[:end] if isinstance(it, Reply) and it.text.strip()]
        if replies:
            self.app.copy_to_clipboard(replies[-1])
        self.notify("Copied the reply." if replies else "No reply to copy here.", timeout=2)

    def action_fold(self) -> None:
        if self._chosen not in self._calls:
            self._chosen = list(self._calls)[-1]
        self._toggled ^= {self._chosen}
        self._split()
        self._reveal_chosen()

    def action_scroll_home(self) -> None:
        self._scroll(0, 0)

    def action_scroll_end(self) -> None:
        self._scroll(len(self._blocks), 0)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self._rows:
            self._anchor, self._selected = self._cell_under(event), []
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._anchor and self._rows:
            cell = self._cell_under(event)
            self._selected = sorted((self._anchor, cell)) if cell != self._anchor else []
            self.refresh()

    def on_mouse_up(self) -> None:
        self.release_mouse()
        if self._anchor and self._selected and (text := self._selected_text()):
            self.app.copy_to_clipboard(text)
            self.notify("Copied.", timeout=2)

    def on_mouse_release(self) -> None:
        self._anchor = None
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        # Textual ends a drag with a click too.
        if event.y < len(self._rows) and not self._selected:
            index, row = self._rows[event.y]
            if row and isinstance(call := self._blocks[index].item, ToolCallItem):
                self._chosen = call.key
                self.action_fold()

    def on_theme_changed(self) -> None:
        self._drawn = {}
        self.on_resize()

    def on_resize(self) -> None:
        self._place(*((len(self._blocks), 0) if self._following else self._top))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._placing:
            return
        at, row = self._top
        moved = round(new_value) - sum(self._heights[:at]) - row
        is_near = abs(moved) <= self.size.height
        if new_value >= self.max_scroll_y and (self._following or not is_near):
            self._scroll(len(self._blocks), 0)
        elif is_near:
            self._scroll(at, row + moved)
        else:
            tops = list(itertools.accumulate(self._heights, initial=0))
            at = bisect.bisect_right(tops, new_value) - 1
            self._scroll(at, round(new_value) - tops[at])

    def render_line(self, y: int) -> Strip:
        row = self._rows[y][1] if y < len(self._rows) else Strip([])
        row = row.adjust_cell_length(self.size.width, self.visual_style.rich_style)
        if self._anchor and self._selected and y < len(self._rows):
            start, end = self._selected_columns(*self._row_at(y))
            look = self.screen.get_component_rich_style("screen--selection")
            marked = Strip(Segment.apply_style(row.crop(start, end), post_style=look))
            return Strip.join([row.crop(0, start), marked, row.crop(end)])
        return row

    def _row_at(self, y: int) -> tuple[int, int]:
        """The block on a row of the screen, and the row in that."""
        at, row = self._top
        index = self._rows[y][0]
        return index, y + row - sum(self._heights[at:index])

    def _cell_under(self, event: events.MouseEvent) -> _Cell:
        x, y = event.get_content_offset_capture(self).clamp(self.size.width, len(self._rows))
        return *self._row_at(y), x

    def _selected_columns(self, index: int, row: int) -> tuple[int, int]:
        first, last = self._selected
        if not first[:2] <= (index, row) <= last[:2]:
            return 0, 0
        start = first[2] if (index, row) == first[:2] else 0
        return start, last[2] + 1 if (index, row) == last[:2] else self.size.width

    def _selected_text(self) -> str:
        """The selected rows as drawn, less the margin that they share."""
        first, last = self._selected
        lines = []
        for index in range(first[0], min(last[0] + 1, len(self._blocks))):
            for number, (_, row) in enumerate(self._rows_of(index, self._width, self._drawn)):
                start, end = self._selected_columns(index, number)
                if end:
                    lines.append((" " * start + row.crop(start, end).text).rstrip())
        return textwrap.dedent("\n".join(lines)).strip()

    @property
    def _width(self) -> int:
        return min(self.scrollable_content_region.width, _WIDEST)

    def _reveal_chosen(self) -> None:
        if self._chosen not in self._calls:
            return
        index = self._calls[self._chosen]
        self._place(*self._top)
        if self._rows and index >= self._rows[-1][0]:
            self._place(index + 1, -self.size.height)
        self._scroll(*min(self._top, (index, 0)))

    def _scroll(self, at: int, row: int) -> None:
        self._following = self._place(at, row)
        if self._following:
            self.post_message(self.AtEdge(1))
        elif self._top == (0, 0):
            self.post_message(self.AtEdge(-1))

    def _is_open(self, item: Item) -> bool:
        return isinstance(item, ToolCallItem) and (item.key in self._toggled) != self.all_open

    def _split(self) -> None:
        had_calls, after_call = bool(self._calls), False
        blocks, self._calls = list[_Block](), {}
        for index, item in enumerate(self._items):
            if isinstance(item, ToolCallItem):
                self._calls[item.key] = len(blocks)
                blocks.append(_Block((index, 0), item, bool(blocks) and not after_call))
                after_call = not self._is_open(item)
                continue
            for number, part in enumerate(parts_of(item)):
                blocks.append(_Block((index, number), part.text, bool(blocks) and not part.joined))
                after_call = False
        self._blocks, self._heights = blocks, list(map(_guessed_height, blocks))
        if had_calls != bool(self._calls):
            self.refresh_bindings()

    def _place(self, at: int, row: int) -> bool:
        """Draws the screen that starts `row` rows below a block's top. True if the end shows."""
        width, height = self._width, self.size.height
        if width <= 0:
            self._rows = []
            return self._following
        earlier, self._drawn = self._drawn, {}
        rows: list[tuple[int, Strip]] = []
        end = at
        while len(rows) < row + height and end < len(self._blocks):
            rows += self._rows_of(end, width, earlier)
            end += 1
        row = min(row, len(rows) - height)
        while row < 0 and at:
            at -= 1
            rows[:0] = self._rows_of(at, width, earlier)
            row += self._heights[at]
        row = max(row, 0)
        self._rows = rows[row : row + height]
        at_end = end >= len(self._blocks) and row + height >= len(rows)
        first = self._rows[0][0] if self._rows else at
        self._top = first, row - sum(self._heights[at:first])
        self._placing = True
        self.virtual_size = Size(width, sum(self._heights))
        self.scroll_target_y = self.scroll_y = sum(self._heights[:at]) + row
        self._placing = False
        self.refresh()
        return at_end

    def _rows_of(
        self, index: int, width: int, earlier: dict[Hashable, list[Strip]]
    ) -> list[tuple[int, Strip]]:
        _, item, spaced = self._blocks[index]
        opened = self._is_open(item)
        chosen = isinstance(item, ToolCallItem) and item.key == self._chosen
        # Two Contents with the same letters are equal, whatever their styles.
        look = (item, tuple(getattr(item, "spans", ())), width, opened, chosen)
        rows = self._drawn[look] = earlier.get(look) or self._draw(item, width, opened, chosen)
        rows = [Strip([]), *rows] if rows and spaced else rows
        self._heights[index] = len(rows)
        return [(index, row) for row in rows]

    def _draw(self, item: Item, width: int, opened: bool, chosen: bool) -> list[Strip]:
        style = self.visual_style
        if isinstance(item, Prose):
            return markdown_rows(item.text, width, style.rich_style, self.app.theme_variables)
        if isinstance(item, ToolCallItem):
            item = call_text(item, width, opened, chosen)
            if not opened:
                # It fits already, and wrapping would double the time.
                return [Strip(it.render_segments(style)) for it in item.split()]
        return Visual.to_strips(self, item, width, None, style)


def _guessed_height(block: _Block) -> int:
    item = block.item
    text = item.text if isinstance(item, Prose) else item.plain if isinstance(item, Content) else ""
    return block.spaced + 1 + max(text.count("\n"), len(text) // _WIDEST)
