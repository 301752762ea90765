"""Predicts what a program prints, since that may become another command's path or script."""

import re
from collections.abc import Callable

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN
from sweepspace_tui.rules.places import FRESH_TEMP
from sweepspace_tui.rules.shell.roles import Uses
from sweepspace_tui.rules.shell.state import DATA, SOME_FILE, TOKEN, ShellState

_LAST_PATTERN = regex(r"/(?=[^/\n]*\*[^/\n]*$)", re.MULTILINE)


def _input_or_files(uses: Uses, stdin: str | None, state: ShellState) -> str:
    files = [word for role, word in uses if role == "read" and word.text != "-"]
    if len(files) == 1 and state.files:
        return state.files.get(state.places.locate(files[0].text, state.cwds[0]), DATA)
    return DATA if files or stdin is None else stdin


def _names(uses: Uses, stdin: str | None, state: ShellState) -> str:
    named = [word.text for role, word in uses if role in ("list", "read")]
    picked = [word.text for role, word in uses if role in ("pick", "name")] or [UNKNOWN]
    folders = [text for text in named if state.is_folder(state.places.locate(text, state.cwds[0]))]
    found = [
        f"{folder}/{name}" for folder in folders or ([] if named else ["."]) for name in picked
    ]
    paths = found + [text for text in named if text not in folders]
    return "\n".join(path if path.startswith(("/", "./", "~")) else f"./{path}" for path in paths)


def _names_below(uses: Uses, stdin: str | None, state: ShellState) -> str:
    """Like `_names`, for a listing that applies its pattern in every subfolder."""
    return _LAST_PATTERN.sub(f"/{UNKNOWN}/", _names(uses, stdin, state))


def _reshaped(uses: Uses, stdin: str | None, state: ShellState) -> str:
    """The output of `cut` or `sed`: still file names if that was its input, else unknown data."""
    is_listing = stdin and stdin.startswith("./") and not any(role == "read" for role, _ in uses)
    return SOME_FILE if is_listing else DATA


def _parent(uses: Uses, stdin: str | None, state: ShellState) -> str:
    path = uses[0][1].text if uses else UNKNOWN
    return UNKNOWN if path == UNKNOWN else path.rstrip("/").rpartition("/")[0] or "."


def _base(uses: Uses, stdin: str | None, state: ShellState) -> str:
    name = (uses[0][1].text if uses else UNKNOWN).rstrip("/").rpartition("/")[2]
    return f"_{name}" if name.startswith(UNKNOWN) else name


PRINTS: dict[str, Callable[[Uses, str | None, ShellState], str]] = {
    "input": _input_or_files,
    "names": _names,
    "names-below": _names_below,
    "reshaped": _reshaped,
    "data": lambda uses, stdin, state: DATA,
    "installed": lambda uses, stdin, state: "\n".join(f"/usr/bin/{w.text}" for _, w in uses),
    "library": lambda uses, stdin, state: f"{state.places.machine.home}/go/pkg/mod",
    "git-folder": lambda uses, stdin, state: f"{state.places.folder}/.git",
    "parent": _parent,
    "base": _base,
    "some-file": lambda uses, stdin, state: SOME_FILE,
    "project": lambda uses, stdin, state: state.places.folder,
    "cwd": lambda uses, stdin, state: state.cwds[0],
    "temp": lambda uses, stdin, state: FRESH_TEMP,
    "temp-folder": lambda uses, stdin, state: state.environment("TEMP", (0, 0)),
    "token": lambda uses, stdin, state: TOKEN,
    "operands": lambda uses, stdin, state: "\n".join(word.text for _, word in uses) or UNKNOWN,
    "joined": lambda uses, stdin, state: "/".join(word.text for _, word in uses) or UNKNOWN,
}
