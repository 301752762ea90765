"""Converts between a `Task` and its row in the `tasks` table."""

import json
import sqlite3

from sweepspace_tui.policy.asks import refusals_from_json, refusals_to_json
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Hold, Planning, Task, TaskBranch
from sweepspace_tui.work.evidence.model import Evidence

UPDATE = """
    UPDATE tasks SET
        title = ?, body = ?, state = ?, paused_in = ?, note = ?, plan = ?, rounds = ?,
        position = ?, archived = ?, taken_over = ?, planning = ?, hold = ?,
        setup = ?, setback = ?, checks = ?, flags = ?,
        evidence = ?,
        after_tasks = ?, stack = ?, night = ?, unattended = ?,
        refused = ?, agent = ?, message = ?,
        base = NULLIF(?, ''), branch = NULLIF(?, ''), worktree = NULLIF(?, ''),
        fork = NULLIF(?, ''), head = NULLIF(?, ''), reviewed = NULLIF(?, ''),
        conflicts = ?, draft = NULLIF(?, ''), pull_request = ?, pushed = NULLIF(?, '')
    WHERE id = ?
"""


def values(task: Task) -> tuple[object, ...]:
    """The parameters of `UPDATE`, line for line."""
    branch = task.branch
    return (
        task.title, task.body, task.state, task.paused_in, task.note, task.plan, task.rounds,
        task.position, task.archived, task.taken_over, task.planning, task.hold,
        task.setup, task.failures, task.checks, json.dumps(task.flags),
        task.evidence.model_dump_json(),
        json.dumps(task.after), json.dumps(branch.stack), task.night, task.unattended,
        refusals_to_json(task.refused_between_steps), task.agent, task.message,
        branch.base, branch.name, branch.worktree,
        branch.fork, branch.head, branch.reviewed,
        json.dumps(branch.conflicts), branch.draft, branch.pull_request, branch.pushed,
        task.id,
    )  # fmt: skip


def read(row: sqlite3.Row) -> Task:
    return Task(
        id=row["id"],
        title=row["title"],
        body=row["body"],
        state=State(row["state"]),
        paused_in=State(row["paused_in"]) if row["paused_in"] else None,
        note=row["note"],
        plan=row["plan"],
        rounds=row["rounds"],
        position=row["position"],
        archived=bool(row["archived"]),
        taken_over=bool(row["taken_over"]),
        agent=row["agent"],
        message=row["message"],
        planning=Planning(row["planning"]),
        hold=Hold(row["hold"]),
        setup=row["setup"],
        failures=row["setback"],
        checks=row["checks"],
        flags=tuple(json.loads(row["flags"])),
        evidence=Evidence.model_validate_json(row["evidence"] or "{}"),
        after=tuple(json.loads(row["after_tasks"])),
        night=row["night"],
        unattended=bool(row["unattended"]),
        refused_between_steps=refusals_from_json(row["refused"]),
        branch=TaskBranch(
            base=row["base"] or "",
            name=row["branch"] or "",
            worktree=row["worktree"] or "",
            fork=row["fork"] or "",
            head=row["head"] or "",
            reviewed=row["reviewed"] or "",
            conflicts=tuple(json.loads(row["conflicts"])),
            draft=row["draft"] or "",
            pull_request=row["pull_request"],
            pushed=row["pushed"] or "",
            stack=tuple(map(tuple, json.loads(row["stack"]))),
        ),
    )
