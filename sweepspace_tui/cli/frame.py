"""What every command shares.

A module or package in `commands/` marks functions with `@command(...)`. One that has its name is
the command itself. Any others are its subcommands, and the first line of each docstring is its
help. `routine__add` is `routine add`, and the module's `GROUPS` has the help of `routine`.
"""

from __future__ import annotations

import io
import os
import sys
from types import ModuleType, SimpleNamespace

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.quick import TYPE_CHECKING, Any, NamedTuple, dumps
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.folders import find_root, is_too_broad

if TYPE_CHECKING:
    from argparse import ArgumentParser
    from collections.abc import Callable, Iterable, Sequence
    from pathlib import Path

    Run = Callable[["Arguments"], int | None]
    """Returns the exit status; None is 0. A `UserError` is printed, and is 1."""

Arguments = SimpleNamespace
Json = dict[str, Any]


class Option(NamedTuple):
    add: Callable[[Any], object]
    """Adds an argument to a parser, or to a group in one."""
    unset: Json | None = None
    """Its values when it is not typed. None if it has to be, or if only the parser knows."""


_OPTIONS: dict[Run, Sequence[Option]] = {}


def argument(name: str, metavar: str | None = None, **details: Any) -> Option:
    unset: Json | None = None
    if not details.keys() & {"action", "dest", "required"}:
        if name.startswith("--") or details.get("nargs") == "?":
            unset = {_attribute(name): details.get("default")}
        elif details.get("nargs") == "*":
            unset = {name: []}
    return Option(lambda parser: parser.add_argument(name, metavar=metavar, **details), unset)


def flag(name: str, help: str) -> Option:
    unset = {_attribute(name): False}
    return Option(lambda parser: parser.add_argument(name, action="store_true", help=help), unset)


def _attribute(name: str) -> str:
    return name.removeprefix("--").replace("-", "_")


def one_of(*options: Option, required: bool = False) -> Option:
    def add(parser: ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group(required=required)
        for option in options:
            option.add(group)

    return Option(add, None if required else _unset(options))


def _unset(options: Iterable[Option]) -> Json | None:
    values: Json = {}
    for option in options:
        if option.unset is None:
            return None
        values |= option.unset
    return values


def bad_value(advice: str) -> Exception:
    """What an argument's `type` raises."""
    from argparse import ArgumentTypeError

    return ArgumentTypeError(advice)


def command(*options: Option, json: bool = True) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        as_json = flag("--json", "print the result as one JSON value")
        _OPTIONS[run] = (as_json, *options) if json else options
        return run

    return register


def runs_of(module: ModuleType) -> dict[tuple[str, ...], Run]:
    """The module's command or subcommands, by the words that follow its name."""
    runs = {
        tuple(run.__name__.rstrip("_").replace("_", "-").split("--")): run
        for run in _OPTIONS
        if f"{run.__module__}.".startswith(f"{module.__name__}.")
    }
    own = runs.get((module.__name__.rpartition(".")[2],))
    return {(): own} if own else runs


def without_parser(run: Run, words: list[str]) -> Arguments | None:
    """The arguments if none is typed but `--json`. `argparse` would add half to their time."""
    values = _unset(_OPTIONS[run])
    if values is not None and words == ["--json"] and "json" in values:
        return Arguments(**values | {"json": True})
    return None if values is None or words else Arguments(**values)


def configure(parser: ArgumentParser, module: ModuleType) -> None:
    """Gives the parser the module's command, or its subcommands."""
    runs = runs_of(module)
    if () in runs:
        add_options(parser, runs[()])
        return
    groups = {"": _subcommands(parser)}
    for (*outers, name), run in runs.items():
        if (outer := "".join(outers)) not in groups:
            about = module.GROUPS[outer]
            groups[outer] = _subcommands(
                groups[""].add_parser(outer, help=about, description=about)
            )
        add_options(groups[outer].add_parser(name, help=summary(run), description=run.__doc__), run)


def _subcommands(parser: ArgumentParser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_options(parser: ArgumentParser, run: Run) -> None:
    parser.set_defaults(run=run, wrong_usage=parser.error)
    for option in _OPTIONS[run]:
        option.add(parser)


def summary(documented: object) -> str:
    return (documented.__doc__ or "").partition("\n")[0]


def write_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # With CRLF, as Windows would write it, a saved diff no longer applies.
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise UserError(
            "The current folder has been deleted, so change to another. If a project's host "
            "still runs for it, `sweepspace stop --all` ends that."
        ) from None


def here() -> Path:
    from pathlib import Path

    return Path(current_folder())


def project() -> Path:
    """The project that holds the current folder."""
    from pathlib import Path

    return Path(_root())


def _root() -> str:
    root = find_root(current_folder())
    if is_too_broad(root):
        raise UserError(f"{root} is too broad to be a project. Change to a project's folder first.")
    subprojects.record_opened(root, current_folder())
    return root


def ask(method: str, /, **params: object) -> Any:
    """Sends one request to the project's host, and returns its result. Starts it if need be."""
    from sweepspace_tui.client import hosts

    return hosts.ask(_root(), method, **params)


def warn(text: str) -> None:
    print(visible(text), file=sys.stderr)


def report(arguments: Arguments, value: object, text: str = "") -> None:
    """Print `value` for `--json`, else `text`."""
    if arguments.json:
        print(dumps(value))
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
