"""The variables that a client gives to hosts."""

import base64
import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

TERMINAL_VARIABLES = ("TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "WT_SESSION", "TMUX")
SESSION_VARIABLES = (
    "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
    "SSH_AUTH_SOCK", "SSH_CONNECTION",
)  # fmt: skip
"""They name things on one machine, so each machine uses its own."""

# The variable that holds an active environment's folder, and the prefixes of those set with it.
_ACTIVATIONS = {
    "VIRTUAL_ENV": ("VIRTUAL_ENV", "_OLD_VIRTUAL_", "POETRY_ACTIVE", "PIPENV_ACTIVE", "PS1"),
    "CONDA_PREFIX": ("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_PROMPT_MODIFIER", "CONDA_SHLVL"),
    "PIXI_PROJECT_ROOT": ("PIXI_PROJECT_", "PIXI_ENVIRONMENT_", "PIXI_IN_SHELL", "PIXI_PROMPT"),
}
_ALWAYS_KEPT = ("SWEEPSPACE_HOME", "HOME", "SHELL")
_OWN = ("SWEEPSPACE_", "XDG_")
"""With the home folder, they say where Sweepspace keeps its files, so a host needs the client's."""


@cache
def for_other_projects(root: Path) -> Mapping[str, str]:
    """Returns the variables for any project but `root`, in which the user typed `sweepspace`."""
    from sweepspace_tui.system.new_terminal import new_terminal_environment

    def is_own(name: str) -> bool:
        return name in ("HOME", "USERPROFILE") or name.startswith(_OWN)

    fresh = {name: it for name, it in new_terminal_environment().items() if not is_own(name)}
    own = {name: it for name, it in os.environ.items() if is_own(name)}
    # An editor or tmux may have opened the terminal with the project's variables.
    return without_project(fresh | own, root)


def without_project(environment: Mapping[str, str], root: Path) -> dict[str, str]:
    """Returns the environment without what was set for the project at `root`.

    That is what direnv changed, an active virtual environment, and every path into either.
    """
    variables = _before_direnv(environment)
    folders = [root]
    if variables.get("CONDA_DEFAULT_ENV") == "base":  # Every shell of its user's has that one.
        activations = {name: it for name, it in _ACTIVATIONS.items() if name != "CONDA_PREFIX"}
    else:
        activations = _ACTIVATIONS
    for name, prefixes in activations.items():
        if folder := variables.get(name):
            folders.append(Path(folder).resolve())
            variables = {key: it for key, it in variables.items() if not key.startswith(prefixes)}

    def is_inside(entry: str) -> bool:
        if not os.path.isabs(entry):
            return False
        spellings = (Path(entry), Path(os.path.realpath(entry)))
        return any(path.is_relative_to(folder) for path in spellings for folder in folders)

    kept = {}
    for name, value in variables.items():
        entries = [
            it for it in value.split(os.pathsep) if name in _ALWAYS_KEPT or not is_inside(it)
        ]
        if entries:
            kept[name] = os.pathsep.join(entries)
    return kept


def _before_direnv(environment: Mapping[str, str]) -> dict[str, str]:
    """direnv records the previous (`p`) and new (`n`) value of each variable that it changed."""
    variables = dict(environment)
    with suppress(LookupError, ValueError, TypeError, zlib.error):
        changed = json.loads(zlib.decompress(base64.urlsafe_b64decode(variables["DIRENV_DIFF"])))
        variables = {name: it for name, it in variables.items() if name not in changed["n"]}
        variables |= changed["p"]
    state = ("DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES")
    return {name: value for name, value in variables.items() if name not in state}
