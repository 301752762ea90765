"""In a confined shell, git works whole or changes nothing."""

import pytest

from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import paths
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "-f", *files)
    git(folder, "commit", "-qm", "More")


def state(folder):
    files = [path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file()]
    asked = ("status", "--branch"), ("rev-parse", "HEAD"), ("stash", "list"), ("branch",)
    return {path: path.read_bytes() for path in files}, [git(folder, *it) for it in asked]


async def sh(shell, folder, command):
    done = await shell.run(command, cwd=folder, timeout=200)
    return done.code, done.output


@pytest.fixture
def branches(project, bubblewrap):
    """`plain` changes an ordinary file. `settings` and `keys` also change a protected one."""
    commit(project, {"a.txt": "1", "sweep.yaml": "check: a", ".env": "PASSWORD=hunter2-first"})
    for branch, files in {
        "plain": {},
        "settings": {"sweep.yaml": "check: b"},
        "keys": {".env": "PASSWORD=hunter2-second"},
    }.items():
        git(project, "checkout", "-qb", branch, "main")
        commit(project, {"a.txt": "2", **files})
    git(project, "checkout", "-q", "main")
    git(project, "config", "alias.co", "checkout -q")


async def test_what_would_stop_halfway_changes_nothing_and_names_the_file(project, branches):
    git(project, "update-ref", "refs/remotes/origin/theirs", "settings")
    (project / "p.diff").write_text(git(project, "diff", "main", "settings") + "\n")
    write_files(project, {".claude/mine.json": "{}", ".env.local": "A=1", "new.txt": "new"})
    before = state(project)
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        for command, name in {
            "git checkout settings": "sweep.yaml",
            "git checkout keys": ".env",
            "git checkout theirs": "sweep.yaml",
            "git checkout -qb new settings": "sweep.yaml",
            "git checkout settings -- .": "sweep.yaml",
            "cd shop && git co settings": "sweep.yaml",
            "git -C shop switch --detach keys": ".env",
            "git restore --source=settings .": "sweep.yaml",
            "git reset --hard keys": ".env",
            "git merge -m Merge settings": "sweep.yaml",
            "git rebase settings": "sweep.yaml",
            "git pull . settings": "sweep.yaml",
            "git cherry-pick keys": ".env",
            "git revert HEAD": "sweep.yaml",
            "git bisect start settings main~1": "sweep.yaml",
            "git apply p.diff": "sweep.yaml",
            "git rm -r .": "sweep.yaml",
            "git stash -u": ".claude/mine.json",
            "git stash push --all -m All": ".env.local",
            "git clean -fdq": ".claude/mine.json",
            "git clean -fX": ".env.local",
        }.items():
            code, output = await sh(shell, project, command)
            assert (code, "nothing has changed" in output, name in output) == (1, True, True), (
                f"{command}: {output}"
            )
            assert state(project) == before, command


async def test_the_users_own_edit_of_a_protected_file_is_neither_stashed_nor_popped(
    project, branches
):
    write_files(project, {"sweep.yaml": "check: stashed", "a.txt": "stashed"})
    git(project, "stash", "-q")
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        before = state(project)
        assert "sweep.yaml" in (await sh(shell, project, "git stash pop"))[1]
        assert state(project) == before
        git(project, "stash", "pop", "-q")
        before = state(project)
        for command in ("stash", "reset --hard", "checkout -f", "checkout .", "restore ."):
            assert "nothing has changed" in (await sh(shell, project, f"git {command}"))[1]
            assert state(project) == before
        assert await sh(shell, project, "git stash -q -- . ':!sweep.yaml'") == (0, "")
    assert git(project, "status", "--short") == " M sweep.yaml"


async def test_nor_is_the_users_own_edit_of_a_masked_file(project, branches):
    write_files(project, {".env": "PASSWORD=hunter2-changed", "a.txt": "changed"})
    before = state(project)
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        for command in ("stash", "reset --hard"):
            assert "to you: .env." in (await sh(shell, project, f"git {command}"))[1]
            assert state(project) == before


async def test_what_leaves_protected_files_alone_works_whole(project, branches):
    write_files(project, {".env.local": "A=1", "new.txt": "new"})
    (project / "sweep.yaml").touch()
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        code, output = await sh(
            shell,
            project,
            "set -e; git reset -q --hard; git stash -uq; git co plain; git switch -q -; "
            "git stash pop -q >/dev/null; git clean -fdq; git checkout settings -- a.txt; "
            "git restore -SW .; git reset -q settings; git reset -q ORIG_HEAD; "
            "git merge -q plain; git branch | head -1",
        )
    assert (code, output) == (0, "  keys\n")
    assert git(project, "status", "--short") == "?? .env.local"
    assert (project / "a.txt").read_text() == "2"


async def test_a_worktree_is_not_left_between_branches_that_it_cannot_move(project, branches):
    folder = paths.worktrees_dir(project) / "1"
    git(project, "worktree", "add", "-qb", "sweep/1", str(folder))
    before = state(folder)
    async with open_sandbox(SandboxSpec(project, folder)) as shell:
        assert "the branch new" in (await sh(shell, folder, "git checkout -b new plain"))[1]
        assert state(folder) == before
        assert await sh(shell, folder, "git checkout -qb sweep/new plain") == (0, "")
