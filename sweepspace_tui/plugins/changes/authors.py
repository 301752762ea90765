"""Which logged edits are still part of a file's uncommitted change. No I/O."""

from collections import Counter
from collections.abc import Sequence

Content = bytes | None
"""None where there is no file."""


def surviving(
    committed: Content, now: Content, edits: Sequence[tuple[Content, Content]]
) -> set[int]:
    """The places in `edits`, which are oldest first, of those that the change still shows.

    It goes by lines, so an edit drops out once it is committed, undone or written over.
    """
    head, current = _lines(committed), _lines(now)
    added, removed = current - head, head - current
    found = set[int]()
    for at, (old, new) in enumerate(edits):
        before, after = _lines(old), _lines(new)
        # A change during several agents' commands is logged for each of them.
        is_repeat = at and edits[at - 1] == (old, new)
        if not is_repeat and (_same(old, committed) or _same(new, committed)):
            # The file was as it is committed, so all that came earlier is in the commit, or gone.
            found.clear()
        if _same(new, committed):
            continue
        # Of the lines that it added, only those beyond what the commit holds can be uncommitted.
        wrote, took = (after - before) & (after - head), (before - after) & (head - after)
        is_last_word = _same(new, now) and not ((after - before) or (before - after))
        if _telling(wrote) & added or _telling(took) & removed or is_last_word:
            found.add(at)
    return found


def _same(one: Content, other: Content) -> bool:
    """Compares without regard to CRLF, which git may convert."""
    if one is None or other is None:
        return one is other
    return one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")


def _lines(content: Content) -> Counter[bytes]:
    return Counter((content or b"").splitlines())


def _telling(lines: Counter[bytes]) -> Counter[bytes]:
    """Drops blank lines and lone brackets, which anybody may add, unless that is all there is."""
    return Counter({line: n for line, n in lines.items() if len(line.strip()) > 2}) or lines
