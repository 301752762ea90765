"""Lists and deletes a folder's contents without following links."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_LONG_PATH = "\\\\?\\"


if sys.platform == "win32":
    # A listing carries each file's times for free, and FAT drives never update a folder's own.
    LISTINGS_KEEP = False

    def is_link(entry: os.DirEntry[str]) -> bool:
        return entry.is_symlink() or bool(entry.stat(follow_symlinks=False).st_reparse_tag & _NAME)

    _NAME = 0x20000000  # The reparse point stands for another name, as a junction does.
else:
    LISTINGS_KEEP = True
    """Whether a folder's names can be trusted for as long as its own times stay the same."""

    def is_link(entry: os.DirEntry[str]) -> bool:
        return entry.is_symlink()


def walk_files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields the relative path, with forward slashes, and the status of each file. Blocks.

    A link, a junction and a folder that cannot be read each count as one file.
    """
    pending = [("", long_path(folder))]
    while pending:
        prefix, path = pending.pop()
        try:
            children = [(it, it.stat(follow_symlinks=False)) for it in os.scandir(path)]
        except OSError:
            if os.path.lexists(path):
                if not prefix:
                    raise
                yield prefix[:-1], os.lstat(path)
            continue
        for child, status in children:
            if stat.S_ISDIR(status.st_mode) and not _is_link(status):
                pending.append((f"{prefix}{child.name}/", child.path))
            else:
                yield prefix + child.name, status


def remove_tree(path: Path) -> None:
    """A link or junction is removed, never followed. Read-only and deep entries go too. Blocks."""
    top = long_path(path)
    pending, folders = [top] if os.path.lexists(top) else [], []
    while pending:
        entry = pending.pop()
        status = os.lstat(entry)
        if _is_link(status):
            os.unlink(entry)
        elif stat.S_ISDIR(status.st_mode):
            os.chmod(entry, stat.S_IRWXU)
            folders.append(entry)
            for child in list(os.scandir(entry)):
                if child.is_file(follow_symlinks=False):
                    _remove_file(child.path)
                else:
                    pending.append(child.path)
        else:
            _remove_file(entry)
    for folder in reversed(folders):
        os.rmdir(folder)


def remove_if_possible(path: Path) -> None:
    """For what may be in use, as by a virus scanner or a running program on Windows. Blocks."""
    with suppress(OSError):
        remove_tree(path)


def is_real_folder(folder: Path) -> bool:
    """Whether no link or junction leads to it. It may be missing. Blocks."""
    return Path(os.path.realpath(folder)) == folder


def long_path(path: Path | str) -> str:
    """The form in which Windows takes any name: over 260 characters, `nul`, or ending in a dot."""
    if sys.platform != "win32":
        return os.fspath(path)
    # `abspath` would make a device of `nul`, and drop the dot.
    full = os.path.normpath(Path(path).absolute())
    if full.startswith(_LONG_PATH):
        return full
    return _LONG_PATH + (f"UNC{full[1:]}" if full.startswith("\\\\") else full)


def _remove_file(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:
        # Windows does not delete a read-only file, and git makes many.
        os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def _is_link(status: os.stat_result) -> bool:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)
