"""Runs as `bot`: its commands, its files, and the terminal on its desktop."""

import os
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.sandbox.containers.frames import LARGEST_FILE, Refused, serve

from . import project
from .constants import BOTS_DISPLAY_KEY, DISPLAY, HOME

assert sys.platform == "linux"

_KEPT_BYTES = 15_000
"""Of the start of a command's output, and of its end."""
_groups: set[int] = set()


def run(command: str, folder: str, seconds: float) -> tuple[int | None, str]:
    """No exit status if it took too long. What it leaves in the background goes on."""
    # A file, since a server started with `&` would hold a pipe open.
    with tempfile.TemporaryFile("ab+") as log:
        process = subprocess.Popen(
            ["bash", "-c", command],
            cwd=folder if os.path.isdir(folder) else HOME,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        _groups.add(process.pid)
        try:
            code: int | None = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            code = None
        size = os.fstat(log.fileno()).st_size
        tail = max(_KEPT_BYTES, size - _KEPT_BYTES)
        start, end = (os.pread(log.fileno(), _KEPT_BYTES, at) for at in (0, tail))
    gap = f"\n[{tail - _KEPT_BYTES:,} bytes left out]\n".encode() if tail > _KEPT_BYTES else b""
    return code, (start + gap + end).decode(errors="replace")


def end_commands() -> None:
    while _groups:
        with suppress(OSError):
            os.killpg(_groups.pop(), signal.SIGKILL)


def open_terminal() -> None:
    subprocess.Popen(
        ["xterm", "-fa", "DejaVu Sans Mono", "-fs", "12", "-geometry", "100x30", "-T", "Terminal"],
        cwd=HOME,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )


def read(path: str) -> bytes:
    """A folder reads as its names."""
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        names = sorted(each.name + "/" * each.is_dir() for each in os.scandir(path))
        return os.fsencode("\n".join(names))
    if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
        raise Refused(f"It is not a plain file of at most {LARGEST_FILE >> 20} MB")
    return Path(path).read_bytes()


def write(content: bytes, path: str, replace: bool = True) -> None:
    file = Path(path)
    if file.exists() and not replace:
        raise Refused("It exists already. Give another name")
    if file.exists() and not file.is_file():
        raise Refused("It is not a plain file")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def locate(path: str) -> str:
    return os.path.realpath(path)


if __name__ == "__main__":
    os.chdir(HOME)
    os.environ |= {
        "DISPLAY": DISPLAY,
        "XAUTHORITY": BOTS_DISPLAY_KEY,
        "PATH": f"{HOME}/.local/bin:{os.environ['PATH']}",
        # It has no root, so what would be installed for the machine goes into its home.
        "npm_config_prefix": f"{HOME}/.local",
    }
    access = (run, end_commands, open_terminal, read, write, locate, *project.ORDERS)
    serve({order.__name__: order for order in access}, silence=float("inf"))
    os._exit(0)
