"""Two computers run at most, in all projects together. The rest wait in the order they came."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sweepspace_tui.store.database import Database
from sweepspace_tui.system.locks import is_locked, try_lock
from sweepspace_tui.system.paths import app_dir, private_dir

SLOTS = 2
LOOK_SECONDS = 0.5


class Slots:
    def __init__(self, shared: Database) -> None:
        self._shared = shared

    @asynccontextmanager
    async def take(self, who: str, on_wait: Callable[[list[str]], object]) -> AsyncIterator[None]:
        """Waits for a slot and holds it. If all are taken, `on_wait` is told once who has them."""
        key = os.urandom(8).hex()
        lock = await asyncio.to_thread(lambda: try_lock(_lock_file(key)))
        assert lock is not None
        try:
            await self._shared.execute(
                "INSERT INTO computer_slots (key, who) VALUES (?, ?)", (key, who)
            )
            if key not in (holders := await self._holders()):
                on_wait(list(holders.values()))
            while key not in await self._holders():  # noqa: ASYNC110 (other hosts free them)
                await asyncio.sleep(LOOK_SECONDS)
            yield
        finally:
            os.close(lock)
            await asyncio.shield(self._free(key))

    async def are_wanted(self) -> bool:
        return len(await self._line()) > SLOTS

    async def _holders(self) -> dict[str, str]:
        return dict((await self._line())[:SLOTS])

    async def _line(self) -> list[tuple[str, str]]:
        """The queue, without the entries of hosts that were killed."""
        line = []
        for row in await self._shared.rows("SELECT * FROM computer_slots ORDER BY id"):
            if await asyncio.to_thread(_is_held, row["key"]):
                line.append((row["key"], row["who"]))
            else:
                await self._free(row["key"])
        return line

    async def _free(self, key: str) -> None:
        await self._shared.execute("DELETE FROM computer_slots WHERE key = ?", (key,))
        with suppress(OSError):
            await asyncio.to_thread(lambda: _lock_file(key).unlink())


def _lock_file(key: str) -> Path:
    return private_dir(app_dir() / "bots" / "computers") / f"{key}.lock"


def _is_held(key: str) -> bool:
    return is_locked(_lock_file(key))
