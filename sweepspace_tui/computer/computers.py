"""The computers of one project's bots. Docker and Playwright load when the first is needed."""

import asyncio
import hashlib
import platform
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.computer.access import ComputerOwner
from sweepspace_tui.computer.slots import Slots
from sweepspace_tui.core.background import preload
from sweepspace_tui.core.events import Events
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths

if TYPE_CHECKING:
    from sweepspace_tui.computer.computer import Computer


class Computers:
    def __init__(self, root: Path, shared: Database, events: Events) -> None:
        self._root, self._events = root, events
        self._slots = Slots(shared)
        self._building = asyncio.Lock()
        self._computers: dict[str, Computer] = {}

    def is_in_line(self, name: str) -> bool:
        return any(it.is_in_line for it in self._computers.values() if it.owner.name == name)

    async def stop(self, name: str) -> None:
        """Stops the computer of the bot `name`."""
        for computer in list(self._computers.values()):
            if computer.owner.name == name:
                await computer.stop()

    async def close(self) -> None:
        """Stops every computer. Call it after the runs have ended."""
        await asyncio.gather(*(computer.close() for computer in self._computers.values()))

    async def of(self, owner: ComputerOwner) -> "Computer":
        await preload("sweepspace_tui.computer.computer")
        from sweepspace_tui.computer.computer import Computer

        # Several machines and users may share one engine.
        key = f"{platform.node()}\n{paths.project_dir(self._root)}\n{owner.home}\n{owner.name}"
        digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:12]
        name = f"sweepspace-{owner.name.encode('ascii', 'ignore').decode()[:30]}-{digest}"
        if name not in self._computers:
            parts = (self._root, self._slots, self._building, self._events)
            self._computers[name] = Computer(name, owner, *parts)
        return self._computers[name]
