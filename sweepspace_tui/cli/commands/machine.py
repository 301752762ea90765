"""Add, list and remove the other machines whose projects join the sidebar and the inbox."""

from typing import Any

from sweepspace_tui.cli.everywhere import look_at
from sweepspace_tui.cli.frame import Arguments, argument, command, report, table, warn
from sweepspace_tui.client.machines import add_machine, read_machines, remove_machine
from sweepspace_tui.client.summaries import SummaryReader


@command(
    argument("name", "NAME"),
    argument("destination", "DESTINATION", help="what ssh takes, such as me@host"),
)
def add(arguments: Arguments) -> None:
    """Add a machine that your ssh reaches with no prompt, and that has Sweepspace."""
    SummaryReader().require_user()
    add_machine(arguments.name, arguments.destination)
    [machine] = _tried({arguments.name: arguments.destination})
    report(arguments, machine, f"Added {arguments.name}.")
    if machine["problem"]:
        warn(f"sweepspace: {machine['problem']}")


@command()
def list_(arguments: Arguments) -> None:
    """Print each machine, and whether it can be reached now."""
    SummaryReader().require_user()
    machines = _tried(read_machines())
    text = table((it["name"], it["destination"], it["problem"] or "connected") for it in machines)
    report(arguments, machines, text or "No machine yet. `sweepspace machine add` adds one.")


@command(argument("name", "NAME"))
def remove(arguments: Arguments) -> None:
    """Forget a machine. Its work goes on."""
    SummaryReader().require_user()
    remove_machine(arguments.name)
    report(arguments, {"name": arguments.name}, f"Removed {arguments.name}.")


@command(json=False)
def serve(arguments: Arguments) -> None:
    """Answer another machine on standard input and output. Its ssh runs this."""
    from sweepspace_tui.client import serve

    SummaryReader().require_user()
    serve.serve()


def _tried(machines: dict[str, str]) -> list[dict[str, Any]]:
    problems = {it.machine: it.problem for it in look_at(machines) if it.problem}
    return [
        {"name": name, "destination": to, "ok": name not in problems, "problem": problems.get(name)}
        for name, to in machines.items()
    ]
