"""Have routines start again when you log in."""

import os

from sweepspace_tui.cli.frame import Arguments, argument, command, report, warn
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system import autostart


@command()
def on(arguments: Arguments) -> None:
    """At each login, start Sweepspace with no window for the projects that have routines."""
    autostart.turn_on()
    status(arguments)


@command()
def off(arguments: Arguments) -> None:
    """Start nothing at login."""
    autostart.turn_off()
    status(arguments)


@command()
def status(arguments: Arguments) -> None:
    """Show whether it is on, and which projects have routines."""
    entry, projects = autostart.entry(), list(map(str, autostart.marked_projects()))
    text = f"Routines start at login, by {entry}." if entry else "Nothing starts at login."
    lines = [text, *(f"{project} has routines." for project in projects)]
    report(arguments, {"on": bool(entry), "entry": entry, "projects": projects}, "\n".join(lines))


@command(argument("--env", "NAME=VALUE", action="append", default=[], help="set a variable first"))
def run(arguments: Arguments) -> int:
    """Do now what a login does."""
    from sweepspace_tui.client import hosts

    for setting in arguments.env:
        name, _, value = setting.partition("=")
        if not name:
            arguments.wrong_usage("--env takes NAME=VALUE")
        os.environ[name] = value
    started, projects = [], autostart.marked_projects()
    for root in projects:
        try:
            hosts.ask(root, "routine.list")
            started.append(str(root))
        except UserError as error:
            warn(f"sweepspace: {root}: {error}")
    lines = "\n".join(f"Running for {root}." for root in started)
    report(arguments, {"projects": started}, lines if projects else "No project has routines.")
    return int(len(started) < len(projects))
