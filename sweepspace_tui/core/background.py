"""Background tasks with an owner."""

import asyncio
import contextvars
import importlib
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Self, TypeVar

from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.events import Events, Notice

log = logging.getLogger(__name__)
T = TypeVar("T")


class Background:
    """Holds tasks until they end, tells the user of any that fails, and cancels them on close."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._tasks: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def start(self, work: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
        """`name` completes "... failed", such as "Building the map"."""
        # A widget may be the caller, and its context would keep its whole app alive.
        task = asyncio.create_task(work, name=name, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def close(self) -> None:
        await cancel_all(*self._tasks)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, UserError):
            self._events.emit(Notice(str(error), "error"))
        elif error:
            log.error("%s failed", task.get_name(), exc_info=error)
            self._events.emit(Notice(f"{task.get_name()} failed: {in_words(error)}", "error"))


class CoalescedJob:
    """Runs one at a time; however often it is wanted meanwhile, it then runs once more."""

    def __init__(self, background: Background, job: Callable[[], Awaitable[None]], name: str):
        self._background, self._job, self._name = background, job, name
        self._task: asyncio.Task[None] | None = None
        self._again = False

    def wanted(self) -> None:
        self._again = True
        if not self._task or self._task.done():
            self._task = self._background.start(self._run(), self._name)

    async def _run(self) -> None:
        while self._again:
            self._again = False
            await self._job()


async def cancel_all(*tasks: asyncio.Future[Any]) -> None:
    """Returns once they have ended, whatever they raised."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def first_of(*work: Awaitable[Any]) -> None:
    """Runs them side by side until one ends, and then cancels the others."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel_all(*tasks)


async def preload(module: str) -> None:
    """Import a slow module off the event loop, so that a later `import` costs nothing."""
    await asyncio.to_thread(importlib.import_module, module)


def ignore_unheard_failure(task: asyncio.Future[Any]) -> None:
    """A done callback for a task that may be abandoned. Whoever awaits it still gets its error."""
    if not task.cancelled():
        task.exception()
