"""The facts about this machine's paths that the rules ask for."""

import errno
import fnmatch
import os
import stat
import sys
from pathlib import Path

from sweepspace_tui.rules.scope import Kind, MachinePaths
from sweepspace_tui.sandbox.secret_scanner import SecretScanner
from sweepspace_tui.system.secret_files import is_secret_on_disk

MAX_MATCHES = 5_000
MAX_TEXT = 1_000_000
_POSIX = os.name == "posix"
_FOLDER_VARIABLES = (
    "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "SYSTEMROOT", "WINDIR", "TEMP", "TMP",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "USER", "USERNAME", "TMPDIR",
)  # fmt: skip


class RealDisk:
    def __init__(self) -> None:
        self._survey = SecretScanner()

    def resolve(self, folder: str, path: str) -> str:
        if _POSIX and (real := _without_links(folder, path)):
            return real
        joined = os.path.join(folder, path)
        if not _POSIX:
            # `realpath` would take the `*:` of `lib/*:` for a drive. No name can hold a colon.
            joined = joined[:2] + joined[2:].replace(":", "\N{MODIFIER LETTER COLON}")
        try:
            return _slashes(os.path.realpath(joined))
        except (OSError, ValueError):
            return _slashes(os.path.normpath(joined))

    def kind(self, path: str) -> Kind | None:
        try:
            return "folder" if stat.S_ISDIR(os.stat(path).st_mode) else "file"
        except (OSError, ValueError):
            return None

    def matches(self, folder: str, patterns: list[str]) -> list[str] | None:
        paths = [folder]
        for pattern in patterns:
            paths = [f"{path}/{name}" for path in paths for name in _names(path, pattern)]
            if len(paths) > MAX_MATCHES:
                return None
        return paths

    def is_secret(self, folder: str, name: str) -> bool:
        return is_secret_on_disk(folder, name)

    def secrets(self, folder: str, root: str) -> list[str]:
        if not os.path.isdir(folder):
            return []
        found = self._survey.of(Path(folder), root=root)
        paths = (path.as_posix() for path in found.secrets)
        return sorted(p for p in paths if is_secret_on_disk(root, p[len(root) + bool(root) :]))

    def text(self, path: str) -> str | None:
        try:
            # A named pipe, whose reading might never end, has no size.
            size = os.stat(path).st_size
            if size > MAX_TEXT:
                return None
            return Path(path).read_text(encoding="utf-8", errors="replace") if size else ""
        except OSError:
            return ""


def this_machine(app_dir: Path) -> MachinePaths:
    home, app = Path.home().resolve().as_posix(), app_dir.resolve().as_posix()
    variables = {name: os.environ[name] for name in _FOLDER_VARIABLES if name in os.environ}
    return MachinePaths(
        RealDisk(),
        home,
        app,
        windows=sys.platform == "win32",
        ignores_case=sys.platform in ("win32", "darwin"),
        variables=variables | {"SWEEPSPACE_HOME": app},
    )


def _without_links(folder: str, path: str) -> str | None:
    """The normalized path, or None if it passes through a link below `folder`."""
    real = folder.rstrip("/")
    if path[:1] == "/":
        real, path = (real, path[len(real) :]) if path.startswith(f"{real}/") else ("", path)
    exists = True
    for name in path.split("/"):
        if name == "..":
            real, exists = real.rpartition("/")[0], True
        elif name and name != ".":
            real = f"{real}/{name}"
            try:
                if exists and os.readlink(real):
                    return None
            except OSError as error:
                exists = error.errno == errno.EINVAL
            except ValueError:
                return None
    return real or "/"


def _names(folder: str, pattern: str) -> list[str]:
    try:
        if pattern in ("", ".", ".."):
            return [pattern] if os.path.isdir(folder) else []
        names = fnmatch.filter(os.listdir(f"{folder}/"), pattern)
    except (OSError, ValueError):
        return []
    shows_hidden = pattern[0] == "." or os.name == "nt"
    return sorted(name for name in names if shows_hidden or name[0] != ".")


def _slashes(path: str) -> str:
    return path.replace(os.sep, "/")
