"""A single look at every project on every machine."""

from sweepspace_tui.cli.frame import warn
from sweepspace_tui.client.machines import read_machines
from sweepspace_tui.client.summaries import SummaryReader
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.summary import Summary


def summaries() -> list[Summary]:
    """Warns of each machine that cannot be reached."""
    reader = SummaryReader()
    reader.require_user()
    found = [*reader.read().values(), *look_at(read_machines())]
    for problem in (summary.problem for summary in found if summary.problem):
        warn(f"sweepspace: {problem}")
    return sorted(found, key=lambda summary: (summary.machine or "", summary.project))


def look_at(machines: dict[str, str]) -> list[Summary]:
    """A machine that cannot be reached has one entry, which holds the problem."""
    if not machines:
        return []
    from concurrent.futures import ThreadPoolExecutor

    from sweepspace_tui.client.remote import Remote

    def look(name: str) -> list[Summary]:
        try:
            remote, updates = Remote.connect(name, machines[name])
        except UserError as error:
            return [Summary(machine=name, problem=str(error))]
        remote.close()
        return list(next(updates).values())

    with ThreadPoolExecutor(len(machines)) as threads:
        return [summary for found in threads.map(look, machines) for summary in found]
