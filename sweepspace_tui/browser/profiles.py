"""A bot's lasting browser profile, which one host at a time may open."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.locks import is_locked, try_lock
from sweepspace_tui.system.paths import browsers_dir, private_dir
from sweepspace_tui.system.removal import remove_tree

WAIT_SECONDS = 60.0
_LOOK_SECONDS = 0.25


class Profile:
    def __init__(self, key: str) -> None:
        self.folder = browsers_dir() / key
        self._lock = self.folder.with_name(f"{key}.lock")
        self._waiting_lock = self.folder.with_name(f"{key}.wanted")

    def is_wanted(self) -> bool:
        """Whether another host waits for it. Reads the disk."""
        return is_locked(self._waiting_lock)

    @asynccontextmanager
    async def lease(self, noted: Callable[[str], object]) -> AsyncIterator[Path]:
        """Locks the profile. The operating system frees the lock if the host is killed."""
        await asyncio.to_thread(private_dir, self.folder)
        if (held := try_lock(self._lock)) is None:
            noted("Its browser is open in another project. Waiting for that to close.")
            held = await self._wait()
        try:
            # Else the tabs would come back with the session's cookies, and load unjudged.
            await asyncio.to_thread(shutil.rmtree, self.folder / "Default" / "Sessions", True)
            yield self.folder
        finally:
            os.close(held)

    async def remove(self) -> None:
        if await asyncio.to_thread(self.folder.exists):
            async with self.lease(lambda _: None):
                await asyncio.to_thread(remove_tree, self.folder)

    async def _wait(self) -> int:
        waiting = None
        try:
            for _ in range(int(WAIT_SECONDS / _LOOK_SECONDS)):
                waiting = try_lock(self._waiting_lock) if waiting is None else waiting
                await asyncio.sleep(_LOOK_SECONDS)
                if (held := try_lock(self._lock)) is not None:
                    return held
        finally:
            if waiting is not None:
                os.close(waiting)
        raise UserError(
            "This bot's browser is in use in another project. Try again once it is done there."
        )
