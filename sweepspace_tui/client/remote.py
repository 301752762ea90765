"""A link to another machine, through the user's own `ssh`. Nothing that it sends is trusted."""

import contextlib
import itertools
import os
import queue
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from typing import Any

from sweepspace_tui import __version__
from sweepspace_tui.client import wire
from sweepspace_tui.client.connection import Link
from sweepspace_tui.client.hosts import START_SECONDS, Purpose
from sweepspace_tui.client.tunnel import START, Tunnel, in_thread
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.summary import Summaries, Summary, read_summary
from sweepspace_tui.core.text import one_line
from sweepspace_tui.system.programs import find_program

MOST_PROJECTS = 500
MOST_LINES = 3000
"""Rows and inbox items of all its projects together."""
ANSWER_SECONDS = 20
_CHUNK_BYTES = 256 * 1024
_MOST_UNREAD_FRAMES = 1000
_LONGEST_REMARK = 2000

# A prompt would be lost under the window, and the config's forwardings would open ports.
# As a master, it would carry the user's own sessions to that machine, and end them when it ends.
_OPTIONS = (
    "BatchMode=yes", "ClearAllForwardings=yes", "RemoteCommand=none", "ConnectTimeout=10",
    "ServerAliveInterval=5", "ServerAliveCountMax=3", "ControlMaster=no",
)  # fmt: skip
# ssh starts in the home folder, and without the login scripts that put uv's programs on PATH.
_PROGRAMS = ("sweepspace", ".local/bin/sweepspace")
_NOT_FOUND = re.compile(r"not found|No such file|not recognized|Unknown command", re.IGNORECASE)


class NotInstalled(UserError):
    pass


class SignInRefused(UserError):
    pass


