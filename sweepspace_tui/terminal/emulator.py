"""One terminal, without a process: bytes from the program in, a screen and its input out."""

import re
from collections.abc import Callable, Sequence

from sweepspace_tui.terminal.cells import Cursor, Row
from sweepspace_tui.terminal.engines import (
    CELL_PIXELS,
    Colors,
    TerminalEngine,
    engine_for_this_system,
)
from sweepspace_tui.terminal.history import ScreenHistory
from sweepspace_tui.terminal.keys import ALT, Key, Mouse, classic_bytes, mouse_bytes
from sweepspace_tui.terminal.reports import ProgramReports, decoded
from sweepspace_tui.terminal.win32_input import Win32Input

LONGEST_COMMAND = 1024 * 1024

# What one build of the engine drops or neither answers, so that both behave alike.
_WATCHED = re.compile(
    rb"\x1b(?:\](0|2|9|52|777|7501);([^\x07\x1b]*)(?:\x07|\x1b\\)"
    rb"|\[(\d? q|1[468]t|\?996n|\?9001[hl])|c)"
)
_BEGUN = re.compile(rb"\x1b(?:\[[0-?]{0,32} ?|\][^\x07\x1b]*\x1b?)?")
_END_OF_COMMAND = re.compile(rb"[\x07\x1b]")
_CONEMU_COMMAND = re.compile(r"\d+(;|$)")
_UNPASTEABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f\x9b]|\x1b(?=\\[20[01]~)")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_ESCAPE, _ALT_ENTER = Key("escape"), Key("enter", ALT)


class Emulator:
    def __init__(
        self,
        size: tuple[int, int],
        reply: Callable[[bytes], None],
        copy: Callable[[str], None],
        engine: type[TerminalEngine] | None = None,
    ) -> None:
        """`copy` gets what the program puts on the clipboard. It can never read it back."""
        reports = self.reports = ProgramReports()
        self.size = size
        self.cursor_shape = 0
        """As in `CSI n SP q`; 0 is the user's own."""
        self.win32_input = Win32Input()
        self._reply, self._copy = reply, copy
        self._engine = (engine or engine_for_this_system())(
            size, reply, lambda: setattr(reports, "rang", True)
        )
        self._colors = Colors()
        self._engine.set_colors(self._colors)
        self._unfinished = b""
        self._skipping = False

    def feed(self, data: bytes) -> None:
        if self._skipping:
            if not (end := _END_OF_COMMAND.search(data)):
                return
            self._skipping, data = False, data[end.start() :]
        if self._unfinished or b"\x1b" in data:
            self._feed_and_watch(data)
        else:
            self._engine.feed(data)

    def resize(self, size: tuple[int, int]) -> None:
        self.size = size
        self._engine.resize(size)

    def set_colors(self, colors: Colors) -> None:
        if colors != self._colors:
            self._colors = colors
            self._engine.set_colors(colors)
            if self._engine.mode(2031):
                self._answer(b"?996n")

    def frame(self) -> tuple[Sequence[Row], Cursor]:
        return self._engine.frame()

    def text(self, scrollback: bool = False) -> str:
        """One line a row, without the blank rows at the end."""
        if scrollback:
            lines = self._engine.text(unwrap=False).split("\n")
        else:
            lines = ["".join(row.cells) for row in self.frame()[0]]
        return "\n".join(line.rstrip(" ") for line in lines).rstrip("\n")

    def holds(self, text: str) -> bool:
        """Whether `text` is on the screen or in the scrollback, even where it wrapped."""
        return text in self.unwrapped() or text in self.text()

    def unwrapped(self) -> str:
        """The scrollback and the screen, with each wrapped line whole."""
        return self._engine.text(unwrap=True)

    def history(self) -> ScreenHistory:
        length, row = self._engine.freeze()
        return ScreenHistory(length, row, self._engine.text(unwrap=False), self.unwrapped())

    @property
    def mid_update(self) -> bool:
        """The program asked for its screen not to be shown until it has finished drawing."""
        return self._engine.mode(2026)

    @property
    def wants_mouse(self) -> bool:
        return any(map(self._engine.mode, (1000, 1002, 1003, 9)))

    @property
    def wants_hover(self) -> bool:
        return self._engine.mode(1003)

    @property
    def on_alternate_screen(self) -> bool:
        return any(map(self._engine.mode, (1049, 1047, 47)))

    def encode_key(self, key: Key) -> bytes:
        # The engine tracks the keyboard protocols, and shows which is on by how it spells a key.
        # With none, it would still send sequences that a shell prints, such as for Shift+Enter.
        # Under xterm's, Esc and a quick `:` in vim must not become Alt+:.
        probe, classic_probe = (_ESCAPE, b"\x1b") if key.after_escape else (_ALT_ENTER, b"\x1b\r")
        classic = classic_bytes(key)
        if classic is not None and self._engine.encode_key(probe) == classic_probe:
            return self.win32_input.encode(key) or classic
        return self._engine.encode_key(key)

    def encode_text(self, text: str) -> bytes:
        if not self._engine.spells_out_text():
            return text.encode()
        return b"".join(self._engine.encode_key(Key.typing(character)) for character in text)

    @property
    def brackets_pastes(self) -> bool:
        """Whether bracketed paste is on. Without it, a pasted newline looks like Enter."""
        return self._engine.mode(2004)

    def encode_paste(self, text: str) -> bytes:
        if self.brackets_pastes:
            return b"\x1b[200~" + _UNPASTEABLE.sub(" ", text).encode() + b"\x1b[201~"
        return _CONTROLS.sub(" ", text).replace("\r\n", "\r").replace("\n", "\r").encode()

    def encode_mouse(self, mouse: Mouse) -> bytes:
        mode = self._engine.mode
        if mouse.action == "move":
            wanted = mode(1003) or (mode(1002) and mouse.button != 3)
        else:
            wanted = any(map(mode, (1000, 1002, 1003))) or (mode(9) and mouse.action == "press")
        if wanted and mode(1016):
            mouse = mouse._replace(x=mouse.x * CELL_PIXELS[0], y=mouse.y * CELL_PIXELS[1])
        return mouse_bytes(mouse, sgr=mode(1006) or mode(1016)) if wanted else b""

    def encode_focus(self, focused: bool) -> bytes:
        return (b"\x1b[I" if focused else b"\x1b[O") if self._engine.mode(1004) else b""

    def _feed_and_watch(self, data: bytes) -> None:
        """Feeds the engine up to each watched sequence, so that replies keep their order."""
        fed = len(self._unfinished)
        data = self._unfinished + data
        seen = 0
        for found in _WATCHED.finditer(data):
            self._engine.feed(data[fed : found.end()])
            fed = seen = found.end()
            if found[1]:
                self._obey(found[1], found[2].decode(errors="replace"))
            elif found[3] in (b"?9001h", b"?9001l"):
                self.win32_input.requested = found[3].endswith(b"h")
            elif found[3]:
                self._answer(found[3])
            else:
                self.cursor_shape = 0
                self.reports.forget_status()
        self._engine.feed(data[fed:])
        self._unfinished = _unfinished(data, seen)
        if len(self._unfinished) > LONGEST_COMMAND:
            self._unfinished, self._skipping = b"", True
        if self._engine.size() != self.size:
            # The program switched to 80 or 132 columns. The pane's size is the user's.
            self._engine.resize(self.size)

    def _obey(self, number: bytes, text: str) -> None:
        if number == b"7501":
            if text == "?":
                self._reply(b"\x1b]7501;?\x1b\\")
            else:
                self.reports.take_status(text)
        elif number == b"52":
            if copied := decoded(text.partition(";")[2]):
                self._copy(copied)
        elif number == b"777":
            if text.startswith("notify;"):
                self.reports.take_notification(text.removeprefix("notify;").replace(";", ": ", 1))
        elif number == b"9":
            if not _CONEMU_COMMAND.match(text):
                self.reports.take_notification(text)
        else:
            self.reports.take_title(text)

    def _answer(self, request: bytes) -> None:
        if request.endswith(b"q"):
            self.cursor_shape = int(request[:-2] or 0)
            return
        (columns, rows), (width, height) = self.size, CELL_PIXELS
        answers = {
            b"14t": f"4;{rows * height};{columns * width}t",
            b"16t": f"6;{height};{width}t",
            b"18t": f"8;{rows};{columns}t",
            b"?996n": f"?997;{1 if sum(self._colors[1]) < sum(self._colors[0]) else 2}n",
        }
        self._reply(f"\x1b[{answers[request]}".encode())


def _unfinished(data: bytes, start: int) -> bytes:
    """The end of `data`, if the next read could make a watched sequence of it."""
    at = data.rfind(b"\x1b", start, len(data) - 1)
    if at >= 0 and _BEGUN.fullmatch(data, at):
        return data[at:]
    return b"\x1b" if data.endswith(b"\x1b") else b""
