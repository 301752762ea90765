"""A confined command, from its start until the last of its processes has ended."""

import asyncio
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import psutil

from sweepspace_tui.sandbox.linux import sockets
from sweepspace_tui.sandbox.network.requests import NetworkCommand
from sweepspace_tui.system.trees import GRACE_SECONDS, wait_until_gone

_numbers = count(1)


@dataclass(frozen=True)
class ServedPort:
    """A port of the run's network, as it is offered on the machine's loopback."""

    outside: int
    close: Callable[[], None]


@dataclass(eq=False)
class RunningCommand:
    command: NetworkCommand
    log: Path
    supervisor: asyncio.StreamWriter
    started: float = field(default_factory=time.time)
    init: psutil.Process | None = None
    """The first process of its sandbox. All others end with it."""
    shell_ended: bool = False
    id: int = 0
    """Given once it counts as a server: it listens, or has outlived its shell."""
    ports: dict[int, ServedPort] = field(default_factory=dict)
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def addresses(self) -> dict[int, str]:
        """Where the user and the browser reach it, by the port that the run's commands use."""
        return {port: f"http://localhost:{it.outside}/" for port, it in sorted(self.ports.items())}

    @property
    def has_finished(self) -> bool:
        """What it has left running may go on."""
        return self.shell_ended or self.ended.is_set()

    def count_as_server(self) -> None:
        self.id = self.id or next(_numbers)

    def processes(self) -> list[Path]:
        """Blocks."""
        return sockets.processes_under(self.init.pid) if self.init else []

    def socket_inodes(self) -> set[str]:
        """Blocks."""
        return {inode for process in self.processes() for inode in sockets.inodes_of(process)}

    async def output(self, keep: int) -> str:
        """The last `keep` bytes that it printed, also of files that its output was sent to."""
        return await asyncio.to_thread(self._output, keep)

    async def stop(self) -> None:
        await asyncio.to_thread(self._stop)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.ended.wait(), GRACE_SECONDS)

    async def end_with(self, reason: str) -> None:
        """Kills it, and adds the reason to its output."""
        if self.init and not self.ended.is_set():
            self.supervisor.write(f"\nSweepspace: {reason}\n".encode())
            await self.ended.wait()

    def _stop(self) -> None:
        with suppress(psutil.Error):
            members = self.init.children(recursive=True) if self.init else []
            for process in members:
                with suppress(psutil.Error):
                    process.terminate()
            wait_until_gone(members, GRACE_SECONDS)
            self.kill()

    def kill(self) -> None:
        with suppress(psutil.Error):
            if self.init:
                self.init.kill()

    def _output(self, keep: int) -> str:
        if sys.platform != "linux":
            raise NotImplementedError
        ends = {}
        for path in (self.log, *(it / "fd" / n for it in self.processes() for n in "12")):
            with suppress(OSError):
                # Opening anything but a file, such as a pipe, could take the server's data.
                pinned = os.open(path, os.O_PATH)
                try:
                    if stat.S_ISREG((found := os.fstat(pinned)).st_mode):
                        with open(f"/proc/self/fd/{pinned}", "rb") as file:
                            file.seek(max(0, found.st_size - keep))
                            ends[found.st_dev, found.st_ino] = file.read(keep)
                finally:
                    os.close(pinned)
        return b"".join(ends.values())[-keep:].decode(errors="replace")
