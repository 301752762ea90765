"""What an agent in a pane may be called. Its one name addresses it in chat and in commands."""

import re
from collections.abc import Iterable

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.limits import MAX_NAME, check_length
from sweepspace_tui.core.text import one_line

_RESERVED = ("user", "you", "everyone", "all", "sweepspace")


def as_word(typed: str) -> str:
    """With hyphens for spaces, so that it can follow an `@`."""
    return "-".join(one_line(typed).lstrip("@ ").split())


def checked_name(typed: str, taken: Iterable[str]) -> str:
    """Returns the name as one word, or raises `UserError`. An empty name is left empty."""
    check_length("A name", typed, MAX_NAME)
    name = as_word(typed)
    if name and not re.fullmatch(r"[^\W\d_][\w.-]*", name):
        raise UserError("An agent's name starts with a letter, then has letters, digits, . _ or -.")
    if name.casefold() in _RESERVED:
        raise UserError(f"`{name}` means something else in Team chat. Choose another name.")
    if name.casefold() in map(str.casefold, taken):
        raise UserError(f"Another pane is called {name}. Choose another name.")
    return name


def unique_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, with letters added while it is in use or reserved."""
    used = {*map(str.casefold, taken), *_RESERVED}
    while wanted.casefold() in used:
        wanted += "b"
    return wanted
