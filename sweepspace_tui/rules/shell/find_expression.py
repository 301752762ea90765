"""Evaluates `find`'s expression for a path. Tests of size, age or owner may be true or false."""

import glob
import re
from fnmatch import fnmatchcase
from itertools import pairwise

from sweepspace_tui.rules.concerns import UNKNOWN
from sweepspace_tui.rules.shell.searches import holds_words_of

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTS = ("-print", "-print0", "-printf", *_RUNS)
_MAX_WORDS = 200
Outcomes = frozenset[bool]
_TRUE, _FALSE, _EITHER = frozenset({True}), frozenset({False}), frozenset({True, False})


def finds(expression: list[str], path: str, depth: int, opens_folders: bool) -> bool:
    """Whether it may select `path`, `depth` levels down, or with `opens_folders` a parent."""
    if len(expression) > _MAX_WORDS:
        return True
    steps = path.split("/")
    lowest, deepest = _number(expression, "-mindepth", 0), _number(expression, "-maxdepth", depth)
    for level in range(min(depth, deepest) + 1):
        visit = _Visit(expression, "/".join(steps[: len(steps) - depth + level]), level < depth)
        if level >= lowest:
            if visit.is_picked() and (opens_folders or level == depth):
                return True
            if visit.is_pruned:
                return False
    return False


def _number(expression: list[str], option: str, default: int) -> int:
    value = dict(pairwise(expression)).get(option, "")
    return int(value) if value.isdecimal() and len(value) < 9 else default


class _Visit:
    """Evaluates the expression for one path. `runs` holds whether a part may be reached."""

    def __init__(self, expression: list[str], path: str, is_folder: bool) -> None:
        self._words = expression[::-1]
        self._path, self._is_folder = path, is_folder
        self._is_printed = self.is_pruned = False

    def is_picked(self) -> bool:
        prints_by_itself = not any(word in _PRINTS for word in self._words)
        outcomes = self._any_of(_TRUE)
        return True in outcomes if prints_by_itself else self._is_printed

    def _any_of(self, runs: Outcomes) -> Outcomes:
        outcomes = self._all_of(runs)
        while self._words and self._words.pop() != ")":
            outcomes = _not(_and(_not(outcomes), _not(self._all_of(_and(runs, _not(outcomes))))))
        return outcomes

    def _all_of(self, runs: Outcomes) -> Outcomes:
        outcomes = _TRUE
        while self._words and self._words[-1] not in ("-o", "-or", ")"):
            outcomes = _and(outcomes, self._test(_and(runs, outcomes)))
        return outcomes

    def _test(self, runs: Outcomes) -> Outcomes:
        word = self._next()
        if word in ("!", "-not"):
            return _not(self._test(runs))
        if word == "(":
            return self._any_of(runs)
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            text = self._path.rpartition("/")[2] if word in ("-name", "-iname") else self._path
            # Python's patterns have neither `\.` nor `[^a]`.
            pattern = re.sub(
                r"\\(.)|\[\^", lambda it: glob.escape(it[1]) if it[1] else "[!", self._next()
            )
            if word[1] == "i":
                text, pattern = text.lower(), pattern.lower()
            return _EITHER if UNKNOWN in pattern else frozenset({fnmatchcase(text, pattern)})
        if word in ("-regex", "-iregex"):
            return _EITHER if holds_words_of(self._next(), self._path) else _FALSE
        if word == "-type":
            return frozenset({("d" if self._is_folder else "f") in self._next()})
        self.is_pruned |= word == "-prune" and runs == _TRUE
        self._is_printed |= word in _PRINTS and True in runs
        if word in _RUNS:
            while self._next() not in (";", "+", ""):
                pass
        is_test = word[:1] == "-" and word not in ("-a", "-and", "-prune", "-maxdepth", "-mindepth")
        return _EITHER if is_test else _TRUE

    def _next(self) -> str:
        return self._words.pop() if self._words else ""


def _not(outcomes: Outcomes) -> Outcomes:
    return frozenset(not each for each in outcomes)


def _and(some: Outcomes, others: Outcomes) -> Outcomes:
    return frozenset(one and other for one in some for other in others)
