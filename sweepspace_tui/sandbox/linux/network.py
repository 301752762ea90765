"""The network of one run: the proxy, the user's services inside, and the run's servers outside."""

import asyncio
import os
import re
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.sandbox.linux import places, sockets
from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap
from sweepspace_tui.sandbox.linux.holder import Holder, hold_network
from sweepspace_tui.sandbox.linux.running import RunningCommand, ServedPort
from sweepspace_tui.sandbox.linux.supervised import LOG
from sweepspace_tui.sandbox.network.proxy import serve_port, serve_proxy
from sweepspace_tui.sandbox.network.requests import Caller, NetworkCommand, Request
from sweepspace_tui.sandbox.network.streams import CHUNK, Listeners, Stream, splice
from sweepspace_tui.system.paths import real

PROXY_PORT = 31280
DATABASE_FOLDERS = ("/run/postgresql", "/run/mysqld", "/run/redis")
"""Their sockets are offered to commands, and ask like a port."""

_LOOK_SECONDS = 1.0
_MOST_READ = 256 * 1024
_SERVED_MARK = "sweepspace-serves-"
"""Names an abstract socket for each port that any run serves, so that no other run mirrors it."""
_PORT_IN_USE = re.compile(
    r"(?i)listen EADDRINUSE|(address|port \d+ (is|was)) already in use|\d is already used"
)
_SERVICE_PORTS = frozenset({1433, 3306, 5432, 5672, 6379, 9092, 9200, 11211, 27017})
"""Of databases and queues, which tests connect to and do not bind."""

Commands = list[RunningCommand]


@asynccontextmanager
async def open_network(bubblewrap: Bubblewrap, scratch: Path) -> AsyncIterator["RunNetwork"]:
    async with hold_network(bubblewrap, scratch) as holder:
        network = RunNetwork(holder, scratch)
        try:
            await network.open()
            yield network
        finally:
            await network.close()


