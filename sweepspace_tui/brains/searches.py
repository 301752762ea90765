"""Keeps the lines of secret files out of what a search of a folder gives the model."""

from collections.abc import Collection
from pathlib import Path

from sweepspace_tui.system.secret_files import is_secret_on_disk


def is_withheld(folder: Path, found: str, searched: str) -> bool:
    """Whether a match is in a secret file that the search did not name, and had no card. Blocks."""
    return _is_secret(folder, found) and not _is_secret(folder, searched)


def _is_secret(folder: Path, path: str) -> bool:
    # The folders above the project, such as `tests/`, say nothing about its files.
    inside = Path(path).is_relative_to(folder)
    return is_secret_on_disk(folder, Path(path).relative_to(folder).as_posix() if inside else path)


def withheld_note(paths: Collection[str]) -> str:
    return (
        f"Sweepspace left out the matches in secret files: {', '.join(sorted(paths))}. If the "
        "task needs one of them, read it by name, and the user will be asked."
    )
