"""List the panes, tasks and bots of every running project, on every machine."""

import time

from sweepspace_tui.cli.everywhere import summaries
from sweepspace_tui.cli.frame import Arguments, command, report, table
from sweepspace_tui.core.summary import age, spending


@command()
def ls(arguments: Arguments) -> None:
    found = [(summary, row) for summary in summaries() for row in summary.rows]
    found.sort(key=lambda pair: not pair[1].waits)
    if arguments.json:
        report(arguments, [summary.json_of(row) for summary, row in found])
        return
    now = time.time()
    rows = [
        (
            summary.name,
            f"{row.kind} {row.id}",
            row.name[:40],
            f"{row.shown_state}{' *' * row.waits}",
            age(now - row.since),
            row.branch,
            spending(row) or None,
        )
        for summary, row in found
    ]
    heading = ("PROJECT", "ID", "NAME", "STATE", "FOR", "BRANCH", "SPENT")
    report(arguments, None, table([heading, *rows]) if rows else "Nothing is running.")
