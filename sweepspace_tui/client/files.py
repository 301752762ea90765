"""The files by which a client finds a project's host."""

import os
import sys
from pathlib import Path
from typing import Self

from sweepspace_tui.system.locks import is_locked
from sweepspace_tui.system.paths import app_dir, project_key


def summaries_dir() -> Path:
    return app_dir() / "hosts" / "summaries"


class HostFiles:
    def __init__(self, root: Path, key: str = "") -> None:
        self.root = root
        self.key = key = key or project_key(root)
        self.folder = app_dir() / "hosts" / key
        self.lock = self.folder / "lock"
        """Held until the host and all that it started are gone."""
        self.address = self.folder / "address"
        self.pid = self.folder / "pid"
        self.project = self.folder / "project"
        self.summary = summaries_dir() / f"{key}.json"
        self.log = app_dir() / "logs" / f"{key}.log"
        self.crash_log = app_dir() / "logs" / f"{key}.crash.log"

    def read_address(self) -> str:
        """Returns where the host listens. Raises `OSError` if it is known not to be running."""
        # On Windows another user could take over the pipe's name once its host has gone.
        if sys.platform == "win32" and not is_locked(self.lock):
            raise ConnectionRefusedError
        return self.address.read_text(encoding="utf-8")

    @classmethod
    def of_running_hosts(cls) -> list[Self]:
        """Lists the running hosts. Each `root` is where that project was when its host started."""
        return [
            cls(Path(os.fsdecode(file.read_bytes())), file.parent.name)
            for file in sorted(app_dir().glob("hosts/*/project"))
            if is_locked(file.with_name("lock"))
        ]
