"""Drives the real `sweepspace`: its commands, and its window through a pty or pipes."""

import contextlib
import json
import os
import queue
import select
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from sweepspace_tui.client.hosts import hosts_of, stop_host
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.paths import find_project
from sweepspace_tui.terminal.emulator import Emulator
from tests.support.projects import pause_after
from tests.support.sealing import WINDOWS

SWEEPSPACE = [sys.executable, "-P", "-m", "sweepspace_tui"]
PREFIX, ENTER, ESCAPE, TAB = "\x1c", "\r", "\x1b", "\t"
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"

_FRAME_SECONDS = 10
"""Only a window that was killed while it drew leaves a frame open for so long."""

# Makes the pty the child's controlling terminal, so that it gets SIGWINCH and SIGHUP.
_LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class _Pty:
    def __init__(self, folder, size, arguments):
        self._pty, far_end = os.openpty()
        self.resize(size)
        self.process = subprocess.Popen(
            [sys.executable, "-c", _LOGIN, *SWEEPSPACE, *arguments], cwd=folder, stdin=far_end
        )
        os.close(far_end)

    def read(self, seconds):
        if self._pty is None or not select.select([self._pty], [], [], seconds)[0]:
            return b""
        try:
            return os.read(self._pty, 65536)
        except OSError:
            time.sleep(seconds)
            return b""

    def write(self, data):
        return os.write(self._pty, data)

    def resize(self, size):
        import termios

        termios.tcsetwinsize(self._pty, size[::-1])

    def close(self):
        if self._pty is not None:
            os.close(self._pty)
            self._pty = None


class _Pipes:
    """On Windows. `test_windows_console.py` covers the console, which this leaves out."""

    def __init__(self, folder, size, arguments):
        self.process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).parent / "standins/piped_client.py", *arguments],
            cwd=folder,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.resize(size)
        self._arrived = queue.SimpleQueue()
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self):
        while data := self.process.stdout.read(65536):
            self._arrived.put(data)

    def _send(self, message):
        with contextlib.suppress(OSError, ValueError):  # The client has ended.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def read(self, seconds):
        try:
            return self._arrived.get(timeout=seconds)
        except queue.Empty:
            return b""

    def write(self, data):
        self._send(data.hex())
        return len(data)

    def resize(self, size):
        self._send(size)

    def close(self):
        self.process.stdin.close()


class Window:
    """The user's terminal, with `sweepspace` running in it."""

    def __init__(self, folder, size, arguments):
        self._emulator = Emulator(size, self._send, lambda text: None)
        self._unsent = b""
        self._line = (_Pipes if WINDOWS else _Pty)(folder, size, arguments)
        self.process = self._line.process
        self.output = b""

    @property
    def text(self):
        """The screen after a whole frame. Half of one mixes the old screen with the new."""
        self.read(0)
        deadline = time.monotonic() + _FRAME_SECONDS
        while self._emulator.mid_update and time.monotonic() < deadline:
            self._take(self._line.read(0.02))
        return self._emulator.text().replace("\xa0", " ")

    def read(self, seconds):
        """Take in what has arrived, waiting up to `seconds` for the first of it."""
        for _ in range(100):
            if not (data := self._line.read(seconds)):
                return
            self._take(data)
            seconds = 0

    def _take(self, data):
        self.output += data
        self._emulator.feed(data)

    def press(self, *keys):
        for key in keys:
            data = key.encode() if isinstance(key, str) else key
            if key == ESCAPE:
                # As the kitty protocol spells it, it cannot join the next key as Alt.
                data = b"\x1b[27u"
            self._send(data)

    def _send(self, data):
        """An answer waits its turn, or it could land inside a character or a sequence."""
        busy = bool(self._unsent)
        self._unsent += data
        while self._unsent and not busy:
            self._unsent = self._unsent[self._line.write(self._unsent[:1024]) :]
            if self._unsent:
                self.read(0)

    def spot(self, text):
        """Column and row, from 1. As a person does, it aims only at what has come to rest."""
        last = None
        while True:
            self.sees(text)
            before, found, _ = self.text.partition(text)
            rows = before.split("\n")
            if (place := (len(rows[-1]) + 1, len(rows))) == last and found:
                return place
            last = place
            time.sleep(0.1)

    def click(self, text, button=0):
        x, y = self.spot(text)
        self.press(f"\x1b[<{button};{x};{y}M\x1b[<{button};{x};{y}m")

    def until(self, condition, what="", seconds=60):
        deadline = time.monotonic() + seconds
        while (began := time.monotonic()) and not condition():
            assert time.monotonic() < deadline, f"never saw {what} in:\n{self.text}"
            self.read(pause_after(began))

    def sees(self, *texts, seconds=60):
        def shows_all():
            screen = self.text
            return all(text in screen for text in texts)

        self.until(shows_all, repr(texts), seconds)

    def stops_seeing(self, text):
        self.until(lambda: text not in self.text, f"the end of {text!r}")

    def resize(self, columns, rows):
        self._emulator.resize((columns, rows))
        self._line.resize((columns, rows))

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None, "the client end")
        return self.process.returncode

    def hang_up(self):
        """As when an SSH link drops."""
        self._line.close()
        self.process.wait(60)


class Sweepspace:
    def __init__(self):
        self.windows = []
        self.folders = set()

    def open(self, folder, size=(80, 24), arguments=()):
        self.folders.add(folder)
        self.windows.append(Window(folder, size, arguments))
        return self.windows[-1]

    def run(self, folder, *arguments, status=0, stdin=""):
        """Returns the finished process, having checked its exit status."""
        self.folders.add(folder)
        done = subprocess.run(
            [*SWEEPSPACE, *map(str, arguments)],
            cwd=folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, folder, *arguments):
        return json.loads(self.run(folder, *arguments, "--json").stdout)


@pytest.fixture
def sweepspace(home):
    """Stops every host afterwards. A traceback in a host's log fails the test."""
    driver = Sweepspace()
    yield driver
    for window in driver.windows:
        window.process.kill()
        window.hang_up()
    # On Windows the host reads a caller's variables as they are now, and a test may have set this.
    os.environ.pop(AGENT_MARK, None)
    logs = ""
    for root in {find_project(folder) for folder in driver.folders}:
        for files in hosts_of(root):
            stop_host(files)
            logs += "".join(
                log.read_text("utf-8") for log in (files.log, files.crash_log) if log.exists()
            )
    assert "Traceback" not in logs, logs
