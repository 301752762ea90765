"""Removing a worktree deletes only what can be made again."""

import errno
import os
import time
from pathlib import Path

import pytest

from sweepspace_tui.git import saved_work
from sweepspace_tui.git.included import copy_included
from tests.support.crew import commit
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"


def files_in(saved):
    top = Path(saved.folder)
    return {path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file()}


@pytest.fixture
def ignoring_all(project):
    write_files(project, {".git/info/exclude": "*\n"})


async def test_only_our_own_files_and_declared_caches_are_deleted(
    project, worktrees, branch_off, ignoring_all
):
    write_files(project, {".worktreeinclude": "*.ini\n", "same.ini": "1", "edited.ini": "1"})
    worktree, _ = await branch_off()
    async with worktree.providing():
        await copy_included(worktree, lambda text: False)
        write_files(worktree.folder, {"node_modules/a/a.js": "1", "node_modules/b/b.js": "1"})
    work = (
        "edited.ini", "notes.md", ".env", "build/by_hand.py", "dist/app.js", ".coverage",
        "node_modules/a/a.js", "node_modules/b/notes.txt", "shop/__pycache__/todo.txt",
        "shop/CACHEDIR.TAG", "shop/draft.py", "fake/CACHEDIR.TAG", "fake/a", ".venv/mine.py",
    )  # fmt: skip
    litter = {"target/CACHEDIR.TAG": TAG, "target/debug/shop": "", "shop/__pycache__/a.pyc": ""}
    write_files(worktree.folder, dict.fromkeys(work, "mine") | litter | {"shop/CACHEDIR.TAG": TAG})

    saved = await worktrees.remove(worktree.name, "main")

    assert files_in(saved) == set(saved.files) == set(work)
    assert saved.files.index("notes.md") < saved.files.index("dist/app.js")
    assert (saved.commits, os.listdir(worktrees.home)) == ([], [".saved"])


async def test_a_worktree_with_nothing_of_its_own_leaves_nothing(project, worktrees, branch_off):
    worktree, start = await branch_off()
    write_files(worktree.folder, {"a.py": "1", "__pycache__/a.pyc": ""})
    tip = (await worktree.commit(start, "Work")).commit
    assert await worktrees.remove(worktree.name, "main", landed=tip) is None
    assert [path for path in worktrees.home.rglob("*") if path.name != ".saved"] == []
    assert git(project, "for-each-ref", "--format=%(refname)") == "refs/heads/main"


async def test_every_commit_and_staged_file_outlives_the_worktree(project, worktrees, branch_off):
    worktree, _ = await branch_off()
    folder, made = worktree.folder, {}
    for name, move in (("left", ["--detach"]), ("side", ["-b", "side"]), ("own", None)):
        git(folder, "checkout", "-q", *([*move, "main"] if move else [worktree.branch]))
        commit(folder, {name: name})
        made[name] = git(folder, "rev-parse", "HEAD")
    write_files(folder, {"README.md": "stashed"})
    git(folder, "stash", "-q")
    git(folder, "checkout", "-q", "--detach", "main")
    commit(folder, {"head": "head"})
    write_files(folder, {"README.md": "staged"})
    git(folder, "add", ".")
    write_files(folder, {"README.md": "edited"})

    saved = await worktrees.remove(worktree.name, "main", discard=True)
    git(project, "gc", "-q", "--prune=now")

    [staged] = set(saved.commits) - {made["left"], made["own"]}
    assert len(saved.commits) == 3
    assert git(project, "show", f"{staged}:README.md", f"{staged}:head") == "stagedhead"
    for name, made_commit in made.items():
        assert git(project, "show", f"{made_commit}:{name}") == name
    assert git(project, "show", "stash:README.md") == "stashed"
    assert Path(saved.folder, "README.md").read_text() == "edited"


async def test_the_commits_of_a_deleted_folder_are_saved(project, worktrees, branch_off, tmp_path):
    worktree, _ = await branch_off()
    git(worktree.folder, "checkout", "-q", "--detach")
    commit(worktree.folder, {"a.py": "1"})
    worktree.folder.rename(tmp_path / "gone")
    saved = await worktrees.remove(worktree.name, "main")
    assert git(project, "show", f"{saved.commits[0]}:a.py") == "1"


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
async def test_an_edit_that_git_was_told_to_overlook_counts(project, branch_off, mark):
    worktree, start = await branch_off()
    git(worktree.folder, "update-index", mark, "README.md")
    write_files(worktree.folder, {"README.md": "hidden"})
    assert git(project, "show", f"{(await worktree.snapshot(start)).tree}:README.md") == "hidden"


