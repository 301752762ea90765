"""Where things live."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.core.renaming import replace
from sweepspace_tui.system.private_folders import make_private
from sweepspace_tui.system.project_keys import RECORD, find_key, fingerprint, read_record

APP_NAME = "ai.sweepspace.app"

pinned_keys: dict[Path, str] = {}
"""A host keeps its project's key for life, whatever becomes of the folder."""


def real(path: str | Path) -> Path:
    """The absolute path with every link followed. It need not exist. Blocks."""
    # The kernel follows a path ten times as fast as `realpath`, but knows only those that exist.
    if sys.platform == "linux":
        with suppress(OSError):
            pinned = os.open(path, os.O_PATH)
            try:
                name = os.readlink(f"/proc/self/fd/{pinned}")
                if name.startswith("/") and not name.endswith(" (deleted)"):
                    return Path(name)
            finally:
                os.close(pinned)
    return Path(os.path.realpath(path))


def app_dir() -> Path:
    if chosen := os.environ.get("SWEEPSPACE_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path(APP_NAME, appauthor=False, roaming=True).resolve()


def private_dir(folder: Path) -> Path:
    """Create a folder inside the app folder, which only its owner can enter.

    So are those on the way to it, since the user may have made an app folder that others can.
    """
    make_private(app_dir())
    for step in reversed((folder, *folder.parents)):
        make_private(step)
    return folder


def shared_database() -> Path:
    return private_dir(app_dir()) / "shared.db"


def settings_file() -> Path:
    return app_dir() / "settings.yaml"


def keys_file() -> Path:
    return app_dir() / "keys.yaml"


def prompts_file() -> Path:
    return app_dir() / "prompts.yaml"


def rules_file(app: Path | None = None) -> Path:
    return (app or app_dir()) / "rules.yaml"


def project_rules_file(root: Path) -> Path:
    return root / ".sweepspace" / "rules.yaml"


def themes_dir() -> Path:
    return app_dir() / "themes"


def bots_dir() -> Path:
    return app_dir() / "bots"


def browsers_dir() -> Path:
    return bots_dir() / "browsers"


def tools_dir() -> Path:
    return app_dir() / "tools"


def project_key(root: Path) -> str:
    """Names a project in the app folder. It stays the same when the project is moved."""
    return pinned_keys.get(root) or find_key(app_dir() / "projects", root)


def project_dir(root: Path) -> Path:
    """What Sweepspace keeps about a project. Nothing is written into the project itself."""
    return app_dir() / "projects" / project_key(root)


def made_project_dir(root: Path) -> Path:
    """`project_dir`, created if need be, with the record by which the project is recognised."""
    folder = private_dir(project_dir(root))
    if not read_record(folder):
        record_project(root)
    return folder


def recorded_root(root: Path) -> Path:
    """Where the project was at the last `record_project`."""
    record = read_record(project_dir(root))
    return Path(record.root) if record else root


def record_project(root: Path) -> None:
    folder, now = private_dir(project_dir(root)), fingerprint(root)
    was = read_record(folder)
    if was and not now.has_git:
        # So that a repository made here later is known to be another.
        now = now._replace(git_id=was.git_id, git_made=was.git_made)
    if now != was:
        draft = folder / f".{RECORD}.{os.urandom(4).hex()}"
        with draft.open("w", encoding="utf-8") as file:
            json.dump(now._asdict(), file)
            file.flush()
            os.fsync(file.fileno())
        replace(draft, folder / RECORD)


def moved(path: Path, old_root: Path, root: Path) -> Path:
    """Where `path` is after the folder `old_root` has become `root`."""
    if path.is_relative_to(old_root) and not (
        root.is_relative_to(old_root) and path.is_relative_to(root)
    ):
        return root / path.relative_to(old_root)
    return path


def worktrees_dir(root: Path) -> Path:
    return all_worktrees_dir() / project_key(root)


def all_worktrees_dir() -> Path:
    base = app_dir()
    if sys.platform == "win32" and not os.environ.get("SWEEPSPACE_HOME"):
        import platformdirs

        # Short, because of the 260-character limit, and outside the roaming profile.
        base = platformdirs.user_data_path("sweepspace", appauthor=False).resolve()
    return base / "work"


def is_too_broad(folder: Path) -> bool:
    """A home folder, what holds it, or a drive's root: never indexed as a project."""
    folder = Path(os.path.realpath(folder))
    return folder == folder.parent or Path.home().resolve().is_relative_to(folder)


def find_project(start: Path) -> Path:
    """The git checkout that holds `start`, else a folder opened before, else `start` itself."""
    start = start.resolve()
    folders = [folder for folder in (start, *start.parents) if not is_too_broad(folder)]
    for folder in folders:
        if (folder / ".git").exists():
            return folder
    return next((folder for folder in folders if project_dir(folder).is_dir()), start)


def short_path(path: Path) -> str:
    """As people write it: `~/code/shop`."""
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)
