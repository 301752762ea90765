"""Who uses a name, and who imports a file."""

import re
from collections.abc import Collection, Iterator, Sequence

from sweepspace_tui.codemap import lookup
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.extract import is_prose, parse
from sweepspace_tui.codemap.graph import Graph
from sweepspace_tui.codemap.languages import is_mapped, language_of
from sweepspace_tui.codemap.model import Definition, MapAnswer
from sweepspace_tui.codemap.replies import closest, page, where
from sweepspace_tui.codemap.search import named
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count

USES_A_PAGE = 60

_DEFINITIONS_SHOWN = 5
_MAX_CODE = 140
_CONSTRUCTORS = frozenset(
    {"__init__", "__new__", "constructor", "initialize", "__construct", "init"}
)


def refs_text(checkout: MapCheckout, name: str, path: str, offset: int) -> MapAnswer:
    if name and not path and _is_file(checkout, name):
        name, path = "", name
    if not name:
        return _file_refs(checkout, lookup.find_file(checkout, path), offset)
    place = lookup.find_place(checkout, path)
    defined = named(checkout, name)
    defined = [hit for hit in defined if hit.path.startswith(place)] or defined
    word = lookup.plain_symbol(name).rpartition(".")[2]
    # A name in the wrong letter case is a slip only if no code spells it that way.
    if defined and defined[0].definition.name != word and any(_uses(checkout, word, ())):
        defined = []
    if defined:
        word = _used_as(defined[0].definition.symbol)
        defined = [hit for hit in defined if hit.definition.name == defined[0].definition.name]
    if not re.search(r"\w", word):
        raise UserError("Give a name, such as `total` or `Cart.total`, or a file's path.")
    lines = [f"Defined: {where(hit)}" for hit in defined[:_DEFINITIONS_SHOWN]]
    if len(defined) > _DEFINITIONS_SHOWN:
        lines.append(f"and {len(defined) - _DEFINITIONS_SHOWN} more definitions")
    uses = _use_lines(checkout, word, {hit.path for hit in defined}, offset)
    if uses:
        lines += [f"Uses of the name `{word}`, outside comments and strings:", *uses]
    elif defined:
        lines.append(f"No {'more ' if offset else ''}code uses the name `{word}`.")
    else:
        lines.append(f"No code defines or uses `{word}`.{closest(checkout, name)}")
    return MapAnswer("\n".join(page(lines)))


def users(checkout: MapCheckout, path: str, symbol: str, among: Sequence[str]) -> list[str]:
    """Those of the files that name the definition and can reach its file by their imports."""
    versions = checkout.versions()
    graph = checkout.graph()
    word = _used_as(symbol)
    return [
        file
        for file in among
        if file in versions
        and _can_reach(graph, file, path)
        and _use_rows(checkout, file, versions[file], word)
    ]


def _used_as(symbol: str) -> str:
    """The name that callers write: for a constructor, its class's."""
    *owners, name = symbol.split(".")
    return owners[-1] if owners and name in _CONSTRUCTORS else name


def _can_reach(graph: Graph, user: str, path: str) -> bool:
    """Whether `user` imports `path`, directly or through up to two other files."""
    language = language_of(user)
    if language is language_of(path) and language.imports not in ("python", "node"):
        return True
    reached = {user}
    for _ in range(3):
        reached |= {target for file in reached for target in graph.imports.get(file, ())}
    stem = path.rpartition(".")[0]
    return any(file.rpartition(".")[0] == stem for file in reached)


def _is_file(checkout: MapCheckout, name: str) -> bool:
    if named(checkout, name):
        return False
    if "/" in name or "\\" in name or is_mapped(name):
        return True
    return "." in name and bool(lookup.files_like(checkout.scan.stamps, name))


def _file_refs(checkout: MapCheckout, path: str, offset: int) -> MapAnswer:
    lookup.stored(checkout, path)
    graph = checkout.graph()
    importers, imports = graph.imported_by[path], graph.imports[path]
    lines = [
        f"{path} is imported by {count(len(importers), 'file')}{':' if importers else '.'}",
        *importers,
        f"It imports {count(len(imports), 'project file')}{':' if imports else '.'}",
        *imports,
    ]
    return MapAnswer("\n".join(page(lines, offset)))


def _use_lines(checkout: MapCheckout, word: str, homes: Collection[str], offset: int) -> list[str]:
    lines: list[str] = []
    last_path = ""
    for number, (path, row, code, around) in enumerate(_uses(checkout, word, homes)):
        if number >= offset + USES_A_PAGE:
            return [*lines, f"[More follows: call again with offset={number}]"]
        if number >= offset:
            if path != last_path:
                lines.append(last_path := path)
            lines.append(f" {row}{f' in {around.symbol}' if around else ''}: {code}")
    return lines


def _uses(
    checkout: MapCheckout, word: str, homes: Collection[str]
) -> Iterator[tuple[str, int, str, Definition | None]]:
    """Yields the uses of a word lazily, likely files first, so that a page costs little."""
    versions = checkout.versions()
    imported_by = checkout.graph().imported_by
    near = {*homes, *(user for home in homes for user in imported_by[home])}
    for path in sorted(versions, key=lambda path: (is_test(path), path not in near)):
        if rows := _use_rows(checkout, path, versions[path], word):
            definitions = checkout.cache.definitions(versions[path])
            for row, code in rows.items():
                start = max(0, code.find(word) - _MAX_CODE // 2) if len(code) > _MAX_CODE else 0
                yield path, row, code[start : start + _MAX_CODE], lookup.enclosing(definitions, row)


def _use_rows(checkout: MapCheckout, path: str, version: int, word: str) -> dict[int, str]:
    language = language_of(path)
    if not language.grammar or word not in (text := checkout.cache.text(version)):
        return {}
    source = text.encode()
    name = re.escape(word.encode())
    found = list(re.finditer(rb"%b(?<![\w\x80-\xff]%b)(?![\w\x80-\xff])" % (name, name), source))
    if not found:
        return {}
    root = parse(language, source)
    lines = text.split("\n")
    defining = {one.line for one in checkout.cache.definitions(version) if one.name == word}
    rows = {}
    row, counted = 1, 0
    for match in found:
        row, counted = row + source.count(b"\n", counted, match.start()), match.start()
        if row in defining:
            defining.remove(row)
        elif not is_prose(root, *match.span()):
            rows[row] = lines[row - 1].strip()
    return rows
