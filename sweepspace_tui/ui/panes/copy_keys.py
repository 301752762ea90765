"""The keys that apply while the user scrolls back through a pane."""

from collections.abc import Iterator
from contextlib import contextmanager

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.dialog import ask_text
from sweepspace_tui.ui.kit.work import flow
from sweepspace_tui.ui.panes.grid import PaneGrid
from sweepspace_tui.ui.panes.scrollback import Scrollback


class PaneGridWithCopyKeys(HasCommands, PaneGrid):
    KEYS = [
        Command("escape q ctrl+c", "Back to the program", "leave", "Back"),
        Command("v space", "Select from here", "select(False)", "Select", name="select"),
        Command("V", "Select whole lines", "select(True)", "Lines"),
        Command("y enter", "Copy what is selected", "copy", "Copy"),
        Command("/", "Search", "search", "Search"),
        Command("n", "Find the match above", "find(True)", "Older", name="find_older"),
        Command("N", "Find the match below", "find(False)", "Newer", name="find_newer"),
        Command("up k", "Cursor up", "step(-1, 0)"),
        Command("down j", "Cursor down", "step(1, 0)"),
        Command("left h", "Cursor left", "step(0, -1)"),
        Command("right l", "Cursor right", "step(0, 1)"),
        Command("w ctrl+right", "Next word", "word(1)"),
        Command("b ctrl+left", "Previous word", "word(-1)"),
        Command("pageup ctrl+b", "Page up", "page(-1)"),
        Command("pagedown ctrl+f", "Page down", "page(1)"),
        Command("home 0", "Start of the line", "line_start"),
        Command("end $", "End of the line", "line_end"),
        Command("g", "Oldest line", "oldest"),
        Command("G", "Newest line", "newest"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.scrollback is not None and self.scrollback.by_keyboard

    def read_by_keyboard(self) -> None:
        if pane := self.panes.focused:
            self.read(pane).by_keyboard = True
            self.refresh_bindings()
            self.redraw()

    def show_match(self, wanted: str, number: int) -> None:
        """Scrolls the focused pane to that match, counted from the oldest."""
        self.leave_scrollback()
        self.read_by_keyboard()
        if self.scrollback:
            self.screen.set_focus(self)
            with self._changing() as scrollback:
                scrollback.wanted = wanted
                scrollback.show(scrollback.history.match(wanted, number))

    def action_leave(self) -> None:
        self.leave_scrollback()

    def action_copy(self) -> None:
        self.copy_selection()
        self.leave_scrollback()

    def action_select(self, whole_lines: bool) -> None:
        with self._changing() as scrollback:
            again = scrollback.anchor is not None and scrollback.whole_lines == whole_lines
            scrollback.anchor = None if again else scrollback.anchor or scrollback.at
            scrollback.whole_lines = whole_lines

    @flow
    async def action_search(self) -> None:
        wanted = await ask_text(
            self, "Search this pane", self.scrollback.wanted if self.scrollback else ""
        )
        if wanted and self.panes.focused:
            self.read_by_keyboard()
            with self._changing() as scrollback:
                scrollback.wanted = one_line(wanted)
                scrollback.find(backwards=True)

    def action_find(self, backwards: bool) -> None:
        with self._changing() as scrollback:
            if scrollback.wanted:
                scrollback.find(backwards=backwards)

    def action_step(self, rows: int, columns: int) -> None:
        with self._changing() as scrollback:
            scrollback.go(scrollback.at.y + rows, scrollback.at.x + columns)

    def action_word(self, step: int) -> None:
        with self._changing() as scrollback:
            scrollback.go_by_word(step)

    def action_page(self, pages: int) -> None:
        with self._changing() as scrollback:
            scrollback.page(pages)

    def action_line_start(self) -> None:
        with self._changing() as scrollback:
            scrollback.go(scrollback.at.y, 0)

    def action_line_end(self) -> None:
        with self._changing() as scrollback:
            scrollback.go_to_line_end()

    def action_oldest(self) -> None:
        with self._changing() as scrollback:
            scrollback.go(0, 0)

    def action_newest(self) -> None:
        with self._changing() as scrollback:
            scrollback.go(scrollback.history.length, 0)

    @contextmanager
    def _changing(self) -> Iterator[Scrollback]:
        assert self.scrollback
        yield self.scrollback
        self.redraw()
