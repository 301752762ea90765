"""End this project's host and all that it started."""

from contextlib import suppress

from sweepspace_tui.cli.frame import Arguments, command, flag, here, report
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import hosts_of, stop_host
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.paths import find_project


@command(flag("--all", "in every project"))
def stop(arguments: Arguments) -> None:
    if arguments.all:
        hosts = HostFiles.of_running_hosts()
        # This project comes last, as the command may be running in one of its panes.
        with suppress(UserError):
            own = HostFiles(find_project(here()))
            hosts.sort(key=lambda host: host.key == own.key)
    else:
        hosts = hosts_of(find_project(here()))
    stopped = [host.root for host in hosts if stop_host(host)]
    text = "\n".join(f"Stopped {root}." for root in stopped) if arguments.all else "Stopped."
    report(arguments, {"stopped": bool(stopped)}, text if stopped else "Nothing was running.")
