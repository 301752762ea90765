"""The lines of a diff, and their colours. No widgets, so that parsing can run in a thread."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate, groupby, islice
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
_NO_NEWLINE = "No newline at the end of the file"
_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED_LINE = 400
_LEAST_ALIKE = 0.4
_MOST_SKIPPED = 8
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")


@dataclass(slots=True)
class DiffLine:
    sign: str
    """`+`, `-` or a space in a hunk; `@` for a heading, `»` for a comment, empty for other text."""
    text: str
    number: int = 0
    """In the old file for a removed line, else in the new."""
    spans: list[Span] = field(default_factory=list)
    old_number: int = 0
    other: str = ""
    """The text of the line that it replaces, or that replaces it."""

    def styled_sign(self) -> Content:
        colour = _SIGN_COLOURS.get(self.sign)
        return Content.styled(self.sign.strip("@"), f"bold {colour}" if colour else "")

    def styled_text(self, start: int = 0, end: int | None = None) -> Content:
        if not (self.spans or self.other):
            return Content.styled(self.text[start:end], _TEXT_COLOURS.get(self.sign, ""))
        style = f"bold reverse {_SIGN_COLOURS.get(self.sign)}"
        words = [Span(*place, style) for place in changed_words(self.text, self.other)]
        return Content(self.text, [*self.spans, *words], strip_control_codes=False)[start:end]

    def on_background(self, row: Content, width: int) -> Content:
        colour = _BACKGROUNDS.get(self.sign)
        return on_background(row, width, colour) if colour else row


Pair = tuple[DiffLine | None, ...]
"""An old line beside a new one, where either may be missing, or one line for the whole width."""


@functools.lru_cache(512)
def changed_words(text: str, other: str) -> list[tuple[int, int]]:
    """The parts of `text` that `other` lacks. Nothing, if the two have little in common."""
    if not other or max(len(text), len(other)) > _LONGEST_COMPARED_LINE:
        return []
    own, theirs = _WORD.findall(text), _WORD.findall(other)
    steps = SequenceMatcher(None, own, theirs, autojunk=False).get_opcodes()
    at = list(accumulate(map(len, own), initial=0))
    places = [(at[start], at[end]) for kind, start, end, *_ in steps if kind != "equal"]
    changed = sum(end - start for start, end in places)
    if changed > (1 - _LEAST_ALIKE) * len(text.lstrip()) and other.strip() not in text:
        return []
    return [(start, end) for start, end in places if start < end]


def side_by_side(lines: list[DiffLine]) -> list[Pair]:
    """Each removed line beside the added line that takes its place. Comments follow their line."""
    comments: dict[int, list[Pair]] = {}
    own: list[DiffLine] = []
    for line in lines:
        if line.sign == "»" and own:
            comments.setdefault(id(own[-1]), []).append((line,))
        else:
            own.append(line)
    pairs: list[Pair] = []
    for pair in _paired(own):
        pairs.append(pair)
        pairs += (comment for line in pair for comment in comments.pop(id(line), ()))
    return pairs


def _paired(lines: list[DiffLine]) -> Iterator[Pair]:
    for changed, group in groupby(lines, lambda line: line.sign in ("+", "-")):
        run = list(group)
        if changed:
            yield from _aligned(*([it for it in run if it.sign == sign] for sign in "-+"))
        else:
            yield from ((line, line) if line.number else (line,) for line in run)


def _aligned(old: list[DiffLine], new: list[DiffLine]) -> list[Pair]:
    """Each line of the shorter side meets the nearby line that shares most words with it."""
    if len(old) > len(new):
        return [pair[::-1] for pair in _aligned(new, old)]
    pairs: list[Pair] = []
    at = 0
    for index, line in enumerate(old):
        spare = min(len(new) - at - (len(old) - index), _MOST_SKIPPED)
        skipped = 0
        if spare:
            words = _words(line)
            shared = [len(words & _words(other)) for other in new[at : at + spare + 1]]
            skipped = shared.index(max(shared))
        pairs += [*((None, other) for other in new[at : at + skipped]), (line, new[at + skipped])]
        at += skipped + 1
    return pairs + [(None, other) for other in new[at:]]


def _words(line: DiffLine) -> set[str]:
    return set(line.text[:_LONGEST_COMPARED_LINE].split())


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
            lines.append(DiffLine("@", _NO_NEWLINE))
        elif sign in ("+", "-", " "):
            text = text.removesuffix("\r") if endings == {True} else text
            lines.append(DiffLine(sign, shown(text), old if sign == "-" else new, old_number=old))
            old += sign != "+"
            new += sign != "-"
    # The note on a missing newline may stand between a line and the one that replaces it.
    for pair in _paired([line for line in lines if line.text != _NO_NEWLINE or line.number]):
        if (before := pair[0]) and (after := pair[-1]) and before is not after:
            before.other, after.other = after.text, before.text
    return lines


def highlight(lines: list[DiffLine], source: str, path: str) -> Iterator[int]:
    """Colours `lines` from the file that they are in, as a hunk may start inside a string.

    After each batch it yields the number of the last line done, so that the caller can pause.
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
            yield number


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
