"""Copies installed dependencies to another folder, or mends an earlier copy. All of it blocks."""

import errno
import os
import re
import shutil
import stat
from pathlib import Path

from sweepspace_tui.system.removal import is_link, long_path, remove_tree

Stamps = dict[str, tuple[int, ...]]
"""Each file of a copy, by its path in it, with what no write to it can leave unchanged."""

# Scripts, an installer's own records, and editable installs.
_MAY_NAME_ITS_FOLDER = re.compile(
    r"/(\.venv|node_modules|\.?bin|Scripts)/[^/]+$|\.(pth|egg-link)$"
    r"|/__editable__[^/]*\.py$|/direct_url\.json$"
)
_LARGEST_SCRIPT = 4 * 1024 * 1024


def mirror(source: Path, target: Path, known: Stamps, old: str = "", new: str = "") -> Stamps:
    """Makes `target` equal to `source`, with `new` for the path `old`. Follows no link.

    Only files that are still as `known` from an earlier call stay. Returns that for the next call.
    """
    stamps: Stamps = {}
    pending = [("", long_path(source), long_path(target))]
    while pending:
        prefix, from_folder, to_folder = pending.pop()
        os.makedirs(to_folder, exist_ok=True)
        os.chmod(to_folder, 0o755)
        present = {entry.name: entry for entry in os.scandir(to_folder)}
        for entry in list(os.scandir(from_folder)):
            name, copy = f"{prefix}/{entry.name}", os.path.join(to_folder, entry.name)
            there = present.pop(entry.name, None)
            if _is_folder(entry):
                if there and not _is_folder(there):
                    remove_tree(Path(copy))
                pending.append((name, entry.path, copy))
            elif there and known.get(name) == _stamp(copy):
                stamps[name] = known[name]
            else:
                if there:
                    remove_tree(Path(copy))
                _copy(entry, copy, old if old != new else "", new, name)
                stamps[name] = _stamp(copy)
        for entry in present.values():
            remove_tree(Path(entry.path))
    return stamps


def _copy(entry: os.DirEntry[str], copy: str, old: str, new: str, name: str) -> None:
    if is_link(entry):
        leads_to = os.readlink(entry)
        os.symlink(leads_to.replace(old, new) if old else leads_to, copy, entry.is_dir())
        return
    status = entry.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a plain file", entry.path)
    shutil.copyfile(entry, copy)
    may_name = old and status.st_size <= _LARGEST_SCRIPT and _MAY_NAME_ITS_FOLDER.search(name)
    if may_name and os.fsencode(old) in (content := Path(copy).read_bytes()):
        if b"\0" in content:
            raise OSError(errno.EINVAL, "A program that would run in its old folder", entry.path)
        Path(copy).write_bytes(content.replace(os.fsencode(old), os.fsencode(new)))
    else:
        # A .pyc file holds while its source's time and size do, so only an unchanged file keeps it.
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.chmod(copy, stat.S_IMODE(status.st_mode))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not is_link(entry)


def _stamp(path: str) -> tuple[int, ...]:
    status = os.lstat(path)
    return status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size
