"""How code is coloured, wherever it is shown."""

import functools
from collections.abc import Iterator

from pygments.lexer import Lexer
from pygments.token import Token

Runs = list[tuple[str, str]]
"""The pieces of one line, each with its style."""

_STYLES = {
    Token.Comment: "italic $code-comment",
    Token.Comment.Preproc: "$code-keyword",
    Token.Keyword: "$code-keyword",
    Token.Operator.Word: "$code-keyword",
    Token.String: "$code-string",
    Token.Number: "$code-number",
    Token.Name.Function: "bold $code-definition",
    Token.Name.Class: "bold $code-definition",
    Token.Name.Decorator: "$code-builtin",
    Token.Name.Builtin: "$code-builtin",
    Token.Name.Tag: "$code-builtin",
    Token.Generic.Heading: "bold $code-definition",
    Token.Generic.Subheading: "bold $code-definition",
    Token.Generic.Inserted: "$success",
    Token.Generic.Deleted: "$error",
}


@functools.cache
def code_style(token: tuple[str, ...]) -> str:
    """The style of a Pygments token type, or of its nearest parent that has one."""
    kinds = (token[:length] for length in range(len(token), 0, -1))
    return next((_STYLES[kind] for kind in kinds if kind in _STYLES), "")


def highlighted_lines(text: str, lexer: Lexer) -> Iterator[Runs]:
    line: Runs = []
    for _, kind, piece in lexer.get_tokens_unprocessed(text + "\n"):
        style = code_style(kind)
        *ended, rest = piece.split("\n")
        for part in ended:
            yield [*line, (part, style)]
            line = []
        line.append((rest, style))
