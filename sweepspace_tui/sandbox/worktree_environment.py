"""Keeps a command in a worktree from finding the code and packages of the user's checkout."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from sweepspace_tui.system.paths import worktrees_dir

_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
_NAME_AN_ENVIRONMENT = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "requirements.txt", ".venv")


def for_folder(environment: Mapping[str, str], root: Path, folder: Path) -> dict[str, str]:
    """The environment with a worktree's own `.venv` and `node_modules` first. Blocks."""
    if folder == root or folder.parent.resolve() != worktrees_dir(root).resolve():
        return dict(environment)

    def moved(name: str) -> list[str]:
        entries = map(Path, filter(None, environment.get(name, "").split(os.pathsep)))
        return [str(folder / it.relative_to(root) if is_users(it) else it) for it in entries]

    def is_users(entry: Path) -> bool:
        # The app folder, and so the worktree and our tools, may lie inside the checkout.
        return entry.is_relative_to(root) and not folder.is_relative_to(root)

    venv = folder / ".venv"
    lists = {name: moved(name) for name in ("PATH", "PYTHONPATH", "NODE_PATH")}
    lists["PATH"][:0] = [str(venv / _SCRIPTS), str(folder / "node_modules" / ".bin")]
    if any((folder / name).exists() for name in _PYTHON_PROJECT):
        # This outranks an editable install of the checkout in whichever Python is used.
        lists["PYTHONPATH"].append(str(folder / "src" if (folder / "src").is_dir() else folder))
    ours = {name: os.pathsep.join(dict.fromkeys(it)) for name, it in lists.items() if it}
    if venv.is_dir():
        ours["VIRTUAL_ENV"] = str(venv)
    kept = {name: value for name, value in environment.items() if name not in _NAME_AN_ENVIRONMENT}
    return kept | ours
