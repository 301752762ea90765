"""Where a copy of the project lives and its commands run."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from sweepspace_tui.sandbox.files import Kind

KEPT_INSTALLS = 4
"""For each project. The one that has gone longest unused makes way."""
OUTPUT_BYTES = 128 * 1024
"""Kept of the start of a command's output, and of its end."""

Stamp = tuple[int, int]
"""A file's size, and when it was written in nanoseconds."""


@dataclass(frozen=True)
class CopiedFile:
    name: str
    kind: Kind
    content: bytes
    written: int
    """In whole seconds."""


class CheckEnvironment(Protocol):
    """Failures of the box itself are a `UserError` or an `OSError`."""

    @property
    def where(self) -> str:
        """Completes "Checked in ..."."""

    @property
    def folder(self) -> str:
        """The copy, as its commands see it."""

    @property
    def unconfined(self) -> str:
        """Why its commands could change the machine. Empty if they cannot."""

    @property
    def is_shared(self) -> bool:
        """One for all runs and processes, which take turns. Else each can have its own."""

    def turn(self) -> AbstractAsyncContextManager[None]: ...

    async def is_alive(self) -> bool: ...

    async def is_installed(self) -> bool: ...

    async def start_afresh(self, *, with_pip: bool) -> None: ...

    async def keep_install(self) -> None: ...

    async def read_note(self) -> bytes:
        """What `write_note` left with the copy."""

    async def write_note(self, note: bytes) -> None: ...

    async def put(self, copied: Sequence[CopiedFile]) -> None: ...

    async def remove(self, names: Sequence[str]) -> None: ...

    async def stamps(self, names: Sequence[str]) -> dict[str, Stamp]: ...

    async def get(self, name: str) -> bytes | None:
        """None unless it is a plain file."""

    async def run(self, script: str, seconds: int) -> tuple[int, bytes]: ...

    async def close(self) -> None: ...
