"""The named pipes between a command's script and its supervisor, and the lines that use them.

The command itself starts only once the supervisor has told the host of it.
"""

import os
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

LOG = "output"
_READ = ("out", "err", "status", "sync", "script")
_WRITTEN = ("shown-out", "shown-err")
_OPTIONS = ("--json-status-fd", "5", "--sync-fd", "6", "--block-fd", "8")
# Output and errors share a pipe where they go to one place, which keeps their order.
# The script holds both ends of `go`, since bubblewrap would take its end for a go too.
# With the host gone, opening a pipe would wait for ever.
_LINES = """_p={folder}
[ -e /proc/{host}/root ] || {{ echo "Not run: its run has ended." >&2; exit 1; }}
exec 5>"$_p/status" 7>"$_p/script"
_show() {{ exec 3<"$_p/shown-$1"; (exec 5>&- 7>&-; command -p cat) <&3 & exec 3<&-; _errors=$1; }}
_show out
[ /proc/self/fd/1 -ef /proc/self/fd/2 ] || _show err >&2
(exec {bubblewrap} "$@" >"$_p/out" 2>"$_p/$_errors" 6>"$_p/sync" 7>&- 8<>"$_p/go")
_code=$?
exec 5>&-
wait
exit $_code"""


def open_pipes(folder: Path, closing: ExitStack) -> list[int]:
    """Makes the log and the pipes in `folder`, and returns the supervisor's ends. Blocks."""
    if sys.platform != "linux":
        raise NotImplementedError

    def opened(name: str, flags: int) -> int:
        descriptor = os.open(f"{folder}/{name}", flags, 0o600)
        closing.callback(os.close, descriptor)
        return descriptor

    for name in (*_READ, *_WRITTEN, "go"):
        os.mkfifo(f"{folder}/{name}", 0o600)
    ends = [opened(LOG, os.O_RDWR | os.O_CREAT | os.O_APPEND)]
    ends += (opened(name, os.O_RDONLY | os.O_NONBLOCK) for name in _READ)
    for name in _WRITTEN:
        # Opening one for writing waits for a reader.
        opened(name, os.O_RDONLY | os.O_NONBLOCK)
        ends.append(opened(name, os.O_WRONLY))
    return [*ends, opened("go", os.O_RDWR)]


def supervised(folder: Path, bubblewrap: list[str]) -> str:
    """The end of the script. The script's arguments follow `bubblewrap`."""
    return _LINES.format(
        folder=shlex.quote(str(folder)),
        host=os.getpid(),
        bubblewrap=shlex.join([*bubblewrap, *_OPTIONS]),
    )
