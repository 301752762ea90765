"""Print where things live."""

from pathlib import Path

from sweepspace_tui.cli.frame import Arguments, argument, command, here, report, table
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system import paths


@command(argument("name", "NAME", nargs="?", help="print this alone"))
def paths_(arguments: Arguments) -> None:
    places = {name: str(path) for name, path in _places().items()}
    if arguments.name is None:
        report(arguments, places, table(places.items()))
    elif place := places.get(arguments.name.lower()):
        report(arguments, place, place)
    else:
        raise UserError(f"{arguments.name} is not one of {', '.join(places)}.")


def _places() -> dict[str, Path]:
    root = paths.find_project(here())
    everywhere = {
        "app": paths.app_dir(),
        "settings": paths.settings_file(),
        "rules": paths.rules_file(),
        "bots": paths.bots_dir(),
        "browsers": paths.browsers_dir(),
        "tools": paths.tools_dir(),
    }
    if paths.is_too_broad(root):
        return everywhere
    return everywhere | {
        "project": root,
        "data": paths.project_dir(root),
        "worktrees": paths.worktrees_dir(root),
        "log": HostFiles(root).log,
    }
