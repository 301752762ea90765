"""Follows every project on every machine, in threads, for as long as the client runs."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.client.connection import Link
from sweepspace_tui.client.hosts import Environment, Purpose, reach
from sweepspace_tui.client.machines import read_machines
from sweepspace_tui.client.summaries import SummaryReader
from sweepspace_tui.client.tunnel import in_thread
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.summary import Summaries, Summary

if TYPE_CHECKING:
    from sweepspace_tui.client.remote import Remote

_MACHINES_SECONDS = 2
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1, 30
_REFUSED_RETRY_SECONDS = 120
"""Servers ban an address that fails to sign in often."""
_FILE = "machines.json"


class Gatherer:
    def __init__(self, on_change: Callable[[], None]) -> None:
        """`on_change` is called from any thread."""
        self._on_change = on_change
        self._by_source: dict[str | None, Summaries] = {}
        self._remotes: dict[str, Remote] = {}
        self._removed: dict[tuple[str, str], threading.Event] = {}
        self._closed = False

    def start(self) -> None:
        in_thread(self._follow_this_machine)
        in_thread(self._follow_machines)

    def close(self) -> None:
        self._closed = True
        for removed in list(self._removed.values()):
            removed.set()
        for remote in list(self._remotes.values()):
            remote.close()

    @property
    def summaries(self) -> Summaries:
        sources = list(self._by_source.values())
        return {place: summary for source in sources for place, summary in source.items()}

    def open(
        self,
        machine: str | None,
        project: str,
        purpose: Purpose,
        environment: Environment = os.environ.copy,
    ) -> Link:
        """`environment` is for a host that has to be started on this machine."""
        if machine is None:
            return reach(Path(project), purpose, environment)
        if remote := self._remotes.get(machine):
            return remote.open(project, purpose)
        raise UserError(f"{machine} is not connected. Sweepspace keeps trying.")

    def _set(self, source: str | None, summaries: Summaries) -> None:
        if summaries != self._by_source.get(source, {}):
            self._by_source[source] = summaries
            self._on_change()

    def _set_problem(self, source: str, machine: str, problem: str) -> None:
        """Keeps what was last known, marked as stale."""
        known = [*self._by_source.get(source, {}).values(), Summary(machine=machine)]
        self._set(source, {it.place: it._replace(problem=problem) for it in known})

    def _follow_this_machine(self) -> None:
        for summaries in SummaryReader().watch():
            self._set(None, summaries)

    def _follow_machines(self) -> None:
        while not self._closed:
            try:
                wanted = set(read_machines().items())
            except (UserError, OSError) as error:
                self._set_problem("", _FILE, in_words(error))
            else:
                self._set("", {})
                for gone in self._removed.keys() - wanted:
                    self._removed.pop(gone).set()
                    if remote := self._remotes.pop(gone[0], None):
                        remote.close()
                for new in wanted - self._removed.keys():
                    self._removed[new] = threading.Event()
                    in_thread(self._follow_machine, *new, self._removed[new])
            time.sleep(_MACHINES_SECONDS)

    def _follow_machine(self, name: str, destination: str, removed: threading.Event) -> None:
        from sweepspace_tui.client.remote import Remote, SignInRefused

        source, pause = f"{name} {destination}", _FIRST_RETRY_SECONDS
        while not removed.is_set():
            try:
                remote, updates = Remote.connect(name, destination)
                if removed.is_set():
                    remote.close()
                    break
                self._remotes[name], pause = remote, _FIRST_RETRY_SECONDS
                for summaries in updates:
                    self._set(source, summaries)
            except (UserError, OSError) as error:
                if not removed.is_set():
                    self._remotes.pop(name, None)
                    self._set_problem(source, name, in_words(error))
                removed.wait(_REFUSED_RETRY_SECONDS if isinstance(error, SignInRefused) else pause)
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
        self._set(source, {})
