"""The user's own terminal: what it can do, its cursor, and how far behind it is."""

import asyncio
import contextlib
import re
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

from sweepspace_tui.core.link import ClientTerminal
from sweepspace_tui.core.text import one_line
from sweepspace_tui.terminal.engines import Rgb
from sweepspace_tui.ui.console.graphics import SIZE_QUESTIONS, Graphics
from sweepspace_tui.ui.console.tokens import RECEIPT

# The client switches screens, and undoes these modes when it leaves.
_MODES = "\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[?2004h"
# Keys that the classic bytes confuse, by both protocols. Never their releases.
_KEYBOARD = "\x1b[>4;2m\x1b[>5u"
# Its colours; synchronized output; whether it keeps a true colour, as SSH drops COLORTERM.
_QUESTIONS = (
    "".join(f"\x1b]{name};?\x1b\\" for name in (10, 11, *(f"4;{index}" for index in range(16))))
    + "\x1b[?2026$p\x1b[48;2;1;2;3m\x1bP$qm\x1b\\\x1b[m"
)
_RECEIPT_WANTED = "\x1b[5n"
_COLOR = re.compile(
    r"\x1b\](1[01]|4;\d\d?);rgba?:" + r"([0-9a-f]{2})[0-9a-f]*/?" * 3, re.IGNORECASE
)

_BYTES_PER_RECEIPT = 1024
_RECEIPT_SECONDS = 2.0
_FRAME_SECONDS = 1 / 60
_MOST_IN_FLIGHT = 8
_SMALL_WRITE = 112
_NOTIFY_SECONDS = 1.0


class CursorState(NamedTuple):
    cursor: tuple[int, int] | None = None
    shape: int = 0
    hover: bool = False
    """Whether the mouse is reported with no button held."""


class DirectPainter(Protocol):
    """What paints on the terminal beside Textual."""

    def after_textual(self) -> tuple[str, CursorState | None]:
        """What to add to a frame of Textual's."""

    def terminal_changed(self) -> None:
        """Called when the terminal has caught up, changed focus, or reported its colours."""


class Overlay(Protocol):
    """Graphics that lie over Textual's cells."""

    def before_textual(self, frame: str) -> str:
        """What must be erased before a frame of Textual's."""

    def check(self) -> None:
        """Called when the terminal may have reported another cell size."""


