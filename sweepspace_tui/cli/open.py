"""`sweepspace [DIR]`: open the workspace, or reattach."""

from pathlib import Path

from sweepspace_tui.cli.frame import Arguments, here
from sweepspace_tui.client.attach import attach
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import wait_until_stopped
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.console import has_console
from sweepspace_tui.system.paths import find_project, is_too_broad

_FAREWELLS = {
    "detached": "Detached. Your work keeps running; type `sweepspace` to return.",
    "taken": "This workspace was opened in another terminal.",
    "stopped": "Sweepspace has stopped.",
}


def open_workspace(arguments: Arguments) -> None:
    if not has_console():
        raise UserError(
            "The workspace needs a terminal, and this is not one. Over SSH, use `ssh -t`. "
            "`sweepspace --help` lists the commands that work without one."
        )
    folder = here() if arguments.folder == "." else Path(arguments.folder)
    root: Path | None = find_project(folder)
    if root and is_too_broad(root):
        from sweepspace_tui.ui.frame.folder_app import FolderApp

        root = FolderApp(root).run()
    elif root:
        subprojects.record_opened(root, folder)
    if root is None:
        return
    ending = attach(root)
    reason = str(ending.get("reason"))
    if reason == "stopped" and ending["root"]:
        print("Stopping…", end="\r", flush=True)
        wait_until_stopped(HostFiles(ending["root"]), ending["pid"])
    if farewell := _FAREWELLS.get(reason):
        print(farewell)
