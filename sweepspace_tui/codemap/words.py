"""Turns code into the words that the search index holds."""

import functools
import re
import string
from collections.abc import Sequence

from sweepspace_tui.codemap.model import FILE, Definition

# A text is searched by its shape, since the regex engine skips ahead fastest to one fixed byte.
_SHAPE = bytes.maketrans(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode(),
    b"A" * 26 + b"a" * 26 + b"0" * 10,
)
_HUMP = re.compile(rb"A(?:(?<=[a0]A)|(?<=AA)(?=aa))")
_LONGEST_LINE = 2000

Row = tuple[str, str, str, str]
"""A definition's name, what holds it, its file's path and its own text."""


def split_humps(text: str) -> str:
    """`getHTTPResponse` gives `get HTTP Response`. SQLite splits on the rest."""
    if text.islower():
        return text
    shape = text.encode("ascii", "replace").translate(_SHAPE)
    cuts = list(map(re.Match.start, _HUMP.finditer(shape)))
    return " ".join([text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)])


_split_owner = functools.lru_cache(4096)(split_humps)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", split_humps(text).lower())


def whole_file(path: str, text: str) -> Definition:
    name = path.rpartition("/")[2]
    return Definition(name, name, FILE, 1, text.rstrip("\n").count("\n") + 1, 1, -1)


def search_rows(path: str, text: str, definitions: Sequence[Definition]) -> list[Row]:
    """One row for each definition. The text of a class, file or test leaves out its members."""
    lines = split_humps(text).split("\n")
    # Every function on one long line would otherwise carry all of it.
    if max(map(len, lines)) > _LONGEST_LINE:
        lines = [line[:_LONGEST_LINE] for line in lines]
    place = split_humps(path.rpartition(".")[0])
    unclaimed = list(lines)
    rows = []
    for symbol, name, kind, _, last, first, _ in reversed(definitions):
        span = slice(first - 1, last)
        own = unclaimed[span]
        body = lines[span] if kind in ("function", "method") else own
        unclaimed[span] = [""] * len(own)
        owner = _split_owner(symbol.removesuffix(name))
        name = name.rpartition(".")[0] if kind == FILE else name
        rows.append((split_humps(name), owner, place, "\n".join(body)))
    return rows[::-1]
