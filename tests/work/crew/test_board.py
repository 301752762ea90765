import asyncio
from dataclasses import fields, replace

from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.work.crew import task_rows
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Hold, Planning, Task, TaskBranch


async def stored(database):
    [row] = await database.rows("SELECT * FROM tasks")
    return row


async def test_every_stored_field_comes_back_from_its_own_column(database, events):
    new = await Board(database, events).add("Tax", "")
    row = await stored(database)
    assert (task_rows.read(row), row["branch"], row["draft"]) == (new, None, None)

    branch = TaskBranch(**{it.name: it.name for it in fields(TaskBranch)})
    texts = {
        name: name for name in ("title", "body", "note", "plan", "setup", "failures", "checks")
    }
    task = Task(
        **{"id": 1, "state": State.PAUSED, "paused_in": State.BUILDING, "rounds": 2, **texts},
        position=3,
        archived=True,
        planning=Planning.SKIP,
        hold=Hold.PLAN,
        flags=("flag",),
        after=(4, 5),
        night=6,
        unattended=True,
        refused_between_steps=(Refusal("Trust?", "New"),),
        branch=replace(branch, conflicts=("a.py",), stack=((4, "abc"),)),
    )
    for each in (task, replace(task, archived=False, taken_over=True)):
        await database.execute(task_rows.UPDATE, task_rows.values(each))
        assert task_rows.read(await stored(database)) == each


async def test_changes_at_the_same_time_all_count(database, events):
    board = Board(database, events)
    await board.add("Tax", "")
    writes = asyncio.gather(board.set_plan(1, "Plan"), board.set_pushed(1, "abc", "url"))
    await asyncio.sleep(0)
    board.show_doing(1, "Installing")
    await writes

    task = board.get(1)
    assert (task.plan, task.branch.pushed, task.live.doing) == ("Plan", "abc", "Installing")
    assert replace(task_rows.read(await stored(database)), live=task.live) == task
