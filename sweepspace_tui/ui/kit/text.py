"""Turns outside text into `Content` that holds no markup and no control characters."""

import functools

from textual.content import Content, Span
from textual.css.styles import RulesMap
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from sweepspace_tui.core.text import visible

MUTED = "$text-muted"


def plain(text: str, style: str = "") -> Content:
    return Content.styled(visible(text.replace("\r\n", "\n")), style).expand_tabs(4)


def on_background(row: Content, width: int, colour: str) -> Content:
    """Pads `row` to `width` and colours the cells that have no background yet."""
    return row.extend_right(max(width - row.cell_length, 0)).stylize_before(f"on {colour}")


def one_row(widget: Widget, text: Content, width: int, style: Style | None = None) -> Strip:
    """For a `render_line`: cut or padded to `width`. A row drawn lately is not drawn again."""
    theme = tuple(widget.get_line_filters())
    return _row(text.plain, tuple(text.spans), width, style or widget.visual_style, theme)


@functools.lru_cache(512)
def _row(text: str, spans: tuple[Span, ...], width: int, style: Style, theme: object) -> Strip:
    segments = Content(text, list(spans)).render_segments(style)
    return Strip(segments).adjust_cell_length(width, style.rich_style)


def unwrapped(text: Content) -> Content:
    """For a list that does not wrap. Textual would lay out every option to learn its height."""
    return _Unwrapped(text.plain, list(text.spans))


class _Unwrapped(Content):
    def get_height(self, rules: RulesMap, width: int) -> int:
        return self.plain.count("\n") + 1


class OptionalText(Static):
    """Takes no room while it is empty, and is drawn again only when its text changes."""

    def show(self, text: Content | str = "") -> None:
        """A `str` is shown as it is, never as markup."""
        text = Content(visible(text)) if isinstance(text, str) else text
        if text != self.content:
            self.update(text)
        self.display = bool(text.plain)
