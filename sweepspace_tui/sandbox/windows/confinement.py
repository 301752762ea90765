"""Turns a command's needs into the lines that start it in MXC."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sweepspace_tui.core.actions import Needs, ShellLaunch
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.file_state import FileState
from sweepspace_tui.sandbox.launch import WINDOWS_DEFAULTS
from sweepspace_tui.sandbox.linux.repositories import SETTINGS_VARIABLE
from sweepspace_tui.sandbox.network.proxy import serve_proxy
from sweepspace_tui.sandbox.network.requests import Caller, NetworkCommand
from sweepspace_tui.sandbox.network.streams import Listeners
from sweepspace_tui.sandbox.network.variables import with_proxy
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.sandbox.windows.layout import WindowsLayout
from sweepspace_tui.sandbox.windows.mxc import Mxc, network, write_launch
from sweepspace_tui.system import processes
from sweepspace_tui.system.environment import without_keys

_GIT_SECONDS = 30
# In a container git may not know the files for the user's, and it cannot pack the shared refs.
_GIT_SETTINGS = "'safe.directory=*' 'gc.auto=0' 'maintenance.auto=false'"


class _State(FileState):
    def __init__(self, git: str, spec: SandboxSpec, scratch: Path, keeps_caches: bool) -> None:
        super().__init__(spec, scratch, keeps_caches=keeps_caches)
        self._git = git

    async def ask_git(self, folder: Path, *arguments: str) -> list[str]:
        # With no monitor, neither `config` nor `ls-files` starts a program.
        argv = [self._git, "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]
        environment = without_keys(os.environ)
        done = await processes.run(argv, cwd=folder, env=environment, timeout=_GIT_SECONDS)
        return [os.fsdecode(answer) for answer in done.stdout.split(b"\0") if answer]


@dataclass(frozen=True)
class WindowsConfinement:
    mxc: Mxc
    state: FileState
    proxy_port: int
    callers: dict[str, Caller] = field(default_factory=dict)
    """By each command's password, since any program on the machine can reach the port."""

    async def wrap(
        self, environment: Mapping[str, str], needs: Needs, files: Path, command: NetworkCommand
    ) -> ShellLaunch:
        if needs.loopback and self.mxc.no_servers:
            raise UserError(
                f"A confined command cannot serve here: {self.mxc.no_servers}. Start it with the "
                "line `# needs: no confinement` instead, and the user will be asked."
            )
        layout = WindowsLayout(self.state, needs, files)
        await layout.arrange()
        self.state.latest = layout.mounts
        filesystem, moved = await asyncio.to_thread(layout.lists)
        password = os.urandom(16).hex()
        self.callers[password] = command.caller
        proxy = f"http://x:{password}@127.0.0.1:{self.proxy_port}"
        inside = self.state.caches.applied(WINDOWS_DEFAULTS | dict(environment), ()) | moved
        inside[SETTINGS_VARIABLE] = f"{inside.get(SETTINGS_VARIABLE, '')} {_GIT_SETTINGS}".lstrip()
        line = await asyncio.to_thread(
            write_launch,
            self.mxc,
            files,
            command.text,
            folder=self.state.folder,
            temporary=self.state.kept.folder / "tmp",
            environment=with_proxy(inside, proxy, loopback=not needs.loopback),
            filesystem=filesystem,
            connections=network(proxy, loopback=needs.loopback),
            forbidden=layout.forbidden,
        )
        return ShellLaunch(None, WINDOWS_DEFAULTS | dict(environment), instead=line)


@asynccontextmanager
async def open_confinement(
    mxc: Mxc,
    spec: SandboxSpec,
    scratch: Path,
    tell: Callable[[str], None],
    *,
    keeps_caches: bool = True,
) -> AsyncIterator[WindowsConfinement]:
    state = await asyncio.to_thread(_State, mxc.git, spec, scratch, keeps_caches)
    await state.read_repository()
    listeners, bound = Listeners(), socket.create_server(("127.0.0.1", 0))
    confinement = WindowsConfinement(mxc, state, bound.getsockname()[1])
    try:
        await listeners.serve(bound, partial(serve_proxy, find_caller=confinement.callers.get))
        yield confinement
    finally:
        await listeners.close()
        for note in await asyncio.to_thread(state.kept.close) if spec.owner else ():
            tell(note)
