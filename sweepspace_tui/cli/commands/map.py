"""Ask the code map, as agents do. Needs no host."""

import argparse
import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from sweepspace_tui.cli import frame
from sweepspace_tui.codemap.model import MAX_NAME, MAX_QUERY, MapAnswer, Need
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.text import count
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.codemap.checkout import MapCheckout

T = TypeVar("T")


def configure(parser: frame.Parser) -> None:
    add = frame.subcommands(parser)
    add("index", index)
    glance = add("overview", overview)
    glance.add_argument("path", metavar="FOLDER", nargs="?", default="")
    glance.add_argument("--budget", type=_positive, default=1000, metavar="TOKENS")
    find = add("search", search)
    find.add_argument("query", metavar="QUERY", nargs="+")
    find.add_argument("--limit", type=_positive, default=10, metavar="N")
    add("outline", outline).add_argument("path", metavar="PATH")
    show = add("read", read)
    show.add_argument("path", metavar="PATH")
    show.add_argument("symbol", metavar="SYMBOL", help="dotted: Class.method")
    uses = add("refs", refs)
    uses.add_argument("name", metavar="NAME|PATH")
    for paged in (show, uses):
        paged.add_argument("--offset", type=_positive, default=0, metavar="N", help="next page")


def index(arguments: frame.Arguments) -> None:
    """Bring the map up to date."""
    summary = _ask(lambda checkout: checkout.summary())
    text = (
        f"{count(summary.files, 'file')}, {count(summary.symbols, 'definition')}; "
        f"{summary.parsed:,} parsed now."
    )
    skipped = f" Skipped: {summary.skipped_text}." if summary.skipped else ""
    frame.report(arguments, vars(summary), text + skipped)


def overview(arguments: frame.Arguments) -> None:
    """The files that matter most."""
    from sweepspace_tui.codemap.overview import overview_text

    path = _from_here(arguments.path)
    _print(arguments, _ask(partial(overview_text, path=path, budget=arguments.budget)))


def search(arguments: frame.Arguments) -> None:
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
    frame.report(arguments, value, "\n".join(map(where, hits)) or "Nothing matches.")


def outline(arguments: frame.Arguments) -> None:
    """List a file's definitions."""
    from sweepspace_tui.codemap.replies import outline

    path = _from_here(arguments.path)
    found = _ask(partial(outline, path=path), only=path)
    value = [
        {"symbol": one.symbol, "kind": one.kind, "line": one.line, "end_line": one.end_line}
        for one in found
    ]
    rows = ((f"{one.line}-{one.end_line}", one.kind, one.symbol) for one in found)
    frame.report(arguments, value, frame.table(rows) or "It defines nothing.")


def read(arguments: frame.Arguments) -> None:
    """Print one function or class."""
    from sweepspace_tui.codemap.replies import read_text

    path = _from_here(arguments.path)
    question = partial(
        read_text, path=path, symbol=arguments.symbol, line=0, offset=arguments.offset
    )
    _print(arguments, _ask(question, only=path))


def refs(arguments: frame.Arguments) -> None:
    """Show who uses a name, or imports a file."""
    from sweepspace_tui.codemap.refs import refs_text

    name = _from_here(arguments.name) if os.path.isfile(arguments.name) else arguments.name
    _print(arguments, _ask(partial(refs_text, name=name, path="", offset=arguments.offset)))


def _ask(question: Callable[["MapCheckout"], T], only: str = "") -> T:
    from sweepspace_tui.codemap.index import Index

    root = frame.project()
    with closing(Index(root, paths.made_project_dir(root) / "map")) as opened:
        return opened.answer(question, Need(only=only))


def _print(arguments: frame.Arguments, answer: MapAnswer) -> None:
    frame.report(arguments, {"text": answer.text}, answer.text)


def _from_here(path: str) -> str:
    """Resolves a path from the current folder if it exists there, else from the project."""
    check_length("A name or a path", path, MAX_NAME)
    return os.path.abspath(path) if path and os.path.lexists(path) else path


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 1000000")
    return int(text)
