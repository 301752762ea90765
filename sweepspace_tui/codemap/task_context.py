"""Answers a ticket in one reply: the best functions' text, their callers and their tests."""

import itertools
import re
from collections.abc import Iterator, Sequence

from sweepspace_tui.codemap import lookup, tokens
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Definition, Hit, MapAnswer, MapExcerpt
from sweepspace_tui.codemap.receivers import LIKELY
from sweepspace_tui.codemap.refs import code_uses
from sweepspace_tui.codemap.related_tests import likely_tests
from sweepspace_tui.codemap.replies import (
    NOTHING_MATCHES,
    PAGE_BYTES,
    clipped,
    grep_cost,
    lines_around,
    where,
)
from sweepspace_tui.codemap.search import search
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.terms import subjects
from sweepspace_tui.codemap.uses import Uses, used_as
from sweepspace_tui.codemap.words import words_of

_HITS = 12
_IN_FULL = 6
_LEADING = 3
_FEWEST_LINES = 8
_LONG_DOCSTRING = 3
_CALLERS = 3
_TESTS = 2
_CUT = "[{}-{} left out]"
_OTHERS = "Other matches:"
# The second group is what follows the docstring's first line of text.
_DOCSTRING = re.compile(r""":\n[ \t]+[rRuU]?("{3}|'{3})\s*+(?:(?!\1).)*+((?s:.*?))\1""")


class _Budget:
    def __init__(self, limit: int) -> None:
        self.left, self._bytes = limit, PAGE_BYTES

    def take(self, *lines: str) -> bool:
        """Pays for all of the lines, or for none."""
        text = "\n".join([*lines, ""])
        cost, size = tokens.estimate(text), len(text.encode())
        if fits := cost <= self.left and size <= self._bytes:
            self.left, self._bytes = self.left - cost, self._bytes - size
        return fits


def context_text(checkout: MapCheckout, query: str, budget: int) -> MapAnswer:
    hits = search(checkout, query, _HITS)
    if not hits:
        return MapAnswer(NOTHING_MATCHES.format("the project"))
    account, uses = _Budget(budget), Uses(checkout)
    account.take(_OTHERS)
    # Every hit is named first, as far as a quarter of the budget goes.
    floor = budget * 3 // 4
    # The best function leads, since a class or a heading above it could take its room.
    best = next((hit for hit in hits[:_LEADING] if hit.definition.kind in CALLABLE_KINDS), hits[0])
    hits.sort(key=lambda hit: hit is not best)
    named = [
        hit for hit in hits if (account.left > floor or hit is best) and account.take(where(hit))
    ]
    words = {word for name in subjects(query) for word in words_of(name)}
    blocks: list[str] = []
    read: list[MapExcerpt] = []
    others: list[Hit] = []
    shown: set[tuple[str, int]] = set()
    for hit in named:
        one = hit.definition
        lines = checkout.text(hit.path).split("\n")
        if hit is best:
            share = min(account.left, budget // 2)
        elif one.kind in CALLABLE_KINDS:
            share = min(account.left * 2 // 3, budget // 4)
        else:
            share = min(account.left // 3, budget // 10)
        rows = _fitted(lines, one, words, share)
        body = list(_text_of(lines, rows, one.end_line))
        # A nested function may have been shown with the one around it, or the other way round.
        is_new = 2 * sum((hit.path, row) in shown for row in rows) < len(rows)
        enough = len(rows) >= _FEWEST_LINES or rows[-1] == one.end_line
        wanted = hit is best or (is_new and enough and len(read) < _IN_FULL)
        if not (wanted and account.take(*body, "")):
            others.append(hit)
            continue
        extras = [line for line in _neighbours(checkout, uses, hit) if account.take(line)]
        blocks += [where(hit), *body, *extras, ""]
        shown.update((hit.path, row) for row in rows)
        start = rows[0] if len(rows) < 2 or rows[1] == rows[0] + 1 else rows[1]
        read.append(lines_around(lookup.stored(checkout, hit.path), lines, start, rows[-1]))
    rest = [_OTHERS, *map(where, others)] if others else []
    grepped = sum(grep_cost(checkout, hit) for hit in named)
    return MapAnswer("\n".join([*blocks, *rest]).rstrip(), grepped, tuple(read))


def _fitted(lines: Sequence[str], one: Definition, words: set[str], limit: int) -> list[int]:
    """The numbers of a definition's lines to show. Of a long one, the part most like the query."""
    first, *rows = _without_docstrings(lines, one)
    own = [clipped(lines[row - 1]) for row in rows]
    cut = tokens.estimate(_CUT.format(one.end_line, one.end_line)) + 1
    costs = [
        tokens.estimate(line) + 1 + cut * (row > before + 1)
        for line, row, before in zip(own, rows, [first, *rows], strict=False)
    ]
    room = limit - tokens.estimate(clipped(lines[first - 1])) - cut
    if sum(costs) <= room:
        return [first, *rows]
    worth = [len(words.intersection(words_of(line))) for line in own]
    best, start, cost, value = (-1, 0, 0), 0, 0, 0
    for end in range(len(own)):
        cost, value = cost + costs[end], value + worth[end]
        while cost > room - cut and start <= end:
            cost, value, start = cost - costs[start], value - worth[start], start + 1
        if value > best[0] or (value == best[0] and start == best[1]):
            best = (value, start, end + 1)
    return [first, *rows[best[1] : best[2]]]


def _without_docstrings(lines: Sequence[str], one: Definition) -> list[int]:
    """The numbers of a definition's lines, with only the first line of each long docstring."""
    text = "\n".join(lines[one.line - 1 : one.end_line])
    left_out: set[int] = set()
    row, counted = one.line, 0
    for found in _DOCSTRING.finditer(text):
        row, counted = row + text.count("\n", counted, found.start(2)), found.start(2)
        if (length := found[2].count("\n")) >= _LONG_DOCSTRING:
            left_out.update(range(row + 1, row + length + 1))
    return [row for row in range(one.line, one.end_line + 1) if row not in left_out]


def _text_of(lines: Sequence[str], rows: Sequence[int], last: int) -> Iterator[str]:
    for row, following in zip(rows, [*rows[1:], last + 1], strict=True):
        yield clipped(lines[row - 1])
        if following > row + 1:
            yield _CUT.format(row + 1, following - 1)


def _neighbours(checkout: MapCheckout, uses: Uses, hit: Hit) -> list[str]:
    """Lines that name some callers and tests. They never claim that there are none."""
    if hit.definition.kind not in CALLABLE_KINDS:
        return []
    word = used_as(checkout.known_graph.language(hit.path), hit.definition.symbol)
    found = code_uses(checkout, uses, word, [hit], tests=False)
    callers = {
        (use.path, around): f"{use.path}:{use.row} {around.symbol}"
        for use in itertools.islice(itertools.takewhile(lambda use: use.score >= LIKELY, found), 12)
        if use.mention and (around := use.mention.around) and around != hit.definition
    }
    tests = [] if is_test(hit.path) else likely_tests(checkout, hit.path, [hit.definition.symbol])
    named = {"Likely callers": list(callers.values())[:_CALLERS], "Likely tests": tests[:_TESTS]}
    return [f"{title}: {', '.join(names)}" for title, names in named.items() if names]
