"""The merge queue from the window and the command line, with a host that is killed."""

import psutil

from sweepspace_tui.workspace import open_workspace
from tests.support.crew import ready_task
from tests.support.projects import git, until, write_files
from tests.support.sealing import needs
from tests.support.suites import OLD, suite


async def test_one_key_merges_all_and_a_kill_loses_nothing(till, tool_server, sweepspace):
    needs("bwrap", "install bubblewrap")
    fix = {"till.py": "RATE = 2\n", "tests/test_till.py": suite(OLD, ("new", "till.RATE == 2"))}
    async with open_workspace(till, tool_server) as workspace:
        crew = workspace.loaded.crew
        task = await ready_task(crew, fix, "Raise")
        await crew.board.set_evidence(1, await crew.tester.gather("main", task.branch.head))
        await ready_task(crew, {"a.txt": ""}, "Second")
        await ready_task(crew, {"mine.txt": ""}, "Third")
    write_files(till, {"mine.txt": "mine"})
    evidence = sweepspace.json(till, "task", "show", 1)["evidence"]
    assert (evidence["status"], evidence["report"], evidence["denied"]) == ("proven", "", [])

    window = sweepspace.open(till)
    window.click("Board")
    window.sees("proven")
    window.press("M")
    window.sees("Merge into main?", "Second")
    window.press("s")
    until(lambda: git(till, "log", "-1", "--format=%s") != "Mine")
    psutil.Process(sweepspace.json(till, "status")["pid"]).kill()
    until(lambda: not sweepspace.json(till, "status")["running"])

    done = sweepspace.run(till, "task", "merge", "--all", "--wait", status=1)
    assert "Task 3: The merge would overwrite" in done.stdout
    assert git(till, "log", "-3", "--format=%s").split() == ["Second", "Raise", "Mine"]
    assert (till / "mine.txt").read_text() == "mine"