class Remote:
    """One run of `ssh`. It ends with `close`, or when this process ends and so closes its input."""

    def __init__(self, name: str, destination: str, program: str) -> None:
        self.name, self._destination = name, destination
        if not (ssh := find_program("ssh")):
            raise UserError("ssh was not found. Install OpenSSH's client.")
        options = [word for option in _OPTIONS for word in ("-o", option)]
        self._process = process = subprocess.Popen(
            [*ssh, "-T", *options, "--", destination, f"{program} machine serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # With no terminal, a jump host cannot prompt either.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdin and process.stdout
        self._output = process.stdout
        self._tunnel = Tunnel(self._read, process.stdin)
        self._said = b""
        self._listener = in_thread(self._listen)
        self._numbers = itertools.count(1)
        self._links: dict[int, RemoteLink] = {}
        self._closed = self._too_slow = False

    @classmethod
    def connect(cls, name: str, destination: str) -> tuple["Remote", Iterator[Summaries]]:
        """Returns the link, and the machine's summaries now and after each change.

        Its connections work while those are being read. They end with a `UserError`.
        """
        for program in _PROGRAMS:
            remote = cls(name, destination, program)
            updates = remote._updates()
            with contextlib.suppress(NotInstalled):
                return remote, itertools.chain([next(updates)], updates)
        raise UserError(
            f"Sweepspace was not found on {name}. Install it there, so that "
            f"`ssh {destination} sweepspace --version` works."
        )

    def open(self, project: str, purpose: Purpose) -> Link:
        number = next(self._numbers)
        link = self._links[number] = RemoteLink(self, number)
        self._tunnel.send(0, {"open": number, "project": project, "purpose": purpose})
        greeting = None if self._closed else link.receive(START_SECONDS)
        if isinstance(greeting, dict) and "pid" in greeting:
            link.host = wire.Greeting("", 0)
            return link
        link.close()
        why = greeting.get("error") if isinstance(greeting, dict) else "The link has dropped."
        raise UserError(f"{self.name}: {one_line(str(why)[:_LONGEST_REMARK])}")

    def close(self) -> None:
        self._closed = True
        self._process.kill()
        self._process.wait()
        for link in list(self._links.values()):
            link.deliver(None)

    def send(self, number: int, frame: wire.Frame | None) -> None:
        if frame is None:
            self._links.pop(number, None)
        self._tunnel.send(number, frame)

    def _read(self) -> bytes:
        return os.read(self._output.fileno(), _CHUNK_BYTES)

    def _listen(self) -> None:
        errors = self._process.stderr
        while errors and (data := os.read(errors.fileno(), _CHUNK_BYTES)):
            self._said = (self._said + data)[-_LONGEST_REMARK:]

    def _give_up(self) -> None:
        self._too_slow = True
        self._process.kill()

    def _updates(self) -> Iterator[Summaries]:
        timer = threading.Timer(ANSWER_SECONDS, self._give_up)
        timer.daemon = True
        timer.start()
        summaries: Summaries = {}
        lag, greeted = 0.0, False
        try:
            for number, frame in self._tunnel.frames(self._after_start()):
                if link := self._links.get(number):
                    link.deliver(frame)
                elif number == 0 and isinstance(frame, dict):
                    if not greeted:
                        lag, greeted = self._check_greeting(frame), True
                        continue
                    timer.cancel()
                    summaries = self._changed(summaries, frame["summaries"], lag)
                    yield summaries
            raise self._why_it_ended(greeted)
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ):
            raise UserError(f"What {self.name} sent is not from Sweepspace.") from None
        finally:
            timer.cancel()
            self.close()

    def _after_start(self) -> bytes:
        data = b""
        while START not in data and (more := self._read()):
            data = data[-len(START) :] + more
        return data.partition(START)[2]

    def _check_greeting(self, greeting: wire.Message) -> float:
        """Returns how far that machine's clock is behind ours."""
        if greeting["version"] != __version__:
            raise UserError(
                f"{self.name} has Sweepspace {one_line(str(greeting['version'])[:40])}, and this "
                f"is {__version__}. Install the same version on both."
            )
        return float(round(time.time() - greeting["now"]))

    def _changed(self, before: Summaries, changes: dict[str, Any], lag: float) -> Summaries:
        """Whatever the machine claims, each project is its own."""
        changed = {f"{self.name}{place}" for place in changes}
        after = {place: summary for place, summary in before.items() if place not in changed}
        for value in itertools.islice(filter(None, changes.values()), MOST_PROJECTS - len(after)):
            summary = self._as_its_own(read_summary(value), lag)
            after[summary.place] = summary
        return _within_limit(after)

    def _as_its_own(self, summary: Summary, lag: float) -> Summary:
        return summary._replace(
            machine=self.name,
            problem="",
            rows=tuple(it._replace(since=it.since + lag) for it in summary.rows),
            waiting=tuple(it._replace(since=it.since + lag) for it in summary.waiting),
        )

    def _why_it_ended(self, greeted: bool) -> UserError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._listener.join(0.5)
        said, code = self._said.decode(errors="replace").strip(), self._process.returncode
        name, ssh = self.name, f"`ssh {self._destination}`"
        if greeted:
            return UserError(f"The link to {name} has dropped.")
        if self._too_slow:
            return UserError(f"{name} did not answer in {ANSWER_SECONDS} seconds.")
        if code == 255 and "Permission denied (" in said:
            return SignInRefused(
                f"{name} wants a password, or a key that ssh does not have. Use `ssh-copy-id` "
                f"or `ssh-add`, so that {ssh} asks nothing."
            )
        if code == 255 and "Host key verification failed" in said:
            return UserError(f"ssh does not trust the key of {name}. Run {ssh} once, to check it.")
        if code != 255 and _NOT_FOUND.search(said):
            return NotInstalled()
        if "neither a folder nor a command" in said:
            return UserError(f"{name} has an older version of Sweepspace. Upgrade it there.")
        last_line = one_line(said.rpartition("\n")[2]) or f"ssh exited with status {code}."
        return UserError(f"{name} cannot be reached: {last_line}")


def _within_limit(summaries: Summaries) -> Summaries:
    """Leaves out the lines past the limit. Rows go before anything that waits for the user."""
    room, cut = MOST_LINES, {}
    for place, summary in sorted(summaries.items()):
        cut[place] = summary._replace(waiting=summary.waiting[:room])
        room -= len(cut[place].waiting)
    for place, summary in cut.items():
        cut[place] = summary._replace(rows=summary.rows[:room])
        room -= len(cut[place].rows)
    return cut


class RemoteLink(Link):
    def __init__(self, remote: Remote, number: int) -> None:
        self._remote, self._number = remote, number
        self._frames: queue.Queue[wire.Frame | None] = queue.Queue(_MOST_UNREAD_FRAMES)
        self._closed = False

    def deliver(self, frame: wire.Frame | None) -> None:
        """Waits while the reader is far behind, so that a flood cannot fill the memory."""
        while not self._closed:
            with contextlib.suppress(queue.Full):
                return self._frames.put(frame, timeout=0.1)
        return None

    def send(self, frame: wire.Frame) -> None:
        if not self._closed:
            self._remote.send(self._number, frame)

    def receive(self, timeout: float | None = None) -> wire.Frame | None:
        try:
            return self._frames.get(timeout=timeout)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._closed = True
        self._remote.send(self._number, None)
