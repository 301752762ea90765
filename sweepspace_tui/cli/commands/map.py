"""Ask the code map, as agents do. Needs no host."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from sweepspace_tui.cli.frame import Arguments, argument, command, project, report, table
from sweepspace_tui.codemap.model import (
    CONTEXT_TOKENS,
    MAX_DIFF,
    MAX_NAME,
    MAX_QUERY,
    MapAnswer,
    Need,
)
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.text import count
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.codemap.checkout import MapCheckout

T = TypeVar("T")


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 1000000")
    return int(text)


_OFFSET = argument("--offset", "N", type=_positive, default=0, help="next page")
_QUERY = argument("query", "QUERY", nargs="+", help="words, a name or a whole ticket; - for stdin")


@command()
def index(arguments: Arguments) -> None:
    """Bring the map up to date."""
    summary = _ask(lambda checkout: checkout.summary())
    text = (
        f"{count(summary.files, 'file')}, {count(summary.symbols, 'definition')}; "
        f"{summary.parsed:,} parsed now."
    )
    skipped = f" Skipped: {summary.skipped_text}." if summary.skipped else ""
    report(arguments, vars(summary), text + skipped)


@command(
    argument("path", "FOLDER", nargs="?", default=""),
    argument("--budget", "TOKENS", type=_positive, default=1000),
)
def overview(arguments: Arguments) -> None:
    """The files that matter most."""
    from sweepspace_tui.codemap.overview import overview_text

    path = _from_here(arguments.path)
    _print(arguments, _ask(partial(overview_text, path=path, budget=arguments.budget)))


@command(_QUERY, argument("--limit", "N", type=_positive, default=10))
def search(arguments: Arguments) -> None:
    """Find definitions by plain words, a name or a whole ticket."""
    from sweepspace_tui.codemap.replies import where
    from sweepspace_tui.codemap.search import search

    query = _query(arguments)
    hits = _ask(partial(search, query=query, limit=arguments.limit))
    value = [
        {"path": path, "symbol": one.symbol, "kind": one.kind}
        | {"line": one.line, "end_line": one.end_line}
        for path, one in hits
    ]
    report(arguments, value, "\n".join(map(where, hits)) or "Nothing matches.")


@command(argument("path", "PATH"))
def outline(arguments: Arguments) -> None:
    """List a file's definitions."""
    from sweepspace_tui.codemap.replies import outline

    path = _from_here(arguments.path)
    found = _ask(partial(outline, path=path), only=path)
    value = [
        {"symbol": one.symbol, "kind": one.kind, "line": one.line, "end_line": one.end_line}
        for one in found
    ]
    rows = ((f"{one.line}-{one.end_line}", one.kind, one.symbol) for one in found)
    report(arguments, value, table(rows) or "It defines nothing.")


@command(
    argument("path", "PATH"), argument("symbol", "SYMBOL", help="dotted: Class.method"), _OFFSET
)
def read(arguments: Arguments) -> None:
    """Print one function or class."""
    from sweepspace_tui.codemap.replies import read_text

    path = _from_here(arguments.path)
    question = partial(
        read_text, path=path, symbol=arguments.symbol, line=0, offset=arguments.offset
    )
    _print(arguments, _ask(question, only=path))


@command(argument("name", "NAME|PATH"), _OFFSET)
def refs(arguments: Arguments) -> None:
    """Show who uses a name, or imports a file."""
    from sweepspace_tui.codemap.refs import refs_text

    name = _from_here(arguments.name) if os.path.isfile(arguments.name) else arguments.name
    _print(arguments, _ask(partial(refs_text, name=name, path="", offset=arguments.offset)))


@command(_QUERY, argument("--budget", "TOKENS", type=_positive, default=CONTEXT_TOKENS))
def context(arguments: Arguments) -> None:
    """Print the functions for a ticket, with their callers and tests."""
    from sweepspace_tui.codemap.task_context import context_text

    question = partial(context_text, query=_query(arguments), budget=arguments.budget)
    _print(arguments, _ask(question))


@command(
    argument("path", "PATH", nargs="?", default="", help="- for a diff on stdin"),
    argument("symbol", "SYMBOL", nargs="?", default=""),
)
def tests(arguments: Arguments) -> None:
    """Name the tests for a file, a function, a diff or the uncommitted changes."""
    from sweepspace_tui.codemap.related_tests import tests_text

    path, diff = _from_here(arguments.path), ""
    if path == "-":
        path, diff = "", _piped(MAX_DIFF) or "\n"
        check_length("A diff", diff, MAX_DIFF)
    _print(arguments, _ask(partial(tests_text, path=path, symbol=arguments.symbol, diff=diff)))


def _query(arguments: Arguments) -> str:
    query = _piped(MAX_QUERY) if arguments.query == ["-"] else " ".join(arguments.query)
    check_length("A query", query, MAX_QUERY)
    return query


def _piped(limit: int) -> str:
    from sweepspace_tui.codemap.sources import decode

    return decode(sys.stdin.buffer.read(4 * limit + 4))


def _ask(question: Callable[["MapCheckout"], T], only: str = "") -> T:
    from sweepspace_tui.codemap.index import Index

    root = project()
    with closing(Index(root, paths.made_project_dir(root) / "map")) as opened:
        return opened.answer(question, Need(only=only))


def _print(arguments: Arguments, answer: MapAnswer) -> None:
    report(arguments, {"text": answer.text}, answer.text)


def _from_here(path: str) -> str:
    """Resolves a path from the current folder if it exists there, else from the project."""
    check_length("A name or a path", path, MAX_NAME)
    return os.path.abspath(path) if path and os.path.lexists(path) else path
