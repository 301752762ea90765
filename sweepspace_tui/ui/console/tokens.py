"""Splits what the outer terminal sends into keys, text, pastes, mouse reports and replies."""

import codecs
import re
from typing import Literal, NamedTuple

from sweepspace_tui.terminal.keys import ALT, CTRL, SHIFT, Key, Mouse


class Text(NamedTuple):
    text: str


class Paste(NamedTuple):
    text: str


class TerminalReply(NamedTuple):
    """The terminal's answer to a query, or a change of focus."""

    text: str


Token = Key | Text | Paste | Mouse | TerminalReply

RECEIPT = "\x1b[0n"
"""The terminal's status reply: it has processed all that was written before the query."""

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f\x7f-\x9f]+)"
    r"|\x1b\[M(?P<old_mouse>...)"
    r"|\x1b\[\[(?P<console_key>[A-E])"
    r"|\x1b(?:\[(?!M|\[)|O)(?P<parameters>[0-?]*)(?P<final>[ -/]*[@-~])"
    r"|(?P<string>\x1b(?:\]\d|P[01>!]|_G)[^\x07\x1b]*)(?:\x07|\x1b\\)",
    re.DOTALL,
)
_BEGINNING = re.compile(
    r"\x1b(?:\[(?:M.?.?|\[|[0-?]*[ -/]*)|O\d*|[\]P_]|(?:\]\d|P[01>!]|_G)[^\x07\x1b]*\x1b?)?",
    re.DOTALL,
)
_NUMBERS = re.compile(r"(?:\d{0,7}[;:])*\d{0,7}")
_MOUSE = re.compile(r"<(\d{1,3});(-?\d{1,5});(-?\d{1,5})")

_BY_CODE = {9: "tab", 13: "enter", 27: "escape", 127: "backspace"}
_BY_LETTER = {
    "A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end",
    "P": "f1", "Q": "f2", "R": "f3", "S": "f4", "M": "enter",
}  # fmt: skip
_F_KEYS = (11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34)
_BY_NUMBER = {
    1: "home", 2: "insert", 3: "delete", 4: "end", 5: "page_up", 6: "page_down",
    7: "home", 8: "end",
    **{code: f"f{number}" for number, code in enumerate(_F_KEYS, 1)},
}  # fmt: skip
# The kitty protocol numbers keys without a character from the private use area.
_PRIVATE = range(57344, 57455)
_KEYPAD = (
    *"0123456789./*-+", "enter", "=", ",", "left", "right", "up", "down",
    "page_up", "page_down", "home", "end", "insert", "delete",
)  # fmt: skip
_BY_PRIVATE_CODE = dict(enumerate(_KEYPAD, 57399)) | {57376 + n: f"f{13 + n}" for n in range(13)}
_RELEASE = 3


