"""Keeps what confined commands would lose: their temporary files, and deleted secret files."""

import filecmp
import itertools
import json
import operator
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.sandbox.linux import masks
from sweepspace_tui.sandbox.linux.mounts import is_real_path
from sweepspace_tui.system import paths
from sweepspace_tui.system.removal import remove_tree

KEPT_DAYS = 14
TEMPORARY = {"/tmp": "tmp", "/var/tmp": "var-tmp", "/dev/shm": "shm"}
"""Each temporary folder that a command sees, and the name of the kept folder behind it."""
MAX_TEMPORARY_BYTES = 10 * 1024**3
TOO_MUCH_TEMPORARY = (
    "Stopped, because your /tmp, /var/tmp and /dev/shm together have grown past "
    f"{MAX_TEMPORARY_BYTES >> 30} GB. Delete what you no longer need there."
)


def kept_dir(root: Path) -> Path:
    return paths.project_dir(root) / "kept"


@dataclass(frozen=True)
class _Saved:
    original: Path
    copy: Path


class KeptFiles:
    """The kept files of one sandbox. Blocks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started = time.time()
        self._saved: list[_Saved] = []
        self._refilled: set[_Saved] = set()
        self._size: int | None = None
        """Of the temporary files, when they were last counted."""
        self._free = self._written = 0
        """The disk's free bytes at the last look, and how many it has lost since that count."""

    def place(self, name: str) -> Path:
        return folder if (folder := self.folder / name).is_dir() else paths.private_dir(folder)

    def has_outgrown_limit(self) -> bool:
        """Whether the temporary files are too large and have grown. A command may still delete.

        They are counted only if the disk has lost enough room for that.
        """
        free, before = shutil.disk_usage(self.folder).free, self._size
        self._written += max(0, self._free - free)
        self._free = free
        if before is not None and self._written <= max(0, MAX_TEMPORARY_BYTES - before):
            return False
        self._written = 0
        size = sum(_size(path) for top in self._temporary_entries() for path in _tree(top))
        outgrown = before is not None and size > max(before, MAX_TEMPORARY_BYTES)
        # What is written until the commands have stopped must not count against the next one.
        self._size = None if outgrown else size
        return outgrown

    def save_secrets(self, secrets: Iterable[Path], top: Path) -> None:
        """Copies the files that the next command may delete or overwrite."""
        batch = self.folder / "secrets" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        for path in filter(Path.is_file, secrets):
            copy = batch / path.relative_to(top if top in path.parents else path.anchor)
            paths.private_dir(copy.parent)
            shutil.copy2(path, copy)
            self._saved.append(_Saved(path, copy))

    @property
    def has_saved(self) -> bool:
        """This alone does not block."""
        return bool(self._saved)

    @property
    def has_deleted_secrets(self) -> bool:
        return any(self._deleted())

    def finish_moves(self, candidates: Iterable[Path]) -> None:
        """Puts a deleted secret file's content into the blank that a command has copied from it.

        The blank has the same name, so it is masked in its turn.
        """
        earlier = self._made_earlier()
        for path in filter(is_real_path, candidates):
            twins = [each for each in self._deleted() if masks.is_mask_of(path, each.copy)]
            ranks = [_common_ending(path, each.original) for each in twins]
            # A blank that no run has made, or that could be of two files, is left alone.
            if twins and ranks.count(max(ranks)) == 1 and (path in earlier or self._is_new(path)):
                saved = twins[ranks.index(max(ranks))]
                path.unlink()
                shutil.copy2(saved.copy, path)
                self._refilled.add(saved)

    def remember_blanks(self, candidates: Iterable[Path]) -> None:
        """Records those that this run has made, since a later run may delete their originals."""
        if made := [str(path) for path in candidates if self._is_new(path)]:
            (self.place("blanks") / os.urandom(4).hex()).write_text(json.dumps(made))

    def close(self) -> list[str]:
        """Drops what need not be kept. Returns what the user should know about the rest."""
        notes = []
        for saved in self._saved:
            if _is_same(saved.original, saved.copy):
                saved.copy.unlink()
            else:
                name, copy = map(paths.short_path, (saved.original, saved.copy))
                notes.append(f"changed or deleted {name}. The old file is kept as {copy}")
        for entry in sorted(self._temporary_entries()):
            if self._was_moved_in(entry):
                notes.append(f"moved or copied files to {paths.short_path(entry)}. They are kept")
        for name in ("secrets", "git"):
            _remove_empty(self.folder / name, files=name == "git")
        return [f"{note} for {KEPT_DAYS} days." for note in notes]

    def _is_new(self, path: Path) -> bool:
        with suppress(OSError):
            return path.stat().st_ctime >= self._started
        return False

    def _made_earlier(self) -> set[Path]:
        made = set[Path]()
        for record in self.folder.glob("blanks/*"):
            with suppress(OSError, ValueError):
                made.update(map(Path, json.loads(record.read_bytes())))
        return made

    def _was_moved_in(self, entry: Path) -> bool:
        """A moved file is new here, and yet was last written before the run."""
        with suppress(OSError):
            statuses = map(os.lstat, _tree(entry))
            return any(each.st_mtime < self._started <= each.st_ctime for each in statuses)
        return False

    def _deleted(self) -> Iterator[_Saved]:
        waiting = (each for each in self._saved if each not in self._refilled)
        return (each for each in waiting if not os.path.lexists(each.original))

    def _temporary_entries(self) -> Iterator[Path]:
        for name in (*TEMPORARY.values(), "git"):
            yield from (self.folder / name).glob("*")


def remove_expired(root: Path) -> None:
    """Removes each kept file or folder in which nothing has changed for `KEPT_DAYS`. Blocks."""
    oldest = time.time() - KEPT_DAYS * 24 * 3600
    for entry in list(kept_dir(root).glob("*/*/*")):
        with suppress(OSError):
            if all(os.lstat(path).st_ctime < oldest for path in _tree(entry)):
                remove_tree(entry)
    for folder in [*kept_dir(root).glob("*/*"), *kept_dir(root).glob("*")]:
        with suppress(OSError):
            folder.rmdir()


def _tree(top: Path) -> Iterator[str]:
    """`top` and all below it, with no link followed."""
    yield str(top)
    for folder, folders, files in () if top.is_symlink() else os.walk(top):
        yield from (os.path.join(folder, name) for name in (*folders, *files))


def _size(path: str) -> int:
    """On the disk. A file with several names counts once."""
    if sys.platform != "win32":
        with suppress(OSError):
            found = os.lstat(path)
            return found.st_blocks * 512 // max(1, found.st_nlink)
    return 0


def _remove_empty(top: Path, *, files: bool) -> None:
    for path in reversed(list(_tree(top))):
        with suppress(OSError):
            if os.path.isdir(path):
                os.rmdir(path)
            elif files and not os.lstat(path).st_size:
                os.unlink(path)


def _is_same(one: Path, other: Path) -> bool:
    return one.is_file() and filecmp.cmp(one, other, shallow=False)


def _common_ending(one: Path, other: Path) -> int:
    """How many names at the end of the two paths are the same."""
    same = map(operator.eq, reversed(one.parts), reversed(other.parts))
    return sum(itertools.takewhile(bool, same))
