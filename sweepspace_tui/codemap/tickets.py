"""Ranks definitions for a whole ticket: a title, prose, pasted code and tracebacks.

docs/benchmarks-map.md says what the weights were fitted on. Check a change on other projects.
"""

import functools
import heapq
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from sweepspace_tui.codemap.cache import COLUMNS
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Definition, Hit
from sweepspace_tui.codemap.ranking import VENDORED, module_of, stem
from sweepspace_tui.codemap.sources import INLINE_TEST, is_test
from sweepspace_tui.codemap.terms import search_terms, subjects
from sweepspace_tui.codemap.words import words_of

_WEIGHTS = {
    "title": 2.8,
    "title words": 0.4,
    "title in class": 0.5,
    "title in file": 1.0,
    "text": 4.8,
    "text words": 0.3,
    "text in class": 0.6,
    "text in file": 1.9,
    "frame": 2.1,
    "message": 1.0,
    "helper": 0.2,
    "class in title": 1.0,
    "module in title": 0.5,
    "folder in title": 0.6,
    "name in title": 0.3,
    "name in text": 0.5,
    "name as code": 0.3,
    "class and name": 0.2,
    "path in text": 0.3,
    "callable": 1.3,
    "lines": 0.8,
    "private": 0.3,
    "nested": -1.2,
    "importers": 0.6,
    "file size": -0.55,
    "test": -2.0,
    "inline test": -2.0,
}

_CANDIDATES = 200
_READ = 30
_LONG_TITLE = 300
_COMMON = 0.03
_MAX_TERMS = 100
_NAMESAKES = 10
_MATCHING = "FROM source_words WHERE source_words MATCH ?"
_SCORES = f"SELECT rowid, -bm25(source_words, 10, 5, 5, 1) {_MATCHING}"
_BOILERPLATE = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FRAMES = (
    re.compile(r'File "(?P<path>[^"\n]+)", line \d+, in (?P<name>\w+)'),
    re.compile(r"(?P<path>(?<!\S)\S+\.py)(?::\d+:?)? in (?P<name>\w+)"),
)
# Most other runtimes print the innermost frame first.
_FRAMES_INNERMOST_FIRST = (
    re.compile(r"\bat (?:async |new )?[\w.$<>/]*?\b(?P<name>\w+) ?\((?P<path>[^()\s]+?):\d+"),
    re.compile(r"\b(?P<name>\w+)(?:\([^()\n]*\))?\s+(?:at |in )?(?P<path>\S+\.\w+):(?:line )?\d+"),
    re.compile(r"(?P<path>(?<!\S)\S+\.rb):\d+:in [`'](?:[\w:]+[#.])?(?P<name>\w+)"),
)
_AS_CODE = re.compile(r"\b(\w+)\(|[.`:](\w+)|\b([a-zA-Z0-9]*_\w+|[A-Za-z][a-z]+[A-Z]\w*)")
_STRING = re.compile(r""""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'""")

Features = dict[str, float]


class _Term(NamedTuple):
    written: str
    weight: float
    holders: int
    """How many definitions have it."""
    scores: dict[int, float]
    """Their BM25, as far as it was asked for."""


class Ticket(NamedTuple):
    title: str
    text: str
    """With the title."""


