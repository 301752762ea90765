"""The brains that a run can use: which is the usual one, and the models that each lists."""

import asyncio
import shutil
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from sweepspace_tui.brains.brain import Brain, Model
from sweepspace_tui.brains.claude_code.launch import COMMAND as CLAUDE
from sweepspace_tui.brains.claude_code.launch import OLDEST_VERSION
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.installs import Installs
from sweepspace_tui.installs.installs import OPENCODE_VERSION
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system.paths import private_dir

MODELS_KEPT_SECONDS = 600
CONVERSATIONS_KEPT_DAYS = 30


class Brains:
    """`folder` holds what the brains store, in a folder for each conversation."""

    def __init__(
        self, by_name: Mapping[str, Brain], folder: Path, installs: Installs, settings: SettingsFile
    ) -> None:
        self.by_name = by_name
        self.folder, self.installs, self.settings = folder, installs, settings
        self._models: dict[str, tuple[float, list[Model]]] = {}
        self._listing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def choose(
        self, brain: str | None = None, model: str | None = None
    ) -> tuple[str, str | None]:
        """Fills in a brain and a model from the settings. No model leaves it to the brain."""
        await self.settings.reload()
        chosen = self.settings.current.brain
        usual = chosen.name or await self._installed()
        name = brain or usual
        if name not in self.by_name:
            raise UserError(f"There is no brain `{name}`. Use {' or '.join(self.by_name)}.")
        return name, model or (chosen.model if name == usual else None)

    async def _installed(self) -> str:
        """Claude Code, unless it is missing, or is too old while OpenCode is at hand."""
        find = self.installs.find
        if await find(CLAUDE, OLDEST_VERSION):
            return "claude-code"
        # With nothing else to use, its run says how to update it.
        needs_update = await find(CLAUDE) and not await find("opencode", OPENCODE_VERSION)
        return "claude-code" if needs_update else "opencode"

    async def check_ready(self, brain: str | None = None) -> None:
        """Raises a `UserError` with the next step. May install OpenCode."""
        name, _ = await self.choose(brain)
        await self.by_name[name].check_ready()

    async def models(self, brain: str | None = None) -> list[Model]:
        """Starts the brain to list them, unless it was asked lately. Raises `UserError`."""
        name, _ = await self.choose(brain)
        async with self._listing[name]:
            known = self._models.get(name)
            if not known or time.monotonic() - known[0] > MODELS_KEPT_SECONDS:
                state = await asyncio.to_thread(self.state_folder, f"models-{name}")
                models = await self.by_name[name].models(state)
                self._models[name] = time.monotonic(), models
            return list(self._models[name][1])

    def state_folder(self, name: str) -> Path:
        """Makes a conversation's folder, and marks it as recently used. Blocks."""
        folder = private_dir(self.folder / name)
        folder.touch()
        return folder

    def tidy(self) -> None:
        """Removes old conversations, which a later run is retold, and leftover keys. Blocks."""
        oldest = time.time() - CONVERSATIONS_KEPT_DAYS * 24 * 3600
        for folder in self.folder.glob("*"):
            if folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)
            for brain in self.by_name.values():
                brain.delete_credentials(folder)
