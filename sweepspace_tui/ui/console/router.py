"""Sends each key where it belongs: straight to a pane, or to Textual.

What is typed ahead waits until the key before it has had its effect, so a burst does what the same
keys would do one at a time.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from textual import events
from textual.app import App
from textual.message import Message
from textual.screen import Screen
from textual.worker import Worker

from sweepspace_tui.terminal.keys import ALT, CTRL, Key, Mouse, classic_bytes
from sweepspace_tui.ui.console.private import is_idle, is_laid_out
from sweepspace_tui.ui.console.textual_events import key_event, mouse_event
from sweepspace_tui.ui.console.tokens import Paste, Text

Input = Key | Text | Paste | Mouse

MAX_PANE_PASTE = 10_000_000
MAX_FORM_PASTE = 300_000

# How long typing waits for the work that a key began. It is longer where it could run in the wrong
# shell, and for a burst of keys, which was typed without a look at the screen.
_WORK_SECONDS, _LONGEST_WORK_SECONDS, _BURST_SECONDS = 0.75, 3.0, 0.1
_REPEAT_SECONDS = 0.8
_ARROWS = ("left", "right", "up", "down")
_QUICK_TURNS, _CALM_TURNS = 30, 3


class InputTarget(Protocol):
    """The panes, or a bot's screen, as far as input goes."""

    @property
    def in_front(self) -> bool: ...

    @property
    def takes_keys(self) -> bool: ...

    def take(self, typed: Key | Text | Paste) -> None: ...

    def take_mouse(self, mouse: Mouse) -> bool:
        """False if the mouse is not over them."""


class Router:
    def __init__(self, app: App[Any], post: Callable[[Message], None]) -> None:
        self.programs: list[InputTarget] = []
        self.last_input = 0.0
        """When the user last typed or used the mouse, by `time.monotonic`."""
        self._app, self._post = app, post
        self._prefixes: Callable[[], Sequence[str]] = list
        self._show_prefix: Callable[[bool], None] = lambda _: None
        self._waiting: deque[Input] = deque()
        self._open = self._after_prefix = False
        self._settling: asyncio.Task[None] | None = None
        self._askers: dict[Screen[Any], set[Worker[Any]]] = {}
        self._repeat = (0, 0.0)
        self._last_mouse = Mouse("move", 3, 0, 0)

    def open(self, prefixes: Callable[[], Sequence[str]], show: Callable[[bool], None]) -> None:
        """Call once the first screen is ready. `show` hears whether a prefix waits for its key."""
        self._prefixes, self._show_prefix, self._open = prefixes, show, True
        self._settle_first()

    def close(self) -> None:
        self._open = False
        if self._settling:
            self._settling.cancel()

    @property
    def holds_keys(self) -> bool:
        return any(not isinstance(token, Mouse) for token in self._waiting)

    def feed(self, tokens: Iterable[Input]) -> None:
        self._waiting.extend(tokens)
        while self._waiting and self._open and not self._settling:
            self._route(self._waiting.popleft())

    def _route(self, token: Input) -> None:
        self.last_input = time.monotonic()
        pane = next((each for each in self.programs if each.takes_keys), None)
        if isinstance(token, Mouse):
            self._route_mouse(token)
        elif isinstance(token, Paste):
            self._set_prefix(False)
            if len(token.text) > (limit := MAX_PANE_PASTE if pane else MAX_FORM_PASTE):
                refusal = f"Nothing was pasted: a paste here can have {limit:,} characters."
                self._app.notify(refusal, severity="error")
            elif pane:
                pane.take(token)
            else:
                text = token.text.replace("\r\n", "\n").replace("\r", "\n")
                self._to_textual(events.Paste(text))
        elif isinstance(token, Key) and token.after_escape and self._is_prefix(_plain(token)):
            self._waiting.extendleft([_plain(token), Key("escape")])
        elif isinstance(token, Key):
            self._route_key(token, pane)
        elif pane and not self._after_prefix:
            pane.take(token)
        else:
            if token.text[1:]:
                self._waiting.appendleft(Text(token.text[1:]))
            self._route_key(Key.typing(token.text[0]), pane)

    def _route_key(self, key: Key, pane: InputTarget | None) -> None:
        after_prefix, is_prefix = self._after_prefix, self._is_prefix(key)
        # Outside a pane a prefix is let pass, so that the habit is safe.
        self._set_prefix(bool(pane) and is_prefix and not after_prefix)
        mods, until = self._repeat
        repeated = key.name in _ARROWS and key.mods == mods and time.monotonic() < until
        self._repeat = (0, 0.0)
        if is_prefix:
            if pane and after_prefix:
                pane.take(key)
        elif pane and not after_prefix and not repeated:
            pane.take(key)
        else:
            if pane and key.name in _ARROWS and key.mods:
                self._repeat = (key.mods, time.monotonic() + _REPEAT_SECONDS)
            self._to_textual(key_event(key))

    def _route_mouse(self, mouse: Mouse) -> None:
        before, self._last_mouse = self._last_mouse, mouse
        if not any(each.take_mouse(mouse) for each in self.programs):
            self._post(mouse_event(mouse, before))
            if mouse.action == "release":
                self._settle_first()
        if mouse.action == "release":
            self._set_prefix(False)

    def _is_prefix(self, key: Key) -> bool:
        if key.mods == CTRL and classic_bytes(key) == b"\x1c":
            # Ctrl+4, for layouts that have no backslash key.
            return "ctrl+\\" in self._prefixes()
        return key.chord in self._prefixes()

    def _set_prefix(self, pending: bool) -> None:
        if pending != self._after_prefix:
            self._after_prefix = pending
            self._show_prefix(pending)

    def _to_textual(self, event: Message) -> None:
        self._post(event)
        self._settle_first()

    def _settle_first(self) -> None:
        self._settling = asyncio.create_task(self._settle(set(self._app.workers)))

    async def _settle(self, earlier: set[Worker[Any]]) -> None:
        app, started = self._app, time.monotonic()
        screens = app.screen_stack
        patient = False
        turns = calm = 0
        while calm < _CALM_TURNS and (waited := time.monotonic() - started) < _LONGEST_WORK_SECONDS:
            turns += 1
            await asyncio.sleep(0 if turns < _QUICK_TURNS or calm else 0.002)
            if not app.screen_stack:
                break
            in_a_burst = waited < _BURST_SECONDS and self.holds_keys
            patient = patient or in_a_burst or any(each.in_front for each in self.programs)
            opened = app.screen not in screens
            # A flow is at work until it shows a dialog, and again once that has been answered.
            flows = set(app.workers) - earlier
            for screen in set(screens) - set(app.screen_stack):
                flows |= self._askers.get(screen, set())
            if opened:
                self._askers[app.screen] = flows
            working = not opened and not all(flow.is_finished for flow in flows)
            working = working and (patient or waited < _WORK_SECONDS)
            # The mouse would otherwise hit what was there before.
            needs_layout = opened or any(isinstance(token, Mouse) for token in self._waiting)
            ready = not working and is_idle(app) and (not needs_layout or is_laid_out(app.screen))
            calm = calm + 1 if ready else 0
        self._askers = {
            screen: flows for screen, flows in self._askers.items() if screen in app.screen_stack
        }
        self._settling = None
        self.feed(())


def _plain(key: Key) -> Key:
    return Key(key.name, key.mods & ~ALT, key.text)
