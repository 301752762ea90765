"""Cuts a long text into parts that can each be drawn alone. Adding to it changes only the last."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from textual.content import Content

from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.kit.text import MUTED

PART = 4000
MAX_SHOWN = 2_000_000

_FENCE = re.compile(r"([ >]*)(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_ITEM = re.compile(r"[-*+] |\d+[.)] ")
_BELOW_HEADER = re.compile(r"(?=.*\|)(?=.*-)[ |:-]+$")
_CODE_INDENT = 4


class Part(NamedTuple):
    text: Content | Prose
    joined: bool
    """It continues the part before, with no blank row between them."""


class _Cut(NamedTuple):
    at: int
    reopening: str = ""
    """Starts the next part: a code block's fence, or a table's header."""
    joined: bool = True


def parts_of(item: Content | Prose) -> Iterator[Part]:
    text = item.text if isinstance(item, Prose) else item.plain
    end, start, cut = min(len(text), MAX_SHOWN), 0, _Cut(0, joined=False)
    while start < end:
        lead, joined = cut.reopening, cut.joined
        window = lead + text[start : min(start + PART, end)]
        if start + PART >= end:
            cut = _Cut(len(window))
        else:
            cut = _cut_prose(window, len(lead)) if isinstance(item, Prose) else _cut(window, 0)
        stop = start + cut.at - len(lead)
        if isinstance(item, Prose):
            yield Part(Prose(window[: cut.at]), joined)
        else:
            yield Part(item[start : stop - (text[stop - 1] == "\n")], joined)
        start = stop
    if end < len(text):
        yield Part(Content.styled(f"{len(text) - end:,} more characters not shown.", MUTED), False)


def _cut(window: str, start: int) -> _Cut:
    """After the last line, or else the last word."""
    return _Cut(window.rfind("\n", start) + 1 or window.rfind(" ", start) + 1 or len(window))


@functools.lru_cache(2 * MAX_SHOWN // PART)
def _cut_prose(window: str, start: int) -> _Cut:
    """Before the last block or list item if there are several, or else inside the only one."""
    between = inside = None
    at, before, fence, reopening = 0, "", "", ""
    for raw in window.split("\n"):
        line = raw.rstrip()
        if at > start and line:
            if not fence and not line[0].isspace() and (not before or _ITEM.match(line)):
                between = _Cut(at, joined=bool(before or _ITEM.match(line)))
            elif before:
                # Not beside a blank line of code, which would be trimmed.
                inside = _Cut(at, reopening)
        if (at := at + len(raw) + 1) > len(window):
            break
        found = _FENCE.match(line)
        if fence:
            if found and found[2].startswith(fence) and not found[3]:
                fence = reopening = ""
        elif found:
            fence = found[2]
            # Further in, what follows is code by its indent alone.
            reopening = "" if line.startswith(" " * _CODE_INDENT) else f"{line}\n"
        elif "|" in before and _BELOW_HEADER.match(line):
            reopening = f"{before}\n{line}\n"
        elif not line:
            reopening = ""
        before = line
    cut = between or inside or _cut(window, start)._replace(reopening=reopening if fence else "")
    return cut if len(cut.reopening) < PART // 2 else cut._replace(reopening="")
