"""Has one run at a time refresh an OAuth sign-in, since a refresh token may work only once."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sweepspace_tui.brains.opencode.sign_ins import SignIns
from sweepspace_tui.system.locks import try_lock
from sweepspace_tui.system.paths import app_dir

log = logging.getLogger(__name__)

SYNC_SECONDS = 2.0
RETRY_SECONDS = 30.0
REFRESH_SECONDS = 40.0
"""OpenCode gives a refresh up after 30."""
_LOCK_POLL_SECONDS = 0.05


class Renewal:
    def __init__(self, sign_ins: SignIns) -> None:
        self._sign_ins = sign_ins
        self._requests: asyncio.Queue[list[str]] = asyncio.Queue()
        self._refreshed = asyncio.Event()
        self._process: asyncio.subprocess.Process | None = None
        self._tried_at = 0.0

    async def next_request(self, finished_one: bool) -> list[str]:
        """Waits for the ids of sign-ins that the plugin should refresh. Empty at the run's end."""
        if finished_one:
            self._refreshed.set()
        return await self._requests.get()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Lets OpenCode refresh what is due during the block, and has it refresh the rest after."""
        if not await asyncio.to_thread(self._sign_ins.sync_tokens):
            yield
            return
        async with _across_hosts():
            due: list[str] = []
            try:
                # The run that had the turn before may have refreshed them.
                due = await asyncio.to_thread(self._sign_ins.sync_tokens, may_refresh=True)
                yield
            finally:
                # Even at a stop: a refresh that is cut off loses the sign-in.
                ending = asyncio.create_task(self._end_turn(due))
                try:
                    await asyncio.shield(ending)
                finally:
                    await asyncio.wait([ending])

    async def renew(self) -> None:
        async with self.turn():
            pass

    @asynccontextmanager
    async def kept_fresh(self, process: asyncio.subprocess.Process) -> AsyncIterator[None]:
        """Leave it while OpenCode still runs, so that a refresh can finish."""
        self._process = process
        keeping = asyncio.create_task(self._keep_fresh())
        try:
            yield
        finally:
            keeping.cancel()
            await asyncio.wait([keeping])
            self._requests.put_nowait([])

    async def _keep_fresh(self) -> None:
        while self._sign_ins.has_tokens:
            await asyncio.sleep(SYNC_SECONDS)
            try:
                due = await asyncio.to_thread(self._sign_ins.sync_tokens)
                if due and time.monotonic() - self._tried_at > RETRY_SECONDS:
                    await self.renew()
            except sqlite3.Error as error:
                log.warning("OpenCode's sign-ins could not be brought in step: %s", error)

    async def _end_turn(self, due: list[str]) -> None:
        if due and self._process:
            self._refreshed.clear()
            self._requests.put_nowait(due)
            ends = [asyncio.create_task(it.wait()) for it in (self._refreshed, self._process)]
            await asyncio.wait(ends, timeout=REFRESH_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            for task in ends:
                task.cancel()
            self._tried_at = time.monotonic()
        await asyncio.to_thread(self._sign_ins.sync_tokens)


@asynccontextmanager
async def _across_hosts() -> AsyncIterator[None]:
    file = app_dir() / "opencode-sign-ins.lock"
    while (lock := try_lock(file)) is None:  # noqa: ASYNC110
        await asyncio.sleep(_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        os.close(lock)
