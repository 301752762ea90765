"""What every command shares.

A module or package in `commands/` marks functions with `@command(...)`. One that has its name is
the command itself. Any others are its subcommands, and the first line of each docstring is its
help. `routine__add` is `routine add`, and the module's `GROUPS` has the help of `routine`.
"""

import argparse
import io
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.paths import find_project, is_too_broad

Parser = argparse.ArgumentParser
Arguments = argparse.Namespace
Run = Callable[[Arguments], int | None]
"""Returns the exit status; None is 0. A `UserError` is printed, and is 1."""


Option = Callable[[Any], object]
"""Adds an argument to a parser, or to a group in one."""

_OPTIONS: dict[Run, Sequence[Option]] = {}


def argument(name: str, metavar: str | None = None, **details: Any) -> Option:
    return lambda parser: parser.add_argument(name, metavar=metavar, **details)


def flag(name: str, help: str) -> Option:
    return lambda parser: parser.add_argument(name, action="store_true", help=help)


def one_of(*options: Option, required: bool = False) -> Option:
    def add(parser: Parser) -> None:
        group = parser.add_mutually_exclusive_group(required=required)
        for option in options:
            option(group)

    return add


def command(*options: Option, json: bool = True) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        as_json = flag("--json", "print the result as one JSON value")
        _OPTIONS[run] = (as_json, *options) if json else options
        return run

    return register


def configure(parser: Parser, module: ModuleType) -> None:
    """Gives the parser the module's command, or its subcommands."""
    runs = {
        run.__name__.rstrip("_").replace("_", "-"): run
        for run in _OPTIONS
        if f"{run.__module__}.".startswith(f"{module.__name__}.")
    }
    if own := runs.get(module.__name__.rpartition(".")[2]):
        add_options(parser, own)
        return
    groups = {"": _subcommands(parser)}
    for full_name, run in runs.items():
        outer, _, name = full_name.rpartition("--")
        if outer not in groups:
            about = module.GROUPS[outer]
            groups[outer] = _subcommands(
                groups[""].add_parser(outer, help=about, description=about)
            )
        add_options(groups[outer].add_parser(name, help=summary(run), description=run.__doc__), run)


def _subcommands(parser: Parser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_options(parser: Parser, run: Run) -> None:
    parser.set_defaults(run=run, wrong_usage=parser.error)
    for option in _OPTIONS[run]:
        option(parser)


def summary(documented: object) -> str:
    return (documented.__doc__ or "").partition("\n")[0]


def write_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # With CRLF, as Windows would write it, a saved diff no longer applies.
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def here() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise UserError(
            "The current folder has been deleted, so change to another. If a project's host "
            "still runs for it, `sweepspace stop --all` ends that."
        ) from None


def project() -> Path:
    """The project that holds the current folder."""
    root = find_project(here())
    if is_too_broad(root):
        raise UserError(f"{root} is too broad to be a project. Change to a project's folder first.")
    subprojects.record_opened(root, here())
    return root


def ask(method: str, /, **params: object) -> Any:
    """Sends one request to the project's host, and returns its result. Starts it if need be."""
    from sweepspace_tui.client import hosts

    return hosts.ask(project(), method, **params)


def warn(text: str) -> None:
    print(visible(text), file=sys.stderr)


def report(arguments: Arguments, value: object, text: str = "") -> None:
    """Print `value` for `--json`, else `text`."""
    if arguments.json:
        print(json.dumps(value))
    elif text:
        print(visible(text))


def table(rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, one line a row."""
    lines = zip(*map(_column, zip(*rows, strict=True)), strict=True)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def _column(values: Iterable[object]) -> list[str]:
    """The values as texts of one width."""
    cells = [one_line("-" if value is None else str(value)) for value in values]
    widths = list(map(len if "".join(cells).isascii() else _width, cells))
    widest = max(widths)
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]


def _width(text: str) -> int:
    from rich.cells import cell_len  # Slow to import.

    return cell_len(text)
