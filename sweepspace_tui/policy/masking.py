"""Takes keys and passwords out of text before it is stored."""

import os
import re

from sweepspace_tui.core.credentials import TOKEN_SHAPE
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.system.environment import may_hold_a_key

MASK = "[hidden]"
_SHORTEST_KNOWN_VALUE = 8

_NAME = r"(?:token|secret|passw(?:or)?d|passphrase|api[_-]?key|access[_-]?key|[_-]key|[_-]pass)"
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'&;|]+)"""
_KEY_END = r"(?:-----END[A-Z ]+-----|\Z)"
_PRIVATE_KEY = regex(rf"(?is)-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY-----.*?{_KEY_END}")
_NAME_PARTS = ("token", "secret", "pass", "key")
# Each has words of which any match holds one. To look for those is far quicker than to search.
# None may span lines: that belongs in `mask_across_lines`.
_SHAPES = {
    regex(pattern, re.IGNORECASE): words
    for words, pattern in (
        (("://",), r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,500})@"),
        (
            ("author", "cook"),
            r"(?:authorization|cookie)[\"']?: *[\"']?(?:bearer |basic |token )?"
            r"(?P<secret>[^\"'\n]+)",
        ),
        (("bearer ",), r"\bbearer (?P<secret>[\w.~+/=-]{12,})"),
        (_NAME_PARTS, rf"{_NAME}[\"']?(?: ?= ?(?!=)|: *(?!:)){_VALUE}"),
        (_NAME_PARTS, rf"--[\w-]{{0,30}}{_NAME} +(?!-){_VALUE}"),
        (("-u",), r"(?:\s-u|--user)[ =]?[\"']?[^\s:\"']{1,200}:(?P<secret>[^\s\"']+)"),
        ((" -p",), rf"\b(?:sshpass|docker login|mysql\w*)\b[^\n|;&]{{0,200}}? -p ?{_VALUE}"),
        (("",), rf"\b(?P<secret>{TOKEN_SHAPE})"),
    )
}


def mask(text: str) -> str:
    """Hides the values of the user's own key variables, and whatever is shaped like a key."""
    return mask_within_lines(mask_across_lines(text))


def mask_across_lines(text: str, *, keep_lines: bool = False) -> str:
    """The quick half of `mask`: hides the secrets that can be longer than a line."""

    def hidden(secret: str) -> str:
        return MASK + "\n" * (secret.count("\n") if keep_lines else 0)

    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_KNOWN_VALUE and may_hold_a_key(name):
            text = text.replace(value, hidden(value))
    return _PRIVATE_KEY.sub(lambda key: hidden(key[0]), text) if "-----" in text else text


def mask_within_lines(text: str) -> str:
    """The slow half of `mask`. It needs only the lines to be shown, each after its line break."""
    folded = text.casefold()
    for shape, words in _SHAPES.items():
        if any(word in folded for word in words):
            text = shape.sub(_hide, text)
    return text


def _hide(found: re.Match[str]) -> str:
    start, end = found.span("secret")
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]
