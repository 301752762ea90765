"""Attaches a terminal: puts it in raw mode, then lends it to the host or relays its bytes.

The client outlives each project's window. It gathers every project's summary for the host that
draws, and makes that host's calls to the others.
"""

import contextlib
import os
import threading
import time
from pathlib import Path
from typing import NamedTuple

from sweepspace_tui.client.connection import Link
from sweepspace_tui.client.environment import (
    SESSION_VARIABLES,
    TERMINAL_VARIABLES,
    for_other_projects,
)
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.gatherer import Gatherer
from sweepspace_tui.client.hosts import Environment
from sweepspace_tui.client.tunnel import in_thread
from sweepspace_tui.client.wire import Message, encode, read_result
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.summary import Summaries, Summary, changes, read_item
from sweepspace_tui.system import console

# The title is saved on entering, and put back on leaving.
_ENTER = b"\x1b[22;2t\x1b[?1049h\x1b[H\x1b[2J"
# Sent by the client, so that the terminal is left whole even if the host is killed: keyboard
# protocols, mouse, focus, paste, synchronized output, wrapping, cursor, colours.
_RESET = (
    b"\x1b[<u\x1b[>4m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l"
    b"\x1b[?2026l\x1b[?7h\x1b[0 q\x1b[?25h\x1b[m\x1b]112\x1b\\"
)
_LEAVE = b"\x1b[23;2t\x1b[?1049l"
_CALLS = ("inbox.card", "inbox.dismiss", "asks.answer")
_MOST_CALLS_AT_ONCE = 8
LARGEST_REMOTE_CARD = 200_000
_REST_SECONDS = 0.03
"""Between two batches of summaries, so that a machine which never rests cannot hold up the keys."""
_ASKS = {"relay", "browse", "call"}
"""Any other message from the host is its last."""


class Place(NamedTuple):
    machine: str | None
    project: str


def attach(root: Path) -> Message:
    """Show the workspace until it is left. Returns the host's last message, `root` and `pid`.

    `root` is None if that host is on another machine.
    """
    client = Client(root)
    with console.raw_console(), contextlib.closing(client.gatherer):
        console.on_resize(lambda: client.link.send(_size()))
        console.write_console(_ENTER)
        try:
            while "open" in (ending := client.serve()):
                console.write_console(_RESET + b"\x1b[H\x1b[2J")
                client.move(ending)
        finally:
            with contextlib.suppress(OSError):
                console.write_console(_RESET + _LEAVE)
    machine, project = client.place
    return {**ending, "root": None if machine else Path(project), "pid": client.link.host.pid}


