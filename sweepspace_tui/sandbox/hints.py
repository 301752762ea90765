"""Tells a model what to do when a command has failed on what confinement hides."""

import os
import re
from pathlib import Path

from sweepspace_tui.sandbox.linux.mounts import MountKind, Mounts
from sweepspace_tui.system import paths
from sweepspace_tui.system.paths import real

_ENDS = 8_000
_MOST_PATHS = 3
_FAILURE = re.compile(
    r"(?i)no such file|not found|cannot (find|open|access)|can't|could not|couldn't|not exist"
    r"|ENOENT|EPERM|denied|read-only file|bad interpreter|failed to|unable to"
)
_START = r"(?:[A-Za-z]:[\\/]|~/|\.\.[\\/]|/)"
_PATH = re.compile(rf"""(?<=['"`‘])({_START}[^'"`’\n]+)|(?<![\w.:/-])({_START}[^\s'"`’:,;)]+)""")


def about_hidden_paths(output: str, mounts: Mounts, folder: Path) -> str:
    """Empty unless an error names a path that exists and is hidden. Blocks."""
    lines = filter(_FAILURE.search, f"{output[:_ENDS]}\n{output[-_ENDS:]}".splitlines())
    names = ("".join(found) for line in lines for found in _PATH.findall(line))
    hidden: dict[Path, None] = {}
    for name in dict.fromkeys(names):
        path = folder / os.path.expanduser(name.replace("\\\\", "\\"))
        # Even looking at a network share sends the user's sign-in to its server.
        if not str(path).startswith(("\\\\", "//")) and os.path.exists(path):
            path = real(path)
            if mounts.over(path).kind is MountKind.HIDDEN and _may_be_opened(path, folder):
                hidden[path] = None
    if not hidden:
        return ""
    listed = ", ".join(f"`{path}`" for path in list(hidden)[:_MOST_PATHS])
    return (
        f"Sweepspace hides the user's home folder and other projects from commands, and so this "
        f"one could not see {listed}. Nothing is missing or broken: do not make it again. If the "
        "task needs it, name it in the same command line, as in `ls PATH; your command`, and the "
        "user will be asked. Otherwise go on without it."
    )


def _may_be_opened(path: Path, folder: Path) -> bool:
    return not (path.is_relative_to(paths.app_dir()) or folder.is_relative_to(path))
