"""Adds many tasks, or hands many over, at once."""

from collections.abc import Sequence
from contextlib import nullcontext

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.asks import Refusal, Waiter, on_behalf_of
from sweepspace_tui.work.crew import order
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.preflight import Level, PreflightFinding
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.task_list import NewTask
from sweepspace_tui.work.crew.task_locks import require
from sweepspace_tui.work.crew.tasks import Planning, Task


async def add_all(crew: Crew, tasks: Sequence[NewTask], after: Sequence[int] = ()) -> list[Task]:
    return [await crew.add(each.title, each.body, after) for each in tasks]


def to_hand_over(crew: Crew, task_id: int | None = None) -> list[Task]:
    """That task, or all that are in To do."""
    if task_id is not None:
        require(task := crew.board.get(task_id), Move.HAND_OVER)
        return [task]
    tasks = [task for task in crew.board.all() if task.state is State.TODO and not task.archived]
    return order.predecessors_first(tasks)


async def hand_over_all(crew: Crew, tasks: Sequence[Task], planning: Planning) -> list[Task]:
    if tasks:
        await crew.hand_over(tasks[0].id, planning)
    for task in tasks[1:]:
        await crew.queue(task.id, planning)
    return [crew.board.get(task.id) for task in tasks]


async def preflight(
    crew: Crew, tasks: int, usd: float | None, *, may_ask: bool
) -> list[PreflightFinding]:
    """Unless it `may_ask`, what needs a card becomes a finding."""
    start = await crew.starting_point()
    refused: list[Refusal] = []

    async def record(refusal: Refusal) -> None:
        refused.append(refusal)

    waiter: Waiter = ("preflight", id(refused))
    unattended = crew.runs.asks.unattended(waiter, record)
    busy = crew.events.progress(str(waiter), "Running the preflight. Nothing is handed over yet")
    with busy, on_behalf_of(waiter), nullcontext() if may_ask else unattended:
        found = await crew.preflight.run(start, tasks, usd)
    advice = "Nobody will be asked tonight. `sweepspace task preflight` asks you now."
    return found + [
        PreflightFinding("card", Level.WARNING, f"{it.what} {advice}") for it in refused
    ]


def require_go(findings: Sequence[PreflightFinding]) -> None:
    if any(each.level is Level.STOP for each in findings):
        lines = (it.detail for it in findings if it.level is Level.STOP or it.name == "card")
        raise UserError("\n".join(["Nothing was handed over.", *lines]))


async def start_night(
    crew: Crew, tasks: Sequence[Task], planning: Planning, usd: float | None
) -> list[Task]:
    """Hands the tasks over unattended. Call it after the preflight."""
    async with crew.nights.adding(await crew.preflight.caps(usd)) as night:
        crew.view_state.digest = True
        # The preflight takes a while, and the Board may have changed.
        waiting = {task.id for task in to_hand_over(crew)}
        return [await crew.queue(it.id, planning, night.id) for it in tasks if it.id in waiting]
