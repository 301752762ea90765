"""The files by which a client finds a project's host."""

from __future__ import annotations

import os
import sys

from sweepspace_tui.core.quick import TYPE_CHECKING, read_bytes
from sweepspace_tui.system.folders import app_folder, project_key

if TYPE_CHECKING:
    from pathlib import Path

    from _typeshed import StrPath


def summaries_dir() -> str:
    return os.path.join(app_folder(), "hosts", "summaries")


def _path(*parts: StrPath) -> Path:
    from pathlib import Path  # Slow to import, and a call to a running host does not need it.

    return Path(*parts)


class _File:
    """A path in the app folder, with `{}` for the project's key."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def __get__(self, files: HostFiles, _: object) -> Path:
        return _path(files.app, self._pattern.format(files.key))


class HostFiles:
    folder = _File("hosts/{}")
    lock = _File("hosts/{}/lock")
    """Held until the host and all that it started are gone."""
    address = _File("hosts/{}/address")
    pid = _File("hosts/{}/pid")
    project = _File("hosts/{}/project")
    summary = _File("hosts/summaries/{}.json")
    log = _File("logs/{}.log")
    crash_log = _File("logs/{}.crash.log")

    def __init__(self, root: StrPath, key: str = "") -> None:
        self._root = root
        self.key = key or project_key(root)
        self.app = app_folder()

    @property
    def root(self) -> Path:
        return _path(self._root)

    @property
    def is_running(self) -> bool:
        from sweepspace_tui.system.locks import is_locked

        return is_locked(os.path.join(self.app, "hosts", self.key, "lock"))

    def read_address(self) -> str:
        """Returns where the host listens. Raises `OSError` if it is known not to be running."""
        # On Windows another user could take over the pipe's name once its host has gone.
        if sys.platform == "win32" and not self.is_running:
            raise ConnectionRefusedError
        return read_bytes(self.app, "hosts", self.key, "address").decode()

    @classmethod
    def of_running_hosts(cls) -> list[HostFiles]:
        """Lists the running hosts. Each `root` is where that project was when its host started."""
        hosts = os.path.join(app_folder(), "hosts")
        return [
            cls(os.fsdecode(read_bytes(hosts, key, "project")), key)
            for key in (sorted(os.listdir(hosts)) if os.path.isdir(hosts) else ())
            if os.path.isfile(os.path.join(hosts, key, "project")) and cls("", key).is_running
        ]
