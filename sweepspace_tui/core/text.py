"""Small jobs on text, such as keeping it from acting on a terminal."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

# Controls other than tab and newline, marks that reorder or hide text, and lone surrogates.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff"
    "\ud800-\udfff]"
)
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)")


def without_escapes(text: str) -> str:
    """Removes the colours, cursor moves, titles and links that a program meant for a terminal."""
    return _ESCAPE.sub("", text)


def visible(text: str) -> str:
    """Spell out characters that a terminal would obey or a reader would miss, as in `\\x1b`."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_minute(seconds: float) -> str:
    """Such as "Sat 2 Jan 09:00". Another year than this one is named."""
    local = time.localtime(seconds)
    year = "" if local.tm_year == time.localtime().tm_year else " %Y"
    return time.strftime(f"%a {local.tm_mday} %b{year} %H:%M", local)


def paragraphs(*texts: str | None) -> str:
    """Joins those that are not empty, with a blank line between."""
    return "\n\n".join(filter(None, texts))


def relative_name(path: Path, folder: Path) -> str:
    """The path from `folder` with forward slashes, or the whole path if it is elsewhere."""
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def as_quote(text: str) -> str:
    """Starts each line with `> `, so that none can pass for the text around it."""
    return "".join(f"> {line}" for line in text.splitlines(keepends=True))


def unused_name(wanted: str, taken: Sequence[str]) -> str:
    """`wanted`, or else the first of `wanted-2`, `wanted-3`... that is free in any letter case."""
    used, name, number = set(map(str.lower, taken)), wanted, 1
    while name.lower() in used:
        name = f"{wanted}-{(number := number + 1)}"
    return name
