"""Turns outside text into `Content` that holds no markup and no control characters."""

from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.core.text import visible

MUTED = "$text-muted"


def plain(text: str, style: str = "") -> Content:
    return Content.styled(visible(text.replace("\r\n", "\n")), style).expand_tabs(4)


def on_background(row: Content, width: int, colour: str) -> Content:
    """Pads `row` to `width` and colours the cells that have no background yet."""
    return row.extend_right(max(width - row.cell_length, 0)).stylize_before(f"on {colour}")


class OptionalText(Static):
    """Takes no room while it is empty, and is drawn again only when its text changes."""

    def show(self, text: Content | str = "") -> None:
        """A `str` is shown as it is, never as markup."""
        text = Content(visible(text)) if isinstance(text, str) else text
        if text != self.content:
            self.update(text)
        self.display = bool(text.plain)
