import os
import shutil
import subprocess

import pytest

from sweepspace_tui.git.diffs import compare
from sweepspace_tui.git.worktrees import UnmergedWork
from tests.support.projects import git, write_files
from tests.support.sealing import WINDOWS, not_under_wine, posix_only


def files_of(project, revision):
    return set(git(project, "ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1])


async def test_a_worktree_is_in_the_app_folder_and_leaves_the_checkout_alone(
    project, branch_off, home
):
    worktree, start = await branch_off()
    write_files(worktree.folder, {"shop/tax.py": "RATE = 2\n"})
    (worktree.folder / "README.md").unlink()
    saved = await worktree.commit(start, "Add tax")

    assert worktree.folder.is_relative_to(home / "app")
    assert git(project, "rev-parse", "sweep/fix-the-coupon") == saved.commit
    assert git(project, "diff", "--name-status", start, saved.commit).split() == [
        "D", "README.md", "A", "shop/tax.py",
    ]  # fmt: skip
    assert git(project, "status", "--porcelain") == git(worktree.folder, "status", "-s") == ""
    assert (await worktree.commit(saved.commit, "Nothing")).commit == saved.commit


@pytest.mark.parametrize(
    ("title", "branch"),
    [
        ("--force; rm -rf $(x) ..lock", "sweep/force-rm-rf-x-lock"),
        ("登录页面修复", "sweep/work"),
        ("AUX", "sweep/aux-work"),
        ("Café " + "long " * 30, "sweep/cafe" + "-long" * 7),
    ],
)
async def test_any_title_gives_a_branch(branch_off, title, branch):
    assert (await branch_off(title))[0].branch == branch


async def test_names_in_use_are_never_taken(project, branch_off):
    git(project, "branch", "sweep")
    (first, _), (second, _) = await branch_off("A"), await branch_off("A")
    assert (first.branch, second.branch) == ("sweep-a", "sweep-a-2")
    assert (first.name, second.name) == ("task-1", "task-1-2")


async def test_a_record_is_not_named_like_an_agents_settings(project, worktrees):
    worktree = await worktrees.create("opencode", "A", git(project, "rev-parse", "HEAD"))
    assert sorted(os.listdir(worktrees.home)) == ["opencode", "opencode.record"]
    assert await worktrees.records() == [worktree]


async def test_secrets_and_litter_stay_out_even_if_the_bot_commits_them(project, branch_off):
    write_files(project, {".gitignore": "build/\n", "test.pem": "fixture"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Ignore builds")
    worktree, start = await branch_off()
    litter = {"build/out.js": "", "shop/__pycache__/a.pyc": "", "node_modules/x/a.js": ""}
    secrets = {".env": "KEY=1", "test.pem": "real"}
    write_files(worktree.folder, {**litter, **secrets, ".gitignore": "", ".env.example": ""})
    git(worktree.folder, "add", "-f", ".")
    git(worktree.folder, "commit", "-qm", "All of it")

    saved = await worktree.commit(start, "Work")

    touched = git(project, "log", "--format=", "--name-only", f"main..{worktree.branch}")
    assert touched.split() == [".env.example", ".gitignore", "build/out.js"]
    assert saved.left_out == ["test.pem", ".env"]
    assert (worktree.folder / ".env").read_text() == "KEY=1"


@pytest.mark.parametrize(
    ("move", "place"), [(("-b", "mine"), "mine"), (("--detach",), "a detached HEAD")]
)
async def test_a_bot_that_left_its_branch_is_put_back(project, branch_off, move, place):
    worktree, start = await branch_off()
    git(worktree.folder, "checkout", "-q", *move)
    write_files(worktree.folder, {"a.py": "1"})
    git(worktree.folder, "add", ".")
    git(worktree.folder, "commit", "-qm", "Mine")
    write_files(worktree.folder, {"b.py": "2"})
    (worktree.git_dir / "index.lock").touch()

    saved = await worktree.commit(start, "Work")

    assert saved.strayed_to == place
    assert {"a.py", "b.py"} <= files_of(project, worktree.branch)
    assert git(worktree.folder, "branch", "--show-current") == worktree.branch


async def test_a_branch_made_an_alias_does_not_move_the_users(project, branch_off):
    worktree, start = await branch_off()
    git(worktree.folder, "symbolic-ref", f"refs/heads/{worktree.branch}", "refs/heads/main")
    write_files(worktree.folder, {"a.py": "1"})
    await worktree.commit(start, "Work")
    assert git(project, "rev-parse", "main") == start


async def test_a_file_and_a_folder_can_swap_places(project, branch_off):
    worktree, start = await branch_off()
    shutil.rmtree(worktree.folder / "shop")
    (worktree.folder / "README.md").unlink()
    write_files(worktree.folder, {"shop": "file", "README.md/a": "inside"})
    saved = await worktree.commit(start, "Swap")
    assert files_of(project, saved.commit) == {"shop", "README.md/a"}


@posix_only
async def test_odd_file_names_stay_names(repository, branch_off):
    worktree, start = await branch_off()
    names = ["-rf", "*", ":(top)x", "a\nb", "t\tab", 'q"uote', "登录 页.py", os.fsdecode(b"\xff")]
    write_files(worktree.folder, {name: f"line {number}\n" for number, name in enumerate(names)})
    saved = await worktree.commit(start, "-m $(x)\n\n# kept")

    diff = await compare(repository, start, saved.commit)
    assert {file.path for file in diff.files} == set(names)
    for file in diff.files:
        text = (await diff.patch(file)).text
        assert text.endswith(f"+line {names.index(file.path)}\n")
        assert text.count("diff --git") == 1
    assert git(repository.root, "log", "-1", "--format=%B", saved.commit) == "-m $(x)\n\n# kept"


async def test_a_diff_tells_renames_binaries_and_its_limit(repository, branch_off):
    worktree, start = await branch_off()
    (worktree.folder / "shop/cart.py").rename(worktree.folder / "shop/basket.py")
    big = "x = 1\n" * 100_000
    write_files(worktree.folder, {"logo.png": b"\0\1", "z.py": big, ".gitattributes": "* -diff\n"})
    diff = await compare(repository, start, (await worktree.snapshot(start)).tree)

    assert [(file.path, file.summary, file.added) for file in diff.files][1:] == [
        ("logo.png", "added, binary", 0),
        ("shop/basket.py", "renamed from shop/cart.py", 0),
        ("z.py", "added", 100_000),
    ]
    patch = await diff.patch(diff.files[-1], limit=1000)
    assert (len(patch.text), patch.cut) == (1000, True)
    assert git(repository.root, "rev-parse", worktree.branch) == start


async def test_without_an_identity_sweepspace_signs_its_own_name(project, branch_off, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    worktree, start = await branch_off()
    write_files(worktree.folder, {"a.py": "1"})
    saved = await worktree.commit(start, "Work")
    assert git(project, "log", "-1", "--format=%an", saved.commit) == "Sweepspace"


async def test_a_deleted_folder_comes_back_from_its_branch(worktrees, branch_off):
    worktree, start = await branch_off()
    write_files(worktree.folder, {"a.py": "1"})
    await worktree.commit(start, "Work")
    shutil.rmtree(worktree.folder)
    assert ((await worktrees.open(worktree.name)).folder / "a.py").read_text() == "1"


async def test_unmerged_work_is_removed_only_when_asked(project, worktrees, branch_off):
    worktree, start = await branch_off()
    write_files(worktree.folder, {"a.py": "1"})
    with pytest.raises(UnmergedWork, match=r"in no commit: a\.py"):
        await worktrees.remove(worktree.name, "main")
    await worktree.commit(start, "Work")
    with pytest.raises(UnmergedWork, match="not in main"):
        await worktrees.remove(worktree.name, "main")

    saved = await worktrees.remove(worktree.name, "main", discard=True)
    assert git(project, "show", f"{saved.commits[0]}:a.py") == "1"
    assert os.listdir(worktree.folder.parent) == [".saved"]
    assert git(project, "branch", "--format=%(refname:short)") == "main"
    assert len(git(project, "worktree", "list").splitlines()) == 1


@not_under_wine("junctions")
@pytest.mark.parametrize("link", ["node_modules", "."])
async def test_removal_never_follows_a_link(project, worktrees, branch_off, link):
    worktree, _ = await branch_off()
    if link == ".":
        shutil.rmtree(worktree.folder)
    if WINDOWS:
        subprocess.run(["cmd", "/c", "mklink", "/J", worktree.folder / link, project], check=True)
    else:
        (worktree.folder / link).symlink_to(project)
    await worktrees.remove(worktree.name, "main")
    assert not os.path.lexists(worktree.folder)
    assert git(project, "status", "--porcelain") == ""
