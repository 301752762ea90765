"""The results of several tasks side by side, such as those of one prompt to several agents."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Task


@dataclass(frozen=True)
class ComparedTask:
    task: Task
    diff: Diff
    same_as: int | None
    """An earlier one of the compared tasks, if its files are identical."""


def alike(crew: Crew, task: Task) -> list[Task]:
    """The tasks with this one's title and prompt, itself included."""
    tasks = (it for it in crew.board.all() if it.branch.name and not it.archived)
    return [it for it in tasks if task.body and (it.title, it.body) == (task.title, task.body)]


async def compare(crew: Crew, task_ids: Sequence[int]) -> list[ComparedTask]:
    """Tests the work of each agent that is not in a turn. Commits nothing."""
    tasks = [crew.board.get(each) for each in dict.fromkeys(task_ids)]
    if len(tasks) == 1 and len(tasks := alike(crew, tasks[0])) < 2:
        raise UserError("No other task has its prompt. Name the tasks to compare.")
    outcomes: list[ComparedTask] = []
    trees: dict[str, int] = {}
    for task in tasks:
        if task.agent and not task.at_work and task.state is not State.MERGED:
            with suppress(UserError):
                await crew.by_hand.test(task.id)
        if not (diff := await crew.merger.diff(task.id)):
            raise UserError(f"Task {task.id} has no branch yet. Run it first.")
        first = trees.setdefault(await crew.repository.tree(diff.new), task.id)
        outcomes.append(
            ComparedTask(crew.board.get(task.id), diff, first if first != task.id else None)
        )
    return outcomes
