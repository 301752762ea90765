import pytest

from sweepspace_tui.git import diffs
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.work.crew.flags import controlled_by, flags_in, keys_in
from sweepspace_tui.work.crew.review_tools import ReviewTools
from tests.support.crew import commit
from tests.support.projects import git, write_files
from tests.support.sealing import needs, posix_only

RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7c"


@pytest.mark.parametrize(
    ("line", "flagged"),
    [
        (f"x = 'ghp_{RANDOM}'", True),
        (f'"apiKey": "{RANDOM}"', True),
        (f"postgres://shop:{RANDOM}@db.internal/shop", True),
        ("-----BEGIN " + "RSA PRIVATE KEY-----", True),
        ("token = request.headers['Authorization']", False),
        ("password = 'hunter2'", False),
        ("cache_key = 'user_profile_settings'", False),
        ("class='sk-fading-circle-wrapper-large-2'", False),
        ("postgres://shop:${PASSWORD}@db/shop", False),
        ("postgres://postgres:postgres@localhost/shop", False),
        ("AKIA" + "IOSFODNN7EXAMPLE", False),
    ],
)
def test_keys_are_told_from_code_about_keys(line, flagged):
    patch = f"diff --git a/a b/a\n+++ b/a\n@@ -1,2 +7,2 @@\n same\n-{line}\n+{line}\n"
    assert [key[:2] for key in keys_in(patch)] == [("a", 8)] * flagged


def test_files_that_control_checks_hooks_and_agents():
    risky = ("Sweep.YAML", "web/.husky/pre-commit", ".sweepspace/rules.yaml", "pkg/AGENTS.md")
    assert all(map(controlled_by, risky))
    assert not any(map(controlled_by, ("docs/agents.md", ".sweepspace/team/a.md", "my_sweep.yaml")))


async def test_a_key_that_a_later_commit_removed_and_a_renamed_config_are_flagged(project):
    commit(project, {"sweep.yaml": "description: x\n"})
    start = git(project, "rev-parse", "HEAD")
    commit(project, {"old key.py": f"ghp_{RANDOM}", "new.py": f"1\nghp_{RANDOM}"})
    git(project, "mv", "sweep.yaml", "notes.txt")
    commit(project, {"old key.py": ""})
    flags = await flags_in(await diffs.compare(Repository(project), start, "HEAD"))
    assert [flag.rpartition(": ")[0] for flag in flags] == ["sweep.yaml", "new.py:2", "old key.py"]
    assert RANDOM not in str(flags)


async def test_a_deleted_secret_file_is_flagged_and_not_shown_to_warden(project):
    commit(project, {".env": "KEY=hush"})
    git(project, "rm", "-q", ".env")
    commit(project, {})
    diff = await diffs.compare(Repository(project), "HEAD~", "HEAD")
    assert await flags_in(diff) == (".env: is a secret file",)
    assert "hush" not in await ReviewTools(diff).presentation()


@posix_only
async def test_a_file_that_loses_its_encryption_is_flagged(project):
    needs("git-crypt", "install git-crypt")
    git(project, "crypt", "init")
    files = {f"private/{name}.txt": name for name in ("moved", "plain", "kept")}
    commit(project, {".gitattributes": "private/** filter=git-crypt\n", **files})
    worktree = await Worktrees(Repository(project)).create("a", "a", "HEAD")
    git(worktree.folder, "mv", "private/moved.txt", "moved.txt")
    changed = {".gitattributes": "kept.txt filter=git-crypt\n"}
    write_files(worktree.folder, changed | {"private/plain.txt": "2", "private/kept.txt": "2"})
    tip = (await worktree.commit(git(project, "rev-parse", "HEAD"), "Work")).commit

    assert await flags_in(await diffs.compare(Repository(project), "HEAD", tip)) == (
        "moved.txt: is no longer encrypted",
        "private/plain.txt: is no longer encrypted",
    )
