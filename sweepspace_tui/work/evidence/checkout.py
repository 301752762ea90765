"""The folder in which tests run. It holds one commit, and nothing that a bot left behind."""

import asyncio
import os
import shutil
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import included, programs, submodules
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.system import paths
from sweepspace_tui.system.removal import is_real_folder, remove_tree
from sweepspace_tui.work.crew.flags import key_in
from sweepspace_tui.work.evidence.table import table


def folder_for(root: Path) -> Path:
    """Beside the worktrees, whose names have no underscore."""
    return paths.worktrees_dir(root) / "under_test"


async def check_out(repository: Repository, commit: str) -> Git:
    """Fills the folder anew. Returns a git for it, to use before any of its code has run.

    It is a repository of its own that borrows the project's objects and tags, since builds
    take their version from those.
    """
    folder, common = folder_for(repository.root), await repository.common_dir()
    await asyncio.to_thread(empty, folder)
    commit = await repository.git.text("rev-parse", "--verify", "--end-of-options", commit)
    hashes = await repository.git.text("rev-parse", "--show-object-format")
    await Git(folder).run("init", "-q", "--template=", f"--object-format={hashes}")
    tags = await repository.git.run("show-ref", "--tags", ok=(0, 1))

    def borrow() -> None:
        own = folder / ".git"
        (own / "objects/info/alternates").write_bytes(os.fsencode((common / "objects").as_posix()))
        (own / "packed-refs").write_bytes(tags.stdout)
        (own / "HEAD").write_bytes(f"{commit}\n".encode())
        if (common / "shallow").is_file():
            shutil.copy(common / "shallow", own)

    await asyncio.to_thread(borrow)
    # The project's own git writes the files, since it has the filters, such as Git LFS.
    git = Git(folder, {"core.sparseCheckout": "false", "core.splitIndex": "false"}).with_variables(
        GIT_DIR=str(await repository.git_dir()),
        GIT_WORK_TREE=str(folder),
        GIT_INDEX_FILE=str(folder / ".git" / "index"),
    )
    trusted = await programs.configured(repository.git)
    git = await programs.restricted(git, trusted, repository.root)
    await git.run("read-tree", "--reset", "-u", commit)
    await submodules.populate(repository.root, folder)
    copy = Worktree(repository, folder, "", folder / ".git", trusted, 0)
    await included.copy_included(copy, lambda text: bool(key_in(text)))
    return git


def empty(folder: Path) -> None:
    """The folder itself stays, and with it the sandbox's caches for it. Blocks."""
    kept = {runner.keeps for runner in table().runner}
    try:
        for entry in paths.private_dir(folder).iterdir():
            # Cargo marks its folder as a cache. Maven's has the same name, and goes stale.
            is_cache = is_real_folder(entry) and (entry / "CACHEDIR.TAG").exists()
            if not (entry.name in kept and is_cache):
                remove_tree(entry)
    except OSError as error:
        raise UserError(
            f"{error.filename} cannot be removed: {error.strerror}. Close what uses it, and try "
            "again."
        ) from error
