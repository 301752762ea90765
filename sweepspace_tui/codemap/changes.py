"""Which definitions differ between two versions of a file."""

from sweepspace_tui.codemap.extract import extract
from sweepspace_tui.codemap.languages import is_mapped
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Change
from sweepspace_tui.codemap.replies import declaration
from sweepspace_tui.codemap.sources import read_as, reason_to_skip


def changed_definitions(path: str, before: bytes, after: bytes) -> list[Change]:
    """The definitions that differ. Moves, blank lines and a class's members do not count."""
    if not is_mapped(path) or reason_to_skip(path, before) or reason_to_skip(path, after):
        return []
    old, new = _shapes(path, before), _shapes(path, after)
    changes = [Change(symbol, old[symbol][0], "removed") for symbol in old if symbol not in new]
    for symbol, (kind, heads, body) in new.items():
        if symbol not in old:
            changes.append(Change(symbol, kind, "added"))
        elif heads != old[symbol][1]:
            changes.append(Change(symbol, kind, "signature"))
        elif body != old[symbol][2]:
            changes.append(Change(symbol, kind, "body"))
    return changes


def _shapes(path: str, content: bytes) -> dict[str, tuple[str, list[str], list[str]]]:
    """Each symbol's kind, declarations and own lines; overloads count as one."""
    language, text = read_as(path, content)
    lines = text.split("\n")
    unclaimed = list(lines)
    shapes: dict[str, tuple[str, list[str], list[str]]] = {}
    for one in reversed(extract(language, text).definitions):
        span = slice(one.first_line - 1, one.end_line)
        _, heads, body = shapes.setdefault(one.symbol, (one.kind, [], []))
        own = (lines if one.kind in CALLABLE_KINDS else unclaimed)[span]
        heads.append(declaration(lines, one))
        body += [line.rstrip() for line in own if line.strip()]
        unclaimed[span] = [""] * len(own)
    return dict(reversed(shapes.items()))
