"""The page as text, scrolled so that the focused control is in sight."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from sweepspace_tui.core.screens import FOCUS_MARK
from sweepspace_tui.core.text import count, visible
from sweepspace_tui.ui.kit.text import OptionalText

_LINES_AROUND, _LONGEST_LINE = 100, 400


class PageText(VerticalScroll, can_focus=False):
    DEFAULT_CSS = """
    PageText { width: 1fr; height: 1fr; padding-left: 1; }
    PageText > #focused { background: $block-cursor-background; text-style: bold; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._parts = [OptionalText(), OptionalText(id="focused"), OptionalText()]
        self._said = ["", "", ""]

    def compose(self) -> ComposeResult:
        yield from self._parts

    def show(self, text: str) -> None:
        said = _split(text)
        for part, new in zip(self._parts, said, strict=True):
            part.show(Content(new))
        if said[:2] != self._said[:2]:
            self.call_after_refresh(self._follow)
        self._said = said

    def on_resize(self) -> None:
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        focused = self._parts[1]
        if focused.display:
            # With a line or two around it, such as a field's label and its error.
            region = focused.virtual_region.grow((2, 0, 2, 0))
            self.scroll_to_region(region, animate=False, immediate=True)
        else:
            self.scroll_home(animate=False)


def _split(text: str) -> list[str]:
    """Before the focused control, its line, and after it. Of a long page, only what is near."""
    lines = text.split("\n")
    at = next((number for number, line in enumerate(lines) if FOCUS_MARK in line), None)
    start, end = (0, 0) if at is None else (at, at + 1)
    above, below = max(start - _LINES_AROUND, 0), lines[end + 2 * _LINES_AROUND :]
    before, after = lines[above:start], lines[end : end + 2 * _LINES_AROUND]
    before[:0] = [f"… {count(above, 'line')} above"] if above else []
    after += [f"… {count(len(below), 'line')} below"] if below else []
    return ["\n".join(map(_short, part)) for part in (before, lines[start:end], after)]


def _short(line: str) -> str:
    return visible(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…")
