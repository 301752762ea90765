"""Keeps the machine from going to sleep by itself."""

import asyncio
import threading


async def keep_awake() -> None:
    """Lasts until it is cancelled."""
    release = threading.Event()
    try:
        await asyncio.to_thread(_hold, release)
    finally:
        release.set()


async def can_keep_awake() -> bool:
    release = threading.Event()
    release.set()
    return await asyncio.to_thread(_hold, release)


def _hold(release: threading.Event) -> bool:
    """wakepy blocks, and must be left on the thread that entered it."""
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        if active := bool(mode.active):
            release.wait()
    return active
