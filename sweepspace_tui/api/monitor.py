"""Keeps a project's summary up to date, and says when something new waits for the user."""

import asyncio
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sweepspace_tui.api import inbox, places
from sweepspace_tui.api.rows import rows
from sweepspace_tui.core.background import CoalescedJob
from sweepspace_tui.core.events import Event, Notice, Progress
from sweepspace_tui.core.summary import LONGEST_TEXT, Summary, SummaryRow, Waiting
from sweepspace_tui.core.text import clipped, one_line
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.terminal.events import PaneChanged
from sweepspace_tui.workspace import ServicesLoaded, Workspace

_GATHER_SECONDS = 0.01
_REST_SECONDS = 0.05
_REST_SECONDS_A_ROW = 0.001
"""An update costs by the row. Resting by the row keeps its share of the host level."""
# A secret is recognised only whole, so more is searched than is kept.
_SEARCHED_CHARACTERS = 5000


@dataclass(frozen=True)
class SummaryChanged(Event):
    pass


@dataclass(frozen=True)
class Arrived(Event):
    """An item is new. This is emitted once for each, whatever restarts follow."""

    item: Waiting
    in_view: bool


@dataclass(frozen=True)
class Dismissed(Event):
    key: str


@dataclass
class MonitorState:
    """The summary and the seen items, which the next host starts from."""

    summary: Summary
    seen: set[str] = field(default_factory=set)
    """The keys of the items that are dismissed, or were news and have been seen."""
    complete: bool = False
    """Some host has listed the tasks and bots. What the first finds is not announced."""


class Monitor:
    def __init__(self, workspace: Workspace, memory: MonitorState | None = None) -> None:
        self.workspace = workspace
        self.memory = memory or MonitorState(Summary(str(workspace.root), running=True))
        self.window_has_focus: Callable[[], bool] = bool
        self.last_input: Callable[[], float] = float
        """When the user last pressed a key or clicked, by `time.monotonic`."""
        self._first, self._closed = memory is None, False
        self._has_services = workspace.loaded is not None
        self._job = CoalescedJob(workspace.background, self._update_soon, "Updating the inbox")
        self._turn = asyncio.Lock()
        self._panes_at_work: set[str] = set()
        self._unsubscribe = workspace.events.subscribe(Event, self._heard)
        self.refresh()

    @property
    def summary(self) -> Summary:
        return self.memory.summary

    def refresh(self) -> None:
        """Call after a change for which there is no event."""
        if not self._closed:
            self._job.wanted()

    def is_in_view(self, item: Waiting) -> bool:
        return self.window_has_focus() and places.is_shown(self.workspace, item)

    def close(self) -> None:
        """Stops updating, so that the next host reports what the stop interrupted."""
        self._unsubscribe()
        self._closed = True

    async def update(self) -> None:
        async with self._turn:
            complete = self._has_services
            items = [_keyed(it) for source in inbox.SOURCES async for it in source(self.workspace)]
            self._take(await rows(self.workspace), items, complete)

    def _heard(self, event: Event) -> None:
        if isinstance(event, ServicesLoaded):
            self._has_services = True
        elif isinstance(event, Dismissed):
            self.memory.seen.add(event.key)
        elif isinstance(event, PaneChanged):
            self._follow_turn(event.id)
        if not isinstance(event, SummaryChanged | Arrived | Progress | Notice):
            self.refresh()

    def _follow_turn(self, pane_id: str) -> None:
        """Announces a turn that ended in view. The inbox omits it, but the user may be away."""
        for pane in (it for it in self.workspace.panes.all() if it.id == pane_id):
            if pane.state == "working" and not pane.loading:
                self._panes_at_work.add(pane.id)
            elif pane.state != "waiting" and pane.id in self._panes_at_work:
                self._panes_at_work.remove(pane.id)
                if pane.state == "idle" and not pane.unseen:
                    title, said = f"{pane.title} is done", pane.reports.message
                    item = Waiting(pane.id, "finished", pane.title, title, said, "pane", news=True)
                    self.workspace.events.emit(Arrived(_keyed(item), in_view=True))

    async def _update_soon(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        if not self._closed:
            await self.update()
            await asyncio.sleep(max(_REST_SECONDS, _REST_SECONDS_A_ROW * len(self.summary.rows)))

    def _take(self, found: list[SummaryRow], items: list[Waiting], complete: bool) -> None:
        memory, before, now = self.memory, self.summary, time.time()
        if not complete:
            later = inbox.NEED_SERVICES
            found = [it for it in found if it.kind not in later]
            found += [it for it in before.rows if it.kind in later]
            items = [it for it in items if it.about not in later]
            items += [it for it in before.waiting if it.about in later]
        known = {item.key: item.since for item in before.waiting}
        current, unknown = {item.key for item in items}, () if complete else inbox.NEED_SERVICES
        seen = {key for key in memory.seen if key in current or key.startswith(unknown)}
        waiting, arrivals = [], []
        for item in (item for item in items if item.key not in seen):
            item = item._replace(since=known.get(item.key, now))
            needs_services = item.about in inbox.NEED_SERVICES
            is_old = item.lasting and (not memory.complete if needs_services else self._first)
            in_view = self.is_in_view(item)
            if item.key not in known and not is_old:
                arrivals.append(Arrived(item, in_view))
            if item.news and (in_view or is_old):
                seen.add(item.key)
            else:
                waiting.append(item)

        ages = {(row.kind, row.id, row.state): row.since for row in before.rows}
        needed = {(item.about, item.id) for item in waiting}
        listed = tuple(
            row._replace(
                name=_brief(row.name),
                message=_brief(row.message),
                since=ages.get((row.kind, row.id, row.state), now),
                waits=row.waits or (row.kind, row.id) in needed,
            )
            for row in found
        )
        summary = before._replace(rows=listed, waiting=tuple(waiting))
        self._first = False
        if (after := MonitorState(summary, seen, memory.complete or complete)) != memory:
            self.memory = after
            self.workspace.events.emit(SummaryChanged())
        for arrival in arrivals:
            self.workspace.events.emit(arrival)


def _keyed(item: Waiting) -> Waiting:
    return item._replace(
        key=f"{item.about} {item.id} {item.kind} {item.key}".strip(),
        who=_brief(item.who),
        title=_brief(item.title),
        detail=_brief(item.detail),
        urgency=int(item.urgency),
    )


def _brief(text: str) -> str:
    return _masked(text[:_SEARCHED_CHARACTERS])


@functools.lru_cache(4096)
def _masked(text: str) -> str:
    return clipped(one_line(mask(text)), LONGEST_TEXT)
