"""Types on the display, and says where the keys go, over one lasting connection to it.

xdotool would take a process for each key. It also binds a character that has no key for only a
moment, so a busy program that looks it up later gets nothing.
"""

import ctypes
import threading
import time
from ctypes import POINTER, byref, c_char_p, c_int, c_ulong, c_void_p

from sweepspace_tui.sandbox.containers.frames import Refused

_NAMED = {"\n": 0xFF0D, "\t": 0xFF09}
_SHIFT = 0xFFE1
_UNICODE = 0x1000000
_CATCH_UP_SECONDS = 1.0
"""X says nothing of when a program has read the keys that are about to be bound anew."""
# Xlib would end the process when a window goes while it is asked about.
_IGNORE = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda *_: 0)


class Keyboard:
    def __init__(self) -> None:
        self._x, self._test = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = c_void_p
        self._x.XGetKeyboardMapping.restype = POINTER(c_ulong)
        self._x.XSetErrorHandler(_IGNORE)
        self._display = c_void_p(self._x.XOpenDisplay(None))
        if not self._display:
            raise Refused("Its display does not answer.")
        self._turn = threading.Lock()
        self._keys: dict[int, tuple[int, bool]] = {}
        """The code of each symbol, and whether it takes Shift."""
        self._spare: list[int] = []
        self._lent: dict[int, tuple[int, bool]] = {}
        self._typed_at = 0.0
        self._read_layout()

    def type_text(self, text: str) -> None:
        with self._turn:
            for character in text:
                if symbol := _symbol(character):
                    code, shifted = self._keys.get(symbol) or self._lend(symbol)
                    held = [self._keys[_SHIFT][0]] * shifted + [code]
                    for is_down, codes in ((True, held), (False, held[::-1])):
                        for each in codes:
                            self._test.XTestFakeKeyEvent(self._display, each, is_down, c_ulong(0))
                    self._typed_at = time.monotonic()
            self._x.XSync(self._display, False)

    def front_window(self) -> str:
        """`browser`, `terminal` or `other`."""
        window, names = c_ulong(), (c_void_p * 2)()
        with self._turn:
            self._x.XGetInputFocus(self._display, byref(window), byref(c_int()))
            if not self._x.XGetClassHint(self._display, window, names):
                return "other"
            kind = (c_char_p(names[1]).value or b"").lower()
            for name in names:
                self._x.XFree(c_void_p(name))
        return "terminal" if b"xterm" in kind else "browser" if b"chromium" in kind else "other"

    def _read_layout(self) -> None:
        first, last, width = c_int(), c_int(), c_int()
        self._x.XDisplayKeycodes(self._display, byref(first), byref(last))
        codes = range(first.value, last.value + 1)
        table = self._x.XGetKeyboardMapping(self._display, first, len(codes), byref(width))
        for at, code in enumerate(codes):
            plain, shifted = table[at * width.value : at * width.value + 2]
            self._keys.setdefault(plain, (code, False))
            self._keys.setdefault(shifted, (code, True))
            # Chromium takes the first code for no key at all.
            if at and not (plain or shifted):
                self._spare.append(code)
        self._x.XFree(table)

    def _lend(self, symbol: int) -> tuple[int, bool]:
        """Binds a spare key to the symbol. It stays bound until all spare keys are in use."""
        if symbol not in self._lent:
            if len(self._lent) == len(self._spare):
                self._x.XSync(self._display, False)
                time.sleep(max(0, self._typed_at + _CATCH_UP_SECONDS - time.monotonic()))
                self._lent.clear()
            code = self._spare[len(self._lent)]
            self._x.XChangeKeyboardMapping(self._display, code, 2, (c_ulong * 2)(symbol, symbol), 1)
            self._lent[symbol] = code, False
        return self._lent[symbol]


def _symbol(character: str) -> int:
    """The character's keysym, or 0 for a control character."""
    point = ord(character)
    if point < 0x20 or 0x7F <= point < 0xA0:
        return _NAMED.get(character, 0)
    return point if point < 0x100 else _UNICODE + point
