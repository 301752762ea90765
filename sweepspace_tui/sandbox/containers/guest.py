"""Runs in a container, and starts commands and copies files there for the host."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO

from sweepspace_tui.sandbox.containers.frames import Handler, serve
from sweepspace_tui.sandbox.portable import FILE_REQUESTS, both_ends

assert sys.platform == "linux"

_numbers = itertools.count()
_commands: dict[int, tuple[subprocess.Popen[bytes], IO[bytes]]] = {}
_groups: set[int] = set()
_sockets: dict[int, socket.socket] = {}


def start_command(script: bytes, folder: str, variables: dict[str, str]) -> int:
    """Returns the number by which the other requests name it."""
    # A file, since a server started with `&` would hold a pipe open.
    output = tempfile.TemporaryFile("ab+")  # noqa: SIM115
    with tempfile.TemporaryFile() as given:
        given.write(script)
        given.seek(0)
        process = subprocess.Popen(
            ["bash", "-s"],
            cwd=folder if os.path.isdir(folder) else os.path.expanduser("~"),
            env={**os.environ, **variables},
            stdin=given,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    _groups.add(process.pid)
    _commands[number := next(_numbers)] = process, output
    return number


def wait_command(number: int) -> int:
    return _commands[number][0].wait()


def read_output(number: int, keep: int) -> str:
    return both_ends(_commands[number][1], keep)


def close_command(number: int) -> None:
    """Kills it if it still runs. What a finished command has left in the background goes on."""
    process, output = _commands.pop(number)
    output.close()
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


def end_commands() -> None:
    while _groups:
        with suppress(OSError):
            os.killpg(_groups.pop(), signal.SIGKILL)


def listen() -> tuple[int, int]:
    """Returns the number of a new socket on loopback, and its port."""
    _sockets[number := next(_numbers)] = socket.create_server(("127.0.0.1", 0), backlog=1024)
    return number, _sockets[number].getsockname()[1]


def accept_socket(number: int) -> int:
    client = _sockets[number].accept()[0]
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _sockets[number := next(_numbers)] = client
    return number


def read_socket(number: int, most: int) -> bytes:
    return _sockets[number].recv(most)


def write_socket(data: bytes, number: int) -> None:
    _sockets[number].sendall(data)


def close_socket(number: int) -> None:
    with _sockets.pop(number) as closed:
        # Only this wakes a thread that waits on it.
        closed.shutdown(socket.SHUT_RDWR)


_OWN = (
    *(start_command, wait_command, read_output, close_command, end_commands),
    *(listen, accept_socket, read_socket, write_socket, close_socket),
)
REQUESTS: dict[str, Handler] = FILE_REQUESTS | {each.__name__: each for each in _OWN}

if __name__ == "__main__":
    serve(REQUESTS, silence=float(sys.argv[1]))
    os._exit(0)
