"""Installs a folder's dependencies, starting from a copy of an earlier install where one fits.

A copy is kept only of an install of the user's own commit, before anything else has run there, and
no confined command can reach it. The installer still runs in each folder, and so builds the project
itself again. It only finds the dependencies in place.
"""

import asyncio
import hashlib
import logging
import os
import posixpath
import re
import sys
import threading
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.sandbox.base import CommandResult
from sweepspace_tui.system import paths
from sweepspace_tui.system.file_ids import stamp
from sweepspace_tui.system.programs import find_program
from sweepspace_tui.system.removal import (
    is_real_folder,
    remove_if_possible,
    remove_tree,
    walk_files,
)
from sweepspace_tui.work.crew.install_copies import Stamps, mirror
from sweepspace_tui.work.crew.recipes import Recipe

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_KEPT = 4
MAX_BYTES = 2 * 1024**3
KEPT_SECONDS = 24 * 3600
"""Dependencies without a lock file move on."""

_MAY_NAME_DEPENDENCIES = re.compile(
    r"(?i)\.(txt|in|pip|cfg|toml|lockb?|whl|tgz|tar\.gz|patch)$|\bsetup\.py$|requirements"
    r"|constraints|\bpackage(-lock)?\.json$|shrinkwrap|pnpm|\.(npm|yarn)rc"
    # A submodule, and a schema from which an install generates code.
    r"|^160000 |\.prisma$"
)
# Such a package is copied in, and not every installer sees that its source has changed.
_COPIES_SOURCE = re.compile(rb'"file:|"injected"')
_COPIED_FOLDER = re.compile(rb'"dir_info": *\{(?!\s*"editable": *true)')
_CLEAN, _USED, _ORIGIN = "clean", "used", "origin"

Run = Callable[[str], Awaitable[CommandResult]]


@dataclass
class _Copy:
    entry: Path
    """Its folder among the kept installs."""
    places: Sequence[str]
    origin: tuple[int, ...] = ()
    """Tells the install that was copied from a later one in the same entry."""
    stamps: Stamps = field(default_factory=dict)


