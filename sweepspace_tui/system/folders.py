"""Finds the app folder and a project's. `paths.py` gives these as `Path`s, and all that is in them.

Every command needs these, and the quickest cannot wait for `pathlib` or `platformdirs`.
"""

from __future__ import annotations

import os
import sys

from sweepspace_tui.core.quick import TYPE_CHECKING
from sweepspace_tui.system.project_keys import find_key

if TYPE_CHECKING:
    from _typeshed import StrPath

APP_NAME = "ai.sweepspace.app"

pinned_keys: dict[str, str] = {}
"""By `normcase` of the root. A host keeps its key for life, whatever becomes of the folder."""


def app_folder() -> str:
    if chosen := os.environ.get("SWEEPSPACE_HOME"):
        return os.path.realpath(os.path.expanduser(chosen))
    variable, usual = {
        "win32": ("APPDATA", "~/AppData/Roaming"),
        "darwin": ("XDG_DATA_HOME", "~/Library/Application Support"),
    }.get(sys.platform, ("XDG_DATA_HOME", "~/.local/share"))
    if not os.path.isabs(data := os.environ.get(variable, "")):
        data = os.path.expanduser(usual)
    return os.path.realpath(os.path.join(data, APP_NAME))


def project_key(root: StrPath) -> str:
    """Names a project in the app folder. It stays the same when the project is moved."""
    pinned = pinned_keys.get(os.path.normcase(root))
    return pinned or find_key(os.path.join(app_folder(), "projects"), root)


def data_folder(root: StrPath) -> str:
    """What Sweepspace keeps about a project. Nothing is written into the project itself."""
    return os.path.join(app_folder(), "projects", project_key(root))


def is_too_broad(folder: StrPath) -> bool:
    """A home folder, what holds it, or a drive's root: never indexed as a project."""
    real, home = (
        os.path.normcase(os.path.realpath(it)) for it in (folder, os.path.expanduser("~"))
    )
    return real == os.path.dirname(real) or real in upwards(home)


def find_root(start: StrPath) -> str:
    """The git checkout that holds `start`, else a folder opened before, else `start` itself."""
    start, folders = os.path.realpath(start), []
    for folder in upwards(start):
        if is_too_broad(folder):
            break
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folders.append(folder)
    return next((folder for folder in folders if os.path.isdir(data_folder(folder))), start)


def upwards(folder: str) -> list[str]:
    """The folder and all that hold it, innermost first."""
    parent = os.path.dirname(folder)
    return [folder, *(upwards(parent) if parent != folder else ())]
