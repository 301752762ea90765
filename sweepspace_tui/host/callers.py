"""Whether a caller on the control channel is the user, or something that an agent started."""

import contextlib
from collections.abc import Collection
from enum import Enum, auto

import psutil

from sweepspace_tui.system.keeper import is_kept
from sweepspace_tui.system.marks import AGENT_MARK


class Caller(Enum):
    USER = auto()
    USER_IN_A_PANE = auto()
    AGENT = auto()


def identify(pid: int, keeper_pid: int, user_shells: Collection[int]) -> Caller:
    """Classifies a process. The host's descendants are agents, except in the user's shells."""
    try:
        process = psutil.Process(pid)
        line = [process, *process.parents()]
    except psutil.Error:
        return Caller.AGENT
    for ancestor in line:
        # The mark also identifies the agents of another project's host.
        with contextlib.suppress(psutil.AccessDenied, psutil.NoSuchProcess):
            if AGENT_MARK in ancestor.environ():
                return Caller.AGENT
        if ancestor.pid in user_shells:
            return Caller.USER_IN_A_PANE
        if ancestor.pid == keeper_pid:
            return Caller.AGENT
    # On Windows an orphan has no line of parents, but its job still lists it.
    return Caller.USER if pid and not is_kept(pid) else Caller.AGENT
