"""File names in a message."""

from collections.abc import Sequence

from sweepspace_tui.core.text import visible


def plain_path(path: str) -> str:
    """On one line, whatever the name holds."""
    return visible(path).replace("\n", "\\n").replace("\t", "\\t")


def listing(paths: Sequence[str], shown: int = 20) -> str:
    more = f" and {len(paths) - shown:,} more" if len(paths) > shown else ""
    return ", ".join(map(plain_path, paths[:shown])) + more
