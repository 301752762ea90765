"""Textual's private names that we use, but for the stylesheet's. They are why it is pinned."""

import asyncio
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rich.color import ColorSystem
from textual._styles_cache import StylesCache
from textual.app import App
from textual.binding import BindingsMap
from textual.driver import Driver
from textual.geometry import Region
from textual.keys import _character_to_key
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget


class LiveBindings:
    """For a widget whose keys can change. Textual's own keymap cannot take a key away."""

    def bindings_over(self, stock: BindingsMap) -> BindingsMap:
        raise NotImplementedError

    if not TYPE_CHECKING:

        @property
        def _bindings(self):
            return self.bindings_over(self._stock_bindings)

        @_bindings.setter
        def _bindings(self, stock):
            self._stock_bindings = stock


def rebind(widget: Widget, bindings: BindingsMap) -> None:
    """Replaces the bindings that the widget has from its class."""
    widget._bindings = bindings


def failure_of(app: App[Any]) -> Exception | None:
    """The exception that ended the app."""
    return app._exception


def leave_streams(app: App[Any]) -> None:
    """Stops Textual capturing output: a module that kept its `sys.stderr` would leak the app."""
    app._capture_stdout, app._capture_stderr = sys.stdout, sys.stderr  # type: ignore[assignment]


def forget_widgets() -> None:
    """Clears a cache of Textual's that keeps widgets' drawn lines after their app has ended."""
    StylesCache.get_inner_outer.cache_clear()


def driver_of(app: App[Any]) -> Driver | None:
    return app._driver


def key_name(character: str) -> str:
    """As bindings spell it: `colon` for `:`."""
    return _character_to_key(character)


def is_idle(app: App[Any]) -> bool:
    """Whether the app and each of its widgets is waiting for a message."""
    for node in (app, *app._registry):
        # Outside `run_test` the app itself has no `_task`.
        if node is app or (node._task and not node._task.done()):
            ready: asyncio.Event = node._message_queue.ready_event
            if ready.is_set() or not ready._waiters:
                return False
    return True


def is_on_top(app: App[Any], screen: Screen[Any]) -> bool:
    """`screen_stack` makes a copy, which is too slow for each key."""
    stack = app._screen_stacks[app._current_mode]
    return bool(stack) and stack[-1] is screen


def focus_of(screen: Screen[Any]) -> Widget | None:
    """`focused`, without the work of a reactive attribute."""
    return screen.__dict__.get("_reactive_focused")


def is_laid_out(screen: Screen[Any]) -> bool:
    return not (screen._layout_required or screen._callbacks)


def front_to_back(screen: Screen[Any]) -> Mapping[Widget, tuple[Region, Region]]:
    """Each visible widget's region and clip. It is the same object until the layout changes."""
    return screen._compositor.visible_widgets


def rows_of(screen: Screen[Any]) -> list[Strip]:
    return screen._compositor.render_strips()


def use_true_colour(app: App[Any]) -> None:
    app.console._color_system = ColorSystem.TRUECOLOR
