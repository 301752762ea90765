"""Deleting a folder that somebody else has filled."""

import os
import stat
import sys
from pathlib import Path

_LONG_PATH = "\\\\?\\"


def remove_tree(path: Path) -> None:
    """A link or junction is removed, never followed. Read-only and deep entries go too. Blocks."""
    top = os.path.abspath(path)
    if sys.platform == "win32" and not top.startswith("\\\\"):
        top = _LONG_PATH + top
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


def is_real_folder(folder: Path) -> bool:
    """Whether no link or junction leads to it. It may be missing. Blocks."""
    return Path(os.path.realpath(folder)) == folder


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
