"""Knows when an agent's prompt is empty, and only then types into it."""

import asyncio
import time
from collections.abc import Callable

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.terminal.pane import Pane

_ENTER = regex(rb"(?<!\x1b)\r$|\x1b\[13(;1(:\d)?)?u$")
# Pointer movement, the wheel, and a key coming up.
_NOT_TYPING = regex(rb"(\x1b\[<(35|6[4-7]);\d+;\d+M|\x1b\[[\d:]+;\d+:3[u~A-Z])+")
_ECHO_SECONDS = 3.0
_POLL_SECONDS = 0.05
# Gemini CLI takes an Enter that follows a paste too closely for part of it.
_BEFORE_ENTER_SECONDS = 0.3


class PromptLine:
    """Tracks the user's draft. In doubt it assumes one, and messages wait for the next prompt."""

    def __init__(self, pane: Pane, on_enter: Callable[[], None]) -> None:
        """`on_enter` hears each Enter of the user's own."""
        self._pane, self._on_enter = pane, on_enter
        self._typed = pane.used
        self._typed_at = 0.0
        self._ended_with_enter = False
        self._screen_when_empty: str | None = None
        self._held: list[bytes] | None = None
        pane.intercept = self._intercept

    @property
    def is_free(self) -> bool:
        if self._pane.state != "idle" or self._held is not None:
            return False
        # What was typed and erased leaves the screen as it was, once the agent has drawn it.
        drawn = time.monotonic() - self._typed_at > _ECHO_SECONDS
        return not self._typed or (drawn and self._pane.text() == self._screen_when_empty)

    def submitted(self) -> None:
        """Call when the agent has taken a prompt. Enter alone may only have picked from a menu."""
        if self._ended_with_enter:
            self._typed = False

    async def submit(self, mark: str, text: str) -> None:
        """Type and send `mark text`. Keys that the user presses meanwhile follow it, in order."""
        pane = self._pane
        self._held = []
        try:
            pane.write(pane.emulator.encode_paste(f"{mark} {text}"))
            self._typed, self._ended_with_enter, self._screen_when_empty = True, False, None
            # A dialog that the agent does not report would take Enter as its answer.
            for _ in range(int(_ECHO_SECONDS / _POLL_SECONDS)):
                await asyncio.sleep(_POLL_SECONDS)
                if mark in pane.text():
                    await asyncio.sleep(_BEFORE_ENTER_SECONDS)
                    if pane.state != "waiting":
                        pane.write(b"\r")
                        self._ended_with_enter = True
                        await asyncio.sleep(_BEFORE_ENTER_SECONDS)
                    return
        finally:
            held, self._held = self._held, None
            for data in held:
                pane.type(data)

    def _intercept(self, data: bytes) -> bool:
        if self._held is not None:
            self._held.append(data)
            return True
        entered = bool(_ENTER.search(data))
        if entered:
            self._on_enter()
        if self._pane.state != "waiting" and not _NOT_TYPING.fullmatch(data):
            if not self._typed:
                self._screen_when_empty = self._pane.text() if self._pane.state == "idle" else None
            self._typed, self._ended_with_enter = True, entered
            self._typed_at = time.monotonic()
        return False
