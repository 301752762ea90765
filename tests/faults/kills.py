"""Kills a busy host again and again. A subclass says what it does, and what must survive.

The seed fixes what each kill waits for, how long after that it comes, and what it hits. Where in
the host's code it lands still depends on the machine.
"""

import random
import shutil
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import connect, wait_until_stopped
from sweepspace_tui.system.marks import is_users
from sweepspace_tui.system.paths import app_dir, project_dir
from sweepspace_tui.system.trees import is_alive, wait_until_gone
from tests.faults.callers import Killed
from tests.support.projects import until

PATIENCE_SECONDS = 240


class Kills:
    AIMS = {}
    """What a kill waits for, and the most seconds that it then lets pass."""

    def __init__(self, project, seed):
        self.tally = Counter()
        self._project, self._chance = project, random.Random(seed)

    def run(self, kills, among=None):
        among, aims = list(among or self.AIMS), []
        self._set_up()
        for _ in range(kills):
            aims = aims or self._chance.sample(among, len(among))
            aim = aims.pop()
            # As Windows ends a host's job, or the machine loses power.
            everything = self._chance.random() < 0.3
            self._kill(aim, self._chance.uniform(0, self.AIMS[aim]), everything)
            self._check_remains(everything)
            self._check_restart()
            self.tally.update(["kills", f"aimed at: {aim}", *["of every process"] * everything])
        self._finish()
        return self.tally

    def _keep_busy(self, aim, killed):
        """Returns functions to run until the host is killed, and one that says it is time."""
        raise NotImplementedError

    def _wait(self, delay):
        time.sleep(delay)

    def _kill(self, aim, delay, everything):
        with closing(connect(self._project)) as connection:
            host = psutil.Process(connection.host.pid)
        jobs, is_time = self._keep_busy(aim, killed := threading.Event())
        with ThreadPoolExecutor() as pool:
            doing = list(map(pool.submit, jobs))
            try:
                until(lambda: is_time() or any(it.done() for it in doing), PATIENCE_SECONDS)
                self._wait(delay)
                host.suspend()
                for process in [*host.children(recursive=True)] * everything:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            finally:
                host.kill()
                killed.set()
        for each in doing:
            with suppress(Killed):
                each.result()
        assert wait_until_stopped(HostFiles(self._project), host.pid)

    def _check_remains(self, everything):
        left = list(_started_by_hosts())
        # The user's shell ends by itself, as its terminal has gone.
        wait_until_gone([it for it in left if is_users(it.pid)], 60)
        assert wait_until_gone(left, 0), [it.cmdline() for it in left if is_alive(it)]
        for database in (app_dir() / "shared.db", project_dir(self._project) / "project.db"):
            assert _integrity(database) == "ok"
        assert not list(app_dir().rglob("*.damaged-*"))


def _started_by_hosts():
    """All that has this home, but for the test's own ssh and what serves it."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_link = " ".join(process.cmdline()).endswith("machine serve")
            is_ours = process.environ().get("HOME") == str(Path.home())
            if is_ours and not is_link and process != psutil.Process():
                yield process


def _integrity(database):
    """Of a copy, so that it is the next host that meets the file as the last one left it."""
    with tempfile.TemporaryDirectory() as folder:
        for file in database.parent.glob(f"{database.name}*"):
            shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder, database.name))) as copy:
            return copy.execute("PRAGMA integrity_check").fetchone()[0]
