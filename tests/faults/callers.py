"""Calls a host that may be killed at any moment. Unlike a command, a call never starts one."""

import contextlib
import threading

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import find_host
from sweepspace_tui.client.remote import Remote
from sweepspace_tui.core.errors import UserError


class Killed(Exception):
    pass


class Caller:
    def __init__(self, project):
        self._project = project
        # Connecting changes the current folder for a moment.
        self._connecting = threading.Lock()

    def __call__(self, method, /, **params):
        with contextlib.closing(self._open()) as connection:
            try:
                return connection.call(method, **params)
            except UserError as error:
                if "ended before it answered" in str(error):
                    raise Killed from None
                raise

    def _open(self):
        with self._connecting:
            if connection := find_host(HostFiles(self._project)):
                return connection
        raise Killed


class CallerOverSsh(Caller):
    """Reaches the project as a window on another machine does."""

    _remote = None

    def connect(self):
        self._remote, updates = Remote.connect("box", "box")

        def follow():
            with contextlib.suppress(UserError):
                for _ in updates:
                    pass

        threading.Thread(target=follow, daemon=True).start()

    def drop(self):
        self._remote.close()

    def _open(self):
        try:
            return self._remote.open(str(self._project), "watch")
        except UserError:
            raise Killed from None
