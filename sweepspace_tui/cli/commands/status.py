"""Say whether this project's host is running."""

from sweepspace_tui.cli.frame import Arguments, command, here, report
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import find_host
from sweepspace_tui.system.paths import find_project


@command()
def status(arguments: Arguments) -> None:
    root = find_project(here())
    if connection := find_host(HostFiles(root)):
        connection.close()
        text = f"Running for {root} (pid {connection.host.pid})."
        report(arguments, {"running": True, "pid": connection.host.pid}, text)
    else:
        report(arguments, {"running": False, "pid": None}, f"Not running for {root}.")
