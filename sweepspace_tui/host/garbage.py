"""Keeps the garbage collector's pauses short, by freezing objects that are never freed."""

import asyncio
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_COLLECTIONS_A_FULL_ONE = 100
_ALONE_SECONDS = 1
_MOST_CLOSED_WINDOWS = 4


@contextmanager
def frozen_imports() -> Iterator[None]:
    """Excludes all objects that exist at the block's end from later garbage collections."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class WindowCollector:
    """Frees closed Textual apps, whose reference cycles would pile up over many attaches.

    That takes as long as opening one, so it is done while no window is attached.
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
            self._collect()
        try:
            yield
        finally:
            self._closed += 1
            self._soon = asyncio.get_running_loop().call_later(_ALONE_SECONDS, self._collect)

    def _collect(self) -> None:
        self._closed = 0
        gc.collect()
        # Only after new imports, since a cycle that is frozen is never freed.
        if len(sys.modules) > self._modules:
            self._modules = len(sys.modules)
            gc.freeze()
