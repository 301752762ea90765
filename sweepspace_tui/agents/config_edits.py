"""Adds our entry to a config file's text, or takes it out, and leaves every other byte as it is.

`mark` is text that only our entries hold. A text that cannot be edited safely raises `ValueError`.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sweepspace_tui.core.patterns import regex

# Spaced as no program writes it, so that what we made can be told from what we found.
_OUR_COLON = " : "
_OUR_FILE = "{ \n}\n"
_TOKEN = regex(r"\s*[:,]?\s*")
_BARE_TABLE = regex(r"\[\[[\w.]+\]\]\r?\n(?:\w+ *=.*(?:\n|$))+")
_TABLE = regex(rf"\r?\n{_BARE_TABLE.pattern}")


@dataclass(frozen=True)
class _Member:
    key: str
    start: int
    value: int
    end: int


def json_with(text: str, keys: Sequence[str], content: object, mark: str) -> str:
    text = text if text.strip() else text + _OUR_FILE
    trail = _trail(text, keys)
    if len(trail) == len(keys):
        ours = trail[-1]
        if mark not in text[ours.value : ours.end]:
            raise ValueError(f"it already has an entry of its own called `{keys[-1]}`")
        if json.loads(text[ours.value : ours.end]) == content:
            return text
        return text[: ours.value] + json.dumps(content) + text[ours.end :]
    opening = (trail[-1].value if trail else text.index("{")) + 1
    *parents, last = keys[len(trail) :]
    member = f"{json.dumps(last)}: {json.dumps(content)}"
    for key in reversed(parents):
        member = f"{json.dumps(key)}{_OUR_COLON}{{{member}}}"
    comma = "," if any(_members(text, opening - 1)) else ""
    return text[:opening] + member + comma + text[opening:]


def json_without(text: str, keys: Sequence[str], mark: str) -> str:
    if mark not in text:
        return text
    trail = _trail(text, keys)
    if len(trail) < len(keys) or mark not in text[trail[-1].value : trail[-1].end]:
        return text
    text = _cut(text, trail[-1])
    for depth in range(len(keys) - 1, 0, -1):
        parent = _trail(text, keys[:depth])[-1]
        if text[parent.start : parent.end].endswith(f"{_OUR_COLON}{{}}"):
            text = _cut(text, parent)
    return text.removesuffix(_OUR_FILE) if text.strip() == _OUR_FILE.strip() else text


def toml_with(text: str, tables: str, mark: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    ours = "".join(f"\n[[{table.strip()}\n" for table in tables.split("[[")[1:])
    found = "".join(table for table in _TABLE.findall(text) if mark in table)
    if mark in found and tomllib.loads(found) == tomllib.loads(ours):
        return text
    edited = toml_without(text, mark) + ours.replace("\n", newline)
    tomllib.loads(edited.removeprefix("\ufeff"))
    return edited


def toml_without(text: str, mark: str) -> str:
    expected = _without_marked(tomllib.loads(text.removeprefix("\ufeff")), mark)
    # Where a program has rewritten the file, no blank line of ours comes before a table.
    for table in (_TABLE, _BARE_TABLE):
        edited = table.sub(lambda found: "" if mark in found[0] else found[0], text)
        with suppress(ValueError):
            if _without_marked(tomllib.loads(edited.removeprefix("\ufeff")), "\0") == expected:
                return edited
    raise ValueError(f"our entries have been rewritten. Delete those that name {mark} yourself")


def _without_marked(value: object, mark: str) -> object:
    """`value` without our entries, and without the tables and lists that they leave empty."""
    if isinstance(value, list):
        return [item for item in value if mark not in repr(item)]
    if isinstance(value, dict):
        kept = {key: _without_marked(item, mark) for key, item in value.items()}
        return {key: item for key, item in kept.items() if item not in ([], {})}
    return value


def _trail(text: str, keys: Sequence[str]) -> list[_Member]:
    """Returns the members along the path `keys`, as far as they exist."""
    if not isinstance(json.loads(text.removeprefix("\ufeff")), dict):
        raise ValueError("it is not a JSON object")
    trail, opening = list[_Member](), text.index("{")
    for key in keys:
        if text[opening] != "{":
            raise ValueError(f"`{trail[-1].key}` is not a JSON object")
        named = [member for member in _members(text, opening) if member.key == key]
        if not named:
            break
        trail.append(named[-1])
        opening = named[-1].value
    return trail


def _members(text: str, opening: int) -> Iterator[_Member]:
    decode = json.JSONDecoder().raw_decode
    start = _next_token(text, opening + 1)
    while text[start] != "}":
        key, after_key = decode(text, start)
        value = _next_token(text, after_key)
        end = decode(text, value)[1]
        yield _Member(key, start, value, end)
        start = _next_token(text, end)


def _next_token(text: str, position: int) -> int:
    gap = _TOKEN.match(text, position)
    return gap.end() if gap else position


def _cut(text: str, member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if after.lstrip().startswith(","):
        return before + after.lstrip()[1:]
    return re.sub(r",\s*$", "", before) + after
