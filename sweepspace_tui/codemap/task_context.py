"""Answers a ticket in one reply: the best functions' text, their callers and their tests."""

import itertools
from collections.abc import Sequence

from sweepspace_tui.codemap import lookup, tokens
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Excerpt, Hit, MapAnswer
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
_CALLERS = 3
_TESTS = 2
_CUT = "[{}-{} left out]"
_OTHERS = "Other matches:"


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
    named = [
        hit for hit in hits if (account.left > floor or hit is hits[0]) and account.take(where(hit))
    ]
    words = {word for name in subjects(query) for word in words_of(name)}
    blocks: list[str] = []
    read: list[Excerpt] = []
    others: list[Hit] = []
    shown: set[tuple[str, int]] = set()
    for hit in named:
        one = hit.definition
        lines = checkout.text(hit.path).split("\n")
        share = min(
            account.left * 2 // 3, budget // 3 if one.kind in CALLABLE_KINDS else budget // 10
        )
        body, rows = _fitted(lines, hit, words, share)
        # A nested function may have been shown with the one around it, or the other way round.
        is_new = 2 * sum((hit.path, row) in shown for row in rows) < len(rows)
        if not (is_new and len(read) < _IN_FULL and account.take(*body, "")):
            others.append(hit)
            continue
        extras = [line for line in _neighbours(checkout, uses, hit) if account.take(line)]
        blocks += [where(hit), *body, *extras, ""]
        shown.update((hit.path, row) for row in rows)
        read.append(lines_around(lookup.stored(checkout, hit.path), lines, rows[0], rows[-1]))
    rest = [_OTHERS, *map(where, others)] if others else []
    grepped = sum(grep_cost(checkout, hit) for hit in named)
    return MapAnswer("\n".join([*blocks, *rest]).rstrip(), grepped, tuple(read))


def _fitted(lines: Sequence[str], hit: Hit, words: set[str], limit: int) -> tuple[list[str], range]:
    """A definition's lines and their numbers. Of a long one, the part most like the query."""
    first = hit.definition.line
    own = list(map(clipped, lines[first - 1 : hit.definition.end_line]))
    costs = [tokens.estimate(line) + 1 for line in own]
    if sum(costs) <= limit:
        return own, range(first, first + len(own))
    room = limit - costs[0] - 2 * tokens.estimate(_CUT.format(first, first))
    worth = [len(words.intersection(words_of(line))) for line in own]
    best, start, cost, value = (-1, 1, 1), 1, 0, 0
    for end in range(1, len(own)):
        cost, value = cost + costs[end], value + worth[end]
        while cost > room and start <= end:
            cost, value, start = cost - costs[start], value - worth[start], start + 1
        if value > best[0] or (value == best[0] and start == best[1]):
            best = (value, start, end + 1)
    _, start, end = best
    if end - start < 8:
        return [], range(0)
    before = [_CUT.format(first + 1, first + start - 1)] * (start > 1)
    after = [_CUT.format(first + end, first + len(own) - 1)] * (end < len(own))
    return [own[0], *before, *own[start:end], *after], range(first + start, first + end)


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
