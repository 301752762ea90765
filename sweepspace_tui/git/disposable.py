"""Which files of a worktree can be made again, and so may be deleted. Everything here blocks."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system.removal import is_real_folder, walk_files

Stamps = dict[str, list[int]]
"""The size and modification time of each file, by its path."""

CACHE_TAG = "CACHEDIR.TAG"
_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"


def stamps(folder: Path) -> Stamps:
    return {path: [status.st_size, status.st_mtime_ns] for path, status in walk_files(folder)}


def stamps_at(folder: Path, places: Collection[str]) -> Stamps:
    """Like `stamps`, for some of the files and folders in `folder`. No link is followed."""
    found: Stamps = {}
    for place in places:
        path = folder.resolve() / place
        if path.is_dir() and is_real_folder(path):
            found |= {f"{place}/{name}": stamp for name, stamp in stamps(path).items()}
        elif os.path.lexists(path):
            found[place] = [path.lstat().st_size, path.lstat().st_mtime_ns]
    return found


def provided(file: Path) -> Stamps:
    """Reads the list of files that Sweepspace made. A missing or damaged list is empty."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError):
        return {}


def record(file: Path, made: Stamps) -> None:
    """Adds to the list of files that Sweepspace made."""
    write_atomically(file, json.dumps(provided(file) | made).encode())


def declares_cache(folder: Path) -> bool:
    """Whether its maker has marked it as https://bford.info/cachedir/ describes."""
    return read_start(folder / CACHE_TAG, len(_CACHE_SIGNATURE)) == _CACHE_SIGNATURE


def irreplaceable(
    folder: Path, files: Stamps, committed: Collection[str], made: Mapping[str, list[int]]
) -> set[str]:
    """Those of `files` that are not `committed`, not as Sweepspace `made` them, and no cache."""
    tags = (path for path in files if path.endswith(f"/{CACHE_TAG}") and path not in committed)
    caches = {name for tag in tags if declares_cache(folder / (name := tag.rpartition("/")[0]))}
    caches -= {parent for path in committed for parent in parents(path)} if caches else set()
    kept = {
        path
        for path, stamp in files.items()
        if path not in committed
        and made.get(path) != stamp
        and path != ".git"
        # Even `git status` rewrites the index.
        and not (path in made and path.endswith("/.git/index"))
        and not (path.endswith(".pyc") and "/__pycache__/" in f"/{path}")
        and caches.isdisjoint(parents(path))
    }
    # Half a repository is of no use, so one with any change is kept whole.
    repositories = {path.partition("/.git/")[0] for path in files if "/.git/" in path}
    repositories &= {parent for path in kept for parent in parents(path)}
    if repositories:
        kept |= {path for path in files if not repositories.isdisjoint(parents(path))}
    return kept


def parents(path: str) -> Iterator[str]:
    """Yields `a/b` and `a` for `a/b/c`."""
    while path := path.rpartition("/")[0]:
        yield path
