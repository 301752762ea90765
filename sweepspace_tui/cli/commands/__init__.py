"""One module for each command, loaded only when it is typed."""

import os
import sys
from types import ModuleType

_AT_WORK_THEMSELVES = ("agent", "context", "doctor", "map", "mcp", "rules", "savings", "skills")
"""They import much, since they need no host."""


def command_names() -> list[str]:
    return sorted(file.removesuffix(".py") for file in os.listdir(__path__[0]) if file[0].isalpha())


def load(name: str) -> ModuleType:
    if name in _AT_WORK_THEMSELVES:
        from sweepspace_tui.core import dataclass_code

        dataclass_code.reuse()
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]
