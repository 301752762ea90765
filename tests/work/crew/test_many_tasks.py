from sweepspace_tui.system import processes
from tests.support.crew import ready_task


async def test_looking_again_for_conflicts_takes_one_git_call_for_all_tasks(crew, monkeypatch):
    for number in range(3):
        await ready_task(crew, {f"{number}.py": ""})
    await crew.merger.find_conflicts()
    calls, run = [], processes.run
    monkeypatch.setattr(
        processes, "run", lambda argv, **more: calls.append(argv) or run(argv, **more)
    )
    await crew.merger.find_conflicts()
    assert len(calls) == 1
