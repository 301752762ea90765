"""Attaches a terminal: puts it in raw mode, then lends it to the host or relays its bytes."""

import contextlib
import os
import threading
from pathlib import Path

from sweepspace_tui.client.connection import Connection
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import connect
from sweepspace_tui.client.wire import Message
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system import console

CLIENT_VARIABLES = (
    "TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "WT_SESSION", "TMUX",
    "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SSH_AUTH_SOCK", "SSH_CONNECTION",
)  # fmt: skip

_ENTER = b"\x1b[?1049h\x1b[H\x1b[2J"
# Sent by the client, so that the terminal is left whole even if the host is killed: keyboard
# protocols, mouse, focus, paste, synchronized output, wrapping, cursor, colours.
_RESET = (
    b"\x1b[<u\x1b[>4m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l"
    b"\x1b[?2026l\x1b[?7h\x1b[0 q\x1b[?25h\x1b[m\x1b]112\x1b\\"
)
_LEAVE = b"\x1b[?1049l"
_ASKS = {"relay", "browse"}
"""Any other message from the host is its last."""


def attach(root: Path) -> Message:
    """Show the workspace until it is left. Returns the host's last message, `root` and `pid`."""
    connection = _open(root)

    def relay_input() -> None:
        for data in filter(None, console.console_input()):
            connection.send(data)
        connection.send(b"")  # The terminal has gone.

    relay = threading.Thread(target=relay_input, daemon=True)
    with console.raw_console():
        console.on_resize(lambda: connection.send(_size()))
        console.write_console(_ENTER)
        try:
            while "open" in (ending := _serve(connection, root, relay)):
                console.write_console(_RESET + b"\x1b[H\x1b[2J")
                root = Path(ending["open"])
                connection = _open(root)
        finally:
            with contextlib.suppress(OSError):
                console.write_console(_RESET + _LEAVE)
    return {**ending, "root": root, "pid": connection.host.pid}


def _open(root: Path) -> Connection:
    connection = connect(root)
    environment = {name: os.environ.get(name) for name in CLIENT_VARIABLES}
    connection.call("attach", size=console.console_size(), environment=environment)
    return connection


def _size() -> Message:
    return {"size": console.console_size(), "pixels": console.console_pixels()}


def _serve(connection: Connection, root: Path, relay: threading.Thread) -> Message:
    with contextlib.closing(connection):
        connection.send(_size())
        # Once the relay has started, it is the only one that may read the keyboard.
        connection.send({"terminal": None if relay.ident else console.console_address()})
        while isinstance(frame := connection.receive(), bytes) or (frame and _ASKS & frame.keys()):
            if isinstance(frame, bytes):
                console.write_console(frame)
            elif "browse" in frame:
                from sweepspace_tui.system.web_browser import browse

                browse(frame["browse"])
            elif not relay.ident:
                relay.start()
    if not isinstance(frame, dict):
        raise UserError(
            "The host ended unexpectedly. Tasks and their branches are kept: type `sweepspace` "
            f"to go on. Its log is {HostFiles(root).log}."
        )
    if "error" in frame:
        raise UserError(frame["error"])
    return frame
