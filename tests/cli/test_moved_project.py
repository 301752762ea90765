"""The Board and its worktrees after the project's folder is renamed."""

from pathlib import Path

import psutil

from tests.support.crew import FORGE, WARDEN, on_claude, verdict
from tests.support.model import write
from tests.support.projects import git, until


@on_claude
def test_tasks_worktrees_and_panes_follow_a_renamed_folder(sweepspace, project, model, brain):
    model.script(FORGE, write("tax.py", "RATE = 19\n"), "Added.")
    model.script(WARDEN, verdict("pass"), "Done.")
    for title in ("Tax", "Shipping"):
        sweepspace.run(project, "task", "add", title)
    sweepspace.run(project, "task", "run", "1", "--skip-scout", "--wait")
    sweepspace.run(project / "shop", "pane", "new")
    sweepspace.run(project, "stop")

    moved = project.rename(project.with_name("webshop"))
    project.mkdir()
    git(project, "init", "-q")
    assert sweepspace.json(project, "task", "list") == []

    tasks = sweepspace.json(moved, "task", "list")
    assert [(it["title"], it["state"]) for it in tasks] == [("Tax", "ready"), ("Shipping", "todo")]
    shell = until(lambda: sweepspace.json(moved, "pane", "list")[0]["pid"])
    assert psutil.Process(shell).cwd() == str(moved / "shop")
    worktree = Path(sweepspace.json(moved, "paths", "worktrees"), "task-1")
    assert git(worktree, "log", "-1", "--name-only", "--format=") == "tax.py"
    sweepspace.run(moved, "task", "merge", "1")
    assert (moved / "tax.py").read_text() == "RATE = 19\n"
    assert len(git(moved, "worktree", "list").splitlines()) == 1
