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
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.terms import search_terms, subjects
from sweepspace_tui.codemap.words import words_of

_WEIGHTS = {
    "title": 2.3,
    "title words": 0.7,
    "title in file": 0.7,
    "text": 4.2,
    "text words": 0.6,
    "text in class": 1.2,
    "text in file": 1.8,
    "frame": 2.2,
    "message": 1.0,
    "helper": 0.3,
    "class in title": 1.1,
    "module in title": 0.6,
    "name in title": 0.5,
    "name as code": 0.6,
    "class and name": 0.4,
    "path in text": 0.6,
    "callable": 1.6,
    "lines": 0.7,
    "private": 0.5,
    "nested": -1.4,
    "importers": 0.5,
    "file size": -0.5,
    "test": -2.0,
}

_CANDIDATES = 200
_READ = 30
_LONG_TITLE = 300
_COMMON = 0.06
_MAX_TERMS = 80
_NAMESAKES = 10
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
    scores: dict[int, float]
    """The BM25 of each definition that has it."""
    weight: float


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
    title_totals, text_totals = _totals(title), _totals(text)
    for totals in (title_totals, text_totals):
        best = sorted(totals, key=totals.__getitem__, reverse=True)
        rows |= _rows(checkout, place, "d.id", best, _CANDIDATES)
    hits = {number: hit for number, (hit, _) in rows.items()}
    classes = {n: (path, one.symbol.partition(".")[0]) for n, (path, one) in hits.items()}
    files = {number: hit.path for number, hit in hits.items()}
    levels = {
        "title": _scaled({number: title_totals.get(number, 0) for number in hits}),
        "title words": _rarity(title, hits),
        "title in file": _coverage(title, files),
        "text": _scaled({number: text_totals.get(number, 0) for number in hits}),
        "text words": _rarity(text, hits),
        "text in class": _coverage(text, classes),
        "text in file": _coverage(text, files),
        "frame": _in_frames(ticket.text, hits),
    }
    title_words = set(re.findall(r"\w+", ticket.title.lower()))
    stems = set(map(stem, words_of(ticket.title)))
    importers = checkout.graph().popularity
    dotted = ticket.text.replace("/", ".")

    @functools.cache
    def of_file(path: str, symbols: int) -> Features:
        module = module_of(path)
        tail = ".".join(path.rpartition(".")[0].removesuffix("/__init__").split("/")[-2:])
        return {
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
            "private": one.name.startswith("_"),
            "class in title": one.owner.lower() in title_words,
            "name in title": sum(word in stems for word in name) / len(name),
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
    # Common words cost the most and say the least.
    common = max(200, _COMMON * cache.value("SELECT count(*) FROM source_words_docsize"))
    matching = "FROM source_words WHERE source_words MATCH ?"
    title: list[_Term] = []
    text: list[_Term] = []
    for term in dict.fromkeys(in_title + in_text):
        if len(text) == _MAX_TERMS:
            break
        if term in in_title or 0 < cache.value(f"SELECT count(*) {matching}", term) < common:
            query = f"SELECT rowid, -bm25(source_words, 10, 5, 5, 1) {matching}"
            scores = dict(cache.sql.execute(query, (term,)))
            times = min((repeats[word] for word in words_of(term)), default=0) or 1
            text.append(_Term(scores, math.log1p(times) / (1 + len(text) / 60)))
            title += [_Term(scores, 1)] * (term in in_title)
    return title, text


def _totals(terms: Sequence[_Term]) -> dict[int, float]:
    totals: dict[int, float] = defaultdict(float)
    for scores, weight in terms:
        for number, score in scores.items():
            totals[number] += weight * score
    return totals


def _rarity(terms: Sequence[_Term], hits: Mapping[int, Hit]) -> dict[int, float]:
    """How many rare terms each definition has. Unlike in BM25, its length does not count."""
    totals: dict[int, float] = defaultdict(float)
    most = 20 * max((len(term.scores) for term in terms), default=0)
    for scores, _ in terms:
        for number in scores.keys() & hits.keys():
            totals[number] += math.log(most / len(scores))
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
    for found, weight in terms:
        best: dict[Hashable, float] = {}
        for number in found.keys() & groups.keys():
            if found[number] > best.get(groups[number], 0):
                best[groups[number]] = found[number]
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