class KeptInstalls:
    """For one folder: a worktree, or the one in which the tests run."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._folder = repository, folder
        self._home = paths.worktrees_dir(repository.root).with_suffix(".installs")
        self._name = f"{folder.parent.name}{os.sep}{folder.name}"
        self._restored: dict[str, _Copy] = {}
        """The last for each kind of dependency."""

    async def install(
        self,
        recipe: Recipe,
        run: Run,
        commit: str,
        packages: Sequence[str],
        path: str,
        *,
        untouched: bool,
    ) -> CommandResult:
        """`packages` are a workspace's folders. If `untouched`, the folder holds only `commit`."""
        inner = packages if recipe.run else ()
        places = sorted({posixpath.join(it, recipe.folder) for it in ("", *inner)})
        if not await asyncio.to_thread(self._may_reuse, places):
            return await run(recipe.install)
        copy = _Copy(self._home / await self._key(recipe, run, commit, path), places)
        if await self._restore(copy, self._restored.pop(recipe.folder, None)):
            self._restored[recipe.folder] = copy
            if not (done := await run(recipe.again)).code:
                return done
            await asyncio.to_thread(self._remove, places)
        done = await run(recipe.install)
        if done.code == 0 and untouched and await self._repository.contains("HEAD", commit):
            await _in_thread(partial(self._keep, copy))
        return done

    def put_back(self) -> None:
        """Takes the restored copies out of the folder, since mending one is quick. Blocks."""
        # Windows has no time of a file that its writer cannot set back, to tell a changed one by.
        for copy in () if sys.platform == "win32" else self._restored.values():
            try:
                remove_tree(copy.entry / _USED)
                _move(copy.places, self._folder.resolve(), copy.entry / _USED)
            except OSError as error:
                log.info("An install was not put back: %s", error)

    def _may_reuse(self, places: Sequence[str]) -> bool:
        for place in (self._folder.resolve() / it for it in places):
            manifest = read_small_or_empty(place.with_name("package.json"))
            if os.path.lexists(place) or not is_real_folder(place):
                return False
            if place.name == "node_modules" and _COPIES_SOURCE.search(manifest):
                return False
        return True

    async def _key(self, recipe: Recipe, run: Run, commit: str, path: str) -> str:
        """Equal for two commits whose installs give the same dependencies."""
        entries = await self._repository.git.fields("ls-tree", "-r", "-z", commit)
        files = list(filter(_MAY_NAME_DEPENDENCIES.search, entries))
        found = await asyncio.to_thread(find_program, recipe.installer, path)
        installer = await asyncio.to_thread(stamp, found[-1]) if found else ()
        runtime = (await run(recipe.runtime)).output
        inputs = (recipe.install, files, installer, runtime, self._folder.parent)
        return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]

    async def _restore(self, copy: _Copy, last: _Copy | None) -> bool:
        """The folder gets a whole copy or none, even if this is cancelled."""
        staging = copy.entry / uuid.uuid4().hex[:8]

        def restore(given_up: threading.Event) -> bool:
            copy.origin = stamp(copy.entry / _ORIGIN)
            known = last.stamps if last and last.origin == copy.origin else {}
            try:
                if time.time() - (copy.entry / _ORIGIN).stat().st_mtime > KEPT_SECONDS:
                    return False
                if known and (copy.entry / _USED).is_dir():
                    (copy.entry / _USED).rename(staging)
                old = os.fsdecode((copy.entry / _ORIGIN).read_bytes())
                copy.stamps = mirror(copy.entry / _CLEAN, staging, known, old, self._name)
                if not given_up.is_set():
                    _move(copy.places, staging.resolve(), self._folder)
            except OSError as error:
                log.debug("No earlier install is used: %s", error)
                return False
            finally:
                remove_if_possible(staging)
            return True

        return await _in_thread(restore)

    def _remove(self, places: Sequence[str]) -> None:
        for place in _real(places, self._folder.resolve()):
            remove_tree(self._folder / place)

    def _keep(self, copy: _Copy, given_up: threading.Event) -> None:
        staging = paths.private_dir(self._home) / uuid.uuid4().hex[:8]
        try:
            places = _real(copy.places, self._folder.resolve())
            if places and _may_keep([self._folder / it for it in places]):
                for place in places:
                    mirror(self._folder / place, staging / _CLEAN / place, {})
                # By now the folder may be emptied, or hold another commit.
                if given_up.is_set():
                    return
                (staging / _ORIGIN).write_bytes(os.fsencode(self._name))
                _discard(copy.entry)
                staging.rename(copy.entry)
                self._drop_old()
        except OSError as error:
            log.info("An install was not kept: %s", error)
        finally:
            remove_if_possible(staging)

    def _drop_old(self) -> None:
        entries = sorted(self._home.iterdir(), key=lambda it: it.stat().st_mtime, reverse=True)
        for number, entry in enumerate(entries):
            if number >= MOST_KEPT or time.time() - entry.stat().st_mtime > KEPT_SECONDS:
                _discard(entry)


async def _in_thread(work: Callable[[threading.Event], T]) -> T:
    """The event is set if this is cancelled, which does not end the thread."""
    given_up = threading.Event()
    try:
        return await asyncio.to_thread(work, given_up)
    finally:
        given_up.set()


def _may_keep(folders: Sequence[Path]) -> bool:
    size = 0
    for folder in folders:
        for name, status in walk_files(folder):
            size += status.st_size
            is_record = name.endswith("/direct_url.json")
            if is_record and _COPIED_FOLDER.search(read_small_or_empty(folder / name)):
                return False
    return size <= MAX_BYTES


def _discard(entry: Path) -> None:
    """Renames it first, so that a copy under way fails instead of lacking files."""
    if entry.exists():
        remove_tree(entry.rename(entry.with_name(uuid.uuid4().hex[:8])))


def _real(places: Sequence[str], top: Path) -> list[str]:
    """Those that are folders to which no link leads."""
    return [it for it in places if (top / it).is_dir() and is_real_folder(top / it)]


def _move(places: Sequence[str], source: Path, target: Path) -> None:
    for place in _real(places, source):
        (target / place).parent.mkdir(parents=True, exist_ok=True)
        (source / place).rename(target / place)
