"""`.worktreeinclude`: ignored files that a new worktree needs from the user's checkout."""

import asyncio
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from sweepspace_tui.git.command import as_input
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.system.secret_files import is_secret_on_disk

FILE_NAME = ".worktreeinclude"
LARGEST_SETTINGS_FILE = 64 * 1024


async def copy_included(worktree: Worktree, holds_key: Callable[[str], bool]) -> list[str]:
    """Returns what it held back: secret files, and what points into the user's checkout."""
    git, root = worktree.repository.git, worktree.repository.root
    if not await asyncio.to_thread((root / FILE_NAME).is_file):
        return []
    named = await git.fields(
        "ls-files", "-z", "--others", "--ignored", f"--exclude-from={FILE_NAME}"
    )
    ignored = await git.fields(
        "check-ignore", "-z", "--stdin", stdin=as_input(f"./{path}" for path in named), ok=(0, 1)
    )
    paths = [path.removeprefix("./") for path in ignored]
    return await asyncio.to_thread(_copy, root, worktree.folder.resolve(), paths, holds_key)


def _copy(
    root: Path, folder: Path, paths: list[str], holds_key: Callable[[str], bool]
) -> list[str]:
    # A virtual environment's scripts and editable installs name the checkout that it was made in.
    environments = [
        path.removesuffix("pyvenv.cfg") for path in paths if path.endswith("/pyvenv.cfg")
    ]
    held_back = set(environments)
    for path in paths:
        source, target = root / path, folder / path
        if path.startswith(tuple(environments)) or os.path.lexists(target):
            continue
        if is_secret_on_disk(root, path) or not target.parent.resolve().is_relative_to(folder):
            held_back.add(path)
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if _may_be_settings(source) and holds_key(source.read_text("utf-8", errors="replace")):
                held_back.add(path)
            elif not source.is_symlink():
                shutil.copy2(source, target)
            elif (target.parent / source.readlink()).resolve().is_relative_to(folder):
                target.symlink_to(source.readlink())
            else:
                held_back.add(path)
        except OSError:
            held_back.add(path)
    return sorted(held_back)


def _may_be_settings(file: Path) -> bool:
    """Whether to search it for keys. Installed packages hold many, for their own tests."""
    plain = file.is_file() and not file.is_symlink() and "node_modules" not in file.parts
    return plain and file.stat().st_size <= LARGEST_SETTINGS_FILE
