"""Keeps the methods that `dataclasses` compiles, as Python keeps a module's bytecode.

Compiling them anew takes a fifth of a host's start. Each is found by its whole source text.
"""

import atexit
import dataclasses
import marshal
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_FILE = Path(__file__).parent / "__pycache__" / f"dataclasses.{sys.implementation.cache_tag}"
_MOST = 5000
"""Past this many, most are from earlier versions."""

_compiled: dict[str, bytes] = {}
_unsaved = False


def reuse() -> None:
    """Applies to each dataclass that this process defines from now on."""
    if "exec" in vars(dataclasses):
        return
    with suppress(OSError, EOFError, ValueError, TypeError):
        if len(kept := marshal.loads(_FILE.read_bytes())) < _MOST:
            _compiled.update(kept)
    vars(dataclasses)["exec"] = _exec
    atexit.register(save)


def _exec(source: str, *namespaces: Any) -> None:
    global _unsaved
    if source not in _compiled:
        _compiled[source], _unsaved = marshal.dumps(compile(source, "<string>", "exec")), True
    exec(marshal.loads(_compiled[source]), *namespaces)


def save() -> None:
    """Writes what is new, if the package's folder can be written. Blocks."""
    global _unsaved
    if _unsaved:
        _unsaved = False
        with suppress(OSError):
            _FILE.parent.mkdir(exist_ok=True)
            draft = Path(f"{_FILE}.{os.urandom(4).hex()}")
            draft.write_bytes(marshal.dumps(_compiled))
            draft.replace(_FILE)
