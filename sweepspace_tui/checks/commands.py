"""Turns a configured command into a script for bash."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.checks import linters

INSTALL_SECONDS = 1800
PROJECT_SECONDS = 900
FILE_SECONDS = 120

_PLACEHOLDER = r"(?<!\$)\{(?:file_path|files?)\}"
_PIECES = re.compile(rf"({_PLACEHOLDER}|\\[\\\"]|['\"])")
_READ_AS_CODE = re.compile(
    rf"""(?:\s-[a-z]*[ce]|\beval)\s+(['"])(?:(?!\1).)*{_PLACEHOLDER}""", re.S
)
_IN_FOLDER = re.compile(r"cd (\./[^\s']+|'\./(?:[^']|'\"'\"')+') \|\| return; (.*)", re.S)
_PLAIN_NAME = re.compile(r"[\w./+-]+")
# One word, inside double quotes or out of them.
_NAME = '${SWEEP_FILE+"$SWEEP_FILE"}'


@dataclass(frozen=True)
class CheckStep:
    command: str
    path: str | None = None
    """What `{file_path}` stands for. None for a command without it."""
    is_folder: bool = False

    @property
    def seconds(self) -> int:
        return PROJECT_SECONDS if self.path is None or self.is_folder else FILE_SECONDS

    @property
    def shown(self) -> str:
        return re.sub(_PLACEHOLDER, lambda _: shlex.quote(self._name), self.command)

    @property
    def _name(self) -> str:
        """The path from the folder in which the command runs."""
        folder, _ = split_folder(self.command)
        return posixpath.relpath(f"/{self.path}", f"/{folder}") if self.path else ""

    @property
    def script(self) -> str:
        """The Bash script. The command is in a function, so that `|| return 0` works."""
        path = self._name
        body = _with_name(self.command)
        if _READ_AS_CODE.search(self.command) and not _PLAIN_NAME.fullmatch(path):
            body = (
                "echo 'This check would read the name of the file as code. "
                "Use only letters, digits and . _ - in the name.'; return 1"
            )
        argument = f"./{path}" if path.startswith(("-", "@", "+")) else path
        return (
            f"export CI=true NO_COLOR=1 SWEEP_FILE={shlex.quote(argument)}\n"
            f"sweep_step() {{ :\n{body}\n}}\nsweep_step </dev/null\n"
        )


def in_folder(folder: str, command: str) -> str:
    """Rewrites a subproject's command to run in `folder`, for the files there."""
    return f"cd {shlex.quote(f'./{folder}')} || return; {command}"


def split_folder(command: str) -> tuple[str, str]:
    """Reverses `in_folder`. The folder ends in a slash, or is empty for the project's root."""
    found = _IN_FOLDER.fullmatch(command)
    return (f"{shlex.split(found[1])[0][2:]}/", found[2]) if found else ("", command)


def is_per_file(command: str) -> bool:
    return bool(re.search(_PLACEHOLDER, command))


def steps_for(
    commands: Sequence[str], paths: Sequence[str], *, whole_project: bool
) -> list[CheckStep]:
    """The steps for `paths`, in the commands' order, so that formatters run before linters."""
    steps = []
    for command in commands:
        folder, own = split_folder(command)
        inside = [path for path in paths if path.startswith(folder)]
        if is_per_file(own):
            steps += [CheckStep(command, path) for path in inside if linters.reads(own, path)]
        elif whole_project and (inside or not folder):
            steps.append(CheckStep(command))
    return steps


def steps_for_folder(commands: Sequence[str], name: str) -> list[CheckStep]:
    """The steps for the folder `name`. A subproject inside it is checked whole."""
    steps, target = [], "" if name == "." else f"{name}/"
    for command in commands:
        folder, _ = split_folder(command)
        if target.startswith(folder) or folder.startswith(target):
            path = max(folder, target, key=len).rstrip("/") or "."
            steps.append(CheckStep(command, path if is_per_file(command) else None, True))
    return steps


def words_in(commands: Sequence[str]) -> set[str]:
    """The words of the commands, which include the project's files that they name."""
    return {
        start + word.removeprefix("./")
        for folder, line in map(split_folder, commands)
        for word in re.findall(r"[\w./-]+", line)
        for start in ("", folder)
    }


def _with_name(command: str) -> str:
    quote, pieces = "", []
    for piece in _PIECES.split(command):
        if re.fullmatch(_PLACEHOLDER, piece):
            piece = f"'{_NAME}'" if quote == "'" else _NAME
        elif piece in ("'", '"') and quote in ("", piece):
            quote = "" if quote else piece
        pieces.append(piece)
    return "".join(pieces)
