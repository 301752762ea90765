"""Scrolls a conversation or a document. Only what changed is drawn again."""

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.visual import Visual

from sweepspace_tui.ui.bots.items import Call, Item, Prose, call_text
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.markdown import markdown_rows
from sweepspace_tui.ui.transcripts import Rows

Key = tuple[int, int]


class Reader(HasCommands, Rows, can_focus=True):
    KEYS = [
        Command("p", "Previous tool call", "choose(-1)", "Previous call"),
        Command("n", "Next tool call", "choose(1)", "Next call"),
        Command("space", "Open or fold the tool call", "fold", "Open"),
    ]
    DEFAULT_CSS = "Reader { height: 1fr; overflow-x: hidden; scrollbar-gutter: stable; }"

    class AtTop(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Item] = []
        self._drawn: dict[object, list[Strip]] = {}
        self._calls: dict[Key, range] = {}
        self._toggled: set[Key] = set()
        self._all_open = False
        self._chosen: Key | None = None

    def show(
        self, items: list[Item], *, follow: bool | None = None, grown_above: bool = False
    ) -> None:
        """It follows the end, unless the user has scrolled away from it."""
        self._items, before = items, len(self._rows)
        following = self._following = self._following if follow is None else follow
        width = self.row_width
        if width <= 0:
            return
        had_calls = bool(self._calls)
        self._lay_out(width)
        self.virtual_size = Size(width, len(self._rows))
        if following:
            self.scroll_end(animate=False, immediate=True, x_axis=False)
        elif grown_above or follow is False:
            top = self.scroll_y + len(self._rows) - before if grown_above else 0
            self.scroll_to(y=top, animate=False, immediate=True)
        self._following = following
        if had_calls != bool(self._calls):
            self.refresh_bindings()
        self.refresh()

    def open_all(self) -> None:
        """Or folds them all again."""
        self._all_open, self._toggled = not self._all_open, set()
        self.show(self._items)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("choose", "fold") or bool(self._calls)

    def action_choose(self, step: int) -> None:
        keys = list(self._calls)
        at = keys.index(self._chosen) + step if self._chosen in keys else len(keys) - 1
        self._chosen = keys[min(max(at, 0), len(keys) - 1)]
        self._reveal()

    def action_fold(self) -> None:
        if self._chosen not in self._calls:
            self._chosen = list(self._calls)[-1]
        self._toggled ^= {self._chosen}
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        for key, rows in self._calls.items():
            if event.y + self.scroll_offset.y in rows:
                self._chosen = key
                return self.action_fold()
        return None

    def on_resize(self) -> None:
        self.show(self._items)

    def on_theme_changed(self) -> None:
        self._drawn = {}
        self.show(self._items)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value <= 0 and not self._following:
            self.post_message(self.AtTop())

    def _reveal(self) -> None:
        self.show(self._items)
        if self._chosen in self._calls:
            rows = self._calls[self._chosen]
            top = min(max(self.scroll_y, rows.stop - self.size.height), rows.start)
            self.scroll_to(y=top, animate=False, immediate=True)

    def _lay_out(self, width: int) -> None:
        earlier, self._drawn, self._rows, self._calls = self._drawn, {}, [], {}
        after_call = False
        for item in self._items:
            key = item.key if isinstance(item, Call) else None
            opened = key is not None and (key in self._toggled) != self._all_open
            chosen = key is not None and key == self._chosen
            # Two Contents with the same letters are equal, whatever their styles.
            look = (item, str(getattr(item, "spans", "")), width, opened, chosen)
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
        if isinstance(item, Call):
            item = call_text(item.entry, width, opened=opened, chosen=chosen)
        return Visual.to_strips(self, item, width, None, self.visual_style) if item.plain else []
