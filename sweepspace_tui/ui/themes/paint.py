"""A theme on one terminal. Whatever is drawn, by Textual or by a pane, passes through here.

Textual blends and compares colours as red, green and blue. So a role that is not such a colour,
such as the terminal's own blue or `reverse`, is given to it as a stand-in, and swapped back last.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from rich.color import Color as RichColor
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as TextualColor
from textual.filter import LineFilter

from sweepspace_tui.terminal.cells import Color
from sweepspace_tui.terminal.engines import CUBE_LEVELS, Colors, Rgb
from sweepspace_tui.ui.themes.theme import CODE, INKS, PAPERS, SIXTEEN, Effect, Shade, Theme

# A blend of two stand-ins has this red and green too, and so is known for one.
_STAND_IN = (7, 249)
_ROLES = (*PAPERS, *INKS, *CODE)
_WITHOUT_COLOUR: dict[str, Shade] = {
    **dict.fromkeys(_ROLES),
    **dict.fromkeys(("border", "muted", "faint", "comment"), "dim"),
    **{name: index for index, name in enumerate(SIXTEEN)},
    "selection": "reverse",
    "selection_unfocused": "underline",
}
_WHITES, _PLAIN = (7, 15), ("text", "background")
_LEAST_CONTRAST = 3


class Painted(NamedTuple):
    ink: Color
    paper: Color
    effects: tuple[Effect, ...]


class Paint(LineFilter):
    def __init__(self, theme: Theme | None, depth: str) -> None:
        """No theme is `NO_COLOR`. `depth` is `truecolor`, `256` or `standard`."""
        super().__init__()
        self.theme, self.depth = theme, depth
        self.shades: Mapping[str, Shade] = (
            {role: theme[role] for role in _WITHOUT_COLOUR} if theme else _WITHOUT_COLOUR
        )
        self._meant = {self.rgb(role): self.shades[role] for role in _ROLES}
        self._style = functools.lru_cache(4096)(self._restyle)

    def rgb(self, role: str) -> Rgb:
        """What to draw with. It may be a stand-in."""
        shade = self.shades[role]
        return shade if isinstance(shade, tuple) else (*_STAND_IN, 11 * _ROLES.index(role))

    def hex(self, role: str) -> str:
        return "#" + bytes(self.rgb(role)).hex()

    def resolve(self, ink: Color, paper: Color) -> Painted:
        """What the terminal is sent for a cell. None, the default, is the theme's own."""
        front, back = self._shade(ink, "text", "dim"), self._shade(paper, "background", None)
        effects: list[Effect] = [back] if isinstance(back, str) and back != "dim" else []
        if "reverse" in effects:
            # In one colour, or a selected row would be a patchwork.
            front = self.shades["text"]
        if front == "dim":
            effects.append("dim")
        if isinstance(front, str):
            front = self.shades["text"]
        if isinstance(back, str):
            back = self.shades["background"]
        return Painted(self.reduce(front), self.reduce(back), tuple(effects))

    def legible(self, ink: Color, paper: Color) -> Color:
        """Returns `ink`, or a readable colour where a program assumes white or black shows."""
        assumed = ink in _WHITES or (ink in (None, 0) and paper is not None)
        front, back = self._shade(ink, "text", None), self._shade(paper, "background", None)
        others = [each for each in map(self.shades.get, _PLAIN) if isinstance(each, tuple)]
        if not (assumed and isinstance(front, tuple) and isinstance(back, tuple)) or ink == paper:
            return ink
        if contrast(front, back) >= _LEAST_CONTRAST:
            return ink
        return max([front, *others], key=lambda each: contrast(each, back))

    def reduce(self, shade: Shade) -> Color:
        """The nearest colour that the terminal has."""
        if shade is None or isinstance(shade, str):
            return None
        if self.depth == "standard":
            return _rich(shade).downgrade(ColorSystem.STANDARD).number
        return nearest_of_256(shade) if self.depth == "256" and isinstance(shade, tuple) else shade

    def told_to_programs(self, own: Mapping[str, Rgb]) -> Colors:
        """`own` are the terminal's colours, by the number of the OSC that asks for each."""
        usual = Colors()

        def shown(role: str, asked_by: str, otherwise: Rgb) -> Rgb:
            shade = self.shades[role]
            if isinstance(shade, int):
                red, green, blue = usual.sixteen[3 * shade : 3 * shade + 3]
                return own.get(f"4;{shade}", (red, green, blue))
            return shade if isinstance(shade, tuple) else own.get(asked_by, otherwise)

        text, background = shown("text", "10", usual[0]), shown("background", "11", usual[1])
        sixteen = b"".join(bytes(shown(name, "10", text)) for name in SIXTEEN)
        return Colors(text, background, sixteen)

    def apply(self, segments: list[Segment], background: TextualColor) -> list[Segment]:
        style = self._style
        return [Segment(text, style(look)) for text, look, _ in segments]

    def _shade(self, color: Color, default: str, blended: Shade) -> Shade:
        if color is None:
            return self.shades[default]
        if isinstance(color, int):
            return self.shades[SIXTEEN[color]] if color < len(SIXTEEN) else color
        return self._meant.get(color, blended) if color[:2] == _STAND_IN else color

    def _restyle(self, style: Style | None) -> Style:
        style = style or Style()
        return style + as_style(self.resolve(_plain(style.color), _plain(style.bgcolor)))


def as_style(painted: Painted) -> Style:
    effects = dict.fromkeys(painted.effects, True)
    return Style(color=_rich(painted.ink), bgcolor=_rich(painted.paper), **effects)  # type: ignore[arg-type]


def contrast(one: Rgb, other: Rgb) -> float:
    """As WCAG 2 defines it: from 1, for none, to 21."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(color: Rgb) -> float:
    parts = (part / 255 for part in color)
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def nearest_of_256(color: Rgb) -> int:
    """The nearest palette index. Rich's own turns some exact greys into their neighbours."""
    red, green, blue = (min(range(6), key=lambda at: abs(CUBE_LEVELS[at] - part)) for part in color)
    grey = min(max(round((sum(color) / 3 - 8) / 10), 0), 23)
    choices = {
        16 + 36 * red + 6 * green + blue: (CUBE_LEVELS[red], CUBE_LEVELS[green], CUBE_LEVELS[blue]),
        232 + grey: (8 + 10 * grey,) * 3,
    }
    return min(
        choices, key=lambda at: sum((a - b) ** 2 for a, b in zip(choices[at], color, strict=True))
    )


def _rich(color: Color) -> RichColor:
    if color is None:
        return RichColor.default()
    return RichColor.from_ansi(color) if isinstance(color, int) else RichColor.from_rgb(*color)


def _plain(color: RichColor | None) -> Color:
    if color is None or color.triplet is None:
        return color and color.number
    return color.triplet.red, color.triplet.green, color.triplet.blue