class OuterTerminal:
    def __init__(
        self, link: ClientTerminal, depth: str, on_true_colour: Callable[[], None]
    ) -> None:
        self.depth = depth
        """`truecolor`, `256` or `standard`."""
        self.focused = True
        self.colors: dict[str, Rgb] = {}
        """By OSC number: 10 is the text, 11 the background, and `4;1` red."""
        self.painter: DirectPainter | None = None
        self.overlay: Overlay | None = None
        self.graphics = Graphics(link)
        self.last_frame = (0.0, 0.0)
        """When it arrived, and for how long it kept the link busy."""
        self._link = link
        self._on_true_colour = on_true_colour
        self._cursor_state = CursorState()
        self._synchronizes = False
        self._in_flight: deque[float] = deque()
        self._round_trip: float | None = None
        self._caught_up = asyncio.Event()
        self._unreceipted = 0
        self._notified_at = 0.0
        self._cursor_colour: Rgb | None = None

    def start(self) -> None:
        self._in_flight.append(time.monotonic())
        self.write(_MODES + _KEYBOARD + _QUESTIONS + self.graphics.questions + _RECEIPT_WANTED)

    def resized(self) -> None:
        """Asks for the cell size again, as the font may have changed."""
        if self.graphics.protocol:
            self._in_flight.append(time.monotonic())
            self.write(SIZE_QUESTIONS + _RECEIPT_WANTED)

    def write(self, text: str) -> None:
        self._link.write(text.encode(errors="replace"))

    def colour_cursor(self, colour: Rgb | None) -> None:
        """Sets the cursor's colour. None restores the terminal's own."""
        if colour != self._cursor_colour:
            self._cursor_colour = colour
            self.write(f"\x1b]12;#{bytes(colour).hex()}\x1b\\" if colour else "\x1b]112\x1b\\")

    def textual_frame(self, text: str) -> None:
        more, state = self.painter.after_textual() if self.painter else ("", None)
        erased = self.overlay.before_textual(text) if self.overlay else ""
        self.frame(erased + text + more, state or CursorState())

    def frame(self, text: str, state: CursorState) -> None:
        before, self._cursor_state = self._cursor_state, state
        if not text and state == before:
            return
        large = len(text) > _SMALL_WRITE
        shown = before.cursor is not None
        if shown and (large or state.cursor is None):
            text, shown = "\x1b[?25l" + text, False
        if state.cursor:
            text += f"\x1b[{state.cursor[1] + 1};{state.cursor[0] + 1}H"
            text += "" if shown else "\x1b[?25h"
        if state.shape != before.shape:
            text += f"\x1b[{state.shape} q"
        if state.hover != before.hover:
            text += "\x1b[?1003h" if state.hover else "\x1b[?1003l\x1b[?1002h"
        if large and self._synchronizes:
            text = f"\x1b[?2026h{text}\x1b[?2026l"
        self._unreceipted += len(text)
        if self._unreceipted > _BYTES_PER_RECEIPT and self._round_trip is not None:
            text += _RECEIPT_WANTED
            self._in_flight.append(time.monotonic())
            self._unreceipted = 0
        self.write(text)

    def is_behind(self, *, urgent: bool) -> bool:
        """Whether to skip a frame. None is queued, so that a key's echo never waits behind many."""
        if self._link.backlog:
            return True
        if self._round_trip is None or not self._in_flight:
            return False
        if time.monotonic() - self._in_flight[0] > _RECEIPT_SECONDS:
            self._in_flight.popleft()
        room = min(1 + int(self._round_trip / _FRAME_SECONDS), _MOST_IN_FLIGHT)
        return len(self._in_flight) >= room + 2 * urgent

    async def catch_up(self) -> None:
        """Waits for pending replies, which would otherwise be typed into the user's shell."""
        if self._round_trip is not None and self._in_flight:
            self._caught_up.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), _RECEIPT_SECONDS)

    def notify(self, text: str) -> None:
        """A desktop notification where the terminal has them, and its bell everywhere."""
        if (now := time.monotonic()) - self._notified_at > _NOTIFY_SECONDS:
            self._notified_at = now
            like_rxvt = self._link.environment.get("TERM", "").startswith(("rxvt", "foot"))
            start = "777;notify;Sweepspace;" if like_rxvt else "9;Sweepspace: "
            self.write(f"\x1b]{start}{one_line(text)[:200]}\x1b\\\a")

    def set_title(self, text: str) -> None:
        self.write(f"\x1b]2;{one_line(text)[:200]}\x1b\\")

    def take_reply(self, reply: str) -> None:
        if reply == RECEIPT and self._in_flight:
            took = (now := time.monotonic()) - self._in_flight.popleft()
            self._round_trip = min(took, self._round_trip or took)
            self.last_frame = (now, took - self._round_trip)
            if not self._in_flight:
                self._caught_up.set()
        elif reply in ("\x1b[I", "\x1b[O"):
            self.focused = reply == "\x1b[I"
        elif reply in ("\x1b[?2026;1$y", "\x1b[?2026;2$y"):
            self._synchronizes = True
        elif color := _COLOR.match(reply):
            self.colors[color[1]] = (int(color[2], 16), int(color[3], 16), int(color[4], 16))
        elif re.match(r"\x1bP1\$r.*48[:;]2[:;].*1[:;]2[:;]3m", reply):
            self.depth = "truecolor"
            self._on_true_colour()
        else:
            self.graphics.take_reply(reply)
            if self.overlay:
                self.overlay.check()
        if self.painter:
            self.painter.terminal_changed()
