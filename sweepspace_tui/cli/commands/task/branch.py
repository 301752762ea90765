"""Test, compare, read and take over the work on a task's branch."""

import base64
import sys

from sweepspace_tui.cli.commands.task.shared import (
    ID,
    WAIT,
    start,
)
from sweepspace_tui.cli.frame import (
    Arguments,
    argument,
    ask,
    command,
    flag,
    report,
    table,
)
from sweepspace_tui.core.errors import UserError


@command(ID)
def test(arguments: Arguments) -> None:
    """Gather the evidence for an agent's own branch. Exits 1 if its tests fail."""
    task = ask("task.test", task=arguments.id)
    evidence = task["evidence"]
    lines = (f"{evidence['status'].title()}. {evidence['reason']}", *evidence["findings"])
    report(arguments, task, "\n".join(lines))
    if evidence["status"] == "failing":
        raise UserError(f"`sweepspace task continue {arguments.id}` gives the agent the log.")


@command(
    ID,
    argument("--message", "TEXT", default="", help="in place of the agent's"),
    flag("--review", "have Warden review it"),
    WAIT,
)
def finish(arguments: Arguments) -> None:
    """Test and commit the work on an agent's own branch, so that the merge queue takes it."""
    start(arguments, "task.finish", message=arguments.message, review=arguments.review)


@command(argument("ids", "ID", type=int, nargs="+", help="one alone: all that have its prompt"))
def compare(arguments: Arguments) -> None:
    """Set the evidence and the changed files of several tasks side by side."""
    found = ask("task.compare", tasks=arguments.ids)
    tasks = [it["task"] for it in found]
    changes = [{file["path"]: file for file in it["files"]} for it in found]
    rows = [
        ["task", *(it["id"] for it in tasks)],
        ["agent", *(it["agent"] for it in tasks)],
        ["evidence", *(it["evidence"]["commit"] and it["evidence"]["status"] for it in tasks)],
        ["same as", *(it["same_as"] for it in found)],
    ]
    for path in sorted(set().union(*changes)):
        files = (it.get(path) for it in changes)
        rows.append([path, *(it and f"+{it['added'] or 0} -{it['removed'] or 0}" for it in files)])
    report(arguments, found, table(rows))


@command(ID)
def diff(arguments: Arguments) -> None:
    """Print what the task changes, as a unified diff. From a pipe, `git apply` takes it."""
    if arguments.json or sys.stdout.isatty():
        found = ask("task.diff", task=arguments.id)
        report(arguments, found, found["patch"].removesuffix("\n"))
    else:
        sys.stdout.buffer.write(base64.b64decode(ask("task.patch", task=arguments.id)))


@command(ID)
def take_over(arguments: Arguments) -> None:
    """Stop the crew, open your shell in the task's worktree, and print the pane's id."""
    pane = ask("task.take_over", task=arguments.id)
    report(arguments, {"id": arguments.id, "pane": pane}, pane)
