"""Reads the files whose text goes to a model with no card. All of it blocks."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store import user_files
from sweepspace_tui.system.paths import real
from sweepspace_tui.system.secret_files import is_secret_on_disk

_MARKDOWN = (".md", ".markdown", ".mdc")
_MAX_FOLDERS = 2000


def folders_under(top: Path, depth: int) -> Iterator[Path]:
    """`top` and the folders in it that are not hidden. Follows links, and each only once."""
    pending, seen = deque([(top, 0)]), set[Path]()
    while pending and len(seen) < _MAX_FOLDERS:
        folder, level = pending.popleft()
        if os.path.isdir(folder) and real(folder) not in seen:
            seen.add(real(folder))
            yield folder
            inside = entries(folder) if level < depth else []
            pending += [(each, level + 1) for each in inside if not each.name.startswith(".")]


def entries(folder: Path) -> list[Path]:
    """A folder's entries, sorted; none if it is missing. Raises `FileProblem`."""
    try:
        return [folder / name for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise FileProblem(folder, None, f"it cannot be read ({error.strerror}).") from None


def named(paths: list[Path], name: str) -> Path | None:
    """The path of that name in any letter case. An exact match wins."""
    alike = [path for path in paths if path.name.lower() == name.lower()]
    return min(alike, key=lambda path: path.name != name, default=None)


def is_private(path: Path) -> bool:
    """Whether it is secret, or in `.git`, where a remote's address may hold a token."""
    return any(
        is_secret_on_disk(each.anchor, str(each)) or ".git" in (part.lower() for part in each.parts)
        for each in (path, real(path))
    )


def read_markdown(path: Path, home: Path) -> str:
    """Reads a file. Raises `FileProblem` if it links out of `home` to anything but Markdown."""
    target = real(path)
    if not target.is_relative_to(real(home)) and target.suffix.lower() not in _MARKDOWN:
        raise FileProblem(path, None, f"it links to {target}, which is not a Markdown file.")
    return read_text(path)


def read_text(path: Path) -> str:
    """With plain newlines and no byte order mark. Raises `FileProblem`."""
    if is_private(path):
        raise FileProblem(path, None, "it is a secret file, or a link to one.")
    return user_files.read_text(path)
