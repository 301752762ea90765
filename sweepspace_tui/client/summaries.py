"""Reads the summaries that this machine's hosts write. It starts no host, and keeps none alive."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from sweepspace_tui.client.files import summaries_dir
from sweepspace_tui.client.wire import NOT_FOR_AGENTS, NotAnswering
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.summary import Summaries, Summary, read_summary
from sweepspace_tui.system.locks import is_locked
from sweepspace_tui.system.marks import AGENT_MARK

MOST_RECENT = 8
_GLANCE_SECONDS = 0.05
_SCAN_SECONDS = 2.0
"""A host that is killed changes no file, so its end shows only at the next scan."""
_COARSE_SECONDS = 0.1
_CHECK_SECONDS = 2.0
_NO_SUCH_PARAMETER = {"caller_only": True}
"""A host of any version checks the caller first, and then refuses this without doing the work."""


class SummaryReader:
    def __init__(self) -> None:
        self._folder = summaries_dir()
        self._parsed: dict[str, tuple[object, Summary]] = {}

    def read(self) -> Summaries:
        """Returns the projects that run or have something waiting, and the most recent others."""
        found = []
        with suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            for entry in (entry for entry in entries if entry.name.endswith(".json")):
                try:
                    summary = self._parse(entry)
                except ValueError:
                    continue
                except OSError:
                    # Windows refuses a file while it is being replaced.
                    if entry.name not in self._parsed:
                        continue
                    summary = self._parsed[entry.name][1]
                if summary.running and is_locked(self._folder.parent / entry.name[:-5] / "lock"):
                    found.append(summary)
                elif os.path.isdir(summary.project):
                    found.append(summary.stopped())
        found.sort(key=lambda it: (it.running, it.updated))
        resting = [it for it in found if not (it.running or it.waiting)]
        dropped = set(resting[:-MOST_RECENT])
        return {it.place: it for it in found if it.running or it not in dropped}

    def watch(self) -> Iterator[Summaries]:
        """Yields the summaries now, and then whenever they change."""
        last, stamp, scanned = None, -1.0, 0.0
        while True:
            before, stamp = stamp, self._stamp()
            # Two changes can share one time on the folder, so it is read until that has passed.
            unsettled = scanned - _COARSE_SECONDS < stamp <= time.time()
            if stamp != before or unsettled or not 0 <= time.time() - scanned < _SCAN_SECONDS:
                scanned = time.time()
                if (now := self.read()) != last:
                    yield (last := now)
            time.sleep(_GLANCE_SECONDS)

    def require_user(self) -> None:
        """Refuses an agent or a bot. Any running host can tell one by its ancestors."""
        if AGENT_MARK in os.environ:
            raise UserError(NOT_FOR_AGENTS)
        for file in self._folder.parent.glob("*/address"):
            if is_locked(file.with_name("lock")):
                from sweepspace_tui.client.connection import Connection

                with (
                    suppress(OSError, NotAnswering),
                    closing(Connection(file.read_text("utf-8"), _CHECK_SECONDS)) as host,
                ):
                    host.send({"method": "project.status", "params": _NO_SUCH_PARAMETER})
                    if host.receive(_CHECK_SECONDS) == {"error": NOT_FOR_AGENTS}:
                        raise UserError(NOT_FOR_AGENTS)
                    return

    def _stamp(self) -> float:
        try:
            return os.stat(self._folder).st_mtime
        except OSError:
            return 0.0

    def _parse(self, entry: os.DirEntry[str]) -> Summary:
        status = os.stat(entry)
        version = (status.st_mtime_ns, status.st_size, status.st_ino)
        if entry.name not in self._parsed or self._parsed[entry.name][0] != version:
            with open(entry, "rb") as file:
                self._parsed[entry.name] = version, read_summary(json.loads(file.read()))
        return self._parsed[entry.name][1]
