"""Runs as `bot`: its commands, its files, and the terminal on its desktop."""

import os
import stat
import subprocess
import sys
from pathlib import Path

from sweepspace_tui.sandbox.containers import guest
from sweepspace_tui.sandbox.containers.frames import Refused, serve
from sweepspace_tui.sandbox.portable import LARGEST_FILE

from . import project
from .constants import BOTS_DISPLAY_KEY, DISPLAY, HOME

assert sys.platform == "linux"


def open_terminal() -> None:
    subprocess.Popen(
        ["xterm", "-fa", "DejaVu Sans Mono", "-fs", "12", "-geometry", "100x30", "-T", "Terminal"],
        cwd=HOME,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )


def read(path: str) -> bytes:
    """A file's content, or the names in a folder."""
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
    own = (open_terminal, read, write, locate, *project.REQUESTS)
    serve(guest.REQUESTS | {each.__name__: each for each in own}, silence=float("inf"))
    os._exit(0)
