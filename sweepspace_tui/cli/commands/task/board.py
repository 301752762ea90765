"""Write tasks, hand them to the crew, and follow them."""

import sys
from pathlib import Path

from sweepspace_tui.cli.commands.task.shared import (
    ID,
    WAIT,
    Json,
    change,
    got_there,
    report_start,
    start,
    state_of,
    status,
)
from sweepspace_tui.cli.frame import (
    Arguments,
    argument,
    ask,
    command,
    flag,
    one_of,
    report,
    table,
    warn,
)
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, one_line, paragraphs

_AFTER = argument("--after", "ID", type=int, action="append", help="start from that task's branch")
_BUDGET = argument(
    "--budget", "USD", type=float, help="for the night; else what is left of today's"
)


@command(
    one_of(
        argument("title", "TITLE", nargs="?"),
        argument("--from", "FILE", dest="file", help="a Markdown list; - is standard input"),
        argument("--issues", "ISSUE", nargs="*", help="GitHub numbers or labels; none is all open"),
        required=True,
    ),
    argument("--body", "TEXT", default="", help="the details"),
    _AFTER,
)
def add(arguments: Arguments) -> None:
    """Put a task on the Board, or several, and print each id."""
    after = arguments.after or []
    if arguments.title is not None:
        task = ask("task.add", title=arguments.title, body=arguments.body, after=after)
        report(arguments, task, str(task["id"]))
        return
    if arguments.body:
        arguments.wrong_usage("--body goes with a TITLE")
    if arguments.file is None:
        tasks = ask("task.add_issues", wanted=arguments.issues, after=after)
        if not tasks:
            warn("No issue was found that is not on the Board already.")
    else:
        source, text = _read_list(arguments.file)
        tasks = ask("task.add_list", text=text, source=source, after=after)
    report(arguments, tasks, "\n".join(str(task["id"]) for task in tasks))


@command(
    one_of(
        argument("id", "ID", type=int, nargs="?"),
        flag("--all", "every task in To do"),
        required=True,
    ),
    flag("--unattended", "after a preflight; what would ask is refused and recorded"),
    _BUDGET,
    one_of(
        flag("--approve-plan", "wait for `task continue` after Scout's plan"),
        flag("--skip-scout", "start with Forge, for a small job"),
    ),
    WAIT,
)
def run(arguments: Arguments) -> None:
    """Hand a task to the crew, starting with Scout."""
    planning = "approve" if arguments.approve_plan else "skip" if arguments.skip_scout else "scout"
    if arguments.budget is not None and not arguments.unattended:
        arguments.wrong_usage("--budget goes with --unattended")
    if arguments.unattended and arguments.approve_plan:
        arguments.wrong_usage("nobody is there to approve a plan with --unattended")
    if arguments.unattended:
        details = {"task": arguments.id, "planning": planning, "budget": arguments.budget}
        night = ask("task.run_unattended", **details)
        if tasks := night["tasks"]:
            warn(_findings(night["preflight"]))
    elif arguments.all:
        tasks = ask("task.run_all", planning=planning)
    else:
        tasks = [ask("task.run", task=arguments.id, planning=planning)]
    if arguments.all:
        _report_all(arguments, tasks)
    else:
        report_start(arguments, tasks[0])


@command(_BUDGET)
def preflight(arguments: Arguments) -> int:
    """Say what would go wrong in an unattended run, and raise the cards that it would need."""
    warn("If this waits, a card needs your answer. See `sweepspace asks list`.")
    found = ask("night.preflight", budget=arguments.budget)
    report(arguments, found, _findings(found))
    return int(any(each["level"] == "stop" for each in found))


@command(
    argument("words", "WORD", nargs="*", help="only tasks with all of these"),
    flag("--archived", "list the archive instead"),
)
def list_(arguments: Arguments) -> None:
    """List the tasks."""
    words = " ".join(arguments.words)
    tasks = ask("task.list", archived=arguments.archived, words=words, brief=not arguments.json)
    shown = () if arguments.json else tasks
    rows = [(task["id"], state_of(task), task["branch"], task["title"]) for task in shown]
    report(arguments, tasks, table(rows) or "No tasks. `sweepspace task add TITLE` adds one.")


@command(
    ID,
    argument("--title", "TITLE"),
    argument("--body", "TEXT"),
    one_of(_AFTER, flag("--no-after", "come after no other task")),
)
def edit(arguments: Arguments) -> None:
    """Change a task's title or details, or which tasks it comes after."""
    after = [] if arguments.no_after else arguments.after
    change(arguments, "task.edit", title=arguments.title, body=arguments.body, after=after)


