import os

import psutil

from tests.support.crew import FORGE, SCOUT, WARDEN, verdict
from tests.support.model import Hold, write
from tests.support.projects import git, until, write_files


def test_three_tasks_run_at_once_and_a_host_killed_in_each_state_loses_nothing(
    sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)

    def task(*arguments, status=0):
        return sweepspace.run(project, "task", *arguments, status=status)

    def script(role, title, *steps):
        model.script(lambda request: role in request and f"<task>\n{title}" in request, *steps)

    def start(title, *options, status=0):
        task("run", task("add", title).stdout.strip(), *options, status=status)

    odd = "[b]Tax[/b]; $(touch x) 'é"
    holds = planning, building, reviewing = Hold(), Hold(), Hold()
    script(SCOUT, "Plan me", "Scout's plan")
    script(FORGE, "Plan me", write("plan.py", "1"))
    script(FORGE, odd, write("first.py", "1\n"), building, write("second.py", "2\n"))
    script(SCOUT, "Scouting", planning)
    script(FORGE, "Reviewed", write("c.py", "3"))
    script(WARDEN, "Reviewed", reviewing, verdict("pass"))
    script(WARDEN, odd, verdict("pass"))
    script(WARDEN, "Plan me", verdict("block", "Too risky."))
    start("Plan me", "--approve-plan", "--wait")
    start(odd, "--skip-scout")
    start("Scouting")
    start("Reviewed", "--skip-scout")
    start("Queued", "--skip-scout")
    task("add", "Untouched")
    task("move", 6, "--before", 5)
    task("plan", 1, "My own plan")
    until(lambda: all(hold.reached.is_set() for hold in holds), 240)
    before = sweepspace.json(project, "task", "list")
    assert [(it["state"], it["queued"]) for it in before] == [
        *[(state, False) for state in ("paused", "building", "planning", "reviewing", "todo")],
        ("building", True),
    ]

    kill_host(sweepspace, project)
    after = sweepspace.json(project, "task", "list")
    assert [it["state"] for it in after] == [*["paused"] * 4, "todo", "paused"]
    kept = ("id", "title", "plan", "branch", "worktree", "hold")
    assert [[it[key] for key in kept] for it in after] == [
        [it[key] for key in kept] for it in before
    ]
    assert "closed while Forge was working" in after[1]["note"]
    assert [step["state"] for step in after[1]["steps"]] == ["interrupted"]
    assert "+++ b/first.py" in task("diff", 2).stdout
    assert "not finished" in task("merge", 2, status=1).stderr
    assert "--discard" in task("delete", 2, status=1).stderr

    task("whisper", 2, "Mind the rounding")
    for number in (1, 4):
        task("continue", number)
    task("continue", 2, "--wait")
    assert "Mind the rounding" in model.turns(odd)[-1]
    task("merge", 2)
    assert git(project, "show", "--format=%s", "--name-only") == f"{odd}\n\nfirst.py\nsecond.py"

    def listed():
        return sweepspace.json(project, "task", "list")

    until(lambda: [it["state"] for it in listed()[:4]] == ["blocked", "merged", "paused", "ready"])
    assert "My own plan" in model.turns("Plan me")[-1]
    task("archive", 6)
    before = listed()
    kill_host(sweepspace, project)
    assert [it | {"steps": len(it["steps"])} for it in listed()] == [
        it | {"steps": len(it["steps"])} for it in before
    ]
    task("merge", 4, "--rebase")
    assert git(project, "log", "--format=%s", "-2") == f"Reviewed\n{odd}"


def kill_host(sweepspace, project):
    psutil.Process(sweepspace.json(project, "status")["pid"]).kill()
    until(lambda: not sweepspace.json(project, "status")["running"])


def test_outside_a_repository_the_fix_is_named_shown_and_made(sweepspace, folder):
    write_files(folder, {".env": "KEY=1"})
    sweepspace.run(folder, "task", "add", "Tax")
    assert "sweepspace task init" in sweepspace.run(folder, "task", "run", 1, status=1).stderr
    assert "no task 7" in sweepspace.run(folder, "task", "show", 7, status=1).stderr

    shown = sweepspace.json(folder, "task", "init")
    assert (shown["left_out"], os.path.exists(folder / ".git")) == ([".env"], False)
    sweepspace.run(folder, "task", "init", "--yes")
    assert git(folder, "ls-files").split() == shown["files"]
    assert git(folder, "status", "--porcelain") == "?? .env"
