"""Puts saved versions of files in place. All of it blocks."""

import contextlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sweepspace_tui.core.renaming import replace
from sweepspace_tui.plugins.undo.snapshots import VersionChange, path_of, status_of
from sweepspace_tui.plugins.undo.store import ContentStore, FileVersion, link_key
from sweepspace_tui.system.removal import is_real_folder, remove_tree

_WRITING = "writing"


class Clash(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason
        """Why a file is left as it is. Completes "<path>: ..."."""


def clash_reason(error: Clash | OSError) -> str:
    return error.reason if isinstance(error, Clash) else f"it cannot be replaced ({error.strerror})"


def apply_changes(
    root: Path, store: ContentStore, changes: Sequence[VersionChange]
) -> tuple[list[VersionChange], dict[str, str]]:
    """Makes each change whose file still is its `old`. Returns those made, and the clashes."""
    clashes: dict[str, str] = {}
    downwards = sorted(changes, key=lambda change: change.path)

    def each(step: Callable[[Path, VersionChange], None], order: Sequence[VersionChange]) -> None:
        for change in order:
            try:
                if change.path not in clashes:
                    step(path_of(root, change.path), change)
            except (Clash, OSError) as error:
                clashes[change.path] = clash_reason(error)

    def remove(path: Path, change: VersionChange) -> None:
        old, new = change.old, change.new
        if old and not (new and new.is_folder == old.is_folder):
            _expect(root, change.path, old, store)
            with _writable(path.parent):
                if not old.is_folder:
                    remove_tree(path)
                elif any(path.iterdir()):
                    raise Clash("a folder that holds other files now has its name")
                else:
                    path.rmdir()

    def create(path: Path, change: VersionChange) -> None:
        old, new = change.old, change.new
        if new is None:
            return
        if not is_real_folder(path.parent):
            raise Clash("a folder above it is now a link")
        stays = old if old and old.is_folder == new.is_folder else None
        _expect(root, change.path, stays, store)
        if stays and stays.key == new.key:
            path.chmod(stat.S_IMODE(new.mode) | (0o700 if new.is_folder else 0))
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with _writable(path.parent):
            if new.is_folder:
                # On Windows, a mode here would cut it off from the project's access list.
                path.mkdir()
                path.chmod(0o700)
            else:
                _write(path, new, store)

    def set_folder_mode(path: Path, change: VersionChange) -> None:
        if change.new and change.new.is_folder:
            path.chmod(stat.S_IMODE(change.new.mode))

    # Removals go first, as a file may come back in place of a folder.
    each(remove, downwards[::-1])
    each(create, downwards)
    each(set_folder_mode, downwards[::-1])
    made = [change for change in downwards if change.path not in clashes]
    # A new folder that also holds other files simply stays.
    for path, old, new in changes:
        if old and old.is_folder and not new:
            clashes.pop(path, None)
    return made, clashes


def _expect(root: Path, name: str, version: FileVersion | None, store: ContentStore) -> None:
    status = status_of(root, name)
    if status and version:
        if link_key(status) == version.key:
            return
        now = store.save(str(path_of(root, name)), status)
        if now and store.same_content(now, version):
            return
    if status or version:
        raise Clash("it was changed just now")


def remove_unfinished(store: ContentStore) -> None:
    """Removes the temporary file that a host was writing in the project when it died."""
    with contextlib.suppress(OSError):
        # Without its last byte, the note itself was cut off.
        path, is_whole, _ = (store.folder / _WRITING).read_bytes().partition(b"\0")
        if is_whole:
            remove_tree(Path(os.fsdecode(path)))


def _write(path: Path, version: FileVersion, store: ContentStore) -> None:
    saved = Path(store.path(version.key))
    temporary = path.with_name(f".sweepspace-{os.urandom(6).hex()}")
    (store.folder / _WRITING).write_bytes(os.fsencode(temporary) + b"\0")
    try:
        if version.is_symlink:
            temporary.symlink_to(os.fsdecode(saved.read_bytes()))
        else:
            temporary.touch(0o600, exist_ok=False)
            shutil.copyfile(saved, temporary)
            temporary.chmod(stat.S_IMODE(version.mode))
        if os.name == "nt" and path.is_file() and not path.is_symlink():
            # Windows does not replace a read-only file.
            path.chmod(stat.S_IWRITE)
        replace(temporary, path)
    except BaseException:
        remove_tree(temporary)
        raise


@contextlib.contextmanager
def _writable(folder: Path) -> Iterator[None]:
    """Lets the owner change a read-only folder for a moment."""
    if os.access(folder, os.W_OK):
        yield
        return
    mode = stat.S_IMODE(folder.stat().st_mode)
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        folder.chmod(mode)
