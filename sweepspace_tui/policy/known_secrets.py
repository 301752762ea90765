"""Collects the values of a project's keys and passwords, and keeps them up to date."""

import asyncio
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path

from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.credentials import Setting, credentials_in
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.secrets import secrets_in_file
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.secret_history import secrets_in_config, secrets_in_history
from sweepspace_tui.sandbox.secret_scanner import SecretScanner
from sweepspace_tui.system.environment import may_hold_a_key
from sweepspace_tui.system.paths import private_dir, project_dir
from sweepspace_tui.system.secret_files import git_folder, is_secret_on_disk, read_small_file

log = logging.getLogger(__name__)

SEARCH_PAUSE = 50
"""The search for new secret files rests this many times as long as it last took."""

_Stamp = tuple[int, int] | None


class KnownSecrets:
    """The values in secret files, git's history and config, and the environment, for one run."""

    def __init__(self, root: Path, folder: Path) -> None:
        """`root` is the user's checkout, and `folder` the run's own."""
        self._root = root
        self._folders = {root, folder}
        self._found = set(_in_environment())
        self._survey = SecretScanner()
        self._files: dict[Path, Path] = {}
        """Each file with a secret's name, and the folder that it was found in."""
        self._checkouts = {root}
        self._stamps: dict[Path, _Stamp] = {}
        self._search_after = 0.0
        self._refreshing = asyncio.Lock()
        self._history_searches: dict[Path, asyncio.Task[None]] = {}

    async def current(self, *, with_history: bool) -> frozenset[Setting]:
        """History is searched in the background, and waited for only `with_history`."""
        async with self._refreshing:
            in_files, configured, fetched = await asyncio.to_thread(self._read_changes)
            self._found |= in_files
            for checkout in configured:
                try:
                    self._found |= await secrets_in_config(Git(checkout))
                except UserError as error:
                    log.warning("The git config of %s was not searched: %s", checkout, error)
            for checkout in fetched:
                earlier = self._history_searches.get(checkout)
                search = self._search_history(checkout, earlier)
                self._history_searches[checkout] = asyncio.create_task(search)
        if with_history and self._history_searches:
            await asyncio.wait(self._history_searches.values())
        return frozenset(self._found)

    async def close(self) -> None:
        await cancel_all(*self._history_searches.values())

    async def _search_history(self, checkout: Path, earlier: asyncio.Task[None] | None) -> None:
        if earlier:
            await earlier
        name = hashlib.sha256(os.fsencode(checkout)).hexdigest()[:16]
        try:
            caches = await asyncio.to_thread(private_dir, project_dir(self._root) / "searched")
            found = await secrets_in_history(Git(checkout), caches / f"{name}.json")
            self._found |= found
        except (UserError, OSError) as error:
            log.warning("The history of %s was not searched: %s", checkout, error)

    def _read_changes(self) -> tuple[set[Setting], list[Path], list[Path]]:
        """The secrets in changed files, and the checkouts with a new config or new history."""
        if (began := time.monotonic()) >= self._search_after:
            for folder in self._folders:
                findings = self._survey.of(folder)
                self._files |= dict.fromkeys(findings.secrets, folder)
                # A task's worktree shares the history and the config of the user's checkout.
                self._checkouts.update(findings.checkouts if folder == self._root else ())
            took = time.monotonic() - began
            self._search_after = began + took * SEARCH_PAUSE if self._stamps else 0.0
        found: set[Setting] = set()
        for file in filter(self._has_changed, self._files):
            folder = self._files[file]
            if is_secret_on_disk(folder, file.relative_to(folder).as_posix()):
                found |= secrets_in_file(read_small_file(file))
        folders = {each: git for each in self._checkouts if (git := git_folder(each))}
        return (
            found,
            [each for each, git in folders.items() if self._has_changed(git / "config")],
            [each for each, git in folders.items() if self._has_changed(git / "FETCH_HEAD")],
        )

    def _has_changed(self, file: Path) -> bool:
        """True the first time, also for a missing file."""
        try:
            status = file.stat()
            stamp: _Stamp = (status.st_mtime_ns, status.st_size)
        except OSError:
            stamp = None
        changed = file not in self._stamps or self._stamps[file] != stamp
        self._stamps[file] = stamp
        return changed


def _in_environment() -> Iterator[Setting]:
    for name, value in os.environ.items():
        if "://" in value:
            yield from credentials_in(Setting(name, value))
        elif may_hold_a_key(name) and not (os.path.isabs(value) and os.path.lexists(value)):
            yield from (Setting(name, each.value) for each in credentials_in(Setting("key", value)))
