"""Turns code into the words that the search index holds."""

import functools
import re
import string
from collections.abc import Sequence

from sweepspace_tui.codemap.model import CALLABLE_KINDS, FILE, Definition

# Starting with the capital lets the regex engine skip ahead, which is ten times faster.
_HUMP = re.compile(r"([A-Z])(?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_SPACED = {letter: f" {letter}" for letter in string.ascii_uppercase}
_LONGEST_LINE = 2000

Row = tuple[str, str, str, str]
"""A definition's name, what holds it, its file's path and its own text."""


def split_humps(text: str) -> str:
    """`getHTTPResponse` gives `get HTTP Response`. SQLite splits on the rest."""
    parts = _HUMP.split(text)
    if len(parts) > 1:
        parts[1::2] = map(_SPACED.__getitem__, parts[1::2])
    return "".join(parts)


_split_name = functools.lru_cache(4096)(split_humps)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", split_humps(text).lower())


def whole_file(path: str, text: str) -> Definition:
    name = path.rpartition("/")[2]
    return Definition(name, name, FILE, 1, text.rstrip("\n").count("\n") + 1, 1, -1)


def search_rows(path: str, text: str, definitions: Sequence[Definition]) -> list[Row]:
    """One row for each definition. The text of a class or file leaves out its members."""
    lines = split_humps(text).split("\n")
    # Every function on one long line would otherwise carry all of it.
    if max(map(len, lines)) > _LONGEST_LINE:
        lines = [line[:_LONGEST_LINE] for line in lines]
    place = split_humps(path.rpartition(".")[0])
    unclaimed = list(lines)
    rows = []
    for one in reversed(definitions):
        first, last = one.first_line - 1, one.end_line
        own = unclaimed[first:last]
        body = lines[first:last] if one.kind in CALLABLE_KINDS else own
        unclaimed[first:last] = [""] * len(own)
        name = one.name.rpartition(".")[0] if one.kind == FILE else one.name
        owner = one.symbol.removesuffix(one.name)
        rows.append((_split_name(name), _split_name(owner), place, "\n".join(body)))
    return rows[::-1]
