"""Emulators on each build of the engine, and small programs to run in panes."""

import importlib
import json
import sys

import pytest

from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.emulator import Emulator
from sweepspace_tui.terminal.panes import Panes
from tests.support.projects import write_files

# Prints its arguments' escape sequences, then appends all that it is sent to a file.
_DUMPER = """
import os, sys, tty
tty.setraw(0)
with open(sys.argv[1], "ab", buffering=0) as file:
    os.write(1, sys.argv[2].encode() + b"listening")
    while data := os.read(0, 65536):
        file.write(data)
"""


def dumper(file, modes=""):
    """POSIX only."""
    return [sys.executable, "-c", _DUMPER, str(file), modes]


def start_as_agent(sweepspace, folder, argv):
    """Runs a program in an agent's pane, and returns the pane's id."""
    agent = {"title": "Mine", "command": argv[0], "arguments": argv[1:]}
    write_files(app_dir(), {"agents/mine.yaml": json.dumps(agent)})
    return sweepspace.json(folder, "pane", "new", "--agent", "mine")


class Screen(Emulator):
    """An emulator that keeps what it replies and copies."""

    def __init__(self, size=(20, 5), engine=None):
        self.replies, self.copied = [], []
        super().__init__(size, self.replies.append, self.copied.append, engine)

    def show(self, text):
        self.feed(text.encode())
        return self

    def answer_to(self, text):
        self.replies.clear()
        self.show(text)
        return b"".join(self.replies).decode()


# evp needs Python 3.13, so `.ci/wine` is where CI tests it.
_BUILDS = {"pyghostty": sys.platform != "win32", "evp": sys.version_info >= (3, 13)}


@pytest.fixture(params=[name for name, exists in _BUILDS.items() if exists])
def screen(request):
    """Makes a `Screen`, once for each build."""
    module = importlib.import_module(f"sweepspace_tui.terminal.engines.{request.param}")
    engine = getattr(module, f"{request.param.title()}Engine")
    return lambda *size: Screen(size or (20, 5), engine)


@pytest.fixture
async def panes(folder, events, database):
    opened = Panes(folder, events, database)
    yield opened
    await opened.close()
