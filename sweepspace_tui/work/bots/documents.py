"""The documents that bots share, in `.sweepspace/team/`. All of it blocks."""

import os
from itertools import islice
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem, file_access
from sweepspace_tui.store.user_files import write_atomically

FOLDER = ".sweepspace/team"
MOST_LISTED = 200
MOST_SHOWN_CHARACTERS = 60_000


class Documents:
    def __init__(self, root: Path) -> None:
        self._folder = root / FOLDER

    def stamps(self) -> dict[str, int]:
        """Returns each document's name and time of change, skipping links that lead elsewhere."""
        paths = (Path(top, name) for top, _, names in os.walk(self._folder) for name in names)
        return {
            path.relative_to(self._folder).as_posix(): path.stat().st_mtime_ns
            for path in sorted(islice(paths, MOST_LISTED))
            if not path.name.startswith(".") and self._holds(path) and path.is_file()
        }

    def exists(self, name: str) -> bool:
        return os.path.lexists(self._folder / name)

    def read(self, name: str) -> str:
        try:
            with (self._folder / name).open(encoding="utf-8-sig", errors="replace") as file:
                text, more = file.read(MOST_SHOWN_CHARACTERS), file.read(1)
        except OSError as error:
            return f"It cannot be read ({error.strerror})."
        return f"{text}\n\n… The rest is in {FOLDER}/{name}." if more else text

    def write(self, name: str, text: str) -> None:
        path = self._folder / name
        if not self._holds(path):
            raise FileProblem(path, None, f"it is reached by a link that leads out of {FOLDER}.")
        with file_access(path, "saved"):
            write_atomically(path, text.encode(errors="replace"))

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self._folder)
