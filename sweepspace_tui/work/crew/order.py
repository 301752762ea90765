"""Which tasks come after which. No I/O."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.work.crew.tasks import Task


def checked(tasks: Mapping[int, Task], task_id: int, after: Iterable[int]) -> tuple[int, ...]:
    """Returns `after`, sorted. Raises `UserError` for an unknown task or a cycle."""
    wanted = tuple(sorted(set(after)))
    for each in wanted:
        if each not in tasks:
            raise UserError(f"There is no task {each} to come after.")
    if task_id in wanted:
        raise UserError(f"Task {task_id} cannot come after itself.")
    try:
        TopologicalSorter({it.id: it.after for it in tasks.values()} | {task_id: wanted}).prepare()
    except CycleError as cycle:
        path = " after ".join(map(str, reversed(cycle.args[1])))
        raise UserError(f"That would be a cycle: {path}.") from None
    return wanted


def predecessors_first(tasks: Sequence[Task]) -> list[Task]:
    """Keeps the given order, except that a task is brought forward for one that needs it."""
    by_id, placed = {task.id: task for task in tasks}, dict[int, Task]()
    stack = [task.id for task in reversed(tasks)]
    while stack:
        task = by_id[stack[-1]]
        if missing := [each for each in task.after if each in by_id and each not in placed]:
            stack += reversed(missing)
        else:
            placed[stack.pop()] = task
    return list(placed.values())


def named(ids: Iterable[int]) -> str:
    """Such as "task 1" or "tasks 1, 2"."""
    numbers = list(map(str, ids))
    return f"task{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
