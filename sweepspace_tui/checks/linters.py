"""The tools in `linters.toml`."""

import functools
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass(frozen=True)
class Linter:
    name: str
    suffixes: Sequence[str] = ()
    settings: Sequence[str] = ()
    sections: Mapping[str, str] = field(default_factory=dict)
    install: str = ""
    check: Sequence[str] = ()

    def is_set_by(self, path: str) -> bool:
        return any(fnmatchcase(path.rpartition("/")[2], pattern) for pattern in self.settings)


@functools.cache
def known() -> list[Linter]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Linter(name, **row) for name, row in table.items()]


def named_in(commands: Iterable[str]) -> list[Linter]:
    words = {word for command in commands for word in re.findall(r"[\w.-]+", command)}
    return [linter for linter in known() if linter.name in words]


def reads(command: str, path: str) -> bool:
    """Whether the command's tool handles this type of file. An unknown tool gets every file."""
    suffixes = tuple(suffix for linter in named_in([command]) for suffix in linter.suffixes)
    return not suffixes or path.lower().endswith(suffixes)
