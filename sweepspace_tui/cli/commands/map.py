"""Ask the code map, as agents do. Needs no host."""

import argparse
import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from sweepspace_tui.cli.frame import Arguments, argument, command, project, report, table
from sweepspace_tui.codemap.model import MAX_NAME, MAX_QUERY, MapAnswer, Need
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


@command(
    argument("query", "QUERY", nargs="+"), argument("--limit", "N", type=_positive, default=10)
)
def search(arguments: Arguments) -> None:
    """Find definitions by plain words or by name."""
    from sweepspace_tui.codemap.replies import where
    from sweepspace_tui.codemap.search import search

    query = " ".join(arguments.query)
    check_length("A query", query, MAX_QUERY)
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
