"""The end of a command's script, which starts bubblewrap and `supervisor.py` side by side.

Python takes about as long to start as bubblewrap takes to mount, so neither waits for the other.
The command itself starts only once the supervisor has told the host of it.
"""

import os
import shlex
import sys
from pathlib import Path

_PIPES = ("out", "err", "status", "sync", "script", "go")
_OPTIONS = ("--json-status-fd", "5", "--sync-fd", "6", "--block-fd", "8")
# The script holds both ends of each named pipe, so that opening one end never waits.
# Output and errors share a pipe where they go to one place, which keeps their order.
_LINES = """_p={folder}
exec 3<>"$_p/out" 4<>"$_p/err" 5<>"$_p/status" 6<>"$_p/sync" 7<>"$_p/script" 8<>"$_p/go"
{supervisor} 3<"$_p/out" 4<"$_p/err" 5<"$_p/status" 6<"$_p/sync" 7<"$_p/script" &
[ /proc/self/fd/1 -ef /proc/self/fd/2 ] && _errors=out || _errors=err
(exec {bubblewrap} "$@" >"$_p/out" 2>"$_p/$_errors" 3>&- 4>&- 5>"$_p/status" 6>"$_p/sync" 7>&-)
_code=$?
exec 3>&- 4>&- 6>&- 5>&-
wait
exit $_code"""


def supervised(folder: Path, supervisor: list[str], bubblewrap: list[str]) -> str:
    """Makes the pipes in `folder`. The script's arguments follow `bubblewrap`. Blocks."""
    if sys.platform != "linux":
        raise NotImplementedError
    for name in _PIPES:
        os.mkfifo(folder / name, 0o600)
    return _LINES.format(
        folder=shlex.quote(str(folder)),
        supervisor=shlex.join(supervisor),
        bubblewrap=shlex.join([*bubblewrap, *_OPTIONS]),
    )
