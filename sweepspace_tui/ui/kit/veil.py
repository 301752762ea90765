"""The faded screen behind a dialog. Textual would fade every row anew at each layout."""

import functools

from rich.segment import Segment
from textual.color import Color
from textual.css.styles import RulesMap
from textual.renderables.background_screen import BackgroundScreen
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual

from sweepspace_tui.ui.console.private import rows_of


class Veil(Visual):
    def __init__(self, behind: BackgroundScreen) -> None:
        self._behind = behind

    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        return [_faded(tuple(row), self._behind.color) for row in rows_of(self._behind.screen)]

    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    def get_height(self, rules: RulesMap, width: int) -> int:
        return self._behind.screen.size.height


@functools.lru_cache(256)
def _faded(row: tuple[Segment, ...], colour: Color) -> Strip:
    return Strip(BackgroundScreen.process_segments(row, colour)).simplify()
