"""What the `task` commands share: their options, and how they report a task."""

from typing import Any

from sweepspace_tui.cli.frame import (
    Arguments,
    argument,
    ask,
    flag,
    report,
    warn,
)
from sweepspace_tui.core.errors import UserError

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


ID = argument("id", "ID", type=int)
WAIT = flag("--wait", "return when the crew rests; exit 1 unless ready")


def change(arguments: Arguments, request: str, **details: Any) -> None:
    task = ask(request, task=arguments.id, **details)
    report(arguments, task, status(task))


def start(arguments: Arguments, request: str, **details: Any) -> None:
    report_start(arguments, ask(request, task=arguments.id, **details))


def report_start(arguments: Arguments, task: Json) -> None:
    if not arguments.wait:
        report(arguments, task, status(task))
        return
    waiting = "Waiting for the crew. If it asks for something, see `sweepspace asks list`."
    warn(f"{task['note']}\n{waiting}".strip())
    task = ask("task.wait", task=arguments.id)
    ready = got_there(task)
    report(arguments, task, status(task) if ready else "")
    if not ready:
        raise UserError(status(task))


def got_there(task: Json) -> bool:
    return task["state"] in ("ready", "merged") or task["hold"] == "plan"


def _awaited(task: Json) -> str:
    if task["conflicts"] and task["state"] in ("ready", "blocked"):
        return "conflict"
    if task["agent"] and task["hold"] == "pane":
        return "agent"
    return str(task["hold"] if task["hold"] in ("plan", "after") else task["state"])


def state_of(task: Json) -> str:
    state = "queued" if task["queued"] else task["state"]
    if task["agent"] and task["hold"] == "pane":
        state = f"with {task['agent']}"
    marks = [word for word in ("asking", "archived", "conflicts") if task[word]]
    return f"{state} ({', '.join(marks)})" if marks else str(state)


def status(task: Json) -> str:
    lines = (
        f"Task {task['id']} is {state_of(task)}: {task['title']}",
        task["note"],
        _NEXT.get(_awaited(task), "").format(id=task["id"]),
    )
    return "\n".join(filter(None, lines))
