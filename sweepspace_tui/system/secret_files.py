"""Says whether a file on disk is secret. All of it blocks."""

import functools
import os
from pathlib import Path

from sweepspace_tui.core.secrets import (
    MAX_SECRET_BYTES,
    has_key_file_name,
    has_secret_name,
    is_secret,
)
from sweepspace_tui.core.small_files import read_small
from sweepspace_tui.system.programs import ask_git


def is_secret_on_disk(folder: Path | str, name: str) -> bool:
    """`core.secrets.is_secret` for the file `name`, which is relative to `folder` or absolute.

    A file with an ordinary name costs no look at the disk. A missing file is secret only if
    nothing but keys has its name.
    """
    if not has_secret_name(name):
        return False
    file = Path(folder, name)
    if not os.path.lexists(file):
        return has_key_file_name(name)
    content = read_small_file(file)
    if not _is_secret(name, content, tracked=False):
        return False
    return _is_secret(name, content, tracked=True) or not _is_tracked(file)


def read_small_file(file: Path) -> bytes | None:
    """None if it is no regular file, cannot be read, or is too large to hold only settings."""
    try:
        return read_small(file, MAX_SECRET_BYTES)
    except (OSError, ValueError):
        return None


def git_folder(folder: Path) -> Path | None:
    """The git folder of the checkout that `folder` is in, found without starting git."""
    for each in (folder, *folder.parents):
        if os.path.isdir(entry := each / ".git"):
            return entry
        if pointer := read_small_file(entry):
            return each / os.fsdecode(pointer).removeprefix("gitdir:").strip()
    return None


_is_secret = functools.lru_cache(maxsize=256)(is_secret)


def _is_tracked(file: Path) -> bool:
    # A tracked link may lead to a file that is not.
    file = Path(os.path.realpath(file))
    if not (folder := git_folder(file.parent)):
        return False
    try:
        index = (folder / "index").stat()
    except OSError:
        return False
    return _is_in_index(file, (index.st_mtime_ns, index.st_size))


@functools.lru_cache(maxsize=1024)
def _is_in_index(file: Path, _index_stamp: tuple[int, int]) -> bool:
    command = ["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--", file.name]
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    return bool(ask_git(file.parent, *command, env=environment))
