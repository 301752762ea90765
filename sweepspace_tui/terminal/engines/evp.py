"""The engine on Windows."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import evp

from sweepspace_tui.terminal import engines
from sweepspace_tui.terminal.cells import ATTRIBUTES, Cursor, Row, Sgr, make_sgr
from sweepspace_tui.terminal.engines import Colors
from sweepspace_tui.terminal.keys import Key

# The title, with which output could type into the program, and a yes to images (never shown).
_WITHHELD_REPLIES = (b"\x1b]l", b"\x1b_G")
_AFTER_RESET = re.compile(rb"(?<=\x1bc)")
# The limit cannot change later, so it allows for a pane that is made wide.
_WIDE_PANE = 240
_MOST_LOOKS = 50_000


class EvpEngine:
    def __init__(
        self, size: tuple[int, int], reply: Callable[[bytes], None], bell: Callable[[], None]
    ) -> None:
        self._terminal = evp.Terminal(
            *size,
            max_scrollback_bytes=engines.scrollback_bytes(max(size[0], _WIDE_PANE)),
            on_write_pty=lambda data: None if data.startswith(_WITHHELD_REPLIES) else reply(data),
            on_bell=bell,
        )
        self._terminal.set_mode(engines.GRAPHEME_MODE, True)
        self._encoder = evp.KeyEncoder(self._terminal, macos_option_as_alt=evp.OptionAsAlt.TRUE)
        self._state = evp.RenderState(self._terminal)
        self._sgrs: list[Sgr] = []
        self._known: dict[int, tuple[object, Row]] = {}
        self._cursor = Cursor(0, 0, True)
        self.resize(size)

    def feed(self, data: bytes) -> None:
        for part in _AFTER_RESET.split(data) if b"\x1bc" in data else [data]:
            self._terminal.feed(part)
            if part.endswith(b"\x1bc"):
                self._terminal.set_mode(engines.GRAPHEME_MODE, True)

    def size(self) -> tuple[int, int]:
        columns, rows = self._terminal.size()
        return columns, rows

    def resize(self, size: tuple[int, int]) -> None:
        width, height = engines.CELL_PIXELS
        self._terminal.resize(*size, cell_width=width, cell_height=height)

    def mode(self, number: int) -> bool:
        return bool(self._terminal.mode(number))

    def set_colors(self, colors: Colors) -> None:
        self._terminal.set_default_colors(colors.foreground, colors.background)
        self._terminal.set_default_palette(colors.palette)

    def frame(self) -> tuple[Sequence[Row], Cursor]:
        if len(self._sgrs) > _MOST_LOOKS:
            # A render state never forgets a style, and a terminal has only one at a time.
            del self._state
            self._state, self._sgrs, self._known = evp.RenderState(self._terminal), [], {}
        frame = self._state.frame()
        sources = self._rows_of(frame)
        self._known = {
            id(source): self._known.get(id(source)) or (source, _row(source, self._sgrs))
            for source in sources
        }
        x, y, _ = frame.cursor or self._cursor
        self._cursor = Cursor(x, y, frame.cursor is not None)
        return [self._known[id(source)][1] for source in sources], self._cursor

    def freeze(self) -> tuple[int, Callable[[int], Row]]:
        screen, _ = self.frame()
        past, sgrs = self._rows_of(self._state.history()), self._sgrs

        def row(index: int) -> Row:
            return _row(past[index], sgrs) if index < len(past) else screen[index - len(past)]

        return len(past) + len(screen), row

    def text(self, *, unwrap: bool) -> str:
        return str(evp.Formatter(self._terminal, unwrap=unwrap).format())

    def spells_out_text(self) -> bool:
        return self.encode_key(Key.typing("a")) != b"a"

    def encode_key(self, key: Key) -> bytes:
        held, consumed = engines.key_mods(key)
        return bytes(
            self._encoder.encode(
                evp.Key.__members__.get(engines.key_name(key), evp.Key.UNIDENTIFIED),
                mods=evp.Mods(held),
                consumed_mods=evp.Mods(consumed),
                text=key.text or None,
                unshifted_codepoint=key.name if key.text else None,
            )
        )

    def _rows_of(self, delivery: Any) -> Sequence[Any]:
        for style in delivery.new_styles:
            colors = (style.foreground, style.background, style.underline_color)
            flags = [getattr(style, name) for name in ATTRIBUTES]
            self._sgrs.append(make_sgr(flags, style.underline, colors))
        return tuple(delivery.rows)


def _row(source: Any, sgrs: list[Sgr]) -> Row:
    cells = source.graphemes
    if source.widths[-1] == 2:
        # Narrowing the alternate screen can cut a wide character in half.
        cells = (*cells[:-1], " ")
    return Row.of(cells, list(map(sgrs.__getitem__, source.styles)))
