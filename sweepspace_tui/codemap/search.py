"""Finds and ranks definitions for plain words, a name or a whole ticket."""

from collections.abc import Iterator

from sweepspace_tui.codemap.cache import COLUMNS
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.lookup import plain_symbol
from sweepspace_tui.codemap.model import Definition, Hit
from sweepspace_tui.codemap.ranking import Candidate, rank
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.terms import search_terms, subjects
from sweepspace_tui.codemap.tickets import as_ticket, rank_for_ticket


def search(checkout: MapCheckout, query: str, limit: int, place: str = "") -> list[Hit]:
    if ticket := as_ticket(query):
        first = rank_for_ticket(checkout, ticket, place)
        # The tests' text is searched only if the source has too little.
        if len(first) >= limit:
            return first[:limit]
    else:
        first = [hit for hit in named(checkout, query) if hit.path.startswith(place)]
    names = subjects(query)
    terms = search_terms(checkout, names)
    candidates = list(_candidates(checkout, terms, limit, place)) if terms else []
    ranked = rank(query, len(names), candidates, checkout.graph().popularity)
    return list(dict.fromkeys([*first, *ranked]))[:limit]


def named(checkout: MapCheckout, written: str) -> list[Hit]:
    """The definitions of a bare or dotted name, the likeliest first."""
    symbol = plain_symbol(written)
    qualifiers, _, name = symbol.lower().rpartition(".")
    hits = checkout.named(name)
    if qualifiers:
        hits = [hit for hit in hits if _full_name(hit).endswith(f".{qualifiers}.{name}")]
    return sorted(
        hits,
        key=lambda hit: (
            not f".{hit.definition.symbol}".endswith(f".{symbol}"),
            is_test(hit.path),
            hit.definition.kind in ("heading", "prototype"),
            hit.definition.symbol != symbol,
            hit.definition.line - hit.definition.end_line,
        ),
    )


def _full_name(hit: Hit) -> str:
    module = hit.path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
    return f".{module}.{hit.definition.symbol}".lower()


def _candidates(
    checkout: MapCheckout, terms: list[str], limit: int, place: str
) -> Iterator[Candidate]:
    sql = checkout.cache.sql
    for table, weight, enough in (("source_words", 1.0, 300), ("test_words", 0.3, 30)):
        bm25 = f"bm25({table}, 10, 5, 5, 1)"
        rows = sql.execute(
            f"""SELECT d.id, symbols, f.path, {COLUMNS} FROM {table}
                CROSS JOIN definitions d ON d.id = {table}.rowid CROSS JOIN files f USING (version)
                CROSS JOIN versions v ON v.id = f.version
                WHERE {table} MATCH ? AND checkout = ? AND substr(f.path, 1, ?) = ?
                ORDER BY {bm25} LIMIT ?""",
            (" OR ".join(terms), checkout.id, len(place), place, max(enough, limit)),
        )
        found = {
            number: Candidate(Hit(path, Definition._make(fields)), {}, symbols)
            for number, symbols, path, *fields in rows
        }
        # The plus makes SQLite filter one search, not start a search for each row.
        query = f"""SELECT rowid, -{bm25} FROM {table}
                    WHERE {table} MATCH ? AND +rowid IN ({",".join(map(str, found))})"""
        for term in terms:
            for number, score in sql.execute(query, (term,)):
                found[number].scores[term] = weight * score
        yield from found.values()
