"""Turns a patch into numbered, highlighted lines. No widgets, so that it can run in a thread."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound
from textual.content import Span

from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.themes.code import code_style

HIGHLIGHTED_BYTES = 300_000
LONGEST_HIGHLIGHTED_LINE = 2000

_BATCH = 200
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")


@dataclass(slots=True)
class DiffLine:
    sign: str
    """`+`, `-`, a space, `@` for a remark that is not in the file, or `»` for a comment."""
    text: str
    number: int = 0
    """In the old file for a removed line, else in the new."""
    spans: list[Span] = field(default_factory=list)


def parse(patch: str) -> list[DiffLine]:
    raw = patch.removesuffix("\n").split("\n")
    # A carriage return is spelt out only where the change adds or drops it.
    endings = {line.endswith("\r") for line in _in_hunks(raw) if line[:1] in ("+", "-", " ")}
    lines, old, new = [], 0, 0
    for line in _in_hunks(raw):
        sign, text = line[:1], line[1:]
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            if max(old, new) > 1:
                lines.append(DiffLine("@", f"⋯ {visible(hunk[3].strip())}"))
        elif sign == "\\":
            lines.append(DiffLine("@", "No newline at the end of the file"))
        elif sign in ("+", "-", " "):
            text = text.removesuffix("\r") if endings == {True} else text
            lines.append(DiffLine(sign, _shown(text), old if sign == "-" else new))
            old += sign != "+"
            new += sign != "-"
    return lines


def highlight(lines: list[DiffLine], source: str, path: str) -> Iterator[bool]:
    """Colours `lines` from the file that they are in, as a hunk may start inside a string.

    It yields after each batch, so that the caller can show progress or give up.
    """
    try:
        lexer = get_lexer_for_filename(PurePosixPath(path).name, stripnl=False)
    except ClassNotFound:
        return
    wanted = {line.number: line for line in lines}
    last = max(wanted, default=0)
    texts = [_shown(text.removesuffix("\r")) for text in source.split("\n")]
    # Lexers can take very long over a minified line.
    texts = [text if len(text) <= LONGEST_HIGHLIGHTED_LINE else "" for text in texts]
    number, column, spans = 1, 0, list[Span]()
    for token, text in lexer.get_tokens("\n".join(texts)):
        for later, piece in enumerate(text.split("\n")):
            if later:
                if number in wanted:
                    wanted[number].spans = spans
                if number >= last:
                    return
                number, column, spans = number + 1, 0, []
                if number % _BATCH == 0:
                    yield True
            if number in wanted and piece and (colour := code_style(token)):
                spans.append(Span(column, column + len(piece), colour))
            column += len(piece)


def _shown(text: str) -> str:
    return visible(text).expandtabs(4)


def _in_hunks(raw: list[str]) -> list[str]:
    """A file that became a link has two headers."""
    kept, inside = [], False
    for line in raw:
        inside = line.startswith("@@") or (inside and not line.startswith("diff --git "))
        if inside:
            kept.append(line)
    return kept
