"""One module for each command, loaded only when it is typed."""

import os
import sys
from types import ModuleType

_AT_WORK_THEMSELVES = ("agent", "context", "doctor", "map", "mcp", "rules", "savings", "skills")
"""They import much, since they need no host."""


def command_names() -> list[str]:
    return sorted(file.removesuffix(".py") for file in os.listdir(__path__[0]) if file[0].isalpha())


def about(name: str) -> str:
    """The first line of the command's docstring. To load all commands for it would be slow."""
    path = os.path.join(__path__[0], name)
    path = os.path.join(path, "__init__.py") if os.path.isdir(path) else f"{path}.py"
    with open(path, encoding="utf-8") as file:
        return file.readline().strip('"\n')


def load(name: str) -> ModuleType:
    if name in _AT_WORK_THEMSELVES:
        from sweepspace_tui.core import dataclass_code

        dataclass_code.reuse()
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]
