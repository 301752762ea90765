"""Turns a frame into coloured cells, or into bands of graphics. Slow, so called in a thread."""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image
from textual.geometry import Region, Size

from sweepspace_tui.core.screens import Frame
from sweepspace_tui.terminal.cells import BACKGROUND, FOREGROUND, Sgr, color_sgr
from sweepspace_tui.ui.console.graphics import Protocol
from sweepspace_tui.ui.its_screen import kitty, sixel

HALF_BLOCK = (1, 2)
"""The pixels in a cell that is drawn as `▀`."""
_BANDS = 8
"""A key press repaints one band, not all. xterm and tmux keep few more pictures than this."""
_MOST_ZOOM = 1.5
_CELL_COLOURS, _SIXEL_COLOURS = 32, 64


class PictureFormat(NamedTuple):
    """How a terminal is given pictures."""

    protocol: Protocol | None = None
    cell: tuple[int, int] = HALF_BLOCK
    colours: int = 256
    largest: tuple[int, int] | None = None


class Band(NamedTuple):
    region: Region
    """In the widget's cells."""
    pixels: bytes
    sequence: str


def fit(frame: Frame, room: Size, medium: PictureFormat) -> Region:
    """The cells that the frame fills, at the top and in the middle."""
    across, down = medium.cell
    width = room.width * across
    if medium.protocol == "sixel" and medium.largest:
        width = min(width, medium.largest[0])
    zoom = min(width / frame.width, room.height * down / frame.height, _MOST_ZOOM)
    columns = max(min(round(frame.width * zoom / across), width // across), 1)
    rows = max(round(frame.height * zoom / down), 1)
    return Region((room.width - columns) // 2, 0, columns, rows)


def as_cells(frame: Frame, size: Size) -> list[list[Sgr]]:
    """The SGR parameters of each `▀`."""
    picture = _with_palette(_scaled(frame, size, HALF_BLOCK), _CELL_COLOURS)
    parts = picture.getpalette() or []
    palette = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    upper = [color_sgr(FOREGROUND, colour) for colour in palette]
    lower = [color_sgr(BACKGROUND, colour) for colour in palette]
    pixels, width = picture.tobytes(), size.width
    return [
        [upper[pixels[at]] + lower[pixels[at + width]] for at in range(start, start + width)]
        for start in range(0, len(pixels), 2 * width)
    ]


def band_regions(area: Region, covers: Sequence[Region]) -> list[Region]:
    """Splits the area into bands. Each ends where a widget covers it, and may be empty."""
    rows, regions = math.ceil(area.height / _BANDS), []
    for top in range(area.y, area.bottom, rows):
        band = Region(area.x, top, area.width, min(rows, area.bottom - top))
        right = min([band.right, *(cover.x for cover in covers if cover.overlaps(band))])
        regions.append(band._replace(width=max(right - band.x, 0)))
    return regions


def as_bands(
    frame: Frame,
    area: Region,
    regions: Sequence[Region],
    medium: PictureFormat,
    known: dict[int, Band],
) -> dict[int, Band]:
    """A band that has not changed is the same object as in `known`."""
    picture, (across, down) = _scaled(frame, area.size, medium.cell), medium.cell
    bands = {}
    for number, region in enumerate(regions):
        if region.area:
            top = (region.y - area.y) * down
            part = picture.crop((0, top, region.width * across, top + region.height * down))
            pixels, old = part.tobytes(), known.get(number)
            if old and (old.region, old.pixels) == (region, pixels):
                bands[number] = old
            elif medium.protocol == "kitty":
                sequence = kitty.encode(_with_palette(part, 256), number, *region.size)
                bands[number] = Band(region, pixels, sequence)
            else:
                sequence = sixel.encode(_with_palette(part, min(medium.colours, _SIXEL_COLOURS)))
                bands[number] = Band(region, pixels, sequence)
    return bands


def _scaled(frame: Frame, size: Size, cell: tuple[int, int]) -> Image.Image:
    # A bot's computer makes these bytes, so no other decoder gets to see them.
    picture = Image.open(io.BytesIO(frame.jpeg), formats=["JPEG"])
    pixels = size.width * cell[0], size.height * cell[1]
    picture.draft("RGB", pixels)
    return picture.convert("RGB").resize(pixels, Image.Resampling.HAMMING)


def _with_palette(picture: Image.Image, colours: int) -> Image.Image:
    return picture.quantize(colours, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
