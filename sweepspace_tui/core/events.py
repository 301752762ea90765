"""The event bus, and the events that every package may emit."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

log = logging.getLogger(__name__)


class Event:
    """Each package defines its own events as frozen dataclasses of this type."""


@dataclass(frozen=True)
class Progress(Event):
    """Background work, shown at the bottom of the window until it is `finished`."""

    key: str
    label: str
    done: int = 0
    total: int | None = None
    finished: bool = False


@dataclass(frozen=True)
class Notice(Event):
    """Something to tell the user. It is kept for the next window if none is attached."""

    text: str
    severity: Literal["information", "warning", "error"] = "information"


@dataclass(frozen=True)
class Attention(Event):
    """Something waits for the user, who may be looking at another window."""

    text: str


E = TypeVar("E", bound=Event)


class Events:
    """Calls listeners at once, on the event loop's thread."""

    def __init__(self) -> None:
        self._listeners: dict[object, tuple[type[Event], Callable[[Any], object]]] = {}

    def subscribe(self, kind: type[E], listener: Callable[[E], object]) -> Callable[[], object]:
        """Returns the function that ends the subscription."""
        handle = object()
        self._listeners[handle] = (kind, listener)
        return lambda: self._listeners.pop(handle, None)

    @contextmanager
    def listening(self, kind: type[E], listener: Callable[[E], object]) -> Iterator[None]:
        unsubscribe = self.subscribe(kind, listener)
        try:
            yield
        finally:
            unsubscribe()

    @contextmanager
    def progress(self, key: str, label: str) -> Iterator[None]:
        """Shows `label` at the bottom of the window for as long as the block runs."""
        self.emit(Progress(key, label))
        try:
            yield
        finally:
            self.emit(Progress(key, label, finished=True))

    async def until(self, kind: type[Event], holds: Callable[[], object]) -> None:
        """Returns once `holds()` is true. It is tried at once, and after each such event."""
        changed = asyncio.Event()
        with self.listening(kind, lambda _: changed.set()):
            while not holds():
                await changed.wait()
                changed.clear()

    def emit(self, event: Event) -> None:
        for kind, listener in list(self._listeners.values()):
            if isinstance(event, kind):
                try:
                    listener(event)
                except Exception:
                    # A faulty widget must not stop the work that it watches.
                    log.exception("A listener failed on %s", type(event).__name__)
