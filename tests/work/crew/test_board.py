import asyncio
from dataclasses import fields, replace

from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Hold, Planning, Task, TaskBranch


async def stored(database, events):
    board = Board(database, events)
    await board.load(runs=None)
    return board.get(1)


async def test_every_stored_field_comes_back_from_its_own_column(database, events):
    board = Board(database, events)
    new = await board.add("Tax", "")
    # As earlier versions stored a new task.
    await database.execute("UPDATE tasks SET branch = NULL, draft = NULL, evidence = ''")
    assert await stored(database, events) == new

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
        await board.change(1, lambda _, each=each: each)
        assert await stored(database, events) == each


async def test_changes_at_the_same_time_all_count(database, events):
    board = Board(database, events)
    await board.add("Tax", "")
    writes = asyncio.gather(board.set_plan(1, "Plan"), board.set_pushed(1, "abc", "url"))
    await asyncio.sleep(0)
    board.show_doing(1, "Installing")
    await writes

    task = board.get(1)
    assert (task.plan, task.branch.pushed, task.live.doing) == ("Plan", "abc", "Installing")
    assert replace(await stored(database, events), live=task.live) == task