class RunNetwork:
    def __init__(self, holder: Holder, scratch: Path) -> None:
        self.database_sockets: dict[Path, Path] = {}
        """Our stand-in, by the path of the user's socket."""
        self.enter = holder.enter
        """Goes before a program, to start it in this network."""
        self._holder, self._scratch = holder, scratch
        self._listeners = Listeners()
        self._running: list[RunningCommand] = []
        self._mirrors: dict[tuple[str, int], Callable[[], None]] = {}
        self._given_up: set[int] = set()
        """Ports of the user's services that the run wants to listen on itself."""
        self._turn = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None

    async def open(self) -> None:
        await self._listen_inside("127.0.0.1", PROXY_PORT, self._proxy)
        self._watching = asyncio.create_task(self._watch())

    async def close(self) -> None:
        await cancel_all(*filter(None, [self._watching]))
        await self.stop_all()
        await self._listeners.close()

    async def stop_all(self) -> None:
        await asyncio.gather(*(each.stop() for each in self._running))

    async def prepare(self) -> None:
        """Call it before each command, which may want a service that has only just started."""
        async with self._turn:
            await self._mirror()

    async def free_ports(self, output: str) -> list[int]:
        """Stops standing in for the user's services where this output says that a port is taken.

        Returns those ports. Python and some others name none, so they get every likely one.
        """
        if not (self._mirrors and (said := list(_PORT_IN_USE.finditer(output[-_MOST_READ:])))):
            return []
        near = " ".join(it.string[max(0, it.start() - 80) : it.end() + 80] for it in said)
        named = {int(it) for it in re.findall(r"(?i)(?:[\d\]:t]:|port:? |', )(\d{4,5})\b", near)}
        held = {port for _, port in self._mirrors}
        freed = held & named if named else {it for it in held - _SERVICE_PORTS if it > 1023}
        await self.give_up(freed)
        return sorted(freed)

    async def give_up(self, ports: set[int]) -> None:
        """Leaves these ports to the run's own servers, though the user's services have them."""
        self._given_up |= ports
        await self.prepare()

    async def supervise(
        self, command: NetworkCommand, files: Path, forbidden: list[Path]
    ) -> RunningCommand:
        """Expects the script in `files` to start `command`. Removes `forbidden` paths after it."""
        link = await asyncio.to_thread(self._holder.supervise, files, command.may_stay, forbidden)
        stream = await asyncio.open_connection(sock=link)
        running = RunningCommand(command, files / LOG, stream[1])
        self._listeners.handle(partial(self._follow, running), stream)
        return running

    async def servers(self) -> list[RunningCommand]:
        """The commands that listen or have outlived their shell, with their ports offered."""
        async with self._turn:
            if staying := [each for each in self._running if each.command.may_stay]:
                await self._offer_ports(staying)
        return [each for each in self._running if each.id]

    def serves(self, port: int) -> bool:
        """Whether this port of the machine's loopback leads to one of the run's own servers."""
        return any(it.outside == port for each in self._running for it in each.ports.values())

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if self._running:
                with suppress(OSError):
                    await self.servers()
                    await self.prepare()

    async def _follow(self, running: RunningCommand, link: Stream) -> None:
        """Hears from a command's supervisor, which closes the link once nothing of it is left."""
        reader, writer = link
        pid = int(await reader.readline() or 0)
        self._running.append(running)
        try:
            with suppress(psutil.Error):
                running.init = psutil.Process(pid) if pid else None
            writer.write(b"\n")
            running.shell_ended = bool(await reader.readline())
            await reader.read()
        finally:
            running.kill()
            self._running.remove(running)
            while running.ports:
                running.ports.popitem()[1].close()
            running.ended.set()

    async def _listen_inside(
        self, host: str, port: int, handle: Callable[[Stream, Caller], Awaitable[None]]
    ) -> Callable[[], None]:
        async def accepted(client: Stream) -> None:
            client_port = (client[1].get_extra_info("peername") or ("", 0))[1]

            def holding(commands: Commands) -> Commands:
                inode = sockets.inode_of_client(self._holder.pid, client_port, port)
                return [each for each in commands if inode in each.socket_inodes()]

            if caller := await self._find_caller(holding):
                await handle(client, caller)

        made = await asyncio.to_thread(self._holder.new_socket, host)
        return await self._listeners.serve(_bound(made, (host, port)), accepted)

    async def _find_caller(self, search: Callable[[Commands], Commands]) -> Caller | None:
        """`search` picks the command that has connected, where several are running."""
        running = self._running.copy()
        found = running if len(running) < 2 else await asyncio.to_thread(search, running)
        return found[0].command.caller if found else None

    async def _proxy(self, client: Stream, caller: Caller) -> None:
        await serve_proxy(client, lambda _: caller, self._dial_own)

    async def _own_listeners(self) -> list[sockets.Listener]:
        found = await asyncio.to_thread(sockets.listeners, self._holder.pid)
        ours = {PROXY_PORT, *(port for _, port in self._mirrors)}
        return [each for each in found if each.port not in ours]

    async def _dial_own(self, port: int) -> Stream | None:
        hosts = [each.host for each in await self._own_listeners() if each.port == port]
        return await self._dial(hosts[0], port) if hosts else None

    async def _dial(self, host: str, port: int) -> Stream:
        made = await asyncio.to_thread(self._holder.new_socket, host)
        with ExitStack() as on_failure:
            on_failure.enter_context(made)
            await asyncio.get_running_loop().sock_connect(made, (host, port))
            on_failure.pop_all()
        return await asyncio.open_connection(sock=made, limit=CHUNK)

    async def _mirror(self) -> None:
        """Listens inside wherever the user's services listen outside, so that those can ask."""
        wanted, databases = await asyncio.to_thread(_users_services)
        wanted = {each for each in wanted if each[1] not in self._given_up}
        for gone in self._mirrors.keys() - wanted:
            self._mirrors.pop(gone)()
        if new := wanted - self._mirrors.keys():
            own = {each.port for each in await self._own_listeners()}
            for host, port in (each for each in new if each[1] not in own):
                handle = partial(serve_port, host=host, port=port)
                with suppress(OSError):
                    self._mirrors[host, port] = await self._listen_inside(host, port, handle)
        for path in databases - self.database_sockets.keys():
            stand_in = self._scratch / f"database-{len(self.database_sockets)}"
            made = await asyncio.to_thread(_unix_socket_at, stand_in)
            await self._listeners.serve(made, partial(self._database, path))
            self.database_sockets[path] = stand_in

    async def _database(self, path: Path, client: Stream) -> None:
        if sys.platform != "linux":
            raise NotImplementedError
        # The credentials start with the process's id.
        pid = client[1].get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)

        def above(commands: Commands) -> Commands:
            with suppress(psutil.Error):
                parents = psutil.Process(pid).parents()
                return [each for each in commands if each.init in parents]
            return []

        caller = await self._find_caller(above)
        if caller and not await caller.refusal(Request(str(path), 0, local=True)):
            await splice(client, await asyncio.open_unix_connection(path, limit=CHUNK))

    async def _offer_ports(self, commands: list[RunningCommand]) -> None:
        inodes = [await asyncio.to_thread(each.socket_inodes) for each in commands]
        # Reading the table of listeners takes 10 ms, and most commands leave no socket.
        listening = await self._own_listeners() if any(inodes) else []
        for running, held in zip(commands, inodes, strict=True):
            hosts = {it.port: it.host for it in reversed(listening) if it.inode in held}
            left = await asyncio.to_thread(running.processes) if running.shell_ended else []
            if hosts or left:
                running.count_as_server()
            for gone in running.ports.keys() - hosts.keys():
                running.ports.pop(gone).close()
            for port in hosts.keys() - running.ports.keys():
                served = await self._offer(hosts[port], port)
                if running.ended.is_set():
                    served.close()
                else:
                    running.ports[port] = served

    async def _offer(self, host: str, port: int) -> ServedPort:
        """Serves it on the same port outside, or on any other if that is taken."""

        async def relay(client: Stream) -> None:
            await splice(client, await self._dial(host, port))

        outside = await asyncio.to_thread(sockets.machine_listeners)
        try:
            taken = any(each.port == port for each in outside)
            made = _bound(socket.socket(), ("127.0.0.1", 0 if taken else port))
        except OSError:
            made = _bound(socket.socket(), ("127.0.0.1", 0))
        number = made.getsockname()[1]
        with ExitStack() as closing:
            closing.enter_context(made)
            closing.enter_context(_unix_socket(f"\0{_SERVED_MARK}{number}"))
            closing.callback(await self._listeners.serve(made, relay))
            return ServedPort(number, closing.pop_all().close)


def _users_services() -> tuple[set[tuple[str, int]], set[Path]]:
    """The listeners on the machine's loopback, and its databases' sockets. Blocks."""
    listening = sockets.machine_listeners()
    served = sockets.abstract_names(_SERVED_MARK)
    folders = list(filter(os.path.isdir, DATABASE_FOLDERS))
    paths = places.listening_sockets() if folders else []
    return (
        {(each.host, each.port) for each in listening if str(each.port) not in served},
        {path for path in paths if any(path.is_relative_to(real(each)) for each in folders)},
    )


def _bound(made: socket.socket, address: tuple[str, int] | str) -> socket.socket:
    try:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        made.bind(address)
        made.listen()
    except OSError:
        made.close()
        raise
    return made


def _unix_socket(name: str) -> socket.socket:
    if sys.platform != "linux":
        raise NotImplementedError
    return _bound(socket.socket(socket.AF_UNIX), name)


def _unix_socket_at(path: Path) -> socket.socket:
    """Also where the path is longer than a socket's name may be."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        return _unix_socket(f"/proc/self/fd/{folder}/{path.name}")
    finally:
        os.close(folder)
