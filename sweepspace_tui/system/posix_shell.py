"""Git's bash, for a project's commands on Windows."""

from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.programs import find_programs


def posix_shell() -> str:
    """The path of Git's bash, as the `bash` on PATH is WSL's. Reads the disk."""
    for git in find_programs("git"):
        for folder in Path(git[0]).parents[1:3]:
            if (folder / "bin" / "bash.exe").is_file():
                return str(folder / "bin" / "bash.exe")
    raise UserError("The project's commands need Git's bash. Install Git for Windows.")
