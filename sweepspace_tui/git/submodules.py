"""Submodules in a worktree. No program that their config names is run."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.core.small_files import read_small
from sweepspace_tui.git import programs, staging
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.staging import is_litter
from sweepspace_tui.system.private_folders import temporary_folder
from sweepspace_tui.system.removal import walk_files

_GITLINK = "160000 "


async def pinned(git: Git) -> dict[str, str]:
    """Each submodule's path, and the commit that it should be at."""
    entries = await git.fields("ls-files", "-z", "--stage")
    links = (entry.split("\t", 1) for entry in entries if entry.startswith(_GITLINK))
    return {path: details.split()[1] for details, path in links}


async def populate(source: Path, target: Path) -> None:
    """Clone the submodules that the user has checked out from their copies, with no network."""
    for path, commit in (await pinned(Git(target))).items():
        theirs, ours = source / path, target / path
        if not await asyncio.to_thread(os.path.exists, theirs / ".git"):
            continue
        if await Repository(theirs).resolve(f"{commit}^{{commit}}"):
            await Git(target).run("clone", "-q", "--no-checkout", "--", str(theirs), str(ours))
            await Git(ours).run("checkout", "-q", "--detach", commit)
            await populate(theirs, ours)


async def can_be_fetched(root: Path, folder: Path, path: str, commit: str) -> bool:
    """Whether the commit outlives the worktree: the user's copy has it, or a remote does."""
    for copy, refs in ((root / path, "refs/"), (folder / path, "refs/remotes/")):
        if await asyncio.to_thread(os.path.exists, copy / ".git"):
            # Listing refs starts no program, so the bot's config is harmless here.
            git = Git(copy).with_variables(GIT_ALLOW_PROTOCOL="none")
            if await git.text("for-each-ref", "--contains", commit, refs, ok=(0, 128, 129)):
                return True
    return False


async def new_pointers(git: Git, old: str, new: str) -> dict[str, str]:
    """The submodules that `new` points at another commit than `old` does, with that commit."""
    fields = await git.fields(
        "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new
    )
    changes = zip(fields[1::2], map(str.split, fields[::2]), strict=True)
    return {path: words[3] for path, words in changes if words[1] == _GITLINK.strip()}


async def is_edited(root: Path, folder: Path, path: str, commit: str, since_ns: int) -> bool:
    """Whether the submodule's files differ from `commit`, apart from ignored files and litter.

    The user's copy of the repository compares them, since a bot can write the other's config.
    """
    theirs, ours = root / path, folder / path
    if not await asyncio.to_thread(_has_files, ours):
        return False
    if not await asyncio.to_thread(os.path.exists, theirs / ".git"):
        return await asyncio.to_thread(_written_after_checkout, ours, since_ns)
    with temporary_folder() as scratch:
        git = Git(ours).with_variables(
            GIT_DIR=str(await Repository(theirs).git_dir()),
            GIT_WORK_TREE=str(ours),
            GIT_INDEX_FILE=str(scratch / "index"),
            GIT_ALLOW_PROTOCOL="none",
        )
        git = await programs.restricted(git, await programs.configured(Git(theirs)), theirs)
        if (await git.run("read-tree", commit, ok=(0, 128))).code:
            return await asyncio.to_thread(_written_after_checkout, ours, since_ns)
        if await staging.changed_files(git) or await staging.untracked(git):
            return True
        for inner, pin in (await pinned(git)).items():
            if await is_edited(theirs, ours, inner, pin, since_ns):
                return True
    return False


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _written_after_checkout(folder: Path, since_ns: int) -> bool:
    """Whether a file is newer than the checkout, which ends by writing HEAD and its log."""
    with suppress(OSError):
        git_dir = folder / ".git"
        if git_dir.is_file():
            git_dir = folder / os.fsdecode(read_small(git_dir)).removeprefix("gitdir:").strip()
        since_ns = (git_dir / "HEAD").stat().st_mtime_ns
        since_ns = max(since_ns, (git_dir / "logs" / "HEAD").stat().st_mtime_ns)
    return any(
        status.st_mtime_ns > since_ns and path.partition("/")[0] != ".git" and not is_litter(path)
        for path, status in walk_files(folder)
    )
