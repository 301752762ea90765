"""Starting a process that outlives its terminal and an SSH logout."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from sweepspace_tui.system.marks import OWNER_MARK

TIED_MARK = "SWEEPSPACE_TIED"
"""Set for a process that could not be freed from the terminal that started it."""

TIED_WARNING = (
    "Windows would not let Sweepspace run apart from the terminal that started it, so closing "
    "that terminal or logging out will stop your work. To avoid it, run `sweepspace stop` and "
    "start again from a console opened with Win+R, `conhost`."
)


class Detached(Protocol):
    def poll(self) -> int | None:
        """Its exit status, once it has ended."""


def start_detached(
    argv: list[str], cwd: Path, errors: Path, variables: Mapping[str, str] = os.environ
) -> Detached:
    """What it writes to standard error goes to the file `errors`."""
    ours = (OWNER_MARK, TIED_MARK)
    environment = {name: value for name, value in variables.items() if name not in ours}
    if sys.platform == "win32":
        from sweepspace_tui.system.windows_detach import start_free

        started = start_free(argv, cwd, environment, errors, TIED_MARK)
        if started.tied:
            print(f"sweepspace: {TIED_WARNING}", file=sys.stderr)
        return started

    import subprocess

    with errors.open("ab") as stderr:
        return subprocess.Popen(
            argv,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
