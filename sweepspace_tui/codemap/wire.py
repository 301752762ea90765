"""The messages between a `CodeMap` and the process that it owns."""

import pickle
from pathlib import Path
from typing import Any, NamedTuple

from sweepspace_tui.codemap.model import Need

HEADER = 4


class MapRequest(NamedTuple):
    number: int
    folder: Path
    question: str
    arguments: dict[str, Any]
    need: Need


class Reply(NamedTuple):
    number: int
    value: Any = None
    refusal: str = ""
    fault: str = ""


class Building(NamedTuple):
    done: int
    total: int


def frame(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(HEADER) + body
