"""The map's data types, and the messages between a `CodeMap` and the process that it owns."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

MAX_FILES = 200_000
MAX_QUERY = 10_000
MAX_NAME = 1000
MAX_DIFF = 1_000_000
CONTEXT_TOKENS = 3000
LINES_AROUND = 100
"""How many lines an agent without the map is taken to read around what grep found."""
UNSETTLED = 0
"""The stamp of what changed so lately that another change could leave its times the same."""

FILE = "file"
"""The kind of a search hit on the code outside any definition."""
LINE = "line"
"""The kind of a hit on one line, whose text stands for its symbol."""
CALLABLE_KINDS = frozenset({"function", "method", "test"})


class Definition(NamedTuple):
    symbol: str
    """Dotted: `Class.method`."""
    name: str
    kind: str
    line: int
    """Where the name stands."""
    end_line: int
    first_line: int
    """Where its decorators and the comment above it start."""
    depth: int

    @property
    def owner(self) -> str:
        """The name of what holds it, such as a method's class."""
        return self.symbol.removesuffix(self.name).rstrip(".").rpartition(".")[2]


class Hit(NamedTuple):
    path: str
    definition: Definition


@dataclass(frozen=True)
class MapSummary:
    files: int
    symbols: int
    parsed: int
    """How many files had to be parsed to bring the map up to date."""
    skipped: dict[str, int]
    """Files left out, by reason."""

    @property
    def skipped_text(self) -> str:
        return ", ".join(f"{number:,} {reason}" for reason, number in self.skipped.items())


@dataclass(frozen=True)
class FileDetails:
    path: str
    lexer: str
    text: str
    definitions: list[Definition]
    imports: list[str]
    imported_by: list[str]


class MapExcerpt(NamedTuple):
    """The lines around a definition, which an agent without the map would have read."""

    path: str
    digest: bytes
    tokens: dict[int, int]
    """By line number."""


@dataclass(frozen=True)
class MapAnswer:
    text: str
    grepped: int = 0
    """The tokens that grep would have printed to find the same."""
    instead_of: tuple[MapExcerpt, ...] = ()


class Change(NamedTuple):
    symbol: str
    kind: str
    how: str
    """`added`, `removed`, `signature` or `body`."""


@dataclass(frozen=True)
class Need:
    """How much of a map that is still being built a question has to wait for."""

    tests: bool = True
    only: str = ""
    """The one file that it is about, as the asker wrote it."""


EVERYTHING = Need()
SOURCE = Need(tests=False)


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
