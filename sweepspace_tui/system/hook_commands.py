"""A Python script as a command line that another program's shell can run."""

import shlex
import sys
from pathlib import Path

PYTHON_VARIABLE = "SWEEPSPACE_PYTHON"
"""Names the interpreter. Where it is not set, the command does nothing."""


def hook_launchers(script: Path) -> dict[Path, bytes]:
    """The files to put beside `script`. They hold no path, so they never go stale."""
    python = PYTHON_VARIABLE
    shell = f'#!/bin/sh\n[ -z "${python}" ] || exec "${python}" -I -S "$0.py" "$@"\n'
    files = {script.with_suffix(""): shell.encode()}
    if sys.platform == "win32":
        batch = f'@if defined {python} "%{python}%" -I -S "%~dpn0.py" %*\r\n'
        files[script.with_suffix(".cmd")] = batch.encode()
    return files


def hook_command(script: Path, windows_shell: str | None) -> str:
    """The command line for `script`. An unknown shell gets a bare name: no quoting suits all."""
    if sys.platform == "win32":
        batch = str(script.with_suffix(".cmd"))
        quoted = {"cmd": f'"{batch}"', "powershell": "& '{}'".format(batch.replace("'", "''"))}
        return quoted.get(windows_shell or "", script.stem)
    return shlex.quote(str(script.with_suffix("")))
