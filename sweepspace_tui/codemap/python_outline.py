"""Finds Python's definitions and imports by its logical lines, in a fraction of a parse's time.

It gives up on what it cannot be sure of, such as a syntax error, and the grammar takes over.
"""

import re

_NESTING = 12


def _many(pattern: str) -> str:
    return f"(?>(?:{pattern})*)"


def _string(quote: str) -> str:
    long = _many(rf"[^{quote}\\]++|\\.|{quote}(?!{quote * 2})")
    short = _many(rf"[^{quote}\\\n]++|\\.")
    return f"{quote * 3}{long}{quote * 3}|{quote}(?!{quote * 2}){short}{quote}"


def _logical_line() -> str:
    strings = "|".join(map(_string, "\"'"))
    brackets = "(?!)"
    for _ in range(_NESTING):
        inside = _many(rf"""[^()\[\]{{}}"'#]++|{strings}|#[^\n]*+|{brackets}""")
        brackets = rf"[(\[{{]{inside}[)\]}}]"
    return _many(rf"""[^()\[\]{{}}"'#\\\n]++|{brackets}|{strings}|\\\n""") + r"(?:#[^\n]*+)?\n"


_LINE = _logical_line()
_PLAIN = r"(?!(?:def|class|async\s+def|import|from)\b|@)"
_BLANK = r"(?:[ \t]*+\n)*+"
_SPACE = r"(?:[ \t]|\\\n)+"
# A statement, and the lines after it that can neither start nor end a definition.
_PART = re.compile(
    _many(r"[ \t]*+(?:#[^\n]*+)?\n")
    + r"(?P<indent>[ \t]*+)(?:"
    + rf"(?:async{_SPACE})?def{_SPACE}(?P<function>\w+)|class{_SPACE}(?P<class>\w+)"
    + r"|(?<![ \t])(?P<constant>_?[A-Z][A-Z0-9_]+)(?= *(?::|=(?!=)))"
    + rf"|(?P<decorator>@)|(?P<import>(?=(?:import|from)\b))|(?P<plain>{_PLAIN}))"
    + _LINE
    + _many(
        rf"{_BLANK}(?P=indent)(?(plain)(?:(?<=[ \t])|(?=[ \t]))[ \t]*+|[ \t]++){_PLAIN}{_LINE}"
    ),
    re.DOTALL,
)
_IMPORT = re.compile(r"import\b")
_AFTER_A_STATEMENT = re.compile(r"[:;][ \t]*(?:from\s+[\w.]+\s+)?\Z")
_FROM = re.compile(r"from\s*([\w. ]+?)\s*\bimport\b")
_NOISE = re.compile(r"#.*|;.*|\bas\s+\w+|[()\\]")
_ONLY_COMMENTS = re.compile(_many(r"[ \t]*+(?:#[^\n]*+)?\n"))

Outlined = tuple[str, str, int, int, int]
"""A name, its kind, its row, the row where its decorators start, and its last row."""


def outline(text: str) -> tuple[list[Outlined], list[str]] | None:
    """The definitions, and the imports as `Extracted` has them."""
    starts = (found.start() for found in _IMPORT.finditer(text))
    inline = (_AFTER_A_STATEMENT.search(text, max(0, start - 100), start) for start in starts)
    if "\f" in text or "\r" in text or any(inline):
        return None
    text += "\n"
    found: list[Outlined] = []
    imports: list[str] = []
    unfinished: list[tuple[int, tuple[str, str, int, int]]] = []
    position = next_row = 0
    decorated = None
    while part := _PART.match(text, position):
        start, inner = part.span("indent")
        while unfinished and unfinished[-1][0] >= inner - start:
            found.append((*unfinished.pop()[1], next_row - 1))
        end, kind = part.end(), part.lastgroup or ""
        if kind == "import":
            imports += _imported(text[inner:end])
        if kind in ("plain", "import"):
            decorated = None
        else:
            row = next_row + text.count("\n", position, start)
            first_row = row if decorated is None else decorated
            decorated = first_row if kind == "decorator" else None
            if decorated is None:
                row += text.count("\n", start, part.start(kind))
                unfinished.append((inner - start, (part[kind], kind, row, first_row)))
        next_row, position = next_row + text.count("\n", position, end), end
    if not _ONLY_COMMENTS.fullmatch(text, position):
        return None
    found += ((*one, next_row - 1) for _, one in unfinished)
    return found, list(dict.fromkeys(imports))


def _imported(statement: str) -> list[str]:
    statement = _NOISE.sub(" ", statement)
    module = _FROM.match(statement)
    names = statement[module.end() if module else len("import") :].split(",")
    prefix = f"{module[1]} " if module else ""
    return [(prefix + name.strip("\n\t *")).strip() for name in names if name.strip()]
