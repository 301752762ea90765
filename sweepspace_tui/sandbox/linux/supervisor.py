"""Stays beside one command in bubblewrap, for as long as anything of it runs.

    python -IS supervisor.py LINK KEY LOG STAY [PATH_TO_REMOVE...]

The process that the command's script started ends with the command's shell. A detached child goes
on taking the output, so a server neither holds the caller's pipes open nor dies of a closed one. It
runs outside the confinement, and before every command, so it imports only what loads at once.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import select
import sys

assert sys.platform == "linux"

OUT, ERR, STATUS, SYNC, SCRIPT, GO = range(3, 9)
"""The pipes that `supervised.py` opens."""
_CHUNK = 1024 * 1024
_MOST_LOGGED = 256 * 1024


class Output:
    """Copies the command's output to ours, and keeps its end in a log."""

    def __init__(self, log: str) -> None:
        self._log = posix.open(log, posix.O_RDWR | posix.O_CREAT | posix.O_APPEND, 0o600)
        self.targets = {OUT: 1, ERR: 2}
        """Our own descriptor, by the pipe that leads to it."""

    def copy(self, pipe: int) -> None:
        if not (data := posix.read(pipe, _CHUNK)):
            del self.targets[pipe]
            return
        self._keep(data)
        while data:
            select.select([], [self.targets[pipe]], [])
            data = data[posix.write(self.targets[pipe], data) :]

    def detach(self) -> None:
        """Copies what is waiting, and lets go of the caller's pipes."""
        for pipe in select.select(list(self.targets), [], [], 0)[0]:
            self.copy(pipe)
        nothing = posix.open("/dev/null", posix.O_RDWR)
        for own in (0, 1, 2):
            posix.dup2(nothing, own)

    def _keep(self, data: bytes) -> None:
        try:
            if (size := posix.fstat(self._log).st_size) > _MOST_LOGGED:
                data = posix.pread(self._log, _MOST_LOGGED // 4, size - _MOST_LOGGED // 4) + data
                posix.ftruncate(self._log, 0)
            posix.write(self._log, data)
        except OSError:
            # A full disk must not end the command.
            return


def supervise(front: _socket.socket, arguments: list[str]) -> None:
    name, key, log, stay, *forbidden = arguments
    output, host = Output(log), _socket.socket(_socket.AF_UNIX)
    # The first line is `{ "child-pid": 12, ...`. Killing that process ends all in the sandbox.
    status = b""
    while b"\n" not in status and (more := posix.read(STATUS, 4096)):
        status += more
    init = int(status.partition(b":")[2].partition(b",")[0].strip(b" }\n") or 0)
    try:
        if host.connect_ex(f"\0{name}") or not (host.send(f"{key}\n".encode()) and host.recv(1)):
            posix.write(2, b"Not run: its run has ended.\n")
            return
        host.send(b"%d\n" % init)
        posix.write(GO, b"\n")
        watched = [STATUS, SCRIPT, host.fileno()]
        while True:
            ready = select.select([*output.targets, *watched], [], [])[0]
            for pipe in output.targets.keys() & ready:
                output.copy(pipe)
            if STATUS in ready and (more := posix.read(STATUS, 4096)):
                status += more
            elif STATUS in ready:
                output.detach()
                # Without an exit code bubblewrap was killed, and the command goes with it.
                if not (stay and b"exit-code" in status):
                    return
                remove(forbidden)
                host.send(b"\n")
                front.close()
                watched = [SYNC, host.fileno()]
            elif {SYNC, SCRIPT, host.fileno()}.intersection(ready):
                return
    finally:
        for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM):
            _signal.signal(number, _signal.SIG_IGN)
        if init and not select.select([SYNC], [], [], 0)[0]:
            kill(init)
        posix.read(SYNC, 1)
        remove(forbidden)


def kill(pid: int) -> None:
    try:
        posix.kill(pid, _signal.SIGKILL)
    except ProcessLookupError:
        return


def remove(paths: list[str]) -> None:
    if made := [path for path in paths if posix.access(path, 0, follow_symlinks=False)]:
        argv = ["sh", "-c", 'command -p rm -rf -- "$@"', "sh", *made]
        posix.waitpid(posix.posix_spawn("/bin/sh", argv, {}), 0)


def main() -> None:
    front, back = _socket.socketpair()
    if posix.fork():
        back.close()
        front.recv(1)
        posix._exit(0)
    front.close()
    posix.setsid()
    for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM):
        _signal.signal(number, lambda *_: sys.exit())
    try:
        supervise(back, sys.argv[1:])
    except ConnectionError:
        # Whoever was to be told has gone.
        posix._exit(1)
    posix._exit(0)


if __name__ == "__main__":
    main()
