"""The live picture: coloured cells, or graphics laid over blank cells."""

import asyncio
import contextlib
import re
import time
from typing import NamedTuple

from PIL.Image import DecompressionBombError
from textual.geometry import Region

from sweepspace_tui.core.screens import Frame
from sweepspace_tui.terminal.cells import Row
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.ui.console.outer import CursorState
from sweepspace_tui.ui.its_screen import drawing, kitty
from sweepspace_tui.ui.its_screen.drawing import Band, PictureFormat
from sweepspace_tui.ui.panes.canvas import Canvas

# Text wipes a sixel. These blanks show in a frame of Textual's, and so tell which rows it wiped.
_BLANK = "\xa0"
_MOVE_TO_ROW = re.compile(r"\x1b\[(\d+);\d+H")
_SHORTEST_REST_SECONDS, _LONGEST_REST_SECONDS, _RETRY_SECONDS = 0.05, 0.5, 0.02
_REST_PER_WORK = 2
"""Drawing takes at most a third of the time."""


class _Placement(NamedTuple):
    """When this changes, graphics are in the wrong place, or over something."""

    place: Region
    covers: list[Region]
    medium: PictureFormat
    frame_size: tuple[int, int] | None


class ScreenPicture(Canvas):
    DEFAULT_CSS = "ScreenPicture { width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.wants_graphics = True
        self.area = Region()
        """The cells that the picture fills."""
        self._frame: Frame | None = None
        self._bands: dict[int, Band] = {}
        self._shown: dict[int, tuple[Region, Band | None]] = {}
        """What the terminal holds, and where. No band if part of it has been wiped."""
        self._drawn_for: _Placement | None = None
        self._stale, self._drawn = asyncio.Event(), asyncio.Event()

    def on_mount(self) -> None:
        self.call_next(self._begin)

    @property
    def offered(self) -> PictureFormat:
        """The best that the terminal can do."""
        graphics = self.outer.graphics
        if graphics.protocol and (cell := graphics.cell):
            return PictureFormat(graphics.protocol, cell, graphics.colours, graphics.largest)
        return PictureFormat()

    @property
    def medium(self) -> PictureFormat:
        return self.offered if self.wants_graphics else PictureFormat()

    async def draw(self, frame: Frame) -> None:
        """Draws a frame, and returns once the terminal is ready for the next."""
        self._frame = frame
        self._drawn.clear()
        self._stale.set()
        await self._drawn.wait()

    def clear(self) -> None:
        self._frame = None
        self.check()

    def check(self) -> None:
        """Call when anything may have changed."""
        if erased := self.before_textual(""):
            self.outer.frame(erased, CursorState())

    def before_textual(self, frame: str) -> str:
        before, now = self._drawn_for, self._placement()
        self._drawn_for = now
        if self._shown and self.medium.protocol == "sixel":
            _, *parts = _MOVE_TO_ROW.split(frame)
            written = zip(parts[::2], parts[1::2], strict=True)
            wiped = {int(row) - 1 for row, text in written if _BLANK in text}
            for number, (region, _) in self._shown.items():
                if wiped.intersection(region.line_range):
                    self._shown[number] = region, None
                    self._stale.set()
        if now == before:
            return ""
        self._stale.set()
        stays = now and before and now._replace(covers=before.covers) == before
        return "".join(
            self._erase(number)
            for number, (region, _) in list(self._shown.items())
            if not stays or any(map(region.overlaps, self._covers))
        )

    def _begin(self) -> None:
        self.outer.overlay = self
        self.run_worker(self._keep_drawn())

    def _placement(self) -> _Placement | None:
        """None while it is out of sight."""
        place = self.place if self.on_top else None
        shape = (self._frame.width, self._frame.height) if self._frame else None
        return _Placement(place, self._covers, self.medium, shape) if place else None

    def _erase(self, number: int) -> str:
        region, _ = self._shown.pop(number)
        if self.outer.graphics.protocol == "kitty":
            return kitty.delete(number)
        if self.on_top and self.place:
            self.call_later(self.refresh, region.translate(-self.place.offset))
        # Some terminals keep a sixel under new text, but none under erased cells.
        return "".join(
            f"\x1b[{y + 1};{region.x + 1}H\x1b[{region.width}X" for y in region.line_range
        )

    async def _keep_drawn(self) -> None:
        while True:
            await self._stale.wait()
            await self._room()
            self.check()
            self._stale.clear()
            frame, started = self._frame, time.process_time()
            if self._drawn_for:
                # If it is no whole JPEG, the last picture stays until the next.
                with contextlib.suppress(OSError, DecompressionBombError):
                    await self._draw_frame(frame, self._drawn_for)
            rest = (time.process_time() - started) * _REST_PER_WORK
            await asyncio.sleep(min(max(rest, _SHORTEST_REST_SECONDS), _LONGEST_REST_SECONDS))
            if frame is self._frame:
                self._drawn.set()

    async def _draw_frame(self, frame: Frame | None, placement: _Placement) -> None:
        place, covers, medium, _ = placement
        self.area = area = drawing.fit(frame, place.size, medium) if frame else Region()
        sgrs: list[list[str]] = []
        bands: dict[int, Band] = {}
        if frame and medium.protocol:
            regions = drawing.band_regions(area, [each.translate(-place.offset) for each in covers])
            bands = await asyncio.to_thread(
                drawing.as_bands, frame, area, regions, medium, self._bands
            )
        elif frame:
            sgrs = await asyncio.to_thread(drawing.as_cells, frame, area.size)
        self._bands = bands
        if self._placement() == placement:
            self._put_cells(place, sgrs)
        for number, band in bands.items():
            if self._shown.get(number, (None, None))[1] is not band:
                await self._room()
                if self._placement() != placement:
                    break
                at = band.region.translate(place.offset)
                self._shown[number] = at, band
                self.outer.frame(f"\x1b[{at.y + 1};{at.x + 1}H{band.sequence}", CursorState())
        if self._placement() != placement:
            self._stale.set()

    def _put_cells(self, place: Region, sgrs: list[list[str]]) -> None:
        area, width = self.area, place.width
        left, right = area.x, width - area.right
        rows = [
            Row.of(
                " " * left + "▀" * area.width + " " * right,
                [*[""] * left, *row, *[""] * right],
            )
            for row in sgrs
        ]
        rows += [Row(_BLANK * width, ((width, ""),))] * (place.height - len(rows))
        rect = Rect(0, 0, *place.size)
        self.keep_only([rect])
        self.outer.frame(self.put(rect, rows), CursorState())

    async def _room(self) -> None:
        while self.outer.is_behind(urgent=False):  # noqa: ASYNC110
            await asyncio.sleep(_RETRY_SECONDS)
