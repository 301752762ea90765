"""List what waits for you in every project, on every machine."""

from sweepspace_tui.cli.everywhere import summaries
from sweepspace_tui.cli.frame import Arguments, command, report, table
from sweepspace_tui.core import summary


@command()
def inbox(arguments: Arguments) -> None:
    found = summary.inbox(summaries())
    text = table((project.name, item.kind, item.id, item.text) for project, item in found)
    report(arguments, [it.json_of(item) for it, item in found], text or "Nothing waits for you.")
