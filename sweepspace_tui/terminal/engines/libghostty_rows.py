"""Reads a libghostty terminal's rows, a whole row at a time where it can."""

import re
import struct
import weakref
from codecs import utf_32_le_decode
from collections.abc import Sequence
from ctypes import (
    byref,
    c_bool,
    c_size_t,
    c_uint16,
    c_uint32,
    c_void_p,
    create_string_buffer,
    sizeof,
    string_at,
)
from functools import lru_cache
from itertools import groupby
from string import punctuation
from urllib.parse import quote

from sweepspace_tui.terminal.cells import (
    BACKGROUND,
    CONTROLS,
    Cursor,
    Row,
    Sgr,
    color_sgr,
    make_sgr,
)
from sweepspace_tui.terminal.engines.libghostty import CellsView, GridRef, Point, create, enum, lib

_STATE = enum("RenderStateData")
_ROW = enum("RenderStateRowData")
_CELL = enum("RenderStateRowCellsData")
_VIEWPORT = enum("PointTag")["VIEWPORT"]

# A cell is 64 bits. These are the places of its fields.
CONTENT, STYLE_ID, WIDE, HYPERLINK = 2, 26, 42, 45
_GRAPHEME, _PALETTE_FILL, _RGB_FILL = 1, 2, 3
_WIDE_TAIL = 2
STYLE = struct.Struct("<Q" + "I4x3B5x" * 3 + "8?i4x")
_LONGEST_LINK = 2048
_SAME = re.compile(r"(.)\1*", re.DOTALL)


