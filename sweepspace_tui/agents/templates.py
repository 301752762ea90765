"""Fills the `<placeholders>` of an agent's data file. What is filled in is never filled again."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from sweepspace_tui.core.patterns import regex

T = TypeVar("T")
Values = Mapping[str, str | bool | list[str]]

_PLACEHOLDER = regex(r"<([a-z_]+)(\|quoted)?>")
_VARIABLE = regex(r"\$\{(\w+)(?::-([^}]*))?\}")


def placeholders(template: object) -> set[str]:
    return {name for name, _ in _PLACEHOLDER.findall(json.dumps(template))}


def fill(template: T, values: Values) -> T:
    """`<name|quoted>` gives a string as JSON and TOML write it.

    A list item or a key that is a placeholder with several values is repeated for each. A key
    whose value is a yes or no is `true`, or is left out, so that the user's own setting holds.
    """

    def value(found: re.Match[str]) -> str:
        text = values[found[1]]
        text = ",".join(text) if isinstance(text, list) else str(text)
        return json.dumps(text, ensure_ascii=False) if found[2] else text

    def whole(part: object) -> object:
        found = _PLACEHOLDER.fullmatch(part) if isinstance(part, str) else None
        return values[found[1]] if found else None

    def spread(part: object, single: Callable[[Any], Any]) -> list[Any]:
        each = whole(part)
        return each if isinstance(each, list) else [single(part)]

    def filled(part: Any) -> Any:
        if isinstance(part, dict):
            kept = ((key, item) for key, item in part.items() if whole(item) is not False)
            return {each: filled(item) for key, item in kept for each in spread(key, str)}
        if whole(part) is True:
            return True
        if isinstance(part, list):
            return [each for item in part for each in spread(item, filled)]
        return _PLACEHOLDER.sub(value, part) if isinstance(part, str) else part

    return cast(T, filled(template))


def expand_path(path: str) -> Path:
    """Knows `~`, `${NAME}` and `${NAME:-default}`."""
    expanded = _VARIABLE.sub(lambda found: os.environ.get(found[1]) or found[2] or "", path)
    return Path(os.path.expanduser(expanded))
