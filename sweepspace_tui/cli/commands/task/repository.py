"""The `task` commands that change the repository: merge, push, delete and the first commit."""

from sweepspace_tui.cli.commands.task.shared import (
    ID,
)
from sweepspace_tui.cli.frame import (
    Arguments,
    argument,
    ask,
    command,
    flag,
    one_of,
    report,
)
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, one_line

_ANYWAY = flag("--anyway", "even though it has not passed")


@command(
    one_of(
        argument("id", "ID", type=int, nargs="?"),
        flag("--all", "every ready task, each tested on top of those before it"),
        required=True,
    ),
    flag("--wait", "with --all, return when the queue ends; exit 1 unless every task landed"),
    _ANYWAY,
    one_of(
        flag("--squash", "as one commit"),
        flag("--rebase", "as its own commits, on top of the base"),
    ),
)
def merge(arguments: Arguments) -> None:
    """Merge a task's branch into its base. Your uncommitted work stays as it is."""
    how = "squash" if arguments.squash else "rebase" if arguments.rebase else "merge"
    if arguments.all:
        _merge_all(arguments, how)
        return
    task = ask("task.merge", task=arguments.id, anyway=arguments.anyway, how=how)
    report(arguments, task, task["note"])


@command(ID, _ANYWAY, flag("--yes", "push, and open it"))
def pr(arguments: Arguments) -> None:
    """Show the task's pull request, and with --yes push the branch and open it through gh."""
    result = ask("task.pr", task=arguments.id, anyway=arguments.anyway, yes=arguments.yes)
    shown = f"{result['detail']}\n\nNothing was pushed. --yes does it."
    report(arguments, result, result["url"] or shown)


@command(ID)
def actions(arguments: Arguments) -> None:
    """Look at GitHub Actions for a pushed task, and send a failing log to Forge."""
    said = ask("task.actions", task=arguments.id)
    report(arguments, {"id": arguments.id, "detail": said}, said)


@command(ID, flag("--discard", "delete unmerged work too"))
def delete(arguments: Arguments) -> None:
    """Delete a task, with its worktree and branch."""
    kept = ask("task.delete", task=arguments.id, discard=arguments.discard)
    text = f"Deleted task {arguments.id}. {kept['detail'] if kept else ''}".strip()
    report(arguments, {"id": arguments.id} | ({"saved": kept} if kept else {}), text)


@command(argument("--delete", "NAME", help="delete one for good"))
def saved(arguments: Arguments) -> None:
    """List the files and commits that were saved from removed worktrees."""
    found = ask("task.saved", delete=arguments.delete)
    lines = [f"{each['name']}: {each['detail']}" for each in found]
    report(arguments, found, "\n".join(lines) or "Nothing is saved.")


@command(flag("--yes", "make the commit"))
def init(arguments: Arguments) -> None:
    """Show the first commit that the crew needs, and with --yes make it."""
    result = ask("task.init", yes=arguments.yes)
    files = count(len(result["files"]), "file")
    lines = [f"add        {one_line(path)}" for path in result["files"]]
    lines += [f"leave out  {one_line(path)}" for path in result["left_out"]]
    lines.append(
        f"Committed {files}." if arguments.yes else f"Nothing was changed. --yes commits {files}."
    )
    report(arguments, result, "\n".join(lines))


def _merge_all(arguments: Arguments, how: str) -> None:
    if arguments.anyway:
        raise UserError("--anyway takes one task. --all merges only what has passed.")
    tasks = ask("task.merge_all", how=how)
    if arguments.wait:
        tasks = ask("task.wait_for_merges", tasks=[task["id"] for task in tasks])
    lines = [f"Task {task['id']}: {task['detail']}" for task in tasks]
    report(arguments, tasks, "\n".join(lines) or "No task is ready.")
    if arguments.wait and (left := sum(not task["merged"] for task in tasks)):
        raise UserError(f"{left} of {count(len(tasks), 'task')} did not land.")
