"""What agents are told by search, outline and read: compact text, in pages."""

import difflib
import re
from collections.abc import Iterable, Sequence

from sweepspace_tui.codemap import lookup, tokens
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.languages import language_of
from sweepspace_tui.codemap.model import FILE, LINES_AROUND, Definition, Hit, MapAnswer, MapExcerpt
from sweepspace_tui.codemap.search import named, search
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count

PAGE_BYTES = 36_000
MAX_LINE = 2000
MAX_SIGNATURE = 160

NOTHING_MATCHES = (
    "Nothing mapped in {} matches. Try other words, or a part of the name. "
    "Use grep for data, plain documents and the files that overview counts as skipped."
)

_SIGNATURE_LINES = 40


def clipped(line: str) -> str:
    if len(line) > MAX_LINE:
        return f"{line[:MAX_LINE]} [line cut at {MAX_LINE} characters]"
    return line


def page(lines: Iterable[str], offset: int = 0) -> list[str]:
    """As many lines as fit a reply, from `offset` on, then how to get the rest."""
    shown: list[str] = []
    size = number = 0
    for number, line in enumerate(lines, 1):
        if number <= offset:
            continue
        line = clipped(line)
        size += len(line.encode()) + 1
        if size > PAGE_BYTES:
            return [*shown, f"[More follows: call again with offset={number - 1}]"]
        shown.append(line)
    if offset and not shown:
        raise UserError(f"offset={offset} is past the end ({number}). Leave offset out.")
    return shown


def where(hit: Hit) -> str:
    one = hit.definition
    if one.kind == FILE:
        return f"{hit.path} (file)"
    return f"{hit.path}:{one.line}-{one.end_line} {one.kind} {one.symbol}"


def still_building(checkout: MapCheckout) -> list[str]:
    left = len(checkout.pending)
    return [f"[{count(left, 'test file')} not mapped yet; ask again shortly]"] if left else []


def search_text(checkout: MapCheckout, query: str, limit: int, path: str, offset: int) -> MapAnswer:
    place = lookup.find_place(checkout, path)
    hits = search(checkout, query, offset + limit, place)
    lines = page(map(where, hits), offset) or [NOTHING_MATCHES.format(place or "the project")]
    grepped = sum(grep_cost(checkout, hit) for hit in hits[offset:])
    return MapAnswer("\n".join(lines + still_building(checkout)), grepped)


def declaration(lines: Sequence[str], one: Definition) -> str:
    """A definition's declaration: the line that names it, up to where its brackets close."""
    text = ""
    for line in lines[one.line - 1 : min(one.end_line, one.line + _SIGNATURE_LINES)]:
        text += f" {line[:MAX_LINE]}"
        if text.count("(") <= text.count(")") or line.rstrip().endswith("{"):
            break
    return re.sub(r"(?<=\() |,? (?=\))", "", " ".join(text.split())).rstrip("{:; ")


def _signature(lines: Sequence[str], one: Definition) -> str:
    if one.kind == "heading":
        return one.name
    text = declaration(lines, one)
    if one.name not in text[:MAX_SIGNATURE]:
        return f"{one.kind} {one.name}"
    return text if len(text) <= MAX_SIGNATURE else f"{text[:MAX_SIGNATURE]}..."


def outline(checkout: MapCheckout, path: str) -> list[Definition]:
    file = lookup.stored(checkout, lookup.find_file(checkout, path))
    return checkout.cache.definitions(file.version)[1:]


def outline_text(checkout: MapCheckout, path: str, offset: int) -> MapAnswer:
    file = lookup.stored(checkout, lookup.find_file(checkout, path))
    text = checkout.cache.text(file.version)
    lines = text.split("\n")
    whole, *definitions = checkout.cache.definitions(file.version)
    title = f"{file.path} ({count(whole.end_line, 'line')})"
    if not definitions:
        return MapAnswer(f"The map found no definitions in {title}. Read it with your file tool.")
    language = language_of(file.path, text)
    if not (language.grammar or language.prose):
        title += ", by pattern: some definitions may be missing"
    rows = (
        f"{'  ' * one.depth}{one.line}-{one.end_line} {_signature(lines, one)}"
        for one in definitions
    )
    shown = page(rows, offset)
    grepped = (f"{one.line}:{lines[one.line - 1]}" for one in definitions[offset:][: len(shown)])
    return MapAnswer("\n".join([title, *shown]), tokens.estimate("\n".join(grepped)))


def find_definitions(checkout: MapCheckout, path: str, symbol: str, line: int | None) -> list[Hit]:
    """One definition with its overloads. Raises, saying what to give instead."""
    if not path:
        hits = _anywhere(checkout, symbol)
        path, symbol = hits[0].path, hits[0].definition.symbol
    file = lookup.stored(checkout, lookup.find_file(checkout, path))
    definitions = checkout.cache.definitions(file.version)
    return [Hit(file.path, one) for one in _choose(checkout, file.path, definitions, symbol, line)]


