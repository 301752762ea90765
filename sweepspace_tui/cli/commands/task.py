"""Write tasks, hand them to the crew, and merge the result."""

import base64
import sys
from pathlib import Path
from typing import Any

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

Json = dict[str, Any]

_NEXT = {
    "todo": "`sweepspace task run {id}` hands it to the crew.",
    "ready": "Read `sweepspace task diff {id}`, then run `sweepspace task merge {id}`.",
    "blocked": "`sweepspace task continue {id}` sends it back to Forge, with what you whisper.",
    "plan": "`sweepspace task show {id}` prints it, `plan` replaces it, `continue` approves it.",
    "after": "`sweepspace task edit {id} --after ID`, or `--no-after`, changes what it waits for.",
    "conflict": "It conflicts with its base. `sweepspace task resolve {id}` sends that to Forge.",
    "agent": "`sweepspace task finish {id}` tests and commits the agent's work. `merge` lands it.",
    "paused": "`sweepspace task continue {id}` picks it up.",
}


_ID = argument("id", "ID", type=int)
_WAIT = flag("--wait", "return when the crew rests; exit 1 unless ready")
_AFTER = argument("--after", "ID", type=int, action="append", help="start from that task's branch")
_BUDGET = argument(
    "--budget", "USD", type=float, help="for the night; else what is left of today's"
)
_ANYWAY = flag("--anyway", "even though it has not passed")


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
    _WAIT,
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
        _report_start(arguments, tasks[0])


@command(_BUDGET)
def preflight(arguments: Arguments) -> int:
    """Say what would go wrong in an unattended run, and raise the cards that it would need."""
    if sys.stderr.isatty():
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
    tasks = ask("task.list", archived=arguments.archived, words=" ".join(arguments.words))
    rows = [(task["id"], _state(task), task["branch"], task["title"]) for task in tasks]
    report(arguments, tasks, table(rows) or "No tasks. `sweepspace task add TITLE` adds one.")


@command(
    _ID,
    argument("--title", "TITLE"),
    argument("--body", "TEXT"),
    one_of(_AFTER, flag("--no-after", "come after no other task")),
)
def edit(arguments: Arguments) -> None:
    """Change a task's title or details, or which tasks it comes after."""
    after = [] if arguments.no_after else arguments.after
    _change(arguments, "task.edit", title=arguments.title, body=arguments.body, after=after)


@command(_ID, argument("text", "TEXT"))
def plan(arguments: Arguments) -> None:
    """Replace the plan of a resting task."""
    _change(arguments, "task.plan", text=arguments.text)


@command(
    _ID,
    one_of(
        argument("--before", "OTHER", type=int),
        argument("--after", "OTHER", type=int),
        required=True,
    ),
)
def move(arguments: Arguments) -> None:
    """Put a task before or after another, on the Board and in the queue."""
    after = arguments.after is not None
    _change(
        arguments, "task.move", other=arguments.after if after else arguments.before, after=after
    )


@command(_ID, flag("--undo", "bring it back"))
def archive(arguments: Arguments) -> None:
    """Take a task off the Board. Its branch and worktree stay."""
    _change(arguments, "task.archive", archived=not arguments.undo)


@command(_ID)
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
        _status(task),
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


@command(_ID, argument("text", "TEXT"))
def whisper(arguments: Arguments) -> None:
    """Tell the role at work something. Between steps, the next one hears it."""
    said = ask("task.whisper", task=arguments.id, text=arguments.text)
    report(arguments, {"id": arguments.id, "detail": said}, said)


@command(_ID)
def stop(arguments: Arguments) -> None:
    """Pause a task. Its work so far is kept."""
    _change(arguments, "task.stop")


@command(_ID, _WAIT)
def continue_(arguments: Arguments) -> None:
    """Pick up a paused task, or send a blocked or ready one back to Forge."""
    _start(arguments, "task.continue")


@command(_ID, _WAIT)
def resolve(arguments: Arguments) -> None:
    """Send a task's conflict with its base to Forge."""
    _start(arguments, "task.resolve")


@command(_ID)
def test(arguments: Arguments) -> None:
    """Gather the evidence for an agent's own branch. Exits 1 if its tests fail."""
    task = ask("task.test", task=arguments.id)
    evidence = task["evidence"]
    lines = (f"{evidence['status'].title()}. {evidence['reason']}", *evidence["findings"])
    report(arguments, task, "\n".join(lines))
    if evidence["status"] == "failing":
        raise UserError(f"`sweepspace task continue {arguments.id}` gives the agent the log.")


@command(
    _ID,
    argument("--message", "TEXT", default="", help="in place of the agent's"),
    flag("--review", "have Warden review it"),
    _WAIT,
)
def finish(arguments: Arguments) -> None:
    """Test and commit the work on an agent's own branch, so that the merge queue takes it."""
    _start(arguments, "task.finish", message=arguments.message, review=arguments.review)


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


