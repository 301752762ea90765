"""List the checkpoints of agents' and bots' turns, or take a turn back."""

import os
import time
from pathlib import Path
from typing import Any

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, flag, project, report, table
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, one_line


@command(
    argument("id", "ID", type=int, nargs="?", help="without it, list them"),
    argument("paths", "PATH", nargs="*", help="by default, the turn's own changes"),
    flag("--show", "only list what changed in the turn"),
    flag("--all", "every file that changed in the turn"),
    flag("--overwrite", "drop other edits to these files too"),
)
def undo(arguments: Arguments) -> None:
    chooses = arguments.paths or arguments.all or arguments.overwrite
    if arguments.id is None and (chooses or arguments.show):
        arguments.wrong_usage("give the ID of a checkpoint")
    if (arguments.show and chooses) or (arguments.all and arguments.paths):
        arguments.wrong_usage("give --show alone, and either --all or paths")
    if arguments.id is None:
        checkpoints = ask("undo.list")
        rows = table(map(_row, checkpoints))
        report(arguments, checkpoints, rows or "No agent or bot has changed a file here lately.")
    elif arguments.show:
        _show(arguments)
    else:
        _restore(arguments)


def _row(checkpoint: dict[str, Any]) -> list[object]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(checkpoint["at"]))
    files = count(checkpoint["files"], "file")
    return [checkpoint["id"], when, checkpoint["who"], files, checkpoint["title"]]


def _show(arguments: Arguments) -> None:
    shown = ask("undo.show", id=arguments.id)
    rows = table(
        ["[x]" if each["ticked"] else "[ ]", each["status"], each["path"], each["origin"]]
        for each in shown["changes"]
    )
    report(arguments, shown, "\n".join([rows, *shown["notes"]]))


def _restore(arguments: Arguments) -> None:
    root = project()
    paths = [_in_project(path, root) for path in arguments.paths]
    options = {"everything": arguments.all, "overwrite": arguments.overwrite}
    outcome = ask("undo.restore", id=arguments.id, paths=paths, **options)
    lines = [outcome["summary"]]
    if left := outcome["left"]:
        lines.append(f"Left alone: {count(len(left), 'other file')}, which --show lists.")
    if outcome["checkpoint"]:
        lines.append(f"`sweepspace undo {outcome['checkpoint']}` takes this back.")
    report(arguments, outcome, "\n".join(lines))
    if clashes := outcome["clashes"]:
        raise UserError("\n".join(["These were left as they are:", *map(_clash_line, clashes)]))


def _clash_line(clash: dict[str, Any]) -> str:
    way_on = " --overwrite drops that change too." if clash["can_overwrite"] else ""
    return f"  {one_line(clash['path'])}: {clash['reason']}.{way_on}"


def _in_project(path: str, root: Path) -> str:
    whole = Path(os.path.abspath(path))
    return whole.relative_to(root).as_posix() if whole.is_relative_to(root) else path
