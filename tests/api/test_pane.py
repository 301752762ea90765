import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sweepspace_tui.api.operations.pane import send
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.panes import Panes
from tests.support.agents import shows
from tests.support.projects import eventually
from tests.support.sealing import posix_only

SLOW_TO_START = """
import os, termios, time, tty
time.sleep(1)
tty.setcbreak(0, termios.TCSAFLUSH)
print("ready")
got = b""
while not got.endswith(b"\\n"):
    got += os.read(0, 65536)
print("took", got.count(b"hello"), "words")
time.sleep(600)
"""


@posix_only
async def test_a_prompt_is_held_until_its_agent_is_ready(folder, events, database):
    def judge(pane):
        return "idle" if "ready" in pane.text() else "starting"

    panes = Panes(folder, events, database)
    try:
        argv = [sys.executable, "-c", SLOW_TO_START]
        pane = await panes.open(Launch(argv, folder, agent="slow", judge=judge))
        workspace = SimpleNamespace(panes=panes, agents=Mock())
        await send(workspace, pane_id=pane.id, text="hello " * 1200, enter=True)
        await shows(pane, "took 1200 words")
    finally:
        await panes.close()


@posix_only
async def test_a_prompt_to_an_agent_that_never_gets_ready_is_no_success(panes, folder, monkeypatch):
    monkeypatch.setattr("sweepspace_tui.api.operations.pane._LOADING_SECONDS", 0)
    argv = ["sh", "-c", "echo loading; cat"]
    pane = await panes.open(Launch(argv, folder, agent="slow", judge=lambda _: "starting"))
    await eventually(lambda: pane.loading)
    workspace = SimpleNamespace(panes=panes, agents=Mock())
    with pytest.raises(UserError, match="may drop it"):
        await send(workspace, pane_id=pane.id, text="hello", enter=False)
    await shows(pane, "hello")
