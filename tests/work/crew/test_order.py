"""Tasks that come after others."""

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.merging import Method
from sweepspace_tui.work.crew import batches
from sweepspace_tui.work.crew.order import predecessors_first
from sweepspace_tui.work.crew.overlap import names_in
from sweepspace_tui.work.crew.tasks import Planning
from tests.support.crew import FORGE, SCOUT, WARDEN, commit, on_script, ready_task, script, verdict
from tests.support.model import Hold, write
from tests.support.projects import eventually, git

PASS = verdict("pass"), "Done."


async def own_files(crew, task_id):
    return [file.path for file in (await crew.merger.diff(task_id)).files]


async def rests_on(crew, task_id, *earlier):
    """Returns the task, once it is ready on top of the latest heads of `earlier`."""

    def followed():
        task = crew.board.get(task_id)
        heads = tuple((each, crew.board.get(each).branch.head) for each in earlier)
        return task.state == "ready" and task.branch.stack == heads and not crew.at_work

    await eventually(followed)
    return crew.board.get(task_id)


async def test_cycles_and_unknown_tasks_are_refused(crew):
    for after in ([], [1], [2]):
        await crew.add("Tax", after=after)
    for after, said in (
        ([3], "cycle: 1 after 3 after 2 after 1"),
        ([1], "itself"),
        ([9], "no task"),
    ):
        with pytest.raises(UserError, match=said):
            await crew.edit(1, "New", "", after)
    with pytest.raises(UserError, match="no task 4"):
        await crew.add("Tax", after=[4])
    assert [(it.title, it.after) for it in crew.board.all()][::2] == [("Tax", ()), ("Tax", (2,))]
    assert [it.id for it in predecessors_first(crew.board.all()[::-1])] == [1, 2, 3]
    await crew.delete(2)
    assert crew.board.get(3).after == (1,)


@on_script
async def test_a_task_starts_from_the_one_before_and_follows_it(brain, crew, model, project):
    script(model, FORGE, "First", write("a.txt", "1\n"), "Done.", write("a.txt", "2\n"))
    script(model, FORGE, "Second", write("b.txt", "b\n"))
    model.script(WARDEN, *PASS * 5)
    await crew.add("First")
    await crew.add("Second", after=[1])
    await crew.hand_over(2, Planning.SKIP)
    assert (await crew.wait(2)).hold == "after"
    await crew.hand_over(1, Planning.SKIP)
    task = await rests_on(crew, 2, 1)
    assert (await own_files(crew, 2), task.branch.fork) == (
        ["b.txt"],
        crew.board.get(1).branch.head,
    )

    await crew.whisper(1, "Make it 2")
    await crew.resume(1)
    await crew.wait(1)
    task = await rests_on(crew, 2, 1)
    assert (crew.folder_of(task) / "a.txt").read_text() == "2\n"
    assert [step.role for step in task.steps] == ["Forge", "Warden", "Warden"]
    assert await own_files(crew, 2) == ["b.txt"]

    await crew.delete(1, discard=True)
    task = await rests_on(crew, 2)
    assert not (crew.folder_of(task) / "a.txt").exists()
    await crew.merger.merge(2)
    assert git(project, "log", "--format=%h", "--", "a.txt") == ""
    assert (project / "b.txt").exists()


@on_script
async def test_a_chain_stays_ready_as_those_before_it_are_squashed(brain, crew, model, project):
    await ready_task(crew, {"a.txt": "a\n"})
    await ready_task(crew, {"b.txt": "b\n"})
    script(model, FORGE, "Both", write("a.txt", "both\n"))
    script(model, FORGE, "Last", write("a.txt", "last\n"))
    model.script(WARDEN, *PASS * 2)
    await crew.add("Both", after=[1, 2])
    await crew.add("Last", after=[3])
    await batches.hand_over_all(crew, batches.to_hand_over(crew), Planning.SKIP)
    await rests_on(crew, 4, 3)
    commit(project, {"mine.txt": ""})
    await crew.merger.merge(1, method=Method.SQUASH)
    await crew.merger.merge(2, method=Method.SQUASH)
    both = await rests_on(crew, 3)
    last = await rests_on(crew, 4, 3)
    assert both.branch.fork == git(project, "rev-parse", "main")
    assert (len(both.steps), len(last.steps), await own_files(crew, 4)) == (2, 2, ["a.txt"])
    await crew.merge_queue.start(Method.SQUASH)
    await crew.merge_queue.wait()
    assert (project / "a.txt").read_text() == "last\n"


@on_script
async def test_a_clash_with_the_one_before_goes_to_forge(brain, crew, model):
    await ready_task(crew, {"a.txt": "one\n"})
    task = await ready_task(crew, {"a.txt": "two\n"}, "Clash")
    script(model, FORGE, "Clash", write("a.txt", "one and two\n"))
    model.script(WARDEN, *PASS)
    await crew.edit(2, task.title, "", [1])
    task = await rests_on(crew, 2, 1)
    assert "a.txt" in model.turns(FORGE)[0]
    root = crew.repository.root
    assert git(root, "show", f"{task.branch.name}:a.txt") == "one and two"
    assert git(root, "rev-parse", f"{task.branch.name}^@") == crew.board.get(1).branch.head


def test_only_words_written_as_code_are_names():
    plan = "Change `Cart.total` and ship() in shop/tax_rules.py, then add_item. The price stays."
    assert names_in(plan) == {"Cart", "total", "ship", "add_item"}


@on_script
async def test_plans_that_name_one_function_run_in_turn(brain, crew, model, project):
    commit(project, {"rates.py": "def vat_rate():\n    return 1\n"})
    building = Hold(write("a.txt", "a"))
    plans = {"One": "Edit `vat_rate`, len()", "Two": "Fix vat_rate().", "Other": "Use len()."}
    for title, plan in plans.items():
        script(model, SCOUT, title, plan)
        script(model, FORGE, title, building if title == "One" else write(f"{title}.txt", "b"))
        script(model, WARDEN, title, *PASS)
        await crew.add(title)
    await crew.hand_over(1)
    await eventually(building.reached.is_set)
    await batches.hand_over_all(crew, batches.to_hand_over(crew), Planning.SCOUT)
    assert (await crew.wait(3)).state == "ready"
    await eventually(lambda: "both name vat_rate" in crew.board.get(2).live.doing)
    building.release()
    task = await rests_on(crew, 2, 1)
    assert (task.after, await own_files(crew, 2)) == ((1,), ["Two.txt"])
