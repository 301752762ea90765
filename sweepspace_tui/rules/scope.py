"""Who acts, in which folder and mode, and on which machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Literal, Protocol

Kind = Literal["file", "folder"]
TEAM_FOLDER = ".sweepspace/team"
NOT_ON_THIS_PC = "Works on its own computer"
"""The rule that refuses a brain's own file and shell tools."""


@dataclass(frozen=True)
class Scope:
    bot: str
    """The name that a rule's `bot` is compared with, such as `forge` or `ci-doctor`."""
    folder: PurePath
    """The run's project: the user's checkout, or a task's worktree."""
    read_only: bool = False
    confined: bool = False
    """Its shell runs under confinement, with a private `/tmp`."""
    project_file: str = ""
    """For a bot from the project's own files: a hash of its file."""
    shell: bool = True
    files: bool = True
    ask_all: str = ""
    """Why each command and each use of a file asks, if they do. Their cards say it."""
    no_code_edits: bool = False
    """It changes only the team's documents, and those only with its file tools."""
    own_computer: str = ""
    """The project's folder on the computer where its commands and files are, if not this one."""
    worktree: bool = False
    """Its folder is a worktree, from which whatever a command would lose is saved first."""

    @cached_property
    def keeps_code(self) -> bool:
        """Whether the project is read-only for its commands."""
        return self.read_only or self.no_code_edits


class Disk(Protocol):
    """Facts about paths. Paths are absolute, with forward slashes."""

    def resolve(self, folder: str, path: str) -> str:
        """The real path of `path`, which may be relative to the real `folder`, and missing."""

    def kind(self, path: str) -> Kind | None:
        """None where nothing is there."""

    def matches(self, folder: str, patterns: list[str]) -> list[str] | None:
        """The paths below `folder` that a glob's steps match, or None if there are too many."""

    def is_secret(self, folder: str, name: str) -> bool:
        """For a file with a secret's name, which is relative to `folder` or absolute."""

    def secrets(self, folder: str, root: str) -> list[str]:
        """The secret files below `folder`, judged by their paths from `root`."""

    def text(self, path: str) -> str | None:
        """None where a file is too large to look through."""


@dataclass(frozen=True)
class MachinePaths:
    """Folders are real paths with forward slashes."""

    disk: Disk
    home: str
    app_dir: str
    windows: bool = False
    ignores_case: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    """Environment variables that name folders, such as APPDATA."""
