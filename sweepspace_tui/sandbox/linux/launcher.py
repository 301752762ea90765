"""Starts one command in bubblewrap, and stays for as long as anything of it runs.

    python -IS launcher.py LINK KEY LOG STAY [PATH_TO_REMOVE...] -- BUBBLEWRAP_COMMAND...

The process that the caller started ends with the command's shell. A detached child goes on taking
the output, so a server neither holds the caller's pipes open nor dies of a closed one. It runs
outside the confinement, and before every command, so it imports only what loads at once.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import select
import sys

assert sys.platform == "linux"

STATUS_FD, SYNC_FD = 20, 21
"""For bubblewrap's `--json-status-fd` and `--sync-fd`."""
_CHUNK = 1024 * 1024
_MOST_LOGGED = 256 * 1024


class Output:
    """Copies the command's output to ours, and keeps its end in a log."""

    def __init__(self, log: str) -> None:
        self._log = posix.open(log, posix.O_RDWR | posix.O_CREAT | posix.O_APPEND, 0o600)
        self.targets: dict[int, int] = {}
        """Our own descriptor, by the pipe that leads to it."""
        self.ends = [self._pipe_to(1)]
        # One pipe keeps the order of output and errors, where both go to one place.
        same = posix.fstat(1)[1:3] == posix.fstat(2)[1:3]
        self.ends.append(self.ends[0] if same else self._pipe_to(2))

    def _pipe_to(self, target: int) -> int:
        ours, theirs = posix.pipe()
        self.targets[ours] = target
        return theirs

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


def supervise(caller: _socket.socket, arguments: list[str]) -> None:
    split = arguments.index("--")
    (name, key, log, stay, *forbidden), argv = arguments[:split], arguments[split + 1 :]
    host = _socket.socket(_socket.AF_UNIX)
    if host.connect_ex(f"\0{name}") or not (host.send(f"{key}\n".encode()) and host.recv(1)):
        sys.exit("Not run: its run has ended.")
    output = Output(log)
    (status, status_end), (sync, sync_end) = posix.pipe(), posix.pipe()
    given = {1: output.ends[0], 2: output.ends[1], STATUS_FD: status_end, SYNC_FD: sync_end}
    child = posix.posix_spawn(
        argv[0],
        argv,
        posix.environ,
        file_actions=[(posix.POSIX_SPAWN_DUP2, end, number) for number, end in given.items()],
        setsigdef=(_signal.SIGPIPE, _signal.SIGXFSZ),
    )
    for end in set(given.values()):
        posix.close(end)
    # The first line is `{ "child-pid": 12, ...`. Killing that process ends all in the sandbox.
    first = b""
    while b"\n" not in first and (more := posix.read(status, 4096)):
        first += more
    init = int(first.partition(b":")[2].partition(b",")[0].strip(b" }\n") or 0)
    watched, code = [status, caller.fileno(), host.fileno()], None
    try:
        host.send(b"%d\n" % init)
        while True:
            ready = select.select([*output.targets, *watched], [], [])[0]
            for pipe in output.targets.keys() & ready:
                output.copy(pipe)
            if status in ready and not posix.read(status, 4096):
                code = posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
                output.detach()
                if not stay:
                    return
                remove(forbidden)
                host.send(b"\n")
                caller.send(bytes([code if code >= 0 else 128 - code]))
                watched, code = [sync, host.fileno()], None
            elif {sync, caller.fileno(), host.fileno()}.intersection(ready):
                return
    finally:
        for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM):
            _signal.signal(number, _signal.SIG_IGN)
        if init and not select.select([sync], [], [], 0)[0]:
            kill(init)
        posix.read(sync, 1)
        remove(forbidden)
        if code is not None:
            caller.send(bytes([code if code >= 0 else 128 - code]))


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
        posix._exit((front.recv(1) or b"\x7d")[0])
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
