"""The shells that run commands on this machine."""

import sys
from pathlib import Path

from sweepspace_tui.core.actions import Shell
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.programs import find_program, find_programs

_CHOICES: dict[str, Shell] = (
    {"pwsh": "powershell", "powershell": "powershell"}
    if sys.platform == "win32"
    else {"bash": "bash"}
)


def command_shell() -> tuple[Shell, str]:
    """The language and path of a brain's shell, which the rules must parse. Reads the disk."""
    for name, language in _CHOICES.items():
        if found := find_program(name):
            return language, found[0]
    raise UserError(f"Commands need {' or '.join(_CHOICES)}, which is not on PATH. Install it.")


def posix_shell() -> str:
    """The path of Git's bash, as the `bash` on PATH is WSL's. Reads the disk."""
    for git in find_programs("git"):
        for folder in Path(git[0]).parents[1:3]:
            if (folder / "bin" / "bash.exe").is_file():
                return str(folder / "bin" / "bash.exe")
    raise UserError("The project's commands need Git's bash. Install Git for Windows.")