class RowReader:
    def __init__(self, terminal: c_void_p) -> None:
        self._terminal = terminal
        self._state = create(lib.ghostty_render_state_new)
        self._rows = create(lib.ghostty_render_state_row_iterator_new)
        self._cells = create(lib.ghostty_render_state_row_cells_new)
        weakref.finalize(self, lib.ghostty_render_state_free, self._state)
        weakref.finalize(self, lib.ghostty_render_state_row_iterator_free, self._rows)
        weakref.finalize(self, lib.ghostty_render_state_row_cells_free, self._cells)
        self._view = CellsView()
        self._style = create_string_buffer(STYLE.size.to_bytes(8, "little"), STYLE.size)
        self._x, self._y, self._visible = c_uint16(), c_uint16(), c_bool()
        self._rows_at, self._view_at, self._y_at = map(byref, (self._rows, self._view, self._y))
        self._cursor_fields = (
            (_STATE["CURSOR_VIEWPORT_X"], byref(self._x)),
            (_STATE["CURSOR_VIEWPORT_Y"], self._y_at),
            (_STATE["CURSOR_VISIBLE"], byref(self._visible)),
        )
        self._known: list[Row] = []

    def read(self, height: int) -> Sequence[Row]:
        lib.ghostty_render_state_update(self._state, self._terminal)
        lib.ghostty_render_state_get(self._state, _STATE["ROW_ITERATOR"], self._rows_at)
        rows = self._known[:height]
        if len(rows) < height:
            rows += [Row.blank(1)] * (height - len(rows))
        while lib.ghostty_render_state_row_iterator_next_dirty(self._rows, self._y_at):
            y = self._y.value
            if (row := self._read_row(y)) != rows[y]:
                rows[y] = row
        lib.ghostty_render_state_clean(self._state)
        self._known = rows
        return rows

    def cursor(self) -> Cursor:
        self._x.value = self._y.value = 0
        for field, place in self._cursor_fields:
            lib.ghostty_render_state_get(self._state, field, place)
        return Cursor(self._x.value, self._y.value, self._visible.value)

    def _read_row(self, y: int) -> Row:
        lib.ghostty_render_state_row_get(self._rows, _ROW["CELLS_RAW"], self._view_at)
        width = self._view.len
        raw = string_at(self._view.ptr, width * 8)
        whole = int.from_bytes(raw, "little")
        unusual, styles, contents, linked = _masks(width)
        if whole & (unusual | styles):
            lib.ghostty_render_state_row_get(self._rows, _ROW["CELLS"], byref(self._cells))
        if whole & unusual:
            values = memoryview(raw).cast("Q").tolist()
            row = self._read_cell_by_cell(values)
            return row._replace(links=self._links(values, y)) if whole & linked else row
        # Shifted into place, each cell is two UTF-32 characters: its text and its style's number.
        styled = whole & styles
        both = ((whole & contents) >> CONTENT | styled << (32 - STYLE_ID)).to_bytes(
            width * 8, "little"
        )
        pairs = utf_32_le_decode(both, "surrogatepass")[0]
        text = pairs[::2].replace("\0", " ")
        if not text.isprintable():
            text = CONTROLS.sub(" ", text)
        if not styled:
            return Row(text, ((width, ""),))
        sgrs = {"\0": ""}
        runs = []
        for run in _SAME.finditer(pairs[1::2]):
            if (sgr := sgrs.get(run[1])) is None:
                sgr = sgrs[run[1]] = self._sgr_at(run.start())
            runs.append((run.end(), sgr))
        return Row(text, tuple(runs))

    def _read_cell_by_cell(self, values: list[int]) -> Row:
        cells: list[str] = []
        sgrs: list[Sgr] = []
        known = {0: ""}
        text = sgr = ""
        last = -1
        for x, value in enumerate(values):
            kind = value & 3
            if value != last or kind == _GRAPHEME:
                last, content, style = (
                    value,
                    value >> CONTENT & 0xFFFFFF,
                    value >> STYLE_ID & 0xFFFF,
                )
                if style not in known:
                    known[style] = self._sgr_at(x)
                text, sgr = " ", known[style]
                if kind == _PALETTE_FILL:
                    sgr += color_sgr(BACKGROUND, content & 255)
                elif kind == _RGB_FILL:
                    sgr += color_sgr(BACKGROUND, (content & 255, content >> 8 & 255, content >> 16))
                elif value >> WIDE & 3 == _WIDE_TAIL and x:
                    text, sgr = "", sgrs[-1]
                elif content:
                    text = self._grapheme_at(x) if kind == _GRAPHEME else chr(content)
            cells.append(text)
            sgrs.append(sgr)
        if values[-1] >> WIDE & 3 == 1:
            # Narrowing the alternate screen can cut a wide character in half.
            cells[-1] = " "
        return Row.of(cells, sgrs)

    def _links(self, values: list[int], y: int) -> tuple[tuple[int, int, str], ...]:
        ref, found, length = (
            GridRef(sizeof(GridRef)),
            create_string_buffer(_LONGEST_LINK),
            c_size_t(),
        )

        def address_at(x: int) -> bytes:
            point = Point(_VIEWPORT, (x | y << 32,))
            failed = (
                not values[x] >> HYPERLINK & 1
                or lib.ghostty_terminal_grid_ref(self._terminal, point, byref(ref))
                or lib.ghostty_grid_ref_hyperlink_uri(
                    byref(ref), found, c_size_t(_LONGEST_LINK), byref(length)
                )
            )
            return b"" if failed else string_at(found, length.value)

        links = []
        for address, group in groupby(range(len(values)), address_at):
            if address:
                columns = list(group)
                links.append((columns[0], columns[-1] + 1, quote(address, safe=punctuation)))
        return tuple(links)

    def _sgr_at(self, x: int) -> Sgr:
        lib.ghostty_render_state_row_cells_select(self._cells, x)
        lib.ghostty_render_state_row_cells_get(self._cells, _CELL["STYLE"], self._style)
        return _sgr(self._style.raw)

    def _grapheme_at(self, x: int) -> str:
        length = c_uint32()
        lib.ghostty_render_state_row_cells_select(self._cells, x)
        lib.ghostty_render_state_row_cells_get(self._cells, _CELL["GRAPHEMES_LEN"], byref(length))
        points = create_string_buffer(length.value * 4)
        lib.ghostty_render_state_row_cells_get(self._cells, _CELL["GRAPHEMES_BUF"], points)
        return points.raw.decode("utf-32-le", "replace")


@lru_cache(32)
def _masks(width: int) -> tuple[int, ...]:
    link = 1 << HYPERLINK
    fields = (3 | 3 << WIDE | link, 0xFFFF << STYLE_ID, 0x1FFFFF << CONTENT, link)
    return tuple(int.from_bytes(mask.to_bytes(8, "little") * width, "little") for mask in fields)


@lru_cache(4096)
def _sgr(style: bytes) -> Sgr:
    values = STYLE.unpack(style)
    colors = [(None, values[at + 1], values[at + 1 : at + 4])[values[at]] for at in (1, 5, 9)]
    return make_sgr(values[13:21], values[21], colors)
