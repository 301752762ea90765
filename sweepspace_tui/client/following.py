"""Follows the events of one project or of all, across the starts and ends of their hosts."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sweepspace_tui.client.connection import Link
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.gatherer import Gatherer
from sweepspace_tui.client.hosts import connect, find_host
from sweepspace_tui.client.summaries import SummaryReader
from sweepspace_tui.client.tunnel import in_thread
from sweepspace_tui.client.wire import IDLE, Message, read_result
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.summary import Summary

_RETRY_SECONDS = 0.1
_MOST_UNREAD = 1000


def follow_project(root: Path, after: int | None, show: Callable[[Message], None]) -> None:
    """Returns when the project is stopped. If its host ends for lack of work, awaits the next."""
    files, host = HostFiles(root), connect(root)
    while _pass_on(host, after, lambda event: show({**event, "machine": None})) == IDLE:
        while not (found := find_host(files)):
            time.sleep(_RETRY_SECONDS)
        host, after = found, None


def follow_everywhere(warn: Callable[[str], None]) -> Iterator[Message]:
    """Yields the events of every host that runs or starts. It starts none, and never ends."""
    SummaryReader().require_user()
    events: queue.Queue[Message] = queue.Queue(_MOST_UNREAD)
    changed = threading.Event()
    gatherer = Gatherer(changed.set)

    def follow(summary: Summary) -> None:
        origin = {"project": summary.project, "machine": summary.machine}
        with suppress(UserError, OSError):
            host = gatherer.open(summary.machine, summary.project, "watch")
            _pass_on(host, None, lambda event: events.put({**event, **origin}))

    def start_followers() -> None:
        followers: dict[str, threading.Thread] = {}
        problems: set[str] = set()
        while True:
            changed.wait(1)
            changed.clear()
            summaries = gatherer.summaries
            told, problems = problems, {it.problem for it in summaries.values() if it.problem}
            for problem in problems - told:
                warn(problem)
            followers = {place: it for place, it in followers.items() if it.is_alive()}
            for place, summary in summaries.items():
                if summary.running and not summary.problem and place not in followers:
                    followers[place] = in_thread(follow, summary)

    with closing(gatherer):
        gatherer.start()
        in_thread(start_followers)
        while True:
            # With no timeout, Windows would not let Ctrl+C through.
            with suppress(queue.Empty):
                yield events.get(timeout=1)


def _pass_on(host: Link, after: int | None, show: Callable[[Message], None]) -> object:
    """Returns the host's result, once it has sent its last event."""
    with closing(host):
        # As text, since it is past the limit on a request's numbers.
        host.send({"method": "events", "params": {"after": None if after is None else str(after)}})
        while isinstance(frame := host.receive(), dict) and isinstance(frame.get("event"), dict):
            show(frame["event"])
        if frame is None:
            raise UserError("The host ended unexpectedly.")
        return read_result(frame)
