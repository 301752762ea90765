"""Takes the code out of files that hold other things too. Every line keeps its number."""

import json
import re

from sweepspace_tui.codemap.languages import Language

_NOTEBOOK = "notebook"
_CELL_TYPE = re.compile(r'\s*"cell_type": *"(\w+)"')
_SOURCE = re.compile(r'\s*"source": *\[\s*$')
_MAGIC = re.compile(r"^(\s*)(?=[%!])")


def shown_text(language: Language, text: str) -> str:
    """What the map keeps and shows of a file: of a notebook, only its cells' code."""
    return _notebook_code(text) if language.embedded == _NOTEBOOK else text


def code_in(language: Language, text: str) -> str:
    """The part of `shown_text` that is for the grammar."""
    if language.embedded in ("", _NOTEBOOK):
        return text
    parts, end = [], 0
    for match in re.finditer(language.embedded, text):
        if group := match.lastindex:
            # The semicolon ends a statement that the markup ended.
            parts += ["\n" * text.count("\n", end, match.start(group)), match[group], ";"]
            end = match.end(group)
    return "".join(parts)


def _notebook_code(text: str) -> str:
    """Relies on Jupyter's layout, in which each line of a cell is a line of the file."""
    lines = []
    is_code = in_source = False
    for line in text.split("\n"):
        code = ""
        if in_source:
            try:
                code = str(json.loads(line.rstrip(", "))).rstrip("\r\n").replace("\n", " ")
            except (ValueError, RecursionError):
                in_source = False
        elif cell := _CELL_TYPE.match(line):
            is_code = cell[1] == "code"
        else:
            in_source = is_code and bool(_SOURCE.match(line))
        lines.append(_MAGIC.sub(r"\1# ", code))
    return "\n".join(lines).encode(errors="replace").decode()
