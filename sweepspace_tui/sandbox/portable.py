"""The work on files and output that is the same on this machine and in a container.

It is copied into containers, so it imports only what `containers/container.py` copies with it.
All of it blocks. Commands write these folders too, so no link is ever followed.
"""

import functools
import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sweepspace_tui.system.removal import long_path, remove_tree

LARGEST_FILE = 64 * 1024 * 1024


def as_input(command: str) -> bytes:
    """For `bash -s`, which has no limit on length. The command cannot read its own text."""
    return os.fsencode(f"eval {shlex.quote(command)} </dev/null\n")


def both_ends(output: IO[bytes], keep: int) -> str:
    """The first and the last `keep` bytes of a file, with a line for what lies between."""
    tail = max(keep, output.seek(0, os.SEEK_END) - keep)
    output.seek(0)
    start = output.read(keep)
    output.seek(tail)
    end = output.read(keep)
    output.seek(0, os.SEEK_END)
    gap = f"\n[{tail - keep:,} bytes left out]\n".encode() if tail > keep else b""
    return (start + gap + end).decode(errors="replace")


def without_links(top: Path) -> Callable[[str], bool]:
    """A cached test of whether no folder on the way from `top` to a name is a link."""

    @functools.cache
    def is_real(folder: str) -> bool:
        if not folder:
            return True
        try:
            # Unlike `islink`, this knows a junction too.
            os.readlink(long_path(f"{top}/{folder}"))
        except (OSError, ValueError):
            return is_real(folder.rpartition("/")[0])
        return False

    return lambda name: is_real(name.rpartition("/")[0])


def put_files(contents: bytes, top: str, files: Sequence[tuple[str, str, int, int]]) -> None:
    """Writes each name, kind, time and size from `contents`. Whatever is in the way goes."""
    ready, at = set(), 0
    for name, kind, written, size in files:
        path, content, at = Path(long_path(f"{top}/{name}")), contents[at : at + size], at + size
        for folder in reversed(path.parents[: name.count("/") + 1]):
            if folder not in ready and not (folder.is_dir() and folder.resolve() == folder):
                remove_tree(folder)
                folder.mkdir()
            ready.add(folder)
        remove_tree(path)
        if kind == "link":
            path.symlink_to(os.fsdecode(content))
            continue
        path.write_bytes(content)
        path.chmod(0o755 if kind == "executable" else 0o644)
        os.utime(path, (written, written))


def remove_files(top: str, names: Sequence[str]) -> None:
    is_inside = without_links(Path(top).parent)
    for name in names:
        if is_inside(f"{Path(top).name}/{name}"):
            remove_tree(Path(top, name))
            # Python would import an empty folder as a package.
            with suppress(OSError):
                for folder in Path(top, name).parents[: name.count("/")]:
                    folder.rmdir()


def stamp_files(top: str, names: Sequence[str]) -> dict[str, tuple[int, int]]:
    stamps = {}
    for name in names:
        with suppress(OSError):
            status = os.lstat(long_path(f"{top}/{name}"))
            stamps[name] = (status.st_size, status.st_mtime_ns)
    return stamps


def get_file(top: str, name: str) -> bytes | None:
    path = Path(long_path(f"{top}/{name}"))
    if path.is_file() and path.resolve() == path and path.stat().st_size <= LARGEST_FILE:
        return path.read_bytes()
    return None


FILE_REQUESTS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (put_files, remove_files, stamp_files, get_file)
}
