"""A network with loopback alone, which all commands of one run share, and their supervisors."""

import asyncio
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap
from sweepspace_tui.sandbox.linux.supervised import open_pipes
from sweepspace_tui.system import processes
from sweepspace_tui.system.paths import real

_PATIENCE_SECONDS = 30


class Holder:
    def __init__(self, bubblewrap: Bubblewrap, link: socket.socket, pid: int) -> None:
        self.pid = pid
        self.enter = [bubblewrap.nsenter, "-t", str(pid), "-U", "-n", "--preserve-credentials"]
        """Goes before a command, to start it in this network."""
        self._link = link
        self._turn = threading.Lock()

    def new_socket(self, host: str) -> socket.socket:
        """A TCP socket in this network, for an address like `host`. Blocks."""
        if sys.platform != "linux":
            raise NotImplementedError
        with self._turn:
            self._link.send(bytes([socket.AF_INET6 if ":" in host else socket.AF_INET]))
            given = socket.recv_fds(self._link, 1, 1)[1]
        if not given:
            raise OSError("the run's network gave no socket")
        made = socket.socket(fileno=given[0])
        made.set_inheritable(False)
        made.setblocking(False)
        return made

    def supervise(self, files: Path, may_stay: bool, forbidden: Sequence[Path]) -> socket.socket:
        """Starts the supervisor of the script in `files`. Returns the link to it. Blocks."""
        if sys.platform != "linux":
            raise NotImplementedError
        words = ["stay" * may_stay, *map(str, forbidden)]
        message = os.fsencode("".join(f"{word}\0" for word in words))
        ours, theirs = socket.socketpair()
        with ours, theirs, ExitStack() as closing:
            ends = [theirs.fileno(), *open_pipes(files, closing)]
            with self._turn:
                socket.send_fds(self._link, [message], ends)
            return ours.dup()


@cache
def _program() -> bytes:
    return Path(__file__).with_name("supervisor.py").read_bytes()


@asynccontextmanager
async def hold_network(bubblewrap: Bubblewrap, scratch: Path) -> AsyncIterator[Holder]:
    # A copy, since it runs unconfined, and a bot may be at work on Sweepspace's own source.
    program = scratch / "supervisor.py"
    await asyncio.to_thread(lambda: program.write_bytes(_program()))
    # With `--dev`, bubblewrap nests two user namespaces, and only root could enter the network.
    argv = [bubblewrap.program, "--unshare-user", "--unshare-net", "--cap-drop", "ALL"]
    argv += ["--dev-bind", "/", "/", str(real(sys.executable)), "-IS", str(program)]
    link, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with link, theirs, open(theirs.fileno(), "wb", closefd=False) as output:  # noqa: ASYNC230
        async with processes.spawn(
            argv, cwd=Path("/"), output=output, leaves_nothing=True
        ) as process:
            theirs.close()
            link.settimeout(_PATIENCE_SECONDS)
            try:
                said = (await asyncio.to_thread(link.recv, 4096)).decode(errors="replace")
                if not said.isdigit():
                    raise UserError(f"Commands cannot be given a network: {one_line(said)}")
                yield Holder(bubblewrap, link, int(said))
            finally:
                with suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)
                    await asyncio.wait_for(process.wait(), _PATIENCE_SECONDS)
