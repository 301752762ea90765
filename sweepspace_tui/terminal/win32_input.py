"""win32-input-mode (9001): console key records, for the keys that plain bytes cannot spell.

ConPTY asks for it at every start, so the request says nothing about the program in the pane.
"""

from typing import Literal

from sweepspace_tui.terminal.keys import ALT, CTRL, SHIFT, Key

ShiftEnter = Literal["record", "ctrl+j"]

_KEY_STATES = {SHIFT: 16, CTRL: 8, ALT: 2}
# Virtual-key and scan codes.
_ENTER, _ESCAPE, _ANY_KEY = "13;28", "27;1", "0;0"
_START_SEQUENCES = (b"[", b"]", b"O", b"P", b"X", b"^", b"_")


class Win32Input:
    def __init__(self) -> None:
        self.requested = False
        self.shift_enter: ShiftEnter = "record"
        self._sent_a_record = False

    def encode(self, key: Key) -> bytes | None:
        """None for a key that its classic bytes spell well enough."""
        if not (self.requested and key.name == "enter" and key.mods & (SHIFT | CTRL)):
            return None
        if self.shift_enter == "ctrl+j":
            return b"\n"
        self._sent_a_record = True
        return _press(_ENTER, 10 if key.mods & CTRL else 13, key.mods)

    def unambiguous(self, data: bytes) -> bytes:
        """After one record, ConPTY holds back what may start a sequence, even a lone Esc."""
        if self._sent_a_record and self.requested:
            if data == b"\x1b":
                return _press(_ESCAPE, 27, 0)
            if len(data) == 2 and data[0] == 0x1B and data[1:] in _START_SEQUENCES:
                return _press(_ANY_KEY, data[1], ALT)
        return data


def _press(codes: str, character: int, mods: int) -> bytes:
    state = sum(bit for mod, bit in _KEY_STATES.items() if mods & mod)
    return "".join(f"\x1b[{codes};{character};{down};{state};1_" for down in (1, 0)).encode()
