"""Makes folders that only the user can enter. All of it blocks.

On Windows, `mkdir(0o700)` and `tempfile`'s folders admit the folder's owner. In an elevated prompt
that is Administrators, which locks the same user's ordinary programs out. So use these instead.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sweepspace_tui.system.removal import remove_if_possible


def make_private(folder: Path) -> None:
    """Creates the folder and its missing parents. One that exists is left as it is."""
    if folder.is_dir():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        _create(folder)
    except FileExistsError:
        if not folder.is_dir():
            raise


def new_folder(parent: Path | None = None, prefix: str = "") -> Path:
    """A new, empty folder with a random name, by default among the system's temporary files."""
    import tempfile

    folder = Path(parent or tempfile.gettempdir(), prefix + os.urandom(5).hex())
    _create(folder)
    return folder


@contextmanager
def temporary_folder() -> Iterator[Path]:
    folder = new_folder(prefix="sweepspace-")
    try:
        yield folder
    finally:
        remove_if_possible(folder)


def _create(folder: Path) -> None:
    if sys.platform == "win32":
        from sweepspace_tui.system.windows_access import create_for_user

        create_for_user(folder)
    else:
        folder.mkdir(0o700)
