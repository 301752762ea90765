"""The lines of a diff, and their colours. No widgets, so that parsing can run in a thread."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath

from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound
from textual.content import Content, Span

from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.kit.text import MUTED, on_background
from sweepspace_tui.ui.themes.code import highlighted_lines

HIGHLIGHTED_BYTES = 300_000
LONGEST_HIGHLIGHTED_LINE = 2000

_SIGN_COLOURS = {"+": "$success", "-": "$error", "»": "$accent"}
_TEXT_COLOURS = {"@": MUTED, "»": "$accent"}
_BACKGROUNDS = {"+": "$diff-added", "-": "$diff-removed"}

_BATCH = 200
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")


@dataclass(slots=True)
class DiffLine:
    sign: str
    """`+`, `-` or a space in a hunk; `@` for a heading, `»` for a comment, empty for other text."""
    text: str
    number: int = 0
    """In the old file for a removed line, else in the new."""
    spans: list[Span] = field(default_factory=list)

    def styled_sign(self) -> Content:
        colour = _SIGN_COLOURS.get(self.sign)
        return Content.styled(self.sign.strip("@"), f"bold {colour}" if colour else "")

    def styled_text(self, start: int = 0, end: int | None = None) -> Content:
        if self.spans:
            return Content(self.text, self.spans, strip_control_codes=False)[start:end]
        return Content.styled(self.text[start:end], _TEXT_COLOURS.get(self.sign, ""))

    def on_background(self, row: Content, width: int) -> Content:
        colour = _BACKGROUNDS.get(self.sign)
        return on_background(row, width, colour) if colour else row


def of_edit(diff: str) -> Iterator[DiffLine]:
    """Every line of the diff in a tool call, which need not have hunks or line numbers."""
    for line in diff.removesuffix("\n").split("\n"):
        if line.startswith(("+", "-", " ")):
            yield DiffLine(line[0], shown(line[1:]))
        else:
            yield DiffLine("@" * line.startswith("@"), shown(line))


def counts(diff: str) -> Content:
    """Such as ` +3 -1`."""
    text = f"\n{diff}"
    totals = {sign: text.count(f"\n{sign}") for sign in "+-"}
    return Content.assemble(*((f" {sign}{n}", _SIGN_COLOURS[sign]) for sign, n in totals.items()))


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
            lines.append(DiffLine(sign, shown(text), old if sign == "-" else new))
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
    texts = [shown(text.removesuffix("\r")) for text in source.split("\n")]
    # Lexers can take very long over a minified line.
    texts = [text if len(text) <= LONGEST_HIGHLIGHTED_LINE else "" for text in texts]
    for number, runs in enumerate(islice(highlighted_lines("\n".join(texts), lexer), last), 1):
        if number in wanted:
            wanted[number].spans = list(Content.assemble(*runs).spans)
        if number % _BATCH == 0:
            yield True


def shown(text: str) -> str:
    """With hidden characters spelt out, and tabs as spaces."""
    return visible(text).expandtabs(4)


def _in_hunks(raw: list[str]) -> list[str]:
    """Drops the headers, of which a file that became a link has two."""
    kept, inside = [], False
    for line in raw:
        inside = line.startswith("@@") or (inside and not line.startswith("diff --git "))
        if inside:
            kept.append(line)
    return kept
