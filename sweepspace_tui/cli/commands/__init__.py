"""One module for each command, loaded only when it is typed."""

import os
import sys
from types import ModuleType


def command_names() -> list[str]:
    return sorted(file.removesuffix(".py") for file in os.listdir(__path__[0]) if file[0].isalpha())


def load(name: str) -> ModuleType:
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]
