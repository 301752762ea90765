"""The engine on Linux and macOS."""

import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_size_t, c_uint16, c_uint64, c_void_p, create_string_buffer, sizeof
from functools import lru_cache

from sweepspace_tui.terminal import engines
from sweepspace_tui.terminal.cells import Cursor, Row
from sweepspace_tui.terminal.engines import Colors
from sweepspace_tui.terminal.engines import libghostty as c
from sweepspace_tui.terminal.engines.libghostty import check, create, enum, lib
from sweepspace_tui.terminal.engines.libghostty_rows import RowReader
from sweepspace_tui.terminal.keys import Key

_OPTION = enum("TerminalOption")
_DATA = enum("TerminalData")
_KEYS = enum("Key")
_PRESS = enum("KeyAction")["PRESS"]
_TO_ROW = enum("TerminalScrollViewportTag")["ROW"]
_REPORT_ALL_KEYS = 8
_OPTION_AS_ALT = enum("KeyEncoderOption")["MACOS_OPTION_AS_ALT"]


class PyghosttyEngine:
    def __init__(
        self, size: tuple[int, int], reply: Callable[[bytes], None], bell: Callable[[], None]
    ) -> None:
        self._terminal = create(lib.ghostty_terminal_new, *size)
        self._encoder = create(lib.ghostty_key_encoder_new)
        self._event = create(lib.ghostty_key_event_new)
        weakref.finalize(self, lib.ghostty_terminal_free, self._terminal)
        weakref.finalize(self, lib.ghostty_key_encoder_free, self._encoder)
        weakref.finalize(self, lib.ghostty_key_event_free, self._event)
        self._reader = RowReader(self._terminal)
        self._reply = c.Reply(lambda _terminal, _data, text, length: reply(text[:length]))
        self._bell = c.Bell(lambda _terminal, _data: bell())
        self._set("WRITE_PTY", self._reply)
        self._set("BELL", self._bell)
        self._set("SCROLLBACK_MAX_LINES", None)
        self._set("KITTY_IMAGE_STORAGE_LIMIT", byref(c_uint64(0)))
        self._set("MODE_DEFAULT", byref(c.TerminalModeConfig(engines.GRAPHEME_MODE, True)))
        # Room for answers. Making it at each call would take longer than the call.
        self._mode, self._flags = c.TerminalModeConfig(), c_uint16()
        self._mode_at, self._flags_at = byref(self._mode), byref(self._flags)
        self._widest = 0
        self.resize(size)

    def feed(self, data: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._terminal, data, c_size_t(len(data)))

    def size(self) -> tuple[int, int]:
        columns, rows = c_uint16(), c_uint16()
        lib.ghostty_terminal_get(self._terminal, _DATA["COLS"], byref(columns))
        lib.ghostty_terminal_get(self._terminal, _DATA["ROWS"], byref(rows))
        return columns.value, rows.value

    def resize(self, size: tuple[int, int]) -> None:
        # The limit never shrinks: a pane made narrow for a moment keeps its history.
        self._widest, self._height = max(self._widest, size[0]), size[1]
        self._set("SCROLLBACK_MAX_BYTES", byref(c_size_t(engines.scrollback_bytes(self._widest))))
        check(lib.ghostty_terminal_resize(self._terminal, *size, *engines.CELL_PIXELS))

    def mode(self, number: int) -> bool:
        self._mode.mode = number
        lib.ghostty_terminal_get(self._terminal, _DATA["MODE"], self._mode_at)
        return bool(self._mode.value)

    def set_colors(self, colors: Colors) -> None:
        self._set("COLOR_FOREGROUND", bytes(colors.foreground))
        self._set("COLOR_BACKGROUND", bytes(colors.background))
        self._set("COLOR_PALETTE", colors.palette)

    def frame(self) -> tuple[Sequence[Row], Cursor]:
        return self._reader.read(self._height), self._reader.cursor()

    def freeze(self) -> tuple[int, Callable[[int], Row]]:
        copy = _Copy(c.take_bytes(lib.ghostty_snapshot_encode_alloc, self._terminal), self._height)
        return copy.length, copy.row

    def text(self, *, unwrap: bool) -> str:
        options = c.FormatterTerminalOptions(sizeof(c.FormatterTerminalOptions), unwrap=unwrap)
        formatter = create(lib.ghostty_formatter_terminal_new, self._terminal, options)
        try:
            return c.take_bytes(lib.ghostty_formatter_format_alloc, formatter).decode()
        finally:
            lib.ghostty_formatter_free(formatter)

    def spells_out_text(self) -> bool:
        lib.ghostty_terminal_get(self._terminal, _DATA["KITTY_KEYBOARD_FLAGS"], self._flags_at)
        return bool(self._flags.value & _REPORT_ALL_KEYS)

    def encode_key(self, key: Key) -> bytes:
        event, text = self._event, key.text.encode()
        held, consumed = engines.key_mods(key)
        lib.ghostty_key_encoder_setopt_from_terminal(self._encoder, self._terminal)
        lib.ghostty_key_encoder_setopt(self._encoder, _OPTION_AS_ALT, byref(c_uint64(1)))
        lib.ghostty_key_event_set_action(event, _PRESS)
        lib.ghostty_key_event_set_key(event, _KEYS.get(engines.key_name(key), 0))
        lib.ghostty_key_event_set_mods(event, held)
        lib.ghostty_key_event_set_consumed_mods(event, consumed)
        lib.ghostty_key_event_set_utf8(event, text, c_size_t(len(text)))
        lib.ghostty_key_event_set_unshifted_codepoint(event, ord(key.name) if text else 0)
        room = 64 + 8 * len(text)
        result, length = create_string_buffer(room), c_size_t()
        lib.ghostty_key_encoder_encode(self._encoder, event, result, c_size_t(room), byref(length))
        return result.raw[: length.value]

    def _set(self, option: str, value: object) -> None:
        check(lib.ghostty_terminal_set(self._terminal, _OPTION[option], value))


class _Copy:
    """A second terminal made from a snapshot, read one screen at a time."""

    def __init__(self, snapshot: bytes, height: int) -> None:
        self._terminal = c_void_p()
        decoder = create(lib.ghostty_snapshot_decoder_new_buf, snapshot, c_size_t(len(snapshot)))
        try:
            check(lib.ghostty_snapshot_decoder_decode(decoder, byref(self._terminal)))
        finally:
            lib.ghostty_snapshot_decoder_free(decoder)
        weakref.finalize(self, lib.ghostty_terminal_free, self._terminal)
        total = c_size_t()
        lib.ghostty_terminal_get(self._terminal, _DATA["TOTAL_ROWS"], byref(total))
        self.length = total.value
        self._height = height
        terminal, reader = self._terminal, RowReader(self._terminal)

        @lru_cache(8)
        def screen_from(top: int) -> Sequence[Row]:
            lib.ghostty_terminal_scroll_viewport(
                terminal, c.TerminalScrollViewport(_TO_ROW, (top,))
            )
            return reader.read(height)

        self._screen_from = screen_from

    def row(self, index: int) -> Row:
        top = min(index - index % self._height, self.length - self._height)
        return self._screen_from(top)[index - top]
