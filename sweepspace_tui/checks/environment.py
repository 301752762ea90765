"""Where a copy of the project lies, its dependencies are installed and its checks run."""

from contextlib import AbstractAsyncContextManager
from typing import Protocol

from sweepspace_tui.sandbox.base import CommandResult
from sweepspace_tui.sandbox.copy_folder import CopyFolder

KEPT_INSTALLS = 4
"""For each project. The one that has gone longest unused is removed."""


class CheckEnvironment(Protocol):
    """A failure of the environment itself is a `UserError` or an `OSError`."""

    where: str
    """Completes "Checked in ..."."""
    folder: CopyFolder
    unconfined: str
    """Why its commands could change the machine. Empty if they cannot."""
    is_shared: bool
    """Whether all runs and processes use this one, in turn. Else each can have its own."""

    def lock(self) -> AbstractAsyncContextManager[None]:
        """Keeps other processes out of a shared one."""

    def is_alive(self) -> bool: ...

    async def is_installed(self) -> bool: ...

    async def reset(self, *, with_pip: bool) -> None:
        """Empties it for a new install."""

    async def keep_install(self) -> None: ...

    async def read_manifest(self) -> bytes:
        """The list of copied files that `write_manifest` stored."""

    async def write_manifest(self, manifest: bytes) -> None: ...

    async def run(self, script: str, seconds: int) -> CommandResult: ...

    async def close(self) -> None: ...