def as_ticket(query: str) -> Ticket | None:
    """None for a few words or a name. A long line is a ticket that has lost its line breaks."""
    text = _BOILERPLATE.sub("", query).strip()
    title = text.partition("\n")[0]
    if len(title) > _LONG_TITLE:
        title = re.split(r"(?<=\w[.?!]) ", title[: _LONG_TITLE // 2])[0]
    return Ticket(title, text.replace("\\", "/")) if title != text else None


def rank_for_ticket(checkout: MapCheckout, ticket: Ticket, place: str = "") -> list[Hit]:
    found = _features(checkout, ticket, place)
    return sorted(found, key=lambda hit: -_weighed(found[hit]))


def _weighed(features: Features) -> float:
    return sum(_WEIGHTS[name] * value for name, value in features.items())


def _features(checkout: MapCheckout, ticket: Ticket, place: str = "") -> dict[Hit, Features]:
    """The candidates, each with what speaks for or against it."""
    title, text = _terms(checkout, ticket)
    as_code = dict.fromkeys("".join(parts) for parts in _AS_CODE.findall(ticket.text))
    named = _rows(checkout, place, "d.name", list(as_code)[:_CANDIDATES])
    namesakes = Counter(hit.definition.name for hit, _ in named.values())
    rows = {
        number: (hit, symbols)
        for number, (hit, symbols) in named.items()
        if hit.definition.name in as_code and namesakes[hit.definition.name] <= _NAMESAKES
    }
    for totals in (_totals(title), _totals(text)):
        best = sorted(totals, key=totals.__getitem__, reverse=True)
        # Some belong to other worktrees, or lie outside the place.
        rows |= _rows(checkout, place, "d.id", best if place else best[:2000], _CANDIDATES)
    hits = {number: hit for number, (hit, _) in rows.items()}
    title, text = (_among(checkout, terms, hits) for terms in (title, text))
    classes = {n: (path, one.symbol.partition(".")[0]) for n, (path, one) in hits.items()}
    files = {number: hit.path for number, hit in hits.items()}
    levels = {
        "title": _scaled(_totals(title)),
        "title words": _rarity(title),
        "title in class": _coverage(title, classes),
        "title in file": _coverage(title, files),
        "text": _scaled(_totals(text)),
        "text words": _rarity(text),
        "text in class": _coverage(text, classes),
        "text in file": _coverage(text, files),
        "frame": _in_frames(ticket.text, hits),
    }
    title_words = set(re.findall(r"\w+", ticket.title.lower()))
    stems = set(map(stem, words_of(ticket.title)))
    text_stems = set(map(stem, set(words_of(ticket.text))))
    importers = checkout.graph().popularity
    dotted = ticket.text.replace("/", ".")

    @functools.cache
    def of_file(path: str, symbols: int) -> Features:
        module = module_of(path)
        tail = ".".join(path.rpartition(".")[0].removesuffix("/__init__").split("/")[-2:])
        folder = f"/{path}".split("/")[-2]
        return {
            "folder in title": bool(folder) and stems.issuperset(map(stem, words_of(folder))),
            "module in title": module in title_words or stem(module) in stems,
            "path in text": "." in tail and tail in dotted,
            "importers": math.log1p(importers.get(path, 0)),
            "file size": math.log1p(symbols),
            "test": is_test(path) or bool(VENDORED.search(path)),
        }

    found = {}
    for number, (hit, symbols) in rows.items():
        one = hit.definition
        is_callable = one.kind in CALLABLE_KINDS
        name = [stem(word) for word in words_of(one.name)] or [""]
        found[hit] = {
            **{level: values.get(number, 0) for level, values in levels.items()},
            **of_file(hit.path, symbols),
            "callable": is_callable,
            "lines": is_callable * math.log(one.end_line - one.line + 1),
            "nested": one.kind == "function" and one.depth > 0,
            "inline test": bool(INLINE_TEST.search(one.symbol)),
            "private": one.name.startswith("_"),
            "class in title": one.owner.lower() in title_words,
            "name in title": sum(word in stems for word in name) / len(name),
            "name in text": sum(word in text_stems for word in name) / len(name),
            "name as code": (one.name in as_code) / math.sqrt(namesakes[one.name] or 1),
            "class and name": one.name in as_code and f"{one.owner or ' '}.{one.name}" in dotted,
        }
    _add_from_bodies(checkout, ticket, found)
    return found


def _terms(checkout: MapCheckout, ticket: Ticket) -> tuple[list[_Term], list[_Term]]:
    """The title's terms and the whole text's, in which early and repeated ones weigh more."""
    cache = checkout.cache
    in_title = search_terms(checkout, subjects(ticket.title))
    in_text = search_terms(checkout, subjects(ticket.text), 3 * _MAX_TERMS)
    repeats = Counter(words_of(ticket.text))
    # A common word costs the most and says the least, so it brings no candidates of its own.
    common = max(100, _COMMON * cache.value("SELECT count(*) FROM source_words_docsize"))
    text: list[_Term] = []
    for term in dict.fromkeys(in_title + in_text):
        if len(text) < _MAX_TERMS and (count := cache.value(f"SELECT count(*) {_MATCHING}", term)):
            brings = term in in_title or count < common
            scores = dict(cache.sql.execute(_SCORES, (term,))) if brings else {}
            times = min((repeats[word] for word in words_of(term)), default=0) or 1
            weight = 0.6 + math.log1p(times) / (1 + len(text) / 60)
            text.append(_Term(term, weight, count, scores))
    return [term._replace(weight=1) for term in text if term.written in in_title], text


def _among(checkout: MapCheckout, terms: Sequence[_Term], hits: Mapping[int, Hit]) -> list[_Term]:
    """The terms with the scores of these definitions, and of no others."""
    # The plus makes SQLite filter one search, not start a search for each row.
    query = f"{_SCORES} AND +rowid IN ({','.join(map(str, hits))})"
    return [
        term._replace(
            scores={number: term.scores[number] for number in term.scores.keys() & hits.keys()}
            if term.scores
            else dict(checkout.cache.sql.execute(query, (term.written,)))
        )
        for term in terms
    ]


def _totals(terms: Sequence[_Term]) -> dict[int, float]:
    totals: dict[int, float] = defaultdict(float)
    for _, weight, _, scores in terms:
        for number, score in scores.items():
            totals[number] += weight * score
    return totals


def _rarity(terms: Sequence[_Term]) -> dict[int, float]:
    """How many rare terms each definition has. Unlike in BM25, its length does not count."""
    totals: dict[int, float] = defaultdict(float)
    most = 10 * max((term.holders for term in terms), default=0)
    for term in terms:
        rarity = math.log(most / term.holders)
        for number in term.scores:
            totals[number] += rarity
    return _scaled(totals)


def _rows(
    checkout: MapCheckout, place: str, column: str, values: Sequence[object], most: int = -1
) -> dict[int, tuple[Hit, int]]:
    """The definitions with one of the values, each with the number that its file has."""
    rows = checkout.cache.sql.execute(
        f"""SELECT d.id, symbols, f.path, {COLUMNS} FROM json_each(?) wanted
            CROSS JOIN definitions d ON {column} = wanted.value CROSS JOIN files f USING (version)
            CROSS JOIN versions v ON v.id = f.version
            WHERE checkout = ? AND substr(f.path, 1, ?) = ? LIMIT ?""",
        (json.dumps(values), checkout.id, len(place), place, most),
    )
    return {n: (Hit(path, Definition._make(rest)), symbols) for n, symbols, path, *rest in rows}


def _scaled(values: Mapping[int, float]) -> dict[int, float]:
    best = max(values.values(), default=0) or 1
    return {number: value / best for number, value in values.items()}


def _coverage(terms: Sequence[_Term], groups: Mapping[int, Hashable]) -> dict[int, float]:
    """How much of the terms each definition's group has, between all its members."""
    totals: dict[Hashable, float] = defaultdict(float)
    for _, weight, _, scores in terms:
        best = {groups[number]: scores[number] for number in sorted(scores, key=scores.__getitem__)}
        for group, score in best.items():
            totals[group] += weight * score
    return _scaled({number: totals[group] for number, group in groups.items()})


def _in_frames(text: str, hits: Mapping[int, Hit]) -> dict[int, float]:
    """1 for the project's innermost frame of a traceback, and less for each further out."""
    by_name = defaultdict(list)
    for number, hit in hits.items():
        by_name[hit.definition.name].append(number)
    frames = [frame for pattern in _FRAMES for frame in pattern.finditer(text)][::-1]
    frames += [frame for pattern in _FRAMES_INNERMOST_FIRST for frame in pattern.finditer(text)]
    found: dict[int, float] = {}
    for frame in frames:
        written = frame["path"].split("/")
        for number in by_name.get(frame["name"], ()):
            # An installed copy shares only the end of its path with the project's file.
            known = hits[number].path.split("/")
            shared = min(2, len(written), len(known))
            if written[-shared:] == known[-shared:]:
                found.setdefault(number, 1 / math.sqrt(len(found) + 1))
    return found


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[a-z0-9]+", text.lower())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def _add_from_bodies(checkout: MapCheckout, ticket: Ticket, found: dict[Hit, Features]) -> None:
    """Reads the leading functions, for messages that the ticket quotes and helpers they call."""
    callables = [hit for hit in found if hit.definition.kind in CALLABLE_KINDS]
    leading = heapq.nlargest(_READ, callables, key=lambda hit: _weighed(found[hit]))
    lines = functools.cache(lambda path: checkout.text(path).split("\n"))
    in_ticket = _runs(ticket.text)
    quoted: dict[Hit, set[tuple[str, ...]]] = {}
    called: set[tuple[str, str]] = set()
    for hit in leading:
        path, one = hit
        body = "\n".join(line[:500] for line in lines(path)[one.line - 1 : one.end_line])
        quoted[hit] = {run for a, b in _STRING.findall(body) for run in _runs(a or b) & in_ticket}
        if hit in leading[:3]:
            called |= {(path, name) for name in re.findall(r"\b(\w+)\(", body) if name != one.name}
    having = Counter(run for runs in quoted.values() for run in runs)
    for hit in callables:
        found[hit]["message"] = min(1, sum(1 / having[run] for run in quoted.get(hit, ())) / 2)
        found[hit]["helper"] = (hit.path, hit.definition.name) in called
