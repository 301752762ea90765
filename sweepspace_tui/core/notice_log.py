"""Keeps notices and progress for a window that attaches later."""

from collections import deque
from collections.abc import Iterator

from sweepspace_tui.core.events import Events, Notice, Progress

KEPT_NOTICES = 5
KEPT_SHOWN = 50


class NoticeLog:
    def __init__(self, events: Events) -> None:
        self.progress: dict[str, Progress] = {}
        self.shown: deque[tuple[float, Notice]] = deque(maxlen=KEPT_SHOWN)
        """What windows have shown, and when, for reading again."""
        self._unread: deque[Notice] = deque(maxlen=KEPT_NOTICES)
        events.subscribe(Progress, self._track)
        events.subscribe(Notice, self._keep)

    def take_notices(self) -> Iterator[Notice]:
        while self._unread:
            yield self._unread.popleft()

    def _keep(self, notice: Notice) -> None:
        if notice not in self._unread:
            self._unread.append(notice)

    def _track(self, progress: Progress) -> None:
        if progress.finished:
            self.progress.pop(progress.key, None)
        else:
            self.progress[progress.key] = progress
