"""Which of a folder's files go into a commit that Sweepspace makes."""

import asyncio
import fnmatch
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.secrets import MAX_SECRET_BYTES, has_secret_name, is_secret
from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.git.command import Git

LITTER = (
    "__pycache__", "*.pyc", "*.egg-info", ".venv", ".tox", ".pytest_cache", ".mypy_cache",
    ".ruff_cache", "node_modules", ".DS_Store", "Thumbs.db",
)  # fmt: skip
"""What running a project leaves behind. Not committed, even where no .gitignore names it.

A name is no proof that a file can be deleted.
"""
_LITTER_NAME = re.compile("|".join(map(fnmatch.translate, LITTER)))


@dataclass(frozen=True)
class Selection:
    added: list[str]
    left_out: list[str]
    """Secret files, and folders that are repositories of their own."""


def is_litter(path: str) -> bool:
    return any(map(_LITTER_NAME.match, path.split("/")))


async def changed_files(git: Git) -> dict[str, str]:
    """The status letter of each file that differs from the index."""
    fields = await git.fields(
        "diff", "--name-status", "-z", "--no-renames", "--no-ext-diff", "--no-textconv",
        "--ignore-submodules=dirty",
    )  # fmt: skip
    return dict(zip(fields[1::2], fields[::2], strict=True))


async def untracked(git: Git, *, ignored_too: bool = False) -> list[str]:
    """Lists untracked files apart from `LITTER`. A nested repository ends in a slash."""
    options = [f"--exclude={pattern}" for pattern in LITTER]
    options += [] if ignored_too else ["--exclude-standard"]
    return await git.fields("ls-files", "-z", "--others", *options)


async def new_files(git: Git) -> Selection:
    return await select(git, await untracked(git))


async def select(git: Git, paths: list[str]) -> Selection:
    """Splits untracked paths into those that may be committed and the rest."""
    declared = await git.fields(
        "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$", ok=(0, 1, 128)
    )
    submodules = {entry.partition("\n")[2] for entry in declared}
    secrets = await secret_files(git.folder, paths, tracked=False)
    selection = Selection([], [])
    for path in paths:
        name = path.removesuffix("/")
        if path in secrets or (name != path and name not in submodules):
            selection.left_out.append(path)
        else:
            selection.added.append(name)
    return selection


async def secret_files(folder: Path, paths: Iterable[str], *, tracked: bool) -> set[str]:
    def holds_secret(path: str) -> bool:
        file = folder / path
        content = None if file.is_symlink() else read_start(file, MAX_SECRET_BYTES + 1)
        return is_secret(path, content, tracked=tracked)

    return await asyncio.to_thread(set, filter(holds_secret, filter(has_secret_name, paths)))


async def write_tree(git: Git, paths: list[str]) -> str:
    """Stages `paths` and returns the index's tree."""
    await git.stage(paths)
    return await git.text("write-tree")
