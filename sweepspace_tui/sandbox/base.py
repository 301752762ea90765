"""What every sandbox offers."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Protocol

from sweepspace_tui.core.actions import Needs

OUTPUT_BYTES = 128 * 1024
NO_NEEDS = Needs()


@dataclass(frozen=True)
class CommandResult:
    code: int | None
    """None if it was ended for taking too long. 128 plus the signal, if one ended it."""
    output: str


class SandboxProcess(Protocol):
    async def wait(self) -> int: ...

    async def output(self, keep: int) -> str:
        """The first and the last `keep` bytes of what it has printed so far, errors included."""

    async def may_work_now(self) -> bool:
        """Whether a port that it wanted is free now, or a card that it gave up on gets a yes."""


class Sandbox(ABC):
    """Runs Bash commands. A failure of the sandbox itself is a `UserError` or an `OSError`."""

    unconfined = ""
    """Why its commands could change the machine. Empty if they cannot."""

    @abstractmethod
    def spawn(
        self, command: str, needs: Needs = NO_NEEDS, *, cwd: PurePath
    ) -> AbstractAsyncContextManager[SandboxProcess]:
        """Starts the command with no input. Leaving the block ends it."""

    async def run(
        self,
        command: str,
        needs: Needs = NO_NEEDS,
        *,
        cwd: PurePath,
        timeout: float,
        keep: int = OUTPUT_BYTES,
    ) -> CommandResult:
        while True:
            async with self.spawn(command, needs, cwd=cwd) as process:
                code = None
                with suppress(TimeoutError):
                    code = await asyncio.wait_for(process.wait(), timeout)
                if not (code and await process.may_work_now()):
                    code = 128 - code if code and code < 0 else code
                    return CommandResult(code, await process.output(keep))
