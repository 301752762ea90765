"""Renders Markdown as rows of styled text, with no links and no control characters."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax, SyntaxTheme
from rich.theme import Theme
from textual.strip import Strip

from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.themes.code import code_style

_STYLES = {
    "code": "$secondary",
    "code_block": "on $surface",
    **dict.fromkeys(("block_quote", "item.bullet", "item.number", "hr"), "$text-muted"),
    **dict.fromkeys(("link", "list"), "none"),
    "link_url": "$primary",
    "table.border": "$text-muted",
    "table.header": "bold",
    **{f"h{level}": "bold" for level in range(1, 7)},
}
# Rich would drop HTML such as `List<T>`, an image's address, and a `[name]: text` line.
_PARSER = (
    MarkdownIt(options_update={"html": False})
    .enable(["strikethrough", "table"])
    .disable(["image", "reference"])
)


@dataclass(frozen=True)
class Prose:
    """Text to be rendered as Markdown."""

    text: str


class _Style(Template):
    idpattern = "[a-z-]+"


class _CodeTheme(SyntaxTheme):
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables

    def get_style_for_token(self, token_type: tuple[str, ...]) -> Style:
        return Style.parse(_Style(code_style(token_type)).substitute(self._variables))

    def get_background_style(self) -> Style:
        return Style(bgcolor=self._variables["surface"])


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 1))


class _Markdown(Markdown):
    elements = Markdown.elements | {"heading_open": _Heading, "fence": _Code, "code_block": _Code}


@functools.lru_cache(4)
def _renderer(colours: tuple[tuple[str, str], ...]) -> tuple[Console, Markdown]:
    """Kept for each theme, as making them takes longer than rendering a reply."""
    variables = dict(colours)
    styles = {
        f"markdown.{name}": _Style(look).substitute(variables) for name, look in _STYLES.items()
    }
    # Rich only hands its code theme on, to `_Code`.
    markdown = _Markdown("", _CodeTheme(variables), hyperlinks=False)  # type: ignore[arg-type]
    return Console(theme=Theme(styles)), markdown


def _parse(text: str) -> list[Token]:
    blocks = _PARSER.parse(visible(text.replace("\r\n", "\n")))
    for token in (child for block in blocks for child in block.children or ()):
        if token.type == "softbreak":
            # A model means its line breaks.
            token.type = "hardbreak"
        elif token.markup == "__" and token.tag == "strong":
            # More often `__init__.py` than bold.
            token.type, token.tag, token.content = "text", "", "__"
    return blocks


def markdown_rows(text: str, width: int, style: Style, variables: Mapping[str, str]) -> list[Strip]:
    """`variables` are the theme's. Call it on the event loop only."""
    console, markdown = _renderer(tuple(variables.items()))
    markdown.parsed = _parse(text)
    lines = console.render_lines(markdown, console.options.update_width(width), pad=False)
    # An entity such as `&#x202e;` has only now become its character.
    rows = [
        Strip([Segment(visible(part.text), style + part.style) for part in line]) for line in lines
    ]
    while rows and not rows[0].text.strip():
        del rows[0]
    return rows
