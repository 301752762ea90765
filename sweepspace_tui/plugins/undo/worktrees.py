"""Saves what a run's commands may destroy in a worktree, so that none of them needs a card."""

import asyncio
import os
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.git import disposable
from sweepspace_tui.git.command import GitError
from sweepspace_tui.git.included import FILE_NAME
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.saved_work import SavedWork, SavedWorkStore, is_package_file
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.policy.effects import losses_of
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.headless.driver import HeadlessDriver

_EVERYTHING = ("",)


@asynccontextmanager
async def guard_worktree(driver: HeadlessDriver) -> AsyncIterator[None]:
    """If the run is in one of our worktrees, tells the rules that its files can be put back."""
    gate, folder = driver.gate, Path(driver.scope.folder)
    worktrees = Worktrees(Repository(gate.keeper.rulebook.root))
    worktree = await worktrees.record(folder.name) if folder.parent == worktrees.home else None
    if worktree is None:
        yield
        return
    guard = WorktreeGuard(worktree, worktrees.saved)
    try:
        if not gate.scope.keeps_code:
            await guard.begin()
            gate.protect = guard.protect
        gate.scope = replace(gate.scope, worktree=True)
        yield
    finally:
        for saved in await asyncio.shield(guard.finish()):
            if saved.file_count > saved.output_count:
                driver.note(saved.message)


class WorktreeGuard:
    """A run calls `begin`, then `protect` before each call, then `finish`."""

    def __init__(self, worktree: Worktree, store: SavedWorkStore) -> None:
        self._worktree = worktree
        self._store = store
        self._copies: list[SavedWork] = []
        self._copied: disposable.Stamps = {}
        self._lock = asyncio.Lock()

    async def begin(self) -> None:
        """Saves what is there already, since a script can delete it with no sign in its line."""
        await self._save(_EVERYTHING, packages=False)

    async def protect(self, action: Action, scope: Scope) -> list[str]:
        """Saves what a command may destroy. Returns the files that cannot be saved."""
        if action.intent is not Intent.SHELL:
            return []
        places = await asyncio.to_thread(losses_of, action, scope)
        return await self._save(places, packages=True) if places else []

    async def finish(self) -> list[SavedWork]:
        """Returns the saved work that holds what the worktree no longer has."""
        async with self._lock:
            copies, self._copies = self._copies, []
            kept = [await self._store.settle(each, self._worktree) for each in copies]
        return list(filter(None, kept))

    async def _save(self, places: Collection[str], *, packages: bool) -> list[str]:
        """Copies the files at `places` that are in no commit, and that no install makes again."""
        worktree, folder = self._worktree, self._worktree.folder
        async with self._lock:
            if "" in places:
                files = await asyncio.to_thread(disposable.stamps, folder)
            else:
                files = await asyncio.to_thread(disposable.stamps_at, folder, places)
            if not files:
                return []
            committed, included = set[str](), set[str]()
            # If git cannot tell, every file is saved.
            with suppress(GitError):
                committed, included = await worktree.unchanged(), await self._included()

            def choose() -> list[str]:
                made = disposable.provided(worktree.provided_list)
                for name in included:
                    if not is_package_file(name):
                        made.pop(name, None)
                return [
                    name
                    for name in disposable.irreplaceable(folder, files, committed, made)
                    if self._copied.get(name) != files[name]
                    and (packages or name in made or not is_package_file(name))
                ]

            if not (names := await asyncio.to_thread(choose)):
                return []
            saved, failed = await self._store.copy(worktree, names)
            self._copies.append(saved)
            self._copied |= {name: files[name] for name in set(names).difference(failed)}
        return failed

    async def _included(self) -> set[str]:
        """The copies that `.worktreeinclude` asked for. Only a new worktree gets them."""
        patterns = self._worktree.repository.root / FILE_NAME
        if not await asyncio.to_thread(os.path.isfile, patterns):
            return set()
        git = await self._worktree.git()
        listing = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns}")
        return set(await git.fields(*listing))
