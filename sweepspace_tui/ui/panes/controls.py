"""What keys and the mouse do in the panes."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from sweepspace_tui.terminal import layout
from sweepspace_tui.terminal.keys import ALT, SHIFT, Key, Mouse
from sweepspace_tui.terminal.layout import Rect, Side
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.ui.console.textual_events import key_event
from sweepspace_tui.ui.console.tokens import Paste, Text
from sweepspace_tui.ui.kit.commands import keymap, textual_name
from sweepspace_tui.ui.kit.selection import MenuWanted
from sweepspace_tui.ui.panes.grid import PaneGrid

_LEFT, _RIGHT, _WHEEL_UP, _WHEEL_DOWN = 0, 2, 64, 65
_WHEEL_ROWS = 3
_DOUBLE_CLICK_SECONDS = 0.4
_PAGES = {"pane.page_up": -1, "pane.page_down": 1}


def _pages_scrolled_by(key: Key) -> int:
    in_force, pressed = keymap(), key_event(key).key
    return sum(
        by for name, by in _PAGES.items() if pressed in map(textual_name, in_force.keys(name))
    )


class PaneInput:
    def __init__(self, grid: PaneGrid) -> None:
        self._grid, self._panes = grid, grid.panes
        self._drag: Callable[[Mouse], None] | None = None
        self._clicks, self._clicked_at, self._clicked = 0, 0.0, (0, 0)

    @property
    def in_front(self) -> bool:
        return self._grid.has_keyboard

    @property
    def takes_keys(self) -> bool:
        scrollback = self._grid.scrollback
        in_pane = self.in_front and self._panes.focused is not None
        return in_pane and not (scrollback and scrollback.by_keyboard)

    def take(self, typed: Key | Text | Paste) -> None:
        grid, pane = self._grid, self._panes.focused
        if pane is None:
            return
        emulator = pane.emulator
        grid.outer.focused, grid.copied = True, None
        if isinstance(typed, Text):
            data = emulator.encode_text(typed.text)
        elif isinstance(typed, Paste):
            data = emulator.encode_paste(typed.text)
        elif not emulator.on_alternate_screen and (pages := _pages_scrolled_by(typed)):
            self._scroll(pane, pages * (emulator.size[1] - 1))
            return
        else:
            data = emulator.encode_key(typed)
        pane.type(data)
        grid.scheduler.key_pressed()
        if grid.scrollback and grid.scrollback.pane is pane:
            grid.leave_scrollback()

    def take_mouse(self, mouse: Mouse) -> bool:
        grid = self._grid
        place = grid.place
        dragging = self._drag if mouse.action != "press" and grid.on_top else None
        if place is None or not (dragging or grid.is_open_at(mouse.x, mouse.y)):
            return False
        mouse = mouse._replace(x=mouse.x - place.x, y=mouse.y - place.y)
        if dragging:
            if mouse.action == "release":
                self._drag = None
            dragging(mouse)
            return True
        if mouse.action == "release":
            return False
        pressed = mouse.action == "press" and mouse.button < _WHEEL_UP
        if pressed:
            self._drag = None
            self._count_click(mouse)
            grid.screen.set_focus(grid)
        for pane_id, tile in grid.tiles.items():
            if tile.body.holds(mouse.x, mouse.y):
                self._in_body(self._panes.get(pane_id), tile.body, mouse, pressed)
                return True
        if pressed and mouse.button == _LEFT:
            self._on_decorations(mouse)
        return True

    def _count_click(self, mouse: Mouse) -> None:
        now, spot = time.monotonic(), (mouse.x, mouse.y)
        again = spot == self._clicked and now - self._clicked_at < _DOUBLE_CLICK_SECONDS
        self._clicks, self._clicked_at, self._clicked = self._clicks % 3 * again + 1, now, spot

    def _focus(self, pane_id: str) -> None:
        if pane_id != self._panes.tab_set.focus:
            self._panes.focus(pane_id)

    def _on_decorations(self, mouse: Mouse) -> None:
        grid, panes = self._grid, self._panes
        area, tab = panes.area, panes.tab_set.tab
        if area is None or tab is None:
            return
        for index, columns in grid.tab_columns.items():
            if mouse.y == 0 and mouse.x in columns:
                panes.arrange(replace(panes.tab_set, current=index))
                return
        for pane_id, tile in (grid.folded | grid.tiles).items():
            if tile.holds(mouse.x, mouse.y):
                self._on_frame(pane_id, tile, mouse)
                return

    def _on_frame(self, pane_id: str, tile: Rect, press: Mouse) -> None:
        panes, tab, area = self._panes, self._panes.tab_set.tab, self._panes.area
        assert tab and area
        side: Side = "left" if press.x == tile.x else "right"
        if press.y in (tile.y, tile.y + tile.height - 1):
            side = "up" if press.y == tile.y else "down"

        def drag(to: Mouse) -> None:
            now = panes.tab_set.tab
            if to.action == "move" and now and layout.ids(now.tree) == layout.ids(tab.tree):
                cells = to.y - press.y if side in ("up", "down") else to.x - press.x
                panes.change_tab(tree=layout.move_edge(tab.tree, area, pane_id, side, cells))

        if len(self._grid.tiles) > 1:
            self._drag = drag
        if side == "up":
            if self._clicks == 2 and pane_id == tab.focus:
                panes.change_tab(zoomed=not tab.zoomed)
            self._focus(pane_id)

    def _in_body(self, pane: Pane, body: Rect, mouse: Mouse, pressed: bool) -> None:
        grid, emulator = self._grid, pane.emulator
        held = grid.scrollback is not None and grid.scrollback.pane is pane
        had_focus = pane is self._panes.focused

        def forward(report: Mouse) -> None:
            x = min(max(report.x - body.x, 0), body.width - 1)
            y = min(max(report.y - body.y, 0), body.height - 1)
            pane.type(emulator.encode_mouse(report._replace(x=x, y=y)))

        if pressed:
            self._focus(pane.id)
        if pressed and mouse.button == _LEFT:
            grid.copied = None
        its_own = pane.pid and emulator.wants_mouse and not held and not mouse.mods & (SHIFT | ALT)
        if pressed and mouse.button == _RIGHT and (not its_own or grid.selection_in(pane)):
            grid.post_message(MenuWanted())
        elif its_own:
            # The click that only picks a pane must not also answer a question in it.
            if pressed and had_focus:
                self._drag = forward
            if had_focus or mouse.button >= _WHEEL_UP:
                forward(mouse)
        elif mouse.button in (_WHEEL_UP, _WHEEL_DOWN):
            down = mouse.button == _WHEEL_DOWN
            if emulator.on_alternate_screen and not held:
                pane.type(emulator.encode_key(Key("down" if down else "up")) * _WHEEL_ROWS)
            else:
                self._scroll(pane, _WHEEL_ROWS if down else -_WHEEL_ROWS)
        elif pressed and mouse.button == _LEFT:
            self._select(pane, body, mouse)

    def _scroll(self, pane: Pane, rows: int) -> None:
        grid = self._grid
        if rows < 0 or (grid.scrollback and grid.scrollback.pane is pane):
            scrollback = grid.read(pane)
            scrollback.scroll(rows)
            if scrollback.rows_back or scrollback.by_keyboard or self._drag:
                grid.redraw()
            else:
                grid.leave_scrollback()

    def _select(self, pane: Pane, body: Rect, press: Mouse) -> None:
        grid, clicks = self._grid, self._clicks
        begun = False

        def begin() -> None:
            nonlocal begun
            begun, scrollback = True, grid.read(pane)
            scrollback.go(scrollback.top + press.y - body.y, press.x - body.x)
            scrollback.anchor, scrollback.whole_lines = scrollback.at, clicks == 3
            if clicks == 2:
                scrollback.select_word()
            grid.redraw()

        def unmark() -> None:
            if (scrollback := grid.scrollback) and not self._drag and not scrollback.by_keyboard:
                scrollback.anchor = None
                self._scroll(scrollback.pane, 0)

        def drag(mouse: Mouse) -> None:
            if mouse.action == "move" and not begun:
                begin()
            if not begun or not (scrollback := grid.scrollback):
                unmark()
            elif mouse.action == "move":
                scrollback.go(scrollback.top + mouse.y - body.y, mouse.x - body.x)
                grid.redraw()
            else:
                grid.copy_selection()
                asyncio.get_running_loop().call_later(_DOUBLE_CLICK_SECONDS, unmark)

        self._drag = drag
        if clicks > 1:
            begin()
