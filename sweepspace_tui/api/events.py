"""The event stream: what callers outside the host may learn of its in-process events."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from sweepspace_tui.api import status
from sweepspace_tui.api.monitor import Arrived
from sweepspace_tui.api.status import ItemStatus, ProjectStatus
from sweepspace_tui.core.events import Attention, Notice
from sweepspace_tui.plugins.screens import ScreenChanged
from sweepspace_tui.policy.asks import CardsChanged
from sweepspace_tui.terminal.events import LayoutChanged, PaneChanged, PaneClosed
from sweepspace_tui.work.bots.library import BotsChanged
from sweepspace_tui.work.crew.tasks import TaskChanged
from sweepspace_tui.workspace import ServicesLoaded, Workspace

BUFFERED_EVENTS = 1000

EventType = Literal["resync", "pane", "card", "task", "bot", "notice", "attention", "inbox"]


@dataclass(frozen=True)
class InboxItem:
    id: str | int
    kind: str
    who: str
    text: str


EventData = ProjectStatus | ItemStatus | Notice | Attention | InboxItem


@dataclass(frozen=True)
class Envelope:
    seq: int
    project: str
    type: EventType
    data: EventData


class EventStream:
    """Publishes only what is subscribed to here. Screens and the clipboard never are."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._buffer: deque[Envelope] = deque(maxlen=BUFFERED_EVENTS)
        # Counting from the time makes an earlier host's numbers too old to resume from.
        self._seq = time.time_ns() // 1000
        self._changed = asyncio.Event()
        self._closed = False
        self._published: dict[EventType, dict[str | int, ItemStatus]] = {}
        self._follows_tasks = False
        self._resync()

        events = workspace.events
        for kind in (PaneChanged, PaneClosed, LayoutChanged):
            events.subscribe(kind, lambda _: self._compare("pane", status.panes(workspace)))
        for cause in (CardsChanged, BotsChanged, ScreenChanged):
            events.subscribe(cause, lambda _: self._compare_cards_and_bots())
        events.subscribe(ServicesLoaded, lambda _: self._resync())
        events.subscribe(TaskChanged, self._task_changed)
        events.subscribe(Notice, lambda notice: self._publish("notice", notice))
        events.subscribe(Attention, lambda attention: self._publish("attention", attention))
        events.subscribe(Arrived, self._arrived)

    async def follow(self, after: int | None) -> AsyncIterator[Envelope]:
        """Yields the events that follow number `after`, until `close`.

        A reader with no number, or one that is behind the buffer, gets a `resync` in their place.
        """
        while True:
            if after is None or not 0 <= (behind := self._seq - after) <= len(self._buffer):
                after = self._seq
                yield self._envelope("resync", status.project_status(self._workspace))
            elif behind:
                after += 1
                yield self._buffer[-behind]
            elif self._closed:
                return
            else:
                self._changed.clear()
                await self._changed.wait()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    def _resync(self) -> None:
        now = status.project_status(self._workspace)
        self._published = {
            "pane": {it.id: it for it in now.panes},
            "card": {it.id: it for it in now.cards},
            "task": {it.id: it for it in now.tasks or ()},
            "bot": {it.id: it for it in now.bots or ()},
        }
        self._follows_tasks = now.tasks is not None
        self._publish("resync", now)

    def _arrived(self, event: Arrived) -> None:
        item = event.item
        self._publish("inbox", InboxItem(item.id, item.kind, item.who, item.title))

    def _compare_cards_and_bots(self) -> None:
        self._compare("card", status.cards(self._workspace))
        self._compare("bot", status.bots(self._workspace))

    def _compare(self, kind: EventType, items: Iterable[ItemStatus]) -> None:
        now = {item.id: item for item in items}
        for item_id in self._published[kind] | now:
            self._update(kind, item_id, now.get(item_id))

    def _task_changed(self, event: TaskChanged) -> None:
        # Loading the Board emits this for stored tasks, which are no news.
        if self._follows_tasks and (services := self._workspace.loaded):
            task = services.crew.board.find(event.task_id)
            shown = status.task_status(task) if task and not task.archived else None
            self._update("task", event.task_id, shown)

    def _update(self, kind: EventType, item_id: str | int, now: ItemStatus | None) -> None:
        published = self._published[kind]
        if now and now != published.get(item_id):
            published[item_id] = now
            self._publish(kind, now)
        elif not now and item_id in published:
            self._publish(kind, replace(published.pop(item_id), state="gone"))

    def _publish(self, kind: EventType, data: EventData) -> None:
        self._seq += 1
        self._buffer.append(self._envelope(kind, data))
        self._changed.set()

    def _envelope(self, kind: EventType, data: EventData) -> Envelope:
        return Envelope(self._seq, str(self._workspace.root), kind, data)
