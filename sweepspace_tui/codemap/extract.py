"""Finds the definitions and imports in one file's text."""

import functools
import importlib
import re
import threading
import time
from dataclasses import dataclass, field

import tree_sitter
from tree_sitter import Node

from sweepspace_tui.codemap import headings, python_outline
from sweepspace_tui.codemap.blocks import were_plain, without_plain_blocks
from sweepspace_tui.codemap.embedded import code_in
from sweepspace_tui.codemap.languages import FOLDER, Language
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Definition

MAX_NAME = 120
MAX_DEPTH = 12

_QUERY_SECONDS = 3
_SCOPE = "scope"
_PARTS = frozenset({"name", "declarator", "owner", "_test"})
_LOCAL_KINDS = frozenset({"constant", "variable", "prototype"})
_TYPE_ARGUMENTS = re.compile(r"[<\[].*|&(?:'\w+ )?(?:mut )?|\*|dyn ", re.DOTALL)
_NO_OWNER = re.compile(r"\.prototype$|^(?:module\.exports|module|exports|this|window)$|.*[^\w$.].*")
_COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*"')
_MENTION = re.compile(r"[A-Z](?<!\w.)\w*")
_CLOSER = re.compile(rb"[)\]}>{]|end\b")
_compiling = threading.Lock()

Match = tuple[int, dict[str, list[Node]]]


@dataclass
class Extracted:
    definitions: list[Definition]
    imports: list[str] = field(default_factory=list)
    """As written. A member follows its module after a space."""
    package: str = ""
    mentions: list[str] = field(default_factory=list)
    """Names that may be another file's types, in languages that need no import for them."""


@dataclass(slots=True)
class _Found:
    start: int
    end: int
    name: str
    kind: str
    row: int
    first_row: int
    last_row: int
    owner: str = ""
    pattern: int = 0


def parse(language: Language, source: bytes) -> Node:
    return tree_sitter.Parser(_grammar(language.grammar)).parse(source).root_node


def is_prose(root: Node, start: int, end: int) -> bool:
    """Whether these bytes lie in a comment or in the literal part of a string."""
    node = root.descendant_for_byte_range(start, end)
    kind = node.type if node else ""
    return "comment" in kind or "string" in kind or "heredoc" in kind or kind.endswith("text")


def extract(language: Language, text: str) -> Extracted:
    if language.prose:
        return Extracted(headings.sections(text), headings.links(text))
    if not (code := code_in(language, text)) and not language.implicit:
        return Extracted([])
    if language.by_lines and (outlined := python_outline.outline(code)):
        lined = [
            _Found(row, last, name[:MAX_NAME], kind, row, first, last)
            for name, kind, row, first, last in outlined[0]
        ]
        return Extracted(_nest(language, code.split("\n"), lined, {}), outlined[1])
    source, emptied = without_plain_blocks(language, code)
    found: dict[int, _Found] = {}
    if not language.grammar:
        _add_by_pattern(language, source, None, found)
        return Extracted(_nest(language, code.split("\n"), list(found.values()), {}))
    root = parse(language, source)
    # The parser recovers from an error differently when blocks are missing.
    if emptied and (root.has_error or not were_plain(language, root, emptied)):
        root = parse(language, source := code.encode())
    result = Extracted([])
    extents: dict[int, int] = {}
    imports: dict[str, None] = {}
    for pattern, captures in _matches(language, root):
        if "import" in captures:
            parts = captures["import"] + captures.get("member", [])
            imports[" ".join(_text(source, part) for part in parts)] = None
        elif "extent" in captures:
            node = captures["extent"][0]
            extents[node.named_children[-1].start_byte] = node.start_point.row
        elif "package" in captures:
            result.package = result.package or _text(source, captures["package"][0])
        else:
            position, one = _definition(source, captures)
            one.pattern = pattern
            if one.name and (position not in found or pattern < found[position].pattern):
                found[position] = one
    if root.has_error and language.rescue:
        _add_by_pattern(language, source, root, found)
    result.definitions = _nest(language, code.split("\n"), list(found.values()), extents)
    result.imports = list(imports)
    if language.implicit:
        result.mentions = sorted(set(_MENTION.findall(_COMMENT_OR_STRING.sub(" ", text))))
    return result


