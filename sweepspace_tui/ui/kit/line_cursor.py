"""A mark that the arrows move over lines, and selecting lines by keyboard and mouse."""

import itertools

from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.scroll_view import ScrollView

from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.selection import MenuWanted
from sweepspace_tui.ui.kit.text import on_background

SELECTED = "bold reverse $primary"
"""For the numbers of selected lines, which then stand out without colours too."""

_LEFT, _RIGHT = 1, 3


def on_selection_background(row: Content, width: int) -> Content:
    return on_background(row, width, "$block-cursor-background")


class LineCursor(HasCommands, ScrollView):
    """Lines count from 0, and one may take several rows. Scrolling takes the mark along."""

    ALLOW_SELECT = False
    KEYS = [
        Command("escape", "Drop the selection", "unselect", "Unselect"),
        Command("v space", "Select lines from here", "select_lines", "Select"),
        Command("y", "Copy the selected lines", "copy_lines", "Copy"),
        Command("j", "Next line", "scroll_down", name="line_down"),
        Command("k", "Previous line", "scroll_up", name="line_up"),
        Command("shift+down", "Select downwards", "extend(1)"),
        Command("shift+up", "Select upwards", "extend(-1)"),
    ]

    cursor: int | None = None
    _anchor: int | None = None
    _pressed: int | None = None

    @property
    def line_count(self) -> int:
        raise NotImplementedError

    def text_of(self, lines: range) -> list[str]:
        raise NotImplementedError

    def line_at(self, row: int) -> int:
        return min(row, self.line_count - 1)

    def row_of(self, line: int) -> int:
        return line

    def takes_cursor(self, line: int) -> bool:
        return True

    @property
    def selected_lines(self) -> range:
        if self._anchor is None or self.cursor is None:
            return range(0)
        return range(min(self._anchor, self.cursor), max(self._anchor, self.cursor) + 1)

    def place_cursor(self, line: int | None, anchor: int | None = None) -> None:
        """With `anchor`, the lines from there to here are selected."""
        offered = self.cursor is None, self._anchor is None
        self.cursor, self._anchor = line, anchor
        if offered != (line is None, anchor is None) and self.is_attached:
            self.refresh_bindings()
        self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("unselect", "copy_lines"):
            return self._anchor is not None
        if action == "select_lines":
            return self.cursor is not None and self._anchor is None
        return True

    def action_select_lines(self) -> None:
        self.place_cursor(self.cursor, self.cursor)

    def action_unselect(self) -> None:
        self.place_cursor(self.cursor)

    def action_copy_lines(self) -> None:
        self.app.copy_to_clipboard("\n".join(self.text_of(self.selected_lines)))
        self.action_unselect()

    def action_extend(self, by: int) -> None:
        if self._anchor is None:
            self.action_select_lines()
        self._step(by)

    def action_scroll_up(self) -> None:
        self._step(-1)

    def action_scroll_down(self) -> None:
        self._step(1)

    def action_page_up(self) -> None:
        self._jump(-self.size.height)

    def action_page_down(self) -> None:
        self._jump(self.size.height)

    def action_scroll_home(self) -> None:
        self._jump(-self.virtual_size.height)

    def action_scroll_end(self) -> None:
        self._jump(self.virtual_size.height)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        top = round(new_value)
        first, last = self.line_at(top), self.line_at(top + self.size.height - 1)
        # Looking around does not change what is selected.
        if self.cursor is not None and self._anchor is None and not first <= self.cursor <= last:
            inwards = range(first, last + 1) if self.cursor < first else range(last, first - 1, -1)
            self.cursor = next(filter(self.takes_cursor, inwards), self.cursor)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == _RIGHT:
            self.screen.set_focus(self)
            self.post_message(MenuWanted())
        elif event.button == _LEFT and self.line_count:
            line = self._line_under(event)
            start = self.cursor if self._anchor is None else self._anchor
            self._pressed = start if event.shift else line
            self.place_cursor(line, start if event.shift else None)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed is not None and event.button == _LEFT:
            self.place_cursor(self._line_under(event), self._pressed)
            self._show_cursor()

    def on_mouse_up(self) -> None:
        self._pressed = None
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if event.button == _LEFT and event.chain > 1:
            self.action_select_lines()

    def _line_under(self, event: events.MouseEvent) -> int | None:
        row = event.screen_y - self.content_region.y + self.scroll_offset.y
        return self._nearest(self.line_at(max(row, 0)))

    def _nearest(self, line: int) -> int | None:
        around = itertools.chain(range(line, self.line_count), range(line - 1, -1, -1))
        return next(filter(self.takes_cursor, around), None)

    def _step(self, by: int) -> None:
        if self.cursor is None:
            return
        ahead = range(self.cursor + by, self.line_count if by > 0 else -1, by)
        found = next(filter(self.takes_cursor, ahead), None)
        if found is None:
            self.scroll_relative(y=by, animate=False, immediate=True)
        else:
            self.place_cursor(found, self._anchor)
            self._show_cursor()

    def _jump(self, rows: int) -> None:
        row = None if self.cursor is None else max(self.row_of(self.cursor) + rows, 0)
        self.scroll_relative(y=rows, animate=False, immediate=True)
        if row is not None:
            self.place_cursor(self._nearest(self.line_at(row)), self._anchor)

    def _show_cursor(self) -> None:
        if self.cursor is not None:
            row = Region(0, self.row_of(self.cursor), 1, 1)
            self.scroll_to_region(row, animate=False, immediate=True, x_axis=False)
