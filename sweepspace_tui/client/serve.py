"""The far end of `ssh`: sends this machine's summaries, and passes connections to its hosts."""

import os
import queue
import sys
import time
from contextlib import closing
from pathlib import Path

from sweepspace_tui import __version__
from sweepspace_tui.client.environment import SESSION_VARIABLES
from sweepspace_tui.client.hosts import reach
from sweepspace_tui.client.summaries import SummaryReader
from sweepspace_tui.client.tunnel import START, Tunnel, in_thread
from sweepspace_tui.client.wire import Frame, Message
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.summary import Summaries, changes

_CHUNK_BYTES = 256 * 1024


def serve() -> None:
    """Returns when the other end hangs up."""
    # Not `sys.stdout`, which a thread must not be writing to when Python ends.
    output = open(os.dup(sys.stdout.fileno()), "wb")  # noqa: SIM115
    output.write(START)
    tunnel = Tunnel(lambda: os.read(0, _CHUNK_BYTES), output)
    tunnel.send(0, {"version": __version__, "now": time.time()})
    in_thread(_send_summaries, tunnel)
    inboxes: dict[int, queue.SimpleQueue[Frame | None]] = {}
    for number, frame in tunnel.frames():
        if number == 0 and isinstance(frame, dict):
            inboxes[frame["open"]] = queue.SimpleQueue()
            in_thread(_connect, tunnel, frame, inboxes[frame["open"]])
        elif number in inboxes:
            (inboxes.pop(number) if frame is None else inboxes[number]).put(frame)


def _send_summaries(tunnel: Tunnel) -> None:
    sent: Summaries = {}
    for summaries in SummaryReader().watch():
        tunnel.send(0, {"summaries": changes(sent, summaries)})
        sent = summaries


def _connect(tunnel: Tunnel, request: Message, inbox: "queue.SimpleQueue[Frame | None]") -> None:
    number = request["open"]
    try:
        host = reach(Path(request["project"]), request["purpose"])
    except (UserError, OSError) as error:
        tunnel.send(number, {"error": in_words(error)})
        return

    def send_back() -> None:
        while (frame := host.receive()) is not None:
            tunnel.send(number, frame)
        tunnel.send(number, None)

    with closing(host):
        tunnel.send(number, host.host._asdict())
        in_thread(send_back)
        while (frame := inbox.get()) is not None:
            if isinstance(frame, dict) and frame.get("method") == "attach":
                session = {name: os.environ.get(name) for name in SESSION_VARIABLES}
                frame["params"]["environment"] |= session
            host.send(frame)
