"""The program that holds a run's network, and forks a supervisor for each of its commands.

Its output is a socket to the host. A message of one byte asks for a socket of that family: a socket
stays in the network that made it, so nothing is relayed here. A message with descriptors asks for a
supervisor, which stays for as long as anything of the command runs, also if the host dies.

It is not confined, and stays for the whole run, so it imports only what is small.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import select
import sys

assert sys.platform == "linux"

_CHUNK = 1024 * 1024
_MOST_LOGGED = 256 * 1024
_ENDING = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM)
# A command could make the folder read-only, so that what it has put there stays.
_REMOVE = b'for p; do command -p chmod u+rwx -- "${p%/*}"; command -p rm -rf -- "$p"; done'


class Output:
    """Copies the command's output to its script, and keeps its end in a log.

    So a server neither holds the caller's pipes open nor dies of a closed one.
    """

    def __init__(self, log: int, shown: dict[int, int]) -> None:
        self.pipes = list(shown)
        self._log, self._shown = log, shown

    def copy(self, pipe: int) -> None:
        if data := posix.read(pipe, _CHUNK):
            self.add(pipe, data)
        else:
            self.pipes.remove(pipe)

    def add(self, pipe: int, data: bytes) -> None:
        self._keep(data)
        while data and self._shown:
            data = data[posix.write(self._shown[pipe], data) :]

    def drain(self) -> None:
        for pipe in select.select(self.pipes, [], [], 0)[0]:
            self.copy(pipe)

    def detach(self) -> None:
        """Lets the script end."""
        while self._shown:
            posix.close(self._shown.popitem()[1])

    def _keep(self, data: bytes) -> None:
        try:
            if (size := posix.fstat(self._log).st_size) > _MOST_LOGGED:
                data = posix.pread(self._log, _MOST_LOGGED // 4, size - _MOST_LOGGED // 4) + data
                posix.ftruncate(self._log, 0)
            posix.write(self._log, data)
        except OSError:
            # A full disk must not end the command.
            return


def supervise(given: list[int], stay: bytes, *forbidden: bytes) -> None:
    """`given` is in the order of `supervised.open_pipes`. The `forbidden` paths are removed."""
    host, log, out, err, status, sync, script, shown_out, shown_err, go = given
    output = Output(log, {out: shown_out, err: shown_err})
    if host in select.select([status, host], [], [])[0]:
        return
    # The first line is `{ "child-pid": 12, ...`. Killing that process ends all in the sandbox.
    posix.set_blocking(status, True)
    said = b""
    while b"\n" not in said and (more := posix.read(status, 4096)):
        said += more
    init = int(said.partition(b":")[2].partition(b",")[0].strip(b" }\n") or 0)
    try:
        posix.write(host, b"%d\n" % init)
        if not posix.read(host, 1):
            return
        posix.write(go, b"\n")
        watched = [status, script, host]
        while True:
            ready = select.select([*output.pipes, *watched], [], [])[0]
            for pipe in set(output.pipes).intersection(ready):
                output.copy(pipe)
            if status in ready and (more := posix.read(status, 4096)):
                said += more
            elif status in ready:
                output.drain()
                # Without an exit code bubblewrap was killed, and the command goes with it.
                if not (stay and b"exit-code" in said):
                    return
                remove(forbidden)
                posix.write(host, b"\n")
                output.detach()
                watched = [sync, host]
            elif host in ready:
                # The host may say why it ends the command.
                output.add(out, posix.read(host, 4096))
                return
            elif sync in ready or script in ready:
                return
    finally:
        for number in _ENDING:
            _signal.signal(number, _signal.SIG_IGN)
        if init and not select.select([sync], [], [], 0)[0]:
            kill(init)
            select.select([sync], [], [])
        remove(forbidden)


def kill(pid: int) -> None:
    try:
        posix.kill(pid, _signal.SIGKILL)
    except ProcessLookupError:
        return


def remove(paths: tuple[bytes, ...]) -> None:
    if made := [path for path in paths if may_exist(path)]:
        argv = [b"sh", b"-c", _REMOVE, b"sh", *made]
        posix.waitpid(posix.posix_spawn("/bin/sh", argv, {}), 0)


def may_exist(path: bytes) -> bool:
    try:
        return bool(posix.lstat(path))
    except OSError as error:
        return isinstance(error, PermissionError)


def start_supervisor(message: bytes, given: list[int]) -> None:
    if not posix.fork():
        try:
            nothing = posix.open("/dev/null", posix.O_RDWR)
            for own in (0, 1, 2):
                posix.dup2(nothing, own)
            for number in _ENDING:
                _signal.signal(number, lambda *_: sys.exit())
            supervise(given, *message.split(b"\0")[:-1])
        finally:
            posix._exit(0)
    for descriptor in given:
        posix.close(descriptor)
    try:
        while posix.waitpid(-1, posix.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return


def send_socket(link: _socket.socket, family: int) -> None:
    try:
        made = _socket.socket(family)
    except OSError:
        link.send(b"-")
        return
    number = made.fileno().to_bytes(4, sys.byteorder)
    link.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, number)])
    made.close()


def main() -> None:
    link = _socket.socket(fileno=1)
    link.send(b"%d" % posix.getpid())
    while (received := link.recvmsg(65536, 256))[0]:
        message, rights = received[:2]
        if rights:
            start_supervisor(message, memoryview(rights[0][2]).cast("i").tolist())
        else:
            send_socket(link, message[0])


if __name__ == "__main__":
    main()
