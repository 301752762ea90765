"""Orders the candidates of a search. Pure.

The weights are rounded from a fit to bug reports of eleven Python projects; see
docs/benchmarks-map.md. Check a change on projects that it was not made for.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sweepspace_tui.codemap.model import CALLABLE_KINDS, Hit
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.words import words_of

VENDORED = re.compile(r"(?:^|/)(?:_?vendor|third[_-]party)/")
_WORDS_IN_A_TASK = 4


class Candidate(NamedTuple):
    hit: Hit
    scores: dict[str, float]
    """BM25 for each term of the query that it has."""
    file_symbols: int


def rank(
    query: str, subjects: int, candidates: Sequence[Candidate], importers: Mapping[str, int]
) -> list[Hit]:
    """Orders the candidates. `subjects` counts the query's words that are not stop words."""
    typed = set(re.findall(r"\w+", query.lower()))
    stems = set(map(stem, words_of(query)))
    best = max((sum(one.scores.values()) for one in candidates), default=1)
    files = _file_scores(candidates)
    having = Counter(term for one in candidates for term in one.scores)
    rarity = {term: math.log(1 + len(candidates) / number) for term, number in having.items()}
    covered = {one.hit: sum(map(rarity.__getitem__, one.scores)) for one in candidates}
    most = max(covered.values(), default=0) or 1
    # A few words name a thing; a sentence describes behaviour, which lives in long functions.
    task_like = min(1, subjects / _WORDS_IN_A_TASK) ** 2

    def score(candidate: Candidate) -> float:
        path, one = candidate.hit
        name = [stem(word) for word in words_of(one.name)] or [""]
        module = module_of(path)
        behaviour = 1.6 * (one.owner.lower() in typed) + 2 * covered[candidate.hit] / most
        if one.kind in CALLABLE_KINDS:
            behaviour += 1.7 + math.log(one.end_line - one.line + 1) + one.name.startswith("_")
        return (
            5.5 * sum(candidate.scores.values()) / best
            + 2.7 * files[path]
            + 1.6 * sum(word in stems for word in name) / len(name)
            + 0.55 * (module in typed or stem(module) in stems)
            + 0.35 * math.log1p(importers.get(path, 0))
            - 0.5 * math.log1p(candidate.file_symbols)
            + task_like * behaviour
            - 2 * (one.kind == "function" and one.depth > 0)
            - 2 * (is_test(path) or bool(VENDORED.search(path)))
        )

    return [candidate.hit for candidate in sorted(candidates, key=score, reverse=True)]


def module_of(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2].lower()


def stem(word: str) -> str:
    return word[:5] if len(word) > 5 else word.removesuffix("s")


def _file_scores(candidates: Sequence[Candidate]) -> dict[str, float]:
    """How much of the query each file covers, between all its definitions: 1 for the best."""
    best: dict[tuple[str, str], float] = {}
    for one in candidates:
        for term, score in one.scores.items():
            best[one.hit.path, term] = max(score, best.get((one.hit.path, term), 0))
    totals: dict[str, float] = defaultdict(float)
    for (path, _), score in best.items():
        totals[path] += score
    top = max(totals.values(), default=1)
    return {path: total / top for path, total in totals.items()}
