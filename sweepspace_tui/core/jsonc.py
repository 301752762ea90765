"""JSON with comments and trailing commas, as in `tsconfig.json` and the agents' own configs."""

import re

from sweepspace_tui.core.patterns import regex

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = regex(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = regex(rf"{_STRING}|,(?=\s*[}}\]])")


def as_json(text: str) -> str:
    """Strips comments and trailing commas. Line numbers stay the same."""
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return _LAST_COMMA.sub(lambda found: found[1] or "", text)
