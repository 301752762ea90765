"""Decides when each pane is painted, so that a key's echo comes first."""

import asyncio
import time
from collections.abc import Callable

from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.ui.console.outer import OuterTerminal

_FOCUSED_SECONDS, _OTHER_SECONDS, _BEHIND_DIALOG_SECONDS = 1 / 60, 1 / 30, 1 / 3
# After a key the other panes are neither read nor painted, and then its own is painted at once.
_HUSH_SECONDS, _ECHO_SECONDS = 0.004, 0.05
# While the user types, busy panes are paused often enough to keep a core free.
_TYPING_SECONDS, _BREATH_SECONDS = 0.5, 0.001
# Painting one pane takes at most this part of the host's time.
_ECHO_SHARE, _SHARE, _TYPING_SHARE = 1 / 3, 1 / 16, 1 / 48
_LONGEST_REST_SECONDS = 0.1
_HOLD_SECONDS = 1.0
_RETRY_SECONDS = 0.05


class PaintScheduler:
    def __init__(self, outer: OuterTerminal, paint: Callable[[Pane], None]) -> None:
        self.shown: set[Pane] = set()
        self.focused: Pane | None = None
        self.behind_dialog = False
        self._outer, self._paint = outer, paint
        self._loop = asyncio.get_running_loop()
        self._stale: dict[Pane, float] = {}
        self._last: dict[Pane, tuple[float, float]] = {}
        # Those whose program is drawing a frame, and those where it never finished.
        self._held: set[Pane] = set()
        self._stuck: set[Pane] = set()
        self._printed_at: dict[Pane, float] = {}
        self._key_at = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0

    def show(self, panes: set[Pane], focused: Pane | None) -> None:
        self.shown, self.focused = panes, focused
        self._printed_at.clear()
        self._held &= panes
        self._stuck &= panes
        self._stale = {pane: since for pane, since in self._stale.items() if pane in panes}
        self._last = {pane: last for pane, last in self._last.items() if pane in panes}

    def key_pressed(self) -> None:
        now = self._key_at = time.monotonic()
        for pane, at in self._printed_at.items():
            if now - at < _HUSH_SECONDS:
                pane.pause(_HUSH_SECONDS)
        self._printed_at.clear()

    def printed(self, pane: Pane) -> None:
        now = time.monotonic()
        if pane is not self.focused:
            self._printed_at[pane] = now
        if self._gives_way(pane, now):
            pane.pause(max(self._key_at + _HUSH_SECONDS - now, _BREATH_SECONDS))
        if pane not in self.shown:
            return
        echo = self._is_echo(pane, now)
        if pane in self._stale and not echo and pane not in self._held:
            return
        self._stale.setdefault(pane, now)
        due = self._due(pane, now)
        if echo and due <= now and not self._outer.is_behind(urgent=True):
            self._paint_now(pane, now)
        else:
            self._wake(due)

    def go_on(self) -> None:
        if self._stale:
            self._wake(0)

    def _is_echo(self, pane: Pane, now: float) -> bool:
        return pane is self.focused and now < self._key_at + _ECHO_SECONDS

    def _gives_way(self, pane: Pane, now: float) -> bool:
        return pane is not self.focused and now < self._key_at + _TYPING_SECONDS

    def _due(self, pane: Pane, now: float) -> float:
        painted, cost = self._last.get(pane, (0.0, 0.0))
        if self.behind_dialog:
            due = painted + _BEHIND_DIALOG_SECONDS
        elif self._is_echo(pane, now):
            due = painted + cost / _ECHO_SHARE if painted > self._key_at else 0.0
        else:
            rest = _FOCUSED_SECONDS if pane is self.focused else _OTHER_SECONDS
            share = _TYPING_SHARE if self._gives_way(pane, now) else _SHARE
            rest = max(rest, min(cost / share, _LONGEST_REST_SECONDS))
            due = max(painted + rest, self._key_at + _HUSH_SECONDS)
            if self._gives_way(pane, now):
                # So that a slow link is free for an echo half of the time.
                arrived, busy = self._outer.last_frame
                due = max(due, arrived + min(busy, _LONGEST_REST_SECONDS))
        if due <= now and pane.emulator.mid_update and pane not in self._stuck:
            self._held.add(pane)
            return max(due, self._stale[pane] + _HOLD_SECONDS)
        self._held.discard(pane)
        return due

    def _wake(self, at: float) -> None:
        now = time.monotonic()
        # A timer that is due is left alone. Set anew at each read of a flood, it would never fire.
        at = max(at, now)
        if not self._timer or at < self._timer_at:
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_at = self._loop.call_later(at - now, self._paint_next), at

    def _paint_next(self) -> None:
        """Paints one pane for each turn of the event loop, so that keys are read in between."""
        self._timer, now = None, time.monotonic()
        if not self._stale:
            return
        pane = min(self._stale, key=lambda pane: self._due(pane, now))
        if (due := self._due(pane, now)) > now:
            self._wake(due)
        elif self._outer.is_behind(urgent=self._is_echo(pane, now)):
            self._wake(now + _RETRY_SECONDS)
        else:
            self._paint_now(pane, now)
            self.go_on()

    def _paint_now(self, pane: Pane, now: float) -> None:
        del self._stale[pane]
        (self._stuck.add if pane.emulator.mid_update else self._stuck.discard)(pane)
        started = time.thread_time()
        self._paint(pane)
        self._last[pane] = (now, time.thread_time() - started)