@command(ID, argument("text", "TEXT"))
def plan(arguments: Arguments) -> None:
    """Replace the plan of a resting task."""
    change(arguments, "task.plan", text=arguments.text)


@command(
    ID,
    one_of(
        argument("--before", "OTHER", type=int),
        argument("--after", "OTHER", type=int),
        required=True,
    ),
)
def move(arguments: Arguments) -> None:
    """Put a task before or after another, on the Board and in the queue."""
    after = arguments.after is not None
    change(
        arguments, "task.move", other=arguments.after if after else arguments.before, after=after
    )


@command(ID, flag("--undo", "bring it back"))
def archive(arguments: Arguments) -> None:
    """Take a task off the Board. Its branch and worktree stay."""
    change(arguments, "task.archive", archived=not arguments.undo)


@command(ID)
def show(arguments: Arguments) -> None:
    """Show a task with its steps, plan and review."""
    task = ask("task.show", task=arguments.id)
    review = task["review"]
    steps = [
        (
            f"{step['role'].title()} {step['reason']}",
            step["verdict"] or step["state"],
            step["model"] or None,
            step["account"] or None,
            f"{step['seconds']:.0f} s",
            count(step["tokens"], "token"),
            f"${step['cost']:.2f}" if step["cost"] else None,
            step["note"],
        )
        for step in task["steps"]
    ]
    text = paragraphs(
        status(task),
        task["branch"] and f"Branch {task['branch']}, from {task['base']}",
        task["after"] and f"After task {', '.join(map(str, task['after']))}",
        task["worktree"] and f"Worktree {task['worktree']}",
        task["body"],
        task["pull_request"],
        table(steps),
        "\n".join(
            dict.fromkeys(f"Ledger, for {it['role'].title()}: {it['why']}" for it in task["steps"])
        ),
        _evidence(task["evidence"]) if task["steps"] else "",
        task["checks"] and f"Checks\n{task['checks']}",
        "\n".join(f"Flagged: {flag}" for flag in task["flags"]),
        "\n".join(
            f"Whisper{' (waiting)' if it['waiting'] else ''}: {it['text']}"
            for it in task["whispers"]
        ),
        task["plan"] and f"Plan\n{task['plan']}",
        review
        and "\n- ".join([f"Review: {review['verdict']}\n{review['summary']}", *review["findings"]]),
    )
    report(arguments, task, text)


@command(ID, argument("text", "TEXT"))
def whisper(arguments: Arguments) -> None:
    """Tell the role at work something. Between steps, the next one hears it."""
    said = ask("task.whisper", task=arguments.id, text=arguments.text)
    report(arguments, {"id": arguments.id, "detail": said}, said)


@command(ID)
def stop(arguments: Arguments) -> None:
    """Pause a task. Its work so far is kept."""
    change(arguments, "task.stop")


@command(ID, WAIT)
def continue_(arguments: Arguments) -> None:
    """Pick up a paused task, or send a blocked or ready one back to Forge."""
    start(arguments, "task.continue")


@command(ID, WAIT)
def resolve(arguments: Arguments) -> None:
    """Send a task's conflict with its base to Forge."""
    start(arguments, "task.resolve")


def _evidence(evidence: Json) -> str:
    summary = f"Evidence: {evidence['status']}. {evidence['reason']}"
    return paragraphs(
        "\n".join([summary, *evidence["findings"]]),
        evidence["log"],
        evidence["report"] and f"Forge's report\n{evidence['report']}",
        "\n".join(f"Refused: {one_line(each)}" for each in evidence["denied"]),
    )


def _report_all(arguments: Arguments, tasks: list[Json]) -> None:
    if arguments.wait:
        tasks = [ask("task.wait", task=task["id"]) for task in tasks]
    rows = [(task["id"], state_of(task), task["title"]) for task in tasks]
    report(arguments, tasks, table(rows) or "No task is in To do.")
    if arguments.wait and not all(map(got_there, tasks)):
        raise UserError("Not every task is ready. `sweepspace digest` says why.")


def _findings(findings: list[Json]) -> str:
    return table((each["level"], each["name"], each["detail"]) for each in findings)


def _read_list(name: str) -> tuple[str, str]:
    """Returns what to call the list, and its text."""
    from sweepspace_tui.store import user_files

    if name != "-":
        return name, user_files.read_text(Path(name))
    source = "Standard input"
    return source, user_files.as_text(Path(source), sys.stdin.buffer.read(user_files.MAX_BYTES + 1))
