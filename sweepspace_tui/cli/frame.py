"""What every command shares."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.paths import find_project, is_too_broad

Parser = argparse.ArgumentParser
Arguments = argparse.Namespace
Run = Callable[[Arguments], int | None]
"""Returns the exit status; None is 0. A `UserError` is printed, and is 1."""


def command(parser: Parser, run: Run) -> Parser:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON value")
    parser.set_defaults(run=run)
    return parser


def subcommands(parser: Parser) -> Callable[[str, Run], Parser]:
    """Returns `add(name, run)`. The first line of `run`'s docstring is its help."""
    group = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, run: Run) -> Parser:
        summary = (run.__doc__ or "").partition("\n")[0]
        return command(group.add_parser(name, help=summary, description=run.__doc__), run)

    return add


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


def report(arguments: Arguments, value: object, text: str = "") -> None:
    """Print `value` for `--json`, else `text`."""
    if arguments.json:
        print(json.dumps(value))
    elif text:
        print(visible(text))


def table(rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, one line a row."""
    from rich.cells import cell_len, set_cell_size

    cells = [[one_line("-" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