class Client:
    def __init__(self, root: Path) -> None:
        self._changed = threading.Event()
        self._calls = threading.Semaphore(_MOST_CALLS_AT_ONCE)
        self._relaying = False
        self.gatherer = Gatherer(self._changed.set)
        self._first = self._last_local = Place(None, str(root))
        self._open(self._first)
        self.gatherer.start()
        in_thread(self._send_summaries)

    def serve(self) -> Message:
        """Does what the host asks until its window closes, and returns its last message."""
        link, (machine, project) = self.link, self.place
        with contextlib.closing(link):
            link.send(_size())
            # Once the relay has started, it is the only one that may read the keyboard.
            lends = not (self._relaying or machine)
            link.send({"terminal": console.console_address() if lends else None})
            while isinstance(frame := link.receive(), bytes) or (frame and _ASKS & frame.keys()):
                if isinstance(frame, bytes):
                    console.write_console(frame)
                elif "call" in frame:
                    if self._calls.acquire(blocking=False):
                        in_thread(self._call, link, machine, frame)
                    else:
                        link.send({"reply": frame["call"], "error": "Others are not answering."})
                elif "browse" in frame:
                    if not machine:
                        from sweepspace_tui.system.web_browser import browse

                        browse(frame["browse"])
                elif not self._relaying:
                    self._relaying = True
                    in_thread(self._relay_input)
        if machine and not frame:
            return {"open": None, "notice": f"The link to {machine} has dropped. Its work goes on."}
        if not isinstance(frame, dict):
            raise UserError(
                "The host ended unexpectedly. Tasks and their branches are kept: type `sweepspace` "
                f"to go on. Its log is {HostFiles(Path(project)).log}."
            )
        if "error" in frame:
            raise UserError(str(frame["error"]))
        return frame

    def move(self, ending: Message) -> None:
        """Opens the project that `ending` names. If that fails, the last one here says why."""
        notice = str(ending.get("notice", ""))
        if ending["open"] is not None:
            machine = ending.get("machine")
            place = Place(None if machine is None else str(machine), str(ending["open"]))
            try:
                listed = Summary(place.project, place.machine).place in self._shown_to(self.place)
                if not (listed or may_act(self.place.machine, place.machine)):
                    raise UserError(f"{self.place.machine} asked for a project that is not listed.")
                self._open(place, target=ending.get("target"))
                return
            except (UserError, OSError) as error:
                notice = in_words(error)
        self._open(self._last_local, notice=notice[:2000])

    def _open(self, place: Place, target: object = None, notice: str = "") -> None:
        link = self.gatherer.open(*place, "attach", self._environment_for(place))
        names = TERMINAL_VARIABLES + (() if place.machine else SESSION_VARIABLES)
        try:
            link.call(
                "attach",
                size=console.console_size(),
                environment={name: os.environ.get(name) for name in names},
                machine=place.machine,
                target=read_item(target)._replace(since=0)._asdict() if target else None,
                notice=notice,
            )
        except BaseException:
            link.close()
            raise
        self._attached = link, place
        self._changed.set()
        if not place.machine:
            self._last_local = place

    @property
    def link(self) -> Link:
        return self._attached[0]

    @property
    def place(self) -> Place:
        return self._attached[1]

    def _environment_for(self, place: Place) -> Environment:
        if place == self._first:
            return os.environ.copy
        return lambda: for_other_projects(Path(self._first.project))

    def _shown_to(self, place: Place) -> Summaries:
        """Not its own. Another machine is not told of projects in which nothing runs or waits."""
        return {
            key: it
            for key, it in self.gatherer.summaries.items()
            if not it.project or (it.machine, it.project) != (place.machine, place.project)
            if may_act(place.machine, it.machine)
            or any((it.running, it.waiting, not it.project))
            or (it.machine, it.project) == self._last_local
        }

    def _send_summaries(self) -> None:
        sent: Summaries = {}
        sent_to = None
        while self._changed.wait():
            self._changed.clear()
            link, place = self._attached
            now = self._shown_to(place)
            if changed := changes(sent if link is sent_to else {}, now):
                link.send({"summaries": changed})
                time.sleep(_REST_SECONDS)
            sent, sent_to = now, link

    def _call(self, link: Link, caller: str | None, request: Message) -> None:
        reply: Message = {"reply": request["call"]}
        try:
            summary = self.gatherer.summaries.get(str(request.get("place")))
            method, params = request.get("method"), request.get("params")
            if not summary:
                raise UserError("That project is no longer listed.")
            if not (may_act(caller, summary.machine) and method in _CALLS):
                raise UserError(f"A window on {caller} cannot do that in {summary.name}.")
            place = Place(summary.machine, summary.project)
            host = self.gatherer.open(*place, "call", self._environment_for(place))
            with contextlib.closing(host):
                host.send({"method": method, "params": params})
                while isinstance(answer := host.receive(), dict) and "warning" in answer:
                    pass
                if place.machine and answer and len(encode(answer)) > LARGEST_REMOTE_CARD:
                    raise UserError(f"That is too long to show here. Go to {summary.name} for it.")
                reply["result"] = read_result(answer)
        except (UserError, OSError) as error:
            reply["error"] = in_words(error)[:2000]
        finally:
            self._calls.release()
        link.send(reply)

    def _relay_input(self) -> None:
        for data in filter(None, console.console_input()):
            self.link.send(data)
        self.link.send(b"")  # The terminal has gone.


def may_act(caller: str | None, machine: str | None) -> bool:
    """A host here can act on any machine. One elsewhere can act only on its own."""
    return caller is None or caller == machine


def _size() -> Message:
    return {"size": console.console_size(), "pixels": console.console_pixels()}
