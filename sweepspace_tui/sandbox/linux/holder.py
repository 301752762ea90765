"""A network with loopback alone, which all commands of one sandbox share."""

import asyncio
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap
from sweepspace_tui.system import processes
from sweepspace_tui.system.paths import real

_PATIENCE_SECONDS = 30
# A socket stays in the network that made it. So the holder relays nothing: it hands out sockets.
_PROGRAM = """
import _socket as s, posix, sys
link = s.socket(fileno=1)
link.send(b"%d" % posix.getpid())
while family := link.recv(1):
    try:
        made = s.socket(family[0])
    except OSError:
        link.send(b"-")
        continue
    number = made.fileno().to_bytes(4, sys.byteorder)
    link.sendmsg([b"+"], [(s.SOL_SOCKET, s.SCM_RIGHTS, number)])
    made.close()
"""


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


@asynccontextmanager
async def hold_network(bubblewrap: Bubblewrap) -> AsyncIterator[Holder]:
    # With `--dev`, bubblewrap nests two user namespaces, and only root could enter the network.
    argv = [bubblewrap.program, "--unshare-user", "--unshare-net", "--cap-drop", "ALL"]
    argv += ["--ro-bind", "/", "/", str(real(sys.executable)), "-ISc", _PROGRAM]
    link, theirs = socket.socketpair()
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
