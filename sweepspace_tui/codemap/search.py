"""Finds and ranks definitions for plain words or a name. Only the words of a query are used."""

import difflib
import re
from collections.abc import Iterator

from sweepspace_tui.codemap.cache import COLUMNS
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.lookup import plain_symbol
from sweepspace_tui.codemap.model import Definition, Hit
from sweepspace_tui.codemap.ranking import Candidate, rank
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.words import words_of

MAX_TERMS = 100
_FEW_WORDS = 5
_STOP_WORDS = frozenset(
    words_of(
        """a about after all also an and any are as at be been before being but by can cannot could
        did do does doesn don for from has have how i if in into is isn it its may more no not of on
        or our s should so some such t than that the their then there these they this to too use
        used using via was we were what when where which while who why will with would you your"""
    )
)


def search(checkout: MapCheckout, query: str, limit: int, place: str = "") -> list[Hit]:
    exact = [hit for hit in named(checkout, query) if hit.path.startswith(place)]
    names = _subjects(query)
    terms = _search_terms(checkout, names)
    candidates = list(_candidates(checkout, terms, limit, place)) if terms else []
    ranked = rank(query, len(names), candidates, checkout.graph().popularity)
    return list(dict.fromkeys([*exact, *ranked]))[:limit]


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


def _subjects(query: str) -> list[str]:
    names = list(dict.fromkeys(re.findall(r"\w+", query)))
    return [name for name in names if name.lower() not in _STOP_WORDS] or names


def _search_terms(checkout: MapCheckout, names: list[str]) -> list[str]:
    """Each word, and each name of several words both as a phrase and run together."""
    terms = []
    for name in names[:MAX_TERMS]:
        words = words_of(name)
        if len(words) == 1:
            terms += [f'"{spelling}"' for spelling in _spellings(checkout, name)]
        elif words:
            terms.append(f'"{"".join(words)}"')
        # In a long text, an unknown word is more likely foreign than misspelt.
        quoted = [_corrected(checkout, w) if len(names) <= _FEW_WORDS else f'"{w}"' for w in words]
        pairs = zip(words, quoted, strict=True)
        terms += [term for word, term in pairs if word not in _STOP_WORDS or len(words) == 1]
        terms.append(" + ".join(quoted))
    return list(dict.fromkeys(filter(None, terms)))[:MAX_TERMS]


def _spellings(checkout: MapCheckout, word: str) -> list[str]:
    """`querysets` gives `query set`, if the project defines a `QuerySet`."""
    rows = checkout.cache.sql.execute(
        "SELECT DISTINCT name COLLATE BINARY FROM definitions WHERE name IN (?, ?) LIMIT 5",
        (word, word.removesuffix("s")),
    )
    return [" ".join(words) for (name,) in rows if len(words := words_of(name)) > 1]


def _corrected(checkout: MapCheckout, word: str) -> str:
    """Completes or corrects a word that the project never uses."""
    for term in (f'"{word}"', f'"{word}"*'):
        for table in ("source_words", "test_words"):
            if checkout.cache.value(f"SELECT 1 FROM {table} WHERE {table} MATCH ? LIMIT 1", term):
                return term
    rows = checkout.cache.sql.execute(
        "SELECT term FROM source_terms WHERE term BETWEEN ? AND ?",
        (word[0], word[0] + "\U0010ffff"),
    )
    close = difflib.get_close_matches(word, [term for (term,) in rows], 1, 0.8)
    return f'"{close[0] if close else word}"'
