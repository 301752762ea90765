"""The panes of the current tab, with their frames, on one canvas."""

import asyncio
from collections.abc import Sequence

from textual import on
from textual.events import Blur, Focus, Hide, Resize, Show

from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.text import count
from sweepspace_tui.terminal import layout
from sweepspace_tui.terminal.cells import Row
from sweepspace_tui.terminal.events import Copied, LayoutChanged, PaneChanged
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes
from sweepspace_tui.ui.console.outer import CursorState
from sweepspace_tui.ui.console.private import focus_of
from sweepspace_tui.ui.panes.canvas import Canvas
from sweepspace_tui.ui.panes.decorations import PaneDecorations
from sweepspace_tui.ui.panes.paint_scheduler import PaintScheduler
from sweepspace_tui.ui.panes.scrollback import Scrollback

_FLASH_SECONDS = 2.0


class PaneGrid(Canvas, can_focus=True):
    DEFAULT_CSS = """
    PaneGrid { width: 1fr; height: 1fr; background: $background; color: $foreground; }
    """

    def __init__(self, panes: Panes, events: Events) -> None:
        super().__init__()
        self.panes = panes
        self.scrollback: Scrollback | None = None
        self.tiles: dict[str, Rect] = {}
        """Where each pane that shows is, with its frame."""
        self.tab_columns: dict[int, range] = {}
        self.folded: dict[str, Rect] = {}
        """The row of each closed pane of a stack."""
        self.copied: tuple[str, str] | None = None
        """A pane and what was copied from it, which stays selected until the user moves on."""
        self._events = events
        self._bodies: dict[str, Rect] = {}
        self._cursor: tuple[int, int] | None = None
        self._watched: Pane | None = None
        self._flash: tuple[str, str] | None = None
        self._tiles_for: object = None
        self._bodies_for: object = None
        self._live = False

    def on_mount(self) -> None:
        self.call_next(self._begin)

    def on_theme_changed(self) -> None:
        if self._live:
            self._apply_theme()
            self.terminal_changed()
            self.redraw()
            self.refresh()

    @property
    def has_keyboard(self) -> bool:
        return self._live and self.on_top and focus_of(self._home) is self

    def read(self, pane: Pane) -> Scrollback:
        """Freezes a pane's screen, to scroll or select in it."""
        if not self.scrollback or self.scrollback.pane is not pane:
            self.scrollback = Scrollback(pane)
        return self.scrollback

    def leave_scrollback(self) -> None:
        if self.scrollback:
            self.scrollback = None
            self.call_later(self.refresh_bindings)
            self.redraw()

    def copy_selection(self) -> None:
        if self.scrollback and (text := self.scrollback.selected()):
            self._copy(self.scrollback.pane.id, text)

    def selection_in(self, pane: Pane) -> str:
        held = (
            self.scrollback.selected() if self.scrollback and self.scrollback.pane is pane else ""
        )
        return held or (self.copied[1] if self.copied and self.copied[0] == pane.id else "")

    @on(Resize)
    @on(Show)
    @on(Hide)
    @on(Focus)
    @on(Blur)
    def redraw(self) -> None:
        if not self._live:
            return
        tab_set, place = self.panes.tab_set, self.place
        self._watch()
        if place is None or not place.area:
            self.scheduler.show(set(), None)
            self._bodies_for = None
            return
        tab_row = int(len(tab_set.tabs) > 1 or bool(tab_set.tab and tab_set.tab.name))
        area = Rect(0, tab_row, max(place.width, 4), max(place.height - tab_row, 3))
        if area != self.panes.area:
            # Its event brings us back here.
            self.panes.set_area(area)
            return
        if self._tiles_for != (tab_set.tab, area):
            self._tiles_for = tab_set.tab, area
            self.tiles = tab_set.tab.shown(area) if tab_set.tab else {}
            self._bodies = {pane_id: tile.body for pane_id, tile in self.tiles.items()}
            self.folded = tab_set.tab.folded(area) if tab_set.tab else {}
        shown = [self.panes.get(pane_id) for pane_id in self.tiles]
        scrollback = self.scrollback
        if scrollback and not (
            scrollback.pane in shown
            and scrollback.size == scrollback.pane.emulator.size
            and (scrollback.pane is self.panes.focused or not scrollback.by_keyboard)
        ):
            self.leave_scrollback()
            return
        self.scheduler.show(set(shown), self.panes.focused)
        patches = self._surroundings(area)
        self.keep_only([*patches, *self._bodies.values()])
        text = "".join(self.put(rect, rows) for rect, rows in patches.items())
        # A pane's own changes are painted at its pace, which also holds back half-drawn frames.
        state = (self.scrollback, self.panes.focused, self.panes.focused and self.panes.focused.pid)
        bodies_for = (self.tiles, shown, state)
        if self.scrollback or bodies_for != self._bodies_for:
            text += "".join(map(self._put_body, shown))
        self._bodies_for = bodies_for
        self._send(text)

    def after_textual(self) -> tuple[str, CursorState | None]:
        # Not at once: what it repaints must follow this frame, which was drawn before.
        asyncio.get_running_loop().call_soon(self._watch)
        return self.corrections(), self._cursor_state()

    def terminal_changed(self) -> None:
        self.panes.set_colors(self._window.paint.told_to_programs(self.outer.colors))
        self._watch()
        self.scheduler.go_on()

    def _apply_theme(self) -> None:
        paint = self._window.paint
        self._decorations, text = PaneDecorations(paint), paint.shades["text"]
        self.outer.colour_cursor(text if isinstance(text, tuple) else None)

    def _begin(self) -> None:
        self._apply_theme()
        self.scheduler = PaintScheduler(self.outer, lambda pane: self._send(self._put_body(pane)))
        self.outer.painter, self._live = self, True
        unsubscribe = self._events.subscribe(Event, self._changed)

        def end(_: object) -> None:
            self._live = False
            unsubscribe()
            self.scheduler.show(set(), None)
            self._watch()
            for pane in self.panes.all():
                pane.on_output = None
            self.panes.set_area(None)

        # The widget's task ends however the app does.
        task = asyncio.current_task()
        assert task
        task.add_done_callback(end)
        self.terminal_changed()
        self._changed(LayoutChanged())

    def _changed(self, event: Event) -> None:
        if isinstance(event, LayoutChanged | PaneChanged):
            for pane in self.panes.all():
                pane.on_output = self.scheduler.printed
            self.redraw()
        elif isinstance(event, Copied) and event.id == self.panes.tab_set.focus:
            self._copy(event.id, event.text)

    def _copy(self, pane_id: str, text: str) -> None:
        self._window.copy_to_clipboard(text)
        self.copied = (pane_id, text)
        flash = self._flash = (pane_id, f"copied {count(len(text), 'character')}")

        def fade() -> None:
            if self._flash is flash:
                self._flash = None
                self.redraw()

        asyncio.get_running_loop().call_soon(self.redraw)
        asyncio.get_running_loop().call_later(_FLASH_SECONDS, fade)

    def _watch(self) -> None:
        self.scheduler.behind_dialog = not self.on_top
        watched = self.panes.focused if self.has_keyboard and self.outer.focused else None
        if watched is not self._watched:
            before, self._watched = self._watched, watched
            if before:
                before.set_watched(False)
            if watched:
                watched.set_watched(True)

    def _surroundings(self, area: Rect) -> dict[Rect, Sequence[Row]]:
        tab_set, decorations, get = self.panes.tab_set, self._decorations, self.panes.get
        patches: dict[Rect, Sequence[Row]] = {}
        self.tab_columns = {}
        if tab_set.tab is None:
            return {area: [Row.blank(area.width)] * area.height}
        if area.y:
            tabs = [(tab.name, list(map(get, layout.ids(tab.tree)))) for tab in tab_set.tabs]
            row, self.tab_columns = decorations.tabs(tabs, tab_set.current, area.width)
            patches[Rect(0, 0, area.width, 1)] = [row]
        for pane_id, rect in self.folded.items():
            number = tab_set.numbers.get(pane_id, "")
            patches[rect] = [decorations.folded(get(pane_id), number, rect.width)]
        for pane_id, tile in self.tiles.items():
            focused = pane_id == tab_set.focus and self._home.focused is self
            number, note = tab_set.numbers.get(pane_id, ""), self._note(pane_id)
            patches |= decorations.frame(get(pane_id), number, tile, focused=focused, note=note)
        return patches

    def _note(self, pane_id: str) -> str:
        tab = self.panes.tab_set.tab
        if self._flash and self._flash[0] == pane_id:
            return self._flash[1]
        if self.scrollback and self.scrollback.pane.id == pane_id:
            return self.scrollback.note
        unseen = set(layout.ids(tab.tree)) - self.tiles.keys() - self.folded.keys() if tab else ()
        if tab and unseen:
            others = list(map(self.panes.get, unseen))
            waiting = sum(pane.state == "waiting" for pane in others)
            hidden = f"{len(others)} hidden" + (f", {waiting} waiting" if waiting else "")
            return f"zoomed, {hidden}" if tab.zoomed else hidden
        return ""

    def _put_body(self, pane: Pane) -> str:
        body = self._bodies[pane.id]
        held = self.scrollback if self.scrollback and self.scrollback.pane is pane else None
        rows, cursor = held.frame() if held else pane.emulator.frame()
        if pane is self.panes.focused:
            visible = cursor.visible and (held or pane.pid)
            self._cursor = (body.x + cursor.x, body.y + cursor.y) if visible else None
        return self.put(body, rows)

    def _send(self, text: str) -> None:
        if self.on_top and self.place:
            self.outer.frame(text, self._cursor_state())

    def _cursor_state(self) -> CursorState:
        pane, place = self.panes.focused, self.place
        if not (pane and place and self.has_keyboard):
            return CursorState()
        cursor = self._cursor and (place.x + self._cursor[0], place.y + self._cursor[1])
        cursor = cursor if cursor and self.is_open_at(*cursor) else None
        return CursorState(cursor, pane.emulator.cursor_shape, pane.emulator.wants_hover)
