"""A tab that lists what is in some files, above the detail of the highlighted row."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.text import OptionalText, unwrapped

T = TypeVar("T")


_LOOK_SECONDS = 1.0


def problem_text(problem: FileProblem, style: str = "$error") -> Content:
    where = Path(problem.path).name + (f", line {problem.line}" if problem.line else "")
    return Content.styled(one_line(f"✗ {where}: {problem.cause}"), style)


def column(text: str, width: int) -> Content:
    return Content(one_line(text)).truncate(width, ellipsis=True, pad=True)


class _Rows(OptionList):
    """One click only highlights, so that a row can be read without being opened."""

    async def _on_click(self, event: events.Click) -> None:
        event.prevent_default()
        at = event.style.meta.get("option")
        if at is not None and not self.get_option_at_index(at).disabled:
            self.highlighted = at
            if event.chain > 1:
                self.action_select()


class ListTab(HasCommands, Vertical, Generic[T]):
    OPEN_ACTIONS: ClassVar[tuple[str, ...]]
    """Enter and a double click run the first of these that applies."""
    KEYS = [
        Command("pagedown", "Scroll the detail down", "page_detail(1)", priority=True),
        Command("pageup", "Scroll the detail up", "page_detail(-1)", priority=True),
    ]
    DEFAULT_CSS = """
    ListTab { padding: 0 1 0 0; }
    ListTab > #heading { margin: 0 0 1 1; color: $text-muted; }
    ListTab > _Rows, ListTab > _Rows:focus {
        height: auto; max-height: 50%; background: transparent; background-tint: transparent;
        text-wrap: nowrap; text-overflow: ellipsis;
        & > .option-list--option-disabled { color: $text-muted; }
    }
    ListTab > #detail { height: 1fr; margin-left: 1; border-top: solid $border-blurred; }
    ListTab > #detail > Static { max-width: 120; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._detail = OptionalText("Reading…", id="heading"), Static()
        self._list = _Rows(compact=True)
        self._scroller = VerticalScroll(self._detail, id="detail", can_focus=False)
        self._rows: Sequence[tuple[Content, T | None]] = ()
        self._detail_shown = Content()

    async def look(self) -> None:
        """Reads the files again. Called each second while the tab is in sight."""

    def heading(self) -> Content:
        return Content()

    def rows(self) -> Sequence[tuple[Content, T | None]]:
        """The rows with their items. A row without an item cannot be selected."""
        raise NotImplementedError

    def detail(self, item: T | None) -> Content:
        raise NotImplementedError

    @property
    def current(self) -> T | None:
        return None if self._list.highlighted is None else self._rows[self._list.highlighted][1]

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._list, self._scroller)

    def on_mount(self) -> None:
        self.set_interval(_LOOK_SECONDS, self._look_if_in_sight)

    def on_option_list_option_highlighted(self) -> None:
        self._scroller.scroll_home(animate=False)
        self._show_detail()

    async def on_option_list_option_selected(self) -> None:
        for action in self.OPEN_ACTIONS:
            if await self.app.run_action(action, self):
                break

    def action_page_detail(self, step: int) -> None:
        self._scroller.scroll_relative(y=step * (self._scroller.size.height - 1), animate=False)

    async def reload(self, highlight: T | None = None) -> None:
        await self.look()
        self.redraw(highlight)

    def redraw(self, highlight: T | None = None) -> None:
        before, at, rows = highlight or self.current, self._list.highlighted or 0, self.rows()
        changed, self._rows = rows != self._rows, rows
        self._heading.show(self.heading())
        if changed:
            self._list.set_options(
                Option(unwrapped(text), disabled=item is None) for text, item in rows
            )
        if changed or highlight:
            items = {index: item for index, (_, item) in enumerate(rows) if item is not None}
            self._list.highlighted = min(
                items, key=lambda index: (items[index] != before, abs(index - at)), default=None
            )
        self._show_detail(commands_changed=changed)

    @on(events.Show)
    async def _look_if_in_sight(self) -> None:
        if all(node.display for node in self.ancestors_with_self):
            await self.reload()

    def _show_detail(self, commands_changed: bool = True) -> None:
        if (detail := self.detail(self.current)) != self._detail_shown:
            self._detail_shown = detail
            self._detail.update(detail)
        if commands_changed:
            self.refresh_bindings()
