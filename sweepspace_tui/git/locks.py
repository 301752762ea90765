"""Lock files that a git which was killed left behind."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.system.processes import at_work_in
from sweepspace_tui.system.trees import wait_until_gone

_PATIENCE_SECONDS = 5


async def clear_stale(locks: Sequence[Path], folders: Sequence[Path]) -> None:
    """Deletes those of `locks` that are stale. Pass only locks that Sweepspace's git takes.

    One is stale if it outlasts every git that was running in `folders` when it was seen.
    """

    def clear() -> None:
        seen = _stamps(locks)
        if seen and wait_until_gone(at_work_in("git", folders), _PATIENCE_SECONDS):
            for lock, _ in seen & _stamps(locks):
                lock.unlink(missing_ok=True)

    await asyncio.to_thread(clear)


def _stamps(locks: Sequence[Path]) -> set[tuple[Path, int]]:
    found = set()
    for lock in locks:
        with suppress(FileNotFoundError, NotADirectoryError):
            found.add((lock, lock.stat().st_mtime_ns))
    return found
