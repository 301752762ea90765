"""Parses a Markdown file's header. Like Claude Code, it accepts much that is not valid YAML."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.store.user_files import Document

MAX_CHARACTERS = 16_384

Form = Literal["plain", "loose", "odd"]
"""Any agent reads a plain header as we do, Claude Code a loose one too, and none an odd one."""

OPENING = re.compile(r"\s*---[ \t]*\n")
CLOSING = re.compile(r"^(---|\.\.\.)[ \t]*(\n|\Z)", re.MULTILINE)
_KEY = regex(r"""^["']?(\w[\w-]*)["']?[ \t]*:""", re.MULTILINE)


@dataclass
class Header:
    values: dict[str, Any] = field(default_factory=dict)
    """Keys are in lower case, with hyphens."""
    lines: dict[str, int] = field(default_factory=dict)
    form: Form = "loose"

    def text(self, key: str) -> str:
        value = self.values.get(key)
        words = value if isinstance(value, list) else [value]
        return " ".join(" ".join(str(word).split()) for word in words if word is not None)


def split(path: Path, text: str) -> tuple[Header, str]:
    """The header and the body. Raises `FileProblem`."""
    opening = OPENING.match(text)
    if not opening:
        return Header(), text
    first_line = opening[0].count("\n")
    closing = CLOSING.search(text, opening.end())
    if not closing:
        raise FileProblem(path, first_line, "the header that starts here needs a closing `---`.")
    front = textwrap.dedent(text[opening.end() : closing.start()])
    if len(front) > MAX_CHARACTERS:
        cause = f"the header is longer than {MAX_CHARACTERS:,} characters."
        raise FileProblem(path, first_line, cause)
    keys = list(_KEY.finditer(front))
    header = Header()
    whole = _mapping(path, front)
    written = {key[1] for key in keys}
    if not text.startswith("---") or any(key != key.lower() for key in written):
        header.form = "odd"
    elif whole and written >= {"name", "description"}:
        header.form = "plain"
    header.values = whole or {}
    ends = [key.start() for key in keys[1:]] + [len(front)]
    for key, end in zip(keys, ends, strict=False):
        name, raw = _plain(key[1]), front[key.end() : end]
        header.lines[name] = first_line + front.count("\n", 0, key.start()) + 1
        value = (whole or _mapping(path, f"{name}: {raw}") or {}).get(name, _unquoted(raw))
        # YAML takes `[file]` for a list and `no` for false, where people mean the words.
        is_words = isinstance(value, str) or value is None or not raw.partition("\n")[0].strip()
        header.values[name] = value if is_words else _unquoted(raw)
    return header, text[closing.end() :]


def _mapping(path: Path, front: str) -> dict[str, Any] | None:
    try:
        data = Document(path, front.encode()).data
    except FileProblem:
        return None
    return {_plain(key): value for key, value in data.items()} if isinstance(data, dict) else None


def _unquoted(raw: str) -> str:
    lines = [line for line in raw.strip().split("\n") if not line.lstrip().startswith("#")]
    text = re.sub(r"\A[|>][+-]?\s", "", "\n".join(lines)).strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" else text


def _plain(key: object) -> str:
    return str(key).strip().lower().replace("_", "-")
