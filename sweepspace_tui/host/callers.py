"""Whether a caller on the control channel is the user, or something that an agent started."""

import contextlib
import os
from collections.abc import Collection
from enum import Enum, auto

import psutil

from sweepspace_tui.system.keeper import is_kept
from sweepspace_tui.system.marks import AGENT_MARK, HOST_MODULE


class ControlCaller(Enum):
    USER = auto()
    USER_IN_A_PANE = auto()
    AGENT = auto()
    AGENT_OF_ANOTHER_PROJECT = auto()


def identify(pid: int, keeper_pid: int, user_shells: Collection[int]) -> ControlCaller:
    """Classifies a process. The host's descendants are agents, except in the user's shells."""
    try:
        process = psutil.Process(pid)
        line = [process, *process.parents()]
    except psutil.Error:
        return ControlCaller.AGENT
    for ancestor in line:
        # The mark also identifies the agents of another project's host.
        with contextlib.suppress(psutil.AccessDenied, psutil.NoSuchProcess):
            if AGENT_MARK in ancestor.environ():
                return _whose_agent(line, keeper_pid)
        if ancestor.pid in user_shells:
            return ControlCaller.USER_IN_A_PANE
        if ancestor.pid == keeper_pid:
            return ControlCaller.AGENT
    # On Windows an orphan has no line of parents, but its job still lists it.
    return ControlCaller.USER if pid and not is_kept(pid) else ControlCaller.AGENT


def _whose_agent(line: list[psutil.Process], keeper_pid: int) -> ControlCaller:
    """An agent belongs to the nearest host among its ancestors."""
    for ancestor in line:
        if ancestor.pid in (os.getpid(), keeper_pid):
            return ControlCaller.AGENT
        with contextlib.suppress(psutil.Error):
            if ancestor.cmdline()[2:4] == ["-m", HOST_MODULE]:
                return ControlCaller.AGENT_OF_ANOTHER_PROJECT
    # The line breaks often on Windows, as in Git Bash. There a job lists this host's own.
    return ControlCaller.AGENT if is_kept(line[0].pid) else ControlCaller.AGENT_OF_ANOTHER_PROJECT
