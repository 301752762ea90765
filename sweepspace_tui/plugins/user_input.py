"""Delivers the user's keys and clicks to a bot's screen, in order and without logging."""

import asyncio
import contextlib
from collections import deque

from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.screens import Input, Pointed, Screen, Typed

MOST_PASTED = 20_000
_PATIENCE_SECONDS, _SECONDS_PER_CHARACTER = 10.0, 0.1
SETTLE_SECONDS = 0.5
"""A sign-in that the last key set off must leave the page as the user's, not as the bot's."""


class UserInput:
    def __init__(self, screen: Screen, events: Events) -> None:
        self.is_open = False
        self._screen, self._events = screen, events
        self._waiting: deque[Input] = deque()
        self._changed = asyncio.Event()

    def open(self) -> None:
        self.is_open = True
        self._changed.set()

    def add(self, event: Input) -> None:
        if isinstance(event, Typed) and len(event.text) > MOST_PASTED:
            self._warn(f"Nothing was pasted: a screen takes {MOST_PASTED:,} characters at a time.")
            return
        if _is_move(event) and self._waiting and _is_move(self._waiting[-1]):
            self._waiting.pop()
        self._waiting.append(event)
        self._changed.set()

    def finish(self) -> None:
        """Stops taking input. What is queued is still delivered."""
        self.is_open = False
        self._changed.set()

    def abandon(self) -> None:
        self._waiting.clear()
        self.finish()

    async def deliver(self) -> None:
        """Sends input until `finish`, then waits a moment for the last event to take effect."""
        while True:
            while self._waiting:
                await self._send(self._waiting.popleft())
            self._changed.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if self.is_open else SETTLE_SECONDS):
                    await self._changed.wait()
            if not self._changed.is_set():
                return

    async def _send(self, event: Input) -> None:
        length = len(event.text) if isinstance(event, Typed) else 0
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS + length * _SECONDS_PER_CHARACTER):
                await self._screen.send(event)
        except Exception as error:
            # An Enter must not follow a password that lost a letter. The error's text may quote it.
            self._waiting.clear()
            self._warn(f"The screen did not take your last input ({type(error).__name__}).")

    def _warn(self, text: str) -> None:
        self._events.emit(Notice(text, "warning"))


def _is_move(event: Input) -> bool:
    return isinstance(event, Pointed) and event.what == "move"
