"""Turns a query into terms for the search tables. Only the words of a query are used."""

import difflib
import re

from sweepspace_tui.codemap.checkout import MapCheckout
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


def subjects(query: str) -> list[str]:
    names = list(dict.fromkeys(re.findall(r"\w+", query)))
    return [name for name in names if name.lower() not in _STOP_WORDS] or names


def search_terms(checkout: MapCheckout, names: list[str], most: int = MAX_TERMS) -> list[str]:
    """Each word, and each name of several words both as a phrase and run together."""
    terms = []
    for name in names[:most]:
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
    return list(dict.fromkeys(filter(None, terms)))[:most]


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
