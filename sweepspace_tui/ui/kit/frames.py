"""Frames with titles. The one that holds the keyboard is heavy, and has the focus colour."""

from typing import TypeVar
from weakref import WeakKeyDictionary

from textual.content import Content
from textual.widget import Widget

from sweepspace_tui.core.text import one_line

W = TypeVar("W", bound=Widget)

_shown: WeakKeyDictionary[Widget, list[Content]] = WeakKeyDictionary()


def framed(widget: W, title: Content | str = "") -> W:
    """Puts a frame round `widget`, which takes a cell on each side. See `.framed` in app.tcss."""
    widget.add_class("framed")
    set_title(widget, title)
    return widget


def set_title(widget: Widget, title: Content | str, note: Content | str = "") -> None:
    """`note` goes in the bottom edge. A `str` is shown as it is, never as markup."""
    shown = [Content(one_line(it)) if isinstance(it, str) else it for it in (title, note)]
    # Setting either draws the whole widget again.
    if shown != _shown.get(widget):
        widget.border_title, widget.border_subtitle = _shown[widget] = shown
