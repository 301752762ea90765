"""Keeps the garbage collector's pauses short, by hiding from it what lives for ever."""

import asyncio
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_COLLECTIONS_A_FULL_ONE = 100
_ALONE_SECONDS = 1
_MOST_CLOSED_WINDOWS = 4


@contextmanager
def imports_kept_for_good() -> Iterator[None]:
    """What imports make lives for ever, so no collection, now or later, need search it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Sweeper:
    """An app is a web of cycles, which would pile up over many attaches.

    Freeing one takes as long as opening one, so that waits for a moment with no window.
    """

    def __init__(self) -> None:
        self._modules = self._closed = 0
        self._soon: asyncio.TimerHandle | None = None
        # Opening a few views would otherwise search all objects several times, for 50 ms each.
        gc.set_threshold(*gc.get_threshold()[:2], _YOUNG_COLLECTIONS_A_FULL_ONE)

    @contextmanager
    def window(self) -> Iterator[None]:
        if self._soon:
            self._soon.cancel()
        if self._closed >= _MOST_CLOSED_WINDOWS:
            self._sweep()
        try:
            yield
        finally:
            self._closed += 1
            self._soon = asyncio.get_running_loop().call_later(_ALONE_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._closed = 0
        gc.collect()
        # Only after new imports, since a cycle that is frozen is never freed.
        if len(sys.modules) > self._modules:
            self._modules = len(sys.modules)
            gc.freeze()
