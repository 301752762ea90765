"""Keeps the keys in force in step with keys.yaml."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.ui.keys.key_file import KeyFile
from sweepspace_tui.ui.keys.keymap import Keys
from sweepspace_tui.ui.kit.commands import keymap, load_all, set_overrides


class UserKeys:
    def __init__(self, path: Path, settings: SettingsFile, changed: Callable[[], None]) -> None:
        self.file = KeyFile(path)
        self._settings, self._changed = settings, changed
        self._cache = FileCache[KeyFile]()
        self._knows_all = False
        self._turn = asyncio.Lock()

    async def read(self, *, force: bool = False) -> None:
        async with self._turn:
            if force:
                self._cache.clear()
            before = self.file
            self.file = await asyncio.to_thread(
                self._cache.get, before.path, lambda _: before.read_again()
            )
            new = set_overrides(self.file.overrides, self._settings.current.keys.prefix)
        if new or self.file != before:
            self._changed()

    async def change(self, keys: Mapping[str, Keys]) -> None:
        actions = keymap().actions
        overrides = {
            name: None if new == actions[name].defaults else new for name, new in keys.items()
        }
        async with self._turn:
            await asyncio.to_thread(self.file.change, overrides)
        await self.read(force=True)

    async def learn_all(self) -> None:
        """Imports every view to learn its keys. Call it only after the first frame."""
        if not self._knows_all:
            await asyncio.to_thread(load_all)
            self._knows_all = True
            self._changed()

    def problems(self) -> Iterator[FileProblem]:
        file = self.file
        found = list(file.problems)
        for name, why in keymap().refused.items() if self._knows_all else ():
            found.append(FileProblem(file.path, file.lines.get(name), f"{name}: {why}"))
        return iter(sorted(found, key=lambda problem: problem.line or 0))
