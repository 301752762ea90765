import subprocess

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import first_commit
from sweepspace_tui.git.fast_forward import Overlap
from sweepspace_tui.git.merging import Conflict, merge
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.system.removal import remove_tree
from tests.support.projects import SHOP, git, write_files

WORK = {"shop/coupons.py": "def discount(coupon):\n    return 9\n", "docs/new.md": "new\n"}


@pytest.fixture
async def merge_work(project, branch_off):
    worktree, start = await branch_off()
    write_files(worktree.folder, WORK)
    saved = await worktree.commit(start, "Work")
    return lambda: merge(worktree.repository, "main", saved.commit, worktree.branch, {})


def state_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts)
    return (
        {file: file.read_bytes() for file in files},
        git(folder, "ls-files", "--stage"),
        git(folder, "rev-parse", "HEAD", "main"),
    )


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", *files)
    git(folder, "commit", "-qm", "Meanwhile")


@pytest.mark.parametrize("moved_on", [False, True])
async def test_uncommitted_work_keeps_its_bytes_and_its_staging(project, merge_work, moved_on):
    if moved_on:
        commit(project, {"other.py": "1"})
    for setting in ("merge.autoStash=true", "merge.ff=false", "branch.main.mergeOptions=--squash"):
        git(project, "config", *setting.split("="))
    write_files(project, {"shop/cart.py": "staged\n", "added.py": "staged\n"})
    git(project, "add", ".")
    mine = {"README.md": b"modified\r\n", "shop/cart.py": b"and more\n", "docs/mine.md": b"\0"}
    write_files(project, mine)
    staged = git(project, "diff", "--cached")

    merged = await merge_work()

    assert {name: (project / name).read_bytes() for name in mine} == mine
    assert git(project, "diff", "--cached") == staged
    assert {name: (project / name).read_text() for name in WORK} == WORK
    assert git(project, "rev-parse", "HEAD") == merged.commit
    assert len(git(project, "log", "-1", "--format=%p").split()) == 1 + moved_on


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("shop/coupons.py", "modified"),
        ("shop/coupons.py", "staged"),
        ("docs/new.md", "untracked"),
        ("docs/new.md", "ignored"),
        ("docs", "ignored"),
        ("docs/new.md/inside", "ignored"),
    ],
)
async def test_an_overlap_is_refused_by_name(project, merge_work, name, how):
    write_files(project, {name: "mine\n"})
    if how == "staged":
        git(project, "add", name)
    if how == "ignored":
        write_files(project, {".git/info/exclude": "docs\n"})
    before = state_of(project)
    with pytest.raises(Overlap, match=name) as refusal:
        await merge_work()
    assert refusal.value.files == [name]
    assert state_of(project) == before


async def test_an_edit_that_git_was_told_to_overlook_survives(project, merge_work):
    git(project, "update-index", "--assume-unchanged", "shop/coupons.py")
    write_files(project, {"shop/coupons.py": "mine\n"})
    before = state_of(project)
    with pytest.raises(UserError, match=r"shop/coupons\.py"):
        await merge_work()
    assert state_of(project) == before


async def test_a_conflict_leaves_the_checkout_as_it_was(project, merge_work):
    commit(project, {"shop/coupons.py": "mine\n"})
    before = state_of(project)
    with pytest.raises(Conflict, match=r"conflicts with main in shop/coupons\.py"):
        await merge_work()
    assert state_of(project) == before
    assert not (project / ".git/MERGE_HEAD").exists()


@pytest.mark.parametrize("away", [("-b", "other"), ("--detach",)])
async def test_a_base_that_is_not_checked_out_moves_alone(project, merge_work, away):
    git(project, "checkout", "-q", *away)
    before = state_of(project)
    merged = await merge_work()
    assert merged.checkout is None
    assert state_of(project)[:2] == before[:2]
    assert git(project, "show", "main:docs/new.md") == "new"


async def test_a_base_is_merged_where_it_is_checked_out(project, tmp_path):
    linked = tmp_path.resolve() / "linked"
    git(project, "worktree", "add", "-q", "-b", "side", str(linked))
    repository, start = Repository(linked), git(project, "rev-parse", "main")
    worktree = await Worktrees(repository).create("task-1", "Work", start)
    write_files(worktree.folder, WORK)
    saved = await worktree.commit(start, "Work")

    assert (await merge(repository, "main", saved.commit, worktree.branch, {})).checkout == project
    assert (project / "docs/new.md").exists()
    assert not (linked / "docs").exists()
    assert git(project, "status", "--porcelain") == ""


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
async def test_an_operation_in_progress_is_explained(project, merge_work, operation):
    git(project, "checkout", "-q", "-b", "other")
    commit(project, {"README.md": "other\n"})
    git(project, "checkout", "-q", "main")
    commit(project, {"README.md": "main\n"})
    subprocess.run(["git", operation, "other"], cwd=project, capture_output=True)
    before = state_of(project)
    with pytest.raises(UserError, match=f"A {operation} .*in progress"):
        await merge_work()
    assert state_of(project) == before


async def test_a_base_that_is_gone_is_explained(project, merge_work):
    git(project, "branch", "-m", "trunk")
    with pytest.raises(UserError, match="main no longer exists"):
        await merge_work()


async def test_a_merge_needs_no_identity_and_can_be_repeated(project, merge_work, home):
    commit(project, {"other.py": "1"})
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert await merge_work() == await merge_work()
    assert git(project, "log", "-1", "--format=%an") == "Sweepspace"


@pytest.mark.parametrize("initialised", [False, True])
async def test_the_first_commit_holds_what_was_shown(project, initialised):
    remove_tree(project / ".git") if not initialised else git(project, "update-ref", "-d", "HEAD")
    write_files(project, {".env": "KEY=1", ".gitignore": "*.log\n", "a.log": "", ".venv/a": ""})
    if initialised:
        git(project, "add", ".env")
    repository = Repository(project)

    shown = await first_commit.preview(repository)
    assert (sorted(shown.added), shown.left_out) == (sorted([".gitignore", *SHOP]), [".env"])
    assert (project / ".git").exists() == initialised

    write_files(project, {"later.py": ""})
    await first_commit.make(repository, shown.added)
    assert git(project, "ls-tree", "-r", "--name-only", "main").split() == sorted(shown.added)
    assert await repository.uncommitted() == [".env", ".venv/", "later.py"]


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ("Log\n- a\n- old\n", "Log\n- b\n- old\n", "Log\n- a\n- b\n- old"),
        ("Log\n- older\n", "Log\n- oldest\n", None),
        ("Log\n# 2.0\n- a\n- old\n", "Log\n# 2.0\n- b\n- old\n", None),
    ],
)
async def test_two_new_entries_in_a_changelog_are_both_kept(project, ours, theirs, merged):
    commit(project, {"docs/CHANGES.rst": "Log\n- old\n"})
    git(project, "switch", "-qc", "side")
    commit(project, {"docs/CHANGES.rst": theirs})
    git(project, "switch", "-q", "main")
    commit(project, {"docs/CHANGES.rst": ours})
    merging = merge(Repository(project), "main", git(project, "rev-parse", "side"), "side", {})
    if merged:
        await merging
        assert git(project, "show", "main:docs/CHANGES.rst") == merged
    else:
        with pytest.raises(Conflict):
            await merging
