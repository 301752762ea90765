"""Finds the project's functions that two plans both name."""

import re
from pathlib import PurePosixPath

from sweepspace_tui.codemap.code_map import CodeMap

MOST_NAMES = 40
_HITS = 20
_CODE = re.compile(r"`([^`\n]+)`|\b(\w+)\(|\b(\w+_\w*|[A-Za-z][a-z0-9]+[A-Z]\w*)")
_PATH = re.compile(r"[\w./\\-]*[/\\][\w.-]+")
_NAME = re.compile(r"[^\W\d]\w*")


def names_in(plan: str) -> set[str]:
    """The words that are written as code: in backticks, as a call, or in snake or camel case."""
    spans = (" ".join(found) for found in _CODE.findall(_PATH.sub(" ", plan)))
    return {name for span in spans for name in _NAME.findall(span)}


async def shared_functions(code_map: CodeMap, plan: str, other: str) -> list[str]:
    """Of several functions with one name, only one whose file or class both plans name counts."""
    shared = []
    for name in sorted(names_in(plan) & names_in(other), key=lambda it: (-len(it), it))[
        :MOST_NAMES
    ]:
        hits = [
            hit
            for hit in await code_map.search(name, _HITS)
            if hit.definition.name == name and hit.definition.kind in ("function", "method")
        ]
        for hit in hits:
            marks = {PurePosixPath(hit.path).name, hit.definition.symbol} - {name}
            if len(hits) == 1 or all(any(it in text for it in marks) for text in (plan, other)):
                shared.append(hit.definition.symbol)
    return shared