def read_text(
    checkout: MapCheckout, path: str, symbol: str, line: int | None, offset: int
) -> MapAnswer:
    hits = find_definitions(checkout, path, symbol, line or lookup.line_in(path))
    file = lookup.stored(checkout, hits[0].path)
    chosen = [hit.definition for hit in hits]
    text = checkout.cache.text(file.version)
    lines = text.split("\n")
    rows = []
    for one in chosen:
        rows.append(f"{file.path}:{one.first_line}-{one.end_line} {one.kind} {one.symbol}")
        rows += lines[one.first_line - 1 : one.end_line]
    shown = page(rows, offset)
    skipped = min(offset, chosen[0].end_line - chosen[0].first_line)
    first = chosen[0].first_line + skipped
    around = lines_around(file, lines, first, min(chosen[0].end_line, first + len(shown)))
    return MapAnswer("\n".join(shown), instead_of=(around,))


def grep_cost(checkout: MapCheckout, hit: Hit) -> int:
    """The tokens of the one line that grep would print for a hit."""
    text = checkout.text(hit.path)
    line = text.split("\n", hit.definition.line)[hit.definition.line - 1]
    return tokens.estimate(f"{hit.path}:{hit.definition.line}:{line[:MAX_SIGNATURE]}\n")


def lines_around(file: lookup.Stored, lines: Sequence[str], first: int, last: int) -> MapExcerpt:
    margin = max(0, LINES_AROUND - (last - first + 1)) // 2
    rows = range(max(1, first - margin), min(len(lines), last + margin) + 1)
    costs = {row: tokens.estimate(lines[row - 1][:MAX_LINE]) + 1 for row in rows}
    return MapExcerpt(file.path, file.digest, costs)


def _anywhere(checkout: MapCheckout, symbol: str) -> list[Hit]:
    hits = named(checkout, symbol)
    wanted = f".{lookup.plain_symbol(symbol)}"
    hits = [hit for hit in hits if f".{hit.definition.symbol}".endswith(wanted)] or hits
    hits = [hit for hit in hits if hit.definition.kind not in ("heading", "prototype")] or hits
    hits = [hit for hit in hits if hit.definition.kind != "test"] or hits
    if not hits:
        raise UserError(f"The map has no definition called {symbol}.{closest(checkout, symbol)}")
    if len({(hit.path, hit.definition.symbol) for hit in hits}) > 1:
        raise _ambiguous(symbol, hits)
    return hits


def closest(checkout: MapCheckout, symbol: str) -> str:
    hits = search(checkout, symbol, 5)
    return "\n".join([" The closest are:", *map(where, hits)]) if hits else " Try search."


def _ambiguous(symbol: str, hits: Sequence[Hit]) -> UserError:
    return UserError(
        f"{symbol} is ambiguous. Call read again with the path and full symbol of one of these:\n"
        + lookup.listed([where(hit) for hit in hits])
    )


def _choose(
    checkout: MapCheckout, path: str, definitions: list[Definition], symbol: str, line: int | None
) -> list[Definition]:
    """Picks the definitions to show. Overloads, getters and setters are shown together."""
    if not symbol:
        if line and (around := lookup.enclosing(definitions, line)):
            return [around]
        problem = f"No definition holds line {line}" if line else "Give a symbol or a line"
        raise UserError(f"{problem}. {_contents(path, definitions)}")
    found = lookup.matching(definitions, symbol)
    if not found:
        elsewhere = named(checkout, symbol)
        found = [hit.definition for hit in elsewhere if hit.path == path]
        if not found:
            raise UserError(_not_here(path, definitions, symbol, elsewhere))
    found = [one for one in found if one.first_line <= (line or 0) <= one.end_line] or found
    if len({one.symbol for one in found}) > 1:
        raise _ambiguous(symbol, [Hit(path, one) for one in found])
    return found


def _not_here(path: str, definitions: list[Definition], symbol: str, elsewhere: list[Hit]) -> str:
    message = f"The map has no definition of {symbol} in {path}."
    if elsewhere:
        return f"{message} It is defined in:\n{lookup.listed([where(hit) for hit in elsewhere])}"
    name = lookup.plain_symbol(symbol).rpartition(".")[2]
    close = difflib.get_close_matches(name, {one.name for one in definitions[1:]}, 3, 0.7)
    symbols = [one.symbol for near in close for one in definitions[1:] if one.name == near]
    if symbols:
        return f"{message} Did you mean {' or '.join(list(dict.fromkeys(symbols))[:5])}?"
    return f"{message} {_contents(path, definitions)}"


def _contents(path: str, definitions: list[Definition]) -> str:
    names = list(dict.fromkeys(one.symbol for one in definitions if one.depth == 0))
    if not names:
        return f"The map found no definitions in {path}: read it with your file tool."
    return f"At its top, {path} has {', '.join(names[:30])}. outline lists all."