@command(_ID)
def diff(arguments: Arguments) -> None:
    """Print what the task changes, as a unified diff. From a pipe, `git apply` takes it."""
    if arguments.json or sys.stdout.isatty():
        change = ask("task.diff", task=arguments.id)
        report(arguments, change, change["patch"].removesuffix("\n"))
    else:
        sys.stdout.buffer.write(base64.b64decode(ask("task.patch", task=arguments.id)))


@command(_ID)
def take_over(arguments: Arguments) -> None:
    """Stop the crew, open your shell in the task's worktree, and print the pane's id."""
    pane = ask("task.take_over", task=arguments.id)
    report(arguments, {"id": arguments.id, "pane": pane}, pane)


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


@command(_ID, _ANYWAY, flag("--yes", "push, and open it"))
def pr(arguments: Arguments) -> None:
    """Show the task's pull request, and with --yes push the branch and open it through gh."""
    result = ask("task.pr", task=arguments.id, anyway=arguments.anyway, yes=arguments.yes)
    shown = f"{result['detail']}\n\nNothing was pushed. --yes does it."
    report(arguments, result, result["url"] or shown)


@command(_ID)
def actions(arguments: Arguments) -> None:
    """Look at GitHub Actions for a pushed task, and send a failing log to Forge."""
    said = ask("task.actions", task=arguments.id)
    report(arguments, {"id": arguments.id, "detail": said}, said)


@command(_ID, flag("--discard", "delete unmerged work too"))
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


def _evidence(evidence: Json) -> str:
    summary = f"Evidence: {evidence['status']}. {evidence['reason']}"
    return paragraphs(
        "\n".join([summary, *evidence["findings"]]),
        evidence["log"],
        evidence["report"] and f"Forge's report\n{evidence['report']}",
        "\n".join(f"Refused: {one_line(each)}" for each in evidence["denied"]),
    )


def _change(arguments: Arguments, request: str, **details: Any) -> None:
    task = ask(request, task=arguments.id, **details)
    report(arguments, task, _status(task))


def _start(arguments: Arguments, request: str, **details: Any) -> None:
    _report_start(arguments, ask(request, task=arguments.id, **details))


def _report_start(arguments: Arguments, task: Json) -> None:
    if not arguments.wait:
        report(arguments, task, _status(task))
        return
    if sys.stderr.isatty():
        waiting = "Waiting for the crew. If it asks for something, see `sweepspace asks list`."
        warn(f"{task['note']}\n{waiting}".strip())
    task = ask("task.wait", task=arguments.id)
    ready = _got_there(task)
    report(arguments, task, _status(task) if ready else "")
    if not ready:
        raise UserError(_status(task))


def _report_all(arguments: Arguments, tasks: list[Json]) -> None:
    if arguments.wait:
        tasks = [ask("task.wait", task=task["id"]) for task in tasks]
    rows = [(task["id"], _state(task), task["title"]) for task in tasks]
    report(arguments, tasks, table(rows) or "No task is in To do.")
    if arguments.wait and not all(map(_got_there, tasks)):
        raise UserError("Not every task is ready. `sweepspace digest` says why.")


def _got_there(task: Json) -> bool:
    return task["state"] in ("ready", "merged") or task["hold"] == "plan"


def _findings(findings: list[Json]) -> str:
    return table((each["level"], each["name"], each["detail"]) for each in findings)


def _read_list(name: str) -> tuple[str, str]:
    """Returns what to call the list, and its text."""
    from sweepspace_tui.store import user_files

    if name != "-":
        return name, user_files.read_text(Path(name))
    source = "Standard input"
    return source, user_files.as_text(Path(source), sys.stdin.buffer.read(user_files.MAX_BYTES + 1))


def _awaited(task: Json) -> str:
    if task["conflicts"] and task["state"] in ("ready", "blocked"):
        return "conflict"
    if task["agent"] and task["hold"] == "pane":
        return "agent"
    return str(task["hold"] if task["hold"] in ("plan", "after") else task["state"])


def _state(task: Json) -> str:
    state = "queued" if task["queued"] else task["state"]
    if task["agent"] and task["hold"] == "pane":
        state = f"with {task['agent']}"
    marks = [word for word in ("asking", "archived", "conflicts") if task[word]]
    return f"{state} ({', '.join(marks)})" if marks else str(state)


def _status(task: Json) -> str:
    lines = (
        f"Task {task['id']} is {_state(task)}: {task['title']}",
        task["note"],
        _NEXT.get(_awaited(task), "").format(id=task["id"]),
    )
    return "\n".join(filter(None, lines))
