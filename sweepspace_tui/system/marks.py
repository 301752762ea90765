"""How Sweepspace's processes are told from others."""

import contextlib
import sys

AGENT_MARK = "SWEEPSPACE_AGENT"
"""Set for agent panes and runs. The control socket does not take orders from under it."""

OWNER_MARK = "SWEEPSPACE_OWNER"
"""Names each `ProcessTree` that a process belongs to."""

FINISH_MARK = "SWEEPSPACE_FINISH"
"""Set for a process that would leave damage if cut short. The keeper gives it time to finish."""

HOST_MODULE = "sweepspace_tui.host"

# Chromium, and so VS Code, overwrites its environment. A limit is inherited too, and Linux has
# ignored this one, RLIMIT_LOCKS, since 2.4.
_UNUSED_LIMIT = 10
_USERS = 0x53574550


def mark_as_users(marked: bool) -> None:
    """Says whether this process and all that it starts are the user's own. Only Linux needs it."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError, ValueError):
            _, most = resource.getrlimit(_UNUSED_LIMIT)
            resource.setrlimit(_UNUSED_LIMIT, (_USERS if marked else most, most))


def is_users(pid: int) -> bool:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError):
            return resource.prlimit(pid, _UNUSED_LIMIT)[0] == _USERS
    return False