@functools.cache
def _grammar(name: str) -> tree_sitter.Language:
    module, function = name.split(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@functools.cache
def _query(grammar: str, queries: tuple[str, ...]) -> tree_sitter.Query:
    """Compiled once for all the languages that share it, as TypeScript, Vue and Svelte do."""
    files = (FOLDER / "queries" / f"{name}.scm" for name in queries)
    return tree_sitter.Query(_grammar(grammar), "\n".join(it.read_text("utf-8") for it in files))


def _matches(language: Language, root: Node) -> list[Match]:
    with _compiling:
        query = _query(language.grammar, tuple(language.queries))
    cursor = tree_sitter.QueryCursor(query)
    if root.has_error:
        # A query crawls through thousands of unclosed brackets; the rescue finds what is left.
        deadline = time.thread_time() + _QUERY_SECONDS
        return cursor.matches(root, progress_callback=lambda _: time.thread_time() > deadline)
    return cursor.matches(root)


def _text(source: bytes, node: Node) -> str:
    return " ".join(source[node.start_byte : node.end_byte].decode(errors="replace").split())


def _type_name(written: str) -> str:
    return _TYPE_ARGUMENTS.sub("", written).replace("::", ".").strip(". ")


def _definition(source: bytes, captures: dict[str, list[Node]]) -> tuple[int, _Found]:
    (kind,) = captures.keys() - _PARTS
    node = captures[kind][0]
    if "name" in captures:
        named, owners = captures["name"][0], captures.get("owner", [])
    else:
        named, owners = _declared(captures["declarator"][0])
    name = _text(source, named).strip("\"'`")[:MAX_NAME]
    if kind == _SCOPE:
        name = _type_name(name)
    owner = ""
    if owners:
        owner = _NO_OWNER.sub("", ".".join(_type_name(_text(source, part)) for part in owners))
    end = node.end_point
    last_row = end.row if end.column else end.row - 1
    row, first_row = named.start_point.row, node.start_point.row
    return named.start_byte, _Found(
        node.start_byte, node.end_byte, name, kind, row, first_row, max(row, last_row), owner
    )


def _declared(node: Node) -> tuple[Node, list[Node]]:
    """The name inside a C or C++ declarator, and the classes that qualify it."""
    owners = []
    while node.type.endswith("declarator") or node.type.startswith(("qualified_", "template_")):
        if scope := node.child_by_field_name("scope"):
            owners.append(scope)
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        if not (inner or node.named_children):
            break
        node = inner or node.named_children[-1]
    return node, owners


def _add_by_pattern(
    language: Language, source: bytes, root: Node | None, found: dict[int, _Found]
) -> None:
    """Adds the definitions that no parser found, judging their extent by indentation."""
    lines = source.split(b"\n")
    row = start = 0
    # With the added line end, a match starts at the offset that its line has in the source.
    for match in re.finditer(rb"\n(?!.{500})(?=%b)" % language.rescue.encode(), b"\n" + source):
        row, start = row + source.count(b"\n", start, match.start()), match.start()
        kind = match.lastgroup or ""
        position, after = match.start(kind) - 1, match.end(kind) - 1
        if position not in found and not (root and is_prose(root, position, after)):
            last = _last_row(lines, row)
            end = start + sum(map(len, lines[row : last + 1])) + last - row
            name, owner = match[kind].decode(), (match.groupdict().get("owner") or b"").decode()
            found[position] = _Found(start, end, name, kind, row, row, last, owner)


def _last_row(lines: list[bytes], first: int) -> int:
    indent = len(lines[first]) - len(lines[first].lstrip())
    last = first
    for row in range(first + 1, len(lines)):
        code = lines[row].lstrip()
        if not code or code.startswith(b"#"):
            continue
        depth = len(lines[row]) - len(code)
        if depth < indent or (depth == indent and not _CLOSER.match(code)):
            break
        last = row
    return last


def _nest(
    language: Language, lines: list[str], found: list[_Found], extents: dict[int, int]
) -> list[Definition]:
    definitions: list[Definition] = []
    around: list[tuple[_Found, str, int]] = []
    lead = tuple(language.lead)
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        while around and (around[-1][0].end < one.end or around[-1][0].start == one.start):
            around.pop()
        outer, prefix, depth = around[-1] if around else (None, "", 0)
        local = outer is not None and outer.kind in CALLABLE_KINDS
        if len(around) >= MAX_DEPTH or (local and one.kind in _LOCAL_KINDS):
            continue
        symbol = f"{prefix}{one.owner}.{one.name}" if one.owner else prefix + one.name
        if one.kind == _SCOPE:
            around.append((one, f"{symbol}.", depth))
            continue
        kind = one.kind
        if kind == "function" and (one.owner or (outer and not local and outer.kind != "module")):
            kind = "method"
        first = extents.get(one.start, one.first_row)
        floor = definitions[-1].line if definitions else 0
        while first > floor and lines[first - 1].lstrip().startswith(lead):
            first -= 1
        definitions.append(
            Definition(symbol, one.name, kind, one.row + 1, one.last_row + 1, first + 1, depth)
        )
        # `typedef struct a {...} b` does not make `a` a member of `b`.
        if kind != "type":
            around.append((one, prefix if kind == "test" else f"{symbol}.", depth + 1))
    return definitions
