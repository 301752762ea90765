"""The real `gh` and git, against a local stand-in for GitHub."""

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.work.crew import pull_requests
from tests.support.crew import FORGE, WARDEN, commit, on_script, ready_task, verdict
from tests.support.github import URL
from tests.support.model import write
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import needs, posix_only


@posix_only
@on_script
async def test_a_pull_request_is_opened_and_a_failing_log_goes_to_forge(
    brain, hub, crew, model, project, monkeypatch
):
    needs("git-lfs", "install Git LFS")
    git(project, "lfs", "install", "--local", "--skip-repo")
    git(project, "config", "lfs.url", hub.remote.as_uri())
    attributes = "a.py filter=lfs -text"
    commit(project, {"sweep.yaml": "description: A corner shop.", ".gitattributes": attributes})
    task, requests = await ready_task(crew, {"a.py": "1"}, "--draft Tax"), crew.pull_requests
    proposal = await requests.propose(1)
    assert "1 commit of your own on main" in proposal.text
    assert git(hub.remote, "branch", "--list", "sweep/*") == ""

    hub.add_run("0" * 40, "failure")
    hub.add_run(task.branch.head, "failure")
    hub.log = "2026-01-01T00:00:00.0000000Z \x1b[31mFAILED test_tax\x1b[0m\n"
    model.script(FORGE, write("b.py", "2"))
    model.script(WARDEN, verdict("pass"))
    monkeypatch.setattr(pull_requests, "LOOK_SECONDS", 0)
    assert (await requests.open(1, proposal)).branch.pull_request == f"{URL}/pull/1"
    assert any(file.is_file() for file in (hub.remote / "lfs/objects").rglob("*"))
    [opened] = hub.pull_requests
    assert (opened["title"], opened["baseRefName"]) == ("--draft Tax", "main")
    assert opened["headRefName"] == task.branch.name
    assert "A corner shop." in opened["body"]

    await eventually(lambda: crew.board.get(1).steps)
    mended = await crew.wait(1)
    assert mended.state == "ready"
    assert model.turns(FORGE)[0].text.count("Tests: failure\nlinux\tpytest\tFAILED test_tax") == 1
    assert git(hub.remote, "rev-parse", task.branch.name) == task.branch.head

    write_files(project, {"sweep.yaml": "gha_enabled: false"})
    await requests.open(1, await requests.propose(1))
    assert (git(hub.remote, "rev-parse", task.branch.name), len(hub.pull_requests)) == (
        mended.branch.head,
        1,
    )
    with pytest.raises(UserError, match="gha_enabled"):
        await requests.look_at_actions(1)
