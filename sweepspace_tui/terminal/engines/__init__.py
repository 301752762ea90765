"""Ghostty's terminal engine, behind one interface. Its two builds cover different systems."""

import sys
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, Protocol

from sweepspace_tui.terminal.cells import Cursor, Row
from sweepspace_tui.terminal.keys import ALT, CTRL, SHIFT, SUPER, Key

Rgb = tuple[int, int, int]

CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
GRAPHEME_MODE = 2027
CELL_PIXELS = (8, 16)
SCROLLBACK_LINES = 10_000


class Colors(NamedTuple):
    """What a program is told when it asks. The defaults are xterm's."""

    foreground: Rgb = (229, 229, 229)
    background: Rgb = (0, 0, 0)
    sixteen: bytes = bytes.fromhex(
        "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5"
        "7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff"
    )

    @property
    def palette(self) -> bytes:
        """Red, green and blue for each of the 256."""
        cube = (level for color in product(CUBE_LEVELS, repeat=3) for level in color)
        greys = (level for level in range(8, 239, 10) for _ in "rgb")
        return self.sixteen + bytes(cube) + bytes(greys)


class TerminalEngine(Protocol):
    def __init__(
        self, size: tuple[int, int], reply: Callable[[bytes], None], bell: Callable[[], None]
    ) -> None: ...

    def feed(self, data: bytes) -> None: ...

    def size(self) -> tuple[int, int]: ...

    def resize(self, size: tuple[int, int]) -> None: ...

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""

    def set_colors(self, colors: Colors) -> None: ...

    def frame(self) -> tuple[Sequence[Row], Cursor]:
        """A row that has not changed is the same object as in the last frame."""

    def freeze(self) -> tuple[int, Callable[[int], Row]]:
        """A copy of the scrollback and the screen: the number of rows, and how to read one."""

    def text(self, *, unwrap: bool) -> str:
        """The scrollback and the screen, without the blank rows at the end."""

    def spells_out_text(self) -> bool:
        """Whether the program asked for even plain letters as escape sequences."""

    def encode_key(self, key: Key) -> bytes:
        """The bytes for a key under the keyboard modes that the program has set."""


def engine_for_this_system() -> type[TerminalEngine]:
    if sys.platform == "win32":
        from sweepspace_tui.terminal.engines.evp import EvpEngine

        return EvpEngine
    from sweepspace_tui.terminal.engines.pyghostty import PyghosttyEngine

    return PyghosttyEngine


def scrollback_bytes(columns: int) -> int:
    """The scrollback limit in bytes. A limit in lines would make Ghostty four times slower."""
    return (SCROLLBACK_LINES + 1000) * (columns + 2) * 9


def key_name(key: Key) -> str:
    """Ghostty's name for a key. One that types is known by its text."""
    if key.text:
        return "UNIDENTIFIED"
    return ("arrow_" * (key.name in ("up", "down", "left", "right")) + key.name).upper()


def key_mods(key: Key) -> tuple[int, int]:
    """Ghostty's bits for the modifiers that are held, and for those that went into the text."""
    held = sum(1 << bit for bit, mod in enumerate((SHIFT, CTRL, ALT, SUPER)) if key.mods & mod)
    return held, held if key.types and key.text != key.name else 0