@posix_only
async def test_a_nested_repository_and_a_changed_submodule_are_saved_whole(
    project, worktrees, branch_off, library
):
    untouched, _ = await branch_off()
    git(untouched.folder / "lib", "status")
    assert await worktrees.remove(untouched.name, "main") is None

    worktree, _ = await branch_off()
    write_files(project, {".git/info/exclude": "spike/\n"})
    git(worktree.folder, "init", "-q", "spike")
    commit(worktree.folder / "spike", {"a.py": "spike"})
    git(worktree.folder / "lib", "checkout", "-qb", "idea")
    commit(worktree.folder / "lib", {"lib.py": "idea"})
    git(worktree.folder / "lib", "checkout", "-q", "HEAD~")

    saved = await worktrees.remove(worktree.name, "main")

    assert git(Path(saved.folder, "spike"), "show", "HEAD:a.py") == "spike"
    assert git(Path(saved.folder, "lib"), "show", "idea:lib.py") == "idea"
    assert git(Path(saved.folder, "lib"), "status", "--porcelain") == ""


@posix_only
@pytest.mark.parametrize("drives", [1, 2])
async def test_a_submodule_that_git_itself_checked_out_keeps_its_commits(
    project, worktrees, branch_off, library, monkeypatch, drives
):
    def across_drives(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if drives == 2:
        monkeypatch.setattr(Path, "rename", across_drives)
    git(project, "submodule", "deinit", "-q", "lib")
    worktree, _ = await branch_off()
    git(worktree.folder, "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init")
    assert await worktree.unsaved() == []
    commit(worktree.folder / "lib", {"lib.py": "2"})
    assert await worktree.unsaved() == ["lib/"]

    saved = await worktrees.remove(worktree.name, "main", discard=True)

    git(library, "fetch", "-q", str(Path(saved.folder, ".git-modules/lib")), "HEAD")
    assert git(library, "show", "FETCH_HEAD:lib.py") == "2"


async def test_saved_work_is_bounded_by_age_and_packages_by_size(
    project, worktrees, branch_off, ignoring_all, monkeypatch
):
    monkeypatch.setattr(saved_work, "MAX_PACKAGE_BYTES", 150)
    for _ in range(2):
        worktree, _ = await branch_off()
        git(worktree.folder, "commit", "-q", "--allow-empty", "-m", "Mine")
        write_files(worktree.folder, {"notes.md": "mine", "web/node_modules/a.js": "x" * 100})
        await worktrees.remove(worktree.name, "main", discard=True)
    older, newer = await worktrees.saved.all()
    assert files_in(older) == {"notes.md"}
    assert files_in(newer) == {"notes.md", "web/node_modules/a.js"}

    monkeypatch.setattr(time, "time", lambda: (older.expires_at + newer.expires_at) / 2)
    await worktrees.saved.expire()
    assert await worktrees.saved.all() == [newer]
    assert not os.path.exists(older.folder)
    refs = git(project, "for-each-ref", "--format=%(refname)", saved_work.REFS)
    assert refs == f"{saved_work.REFS}{newer.name}/{newer.commits[0]}"


async def test_our_builds_are_not_saved_and_hand_made_files_are_named_first(
    worktrees, branch_off, ignoring_all
):
    worktree, _ = await branch_off()
    folder = worktree.folder
    write_files(folder, {"dist/app.js": "old", "dist/earlier.js": "", "node_modules/.vite/a": ""})
    async with worktree.building(["dist"], [folder.resolve() / "dist/edited.js"]):
        meanwhile = {"dist/edited.js": "", "notes.md": "", "build/a.py": ""}
        write_files(folder, {"dist/app.js": "newer", "dist/app.js.map": "", **meanwhile})

    saved = await worktrees.remove(worktree.name, "main")

    assert files_in(saved) == {*meanwhile, "dist/earlier.js", "node_modules/.vite/a"}
    assert saved.message.endswith(
        "Nothing needs doing. Find notes.md, build/a.py and 3 files of build or test output "
        f"in {saved.folder}"
    )


async def test_a_merges_removal_leaves_the_deleting_for_later(worktrees, branch_off, ignoring_all):
    worktree, _ = await branch_off()
    async with worktree.providing():
        write_files(worktree.folder, {"node_modules/a/a.js": "1"})
    assert await worktrees.remove_folder(worktree.name) is None
    assert not worktree.folder.exists()
    assert (len(list(worktrees.home.rglob("a.js"))), await worktrees.saved.all()) == (1, [])
    await worktrees.saved.expire()
    assert os.listdir(worktrees.home / ".saved") == []


async def test_a_file_that_is_edited_during_the_removal_is_saved(
    worktrees, branch_off, monkeypatch
):
    worktree, _ = await branch_off()
    private_commits = type(worktree).private_commits

    async def edit_meanwhile(self):
        commits = await private_commits(self)
        write_files(worktree.folder, {"README.md": "mine"})
        return commits

    monkeypatch.setattr(type(worktree), "private_commits", edit_meanwhile)
    saved = await worktrees.remove(worktree.name, "main")
    assert Path(saved.folder, "README.md").read_text() == "mine"