class Tokeniser:
    """Any bytes at all are fine. What is no key, such as a key's release, gives no token."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._rest = ""
        self._pasted: list[str] | None = None

    @property
    def patience(self) -> float | None:
        """How many seconds to wait for the rest of a sequence before calling `give_up`."""
        if self._pasted is not None:
            return 10
        return (0.03 if len(self._rest) <= 2 else 1) if self._rest else None

    def feed(self, data: bytes) -> list[Token]:
        if data == b"\x1b" and self.patience is None:
            # A terminal sends a sequence in one piece, so this is the Esc key.
            return [Key("escape")]
        return self._split(self._rest + self._decoder.decode(data), more_to_come=True)

    def give_up(self) -> list[Token]:
        if self._pasted is not None:
            return self._split(self._rest + _PASTE_END, more_to_come=False)
        return self._split(self._rest, more_to_come=False)

    def _split(self, text: str, *, more_to_come: bool) -> list[Token]:
        tokens: list[Token | None] = []
        at = 0
        while at < len(text):
            if self._pasted is not None:
                end = text.find(_PASTE_END, at)
                if end < 0:
                    keep = max(at, len(text) - len(_PASTE_END))
                    self._pasted.append(text[at:keep])
                    at = keep
                    break
                # A terminal that sends a long paste in pieces may answer between them.
                pieces = ("".join(self._pasted) + text[at:end]).split(RECEIPT)
                tokens += [TerminalReply(RECEIPT)] * (len(pieces) - 1) + [Paste("".join(pieces))]
                self._pasted, at = None, end + len(_PASTE_END)
            elif text.startswith(_PASTE_START, at):
                self._pasted, at = [], at + len(_PASTE_START)
            elif found := _TOKEN.match(text, at):
                tokens.append(_token(found))
                at = found.end()
            elif more_to_come and _BEGINNING.fullmatch(text, at):
                break
            elif text[at] == "\x1b" and text[at + 1 : at + 2] not in ("", "\x1b"):
                key = _character(text[at + 1], ALT)
                tokens.append(key and key._replace(after_escape=True))
                at += 2
            else:
                tokens.append(_character(text[at], 0))
                at += 1
        self._rest = text[at:]
        return [token for token in tokens if token is not None]


def _token(found: re.Match[str]) -> Token | None:
    if found["text"]:
        return Text(found["text"])
    if found["string"]:
        return TerminalReply(found["string"])
    if found["console_key"]:
        return Key(f"f{ord(found['console_key']) - 64}")
    if found["old_mouse"]:
        code, x, y = (ord(character) - 32 for character in found["old_mouse"])
        return _mouse(code, x, y, released=code & 99 == 3)
    parameters, final = found["parameters"], found["final"]
    if final in "Mm" and (mouse := _MOUSE.fullmatch(parameters)):
        return _mouse(int(mouse[1]), int(mouse[2]), int(mouse[3]), released=final == "m")
    if _NUMBERS.fullmatch(parameters) and (final in _BY_LETTER or final in "Zu~"):
        fields = [[int(part or 0) for part in field.split(":")] for field in parameters.split(";")]
        if found[0][1] == "O" and len(fields) == 1:
            fields.insert(0, [1])
        return _sequence(final, *[*fields, [0], [0]][:3])
    return TerminalReply(found[0])


def _sequence(final: str, codes: list[int], state: list[int], extra: list[int]) -> Token | None:
    if state[1:2] == [_RELEASE]:
        return None
    mods = max(state[0] - 1, 0) & 15
    if final == "u":
        text = "".join(map(chr, filter(_is_character, extra)))
        if text and not mods & ~SHIFT:
            return Text(text)
        return _coded(*[*codes, 0, 0][:3], mods=mods)
    if final == "~":
        if codes[0] == 27:
            return _coded(extra[0], 0, 0, mods=mods)
        return Key(_BY_NUMBER[codes[0]], mods) if codes[0] in _BY_NUMBER else None
    if codes[0] > 1:
        return None
    return Key("tab", mods | SHIFT) if final == "Z" else Key(_BY_LETTER[final], mods)


def _coded(code: int, shifted: int, base: int, *, mods: int) -> Key | None:
    if code in _BY_CODE:
        return Key(_BY_CODE[code], mods)
    if code in _PRIVATE:
        name = _BY_PRIVATE_CODE.get(code)
        return Key(name, mods, name if len(name) == 1 else "") if name else None
    if mods & CTRL and code > 127 and base:
        # Ctrl+C is Ctrl+C on a Russian layout too.
        code, shifted = base, 0
    if not _is_character(code):
        return None
    key = Key.typing(chr(code), mods)
    if key.mods & SHIFT:
        return key._replace(text=chr(shifted) if _is_character(shifted) else key.text.upper())
    return key


def _character(character: str, mods: int) -> Key | None:
    code = ord(character)
    if code in _BY_CODE:
        return Key(_BY_CODE[code], mods)
    if code < 32:
        return Key.typing(chr(code + 64).lower() if code else " ", mods | CTRL)
    return Key.typing(character, mods) if _is_character(code) else None


def _is_character(code: int) -> bool:
    return 32 <= code < 127 or 160 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF


def _mouse(code: int, x: int, y: int, *, released: bool) -> Mouse:
    action: Literal["press", "release", "move"]
    action = "release" if released else "move" if code & 32 else "press"
    return Mouse(action, code & 0xC3, max(x - 1, 0), max(y - 1, 0), code >> 2 & 7)
