"""The sandbox on this machine: confined where the system can, and without keys everywhere."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Protocol

from sweepspace_tui.core.actions import Action, Intent, Needs, Shell, ShellLaunch
from sweepspace_tui.core.background import first_of
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.base import NO_NEEDS, OUTPUT_BYTES, Sandbox, SandboxProcess
from sweepspace_tui.sandbox.file_state import FileState
from sweepspace_tui.sandbox.launch import WINDOWS_DEFAULTS, powershell_argv, shell_script
from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap, Unavailable, find_bubblewrap
from sweepspace_tui.sandbox.linux.confinement import open_confinement
from sweepspace_tui.sandbox.linux.kept_files import remove_expired
from sweepspace_tui.sandbox.linux.network import RunNetwork, open_network
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.sandbox.network.registries import endpoint
from sweepspace_tui.sandbox.network.requests import Caller, Callers, NetworkCommand
from sweepspace_tui.sandbox.network.unasked import UnaskedCaller
from sweepspace_tui.sandbox.portable import as_input, both_ends
from sweepspace_tui.sandbox.spec import SandboxSpec, shells_dir
from sweepspace_tui.sandbox.windows import confinement as windows
from sweepspace_tui.sandbox.windows.finding import find_mxc
from sweepspace_tui.sandbox.windows.mxc import Mxc
from sweepspace_tui.sandbox.worktree_environment import for_folder
from sweepspace_tui.system import paths, processes
from sweepspace_tui.system.environment import without_keys
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.private_folders import new_folder
from sweepspace_tui.system.removal import remove_if_possible
from sweepspace_tui.system.shells import command_shell, posix_shell
from sweepspace_tui.system.trees import ProcessTree

MAX_PRINTED_BYTES = 1024**3
_LOOK_SECONDS = 0.5
_UNNAMED = Action(Intent.SHELL, "")
_NO_BASH = "Git's bash cannot be confined on Windows"
_PORTS_FREED = (
    "The user's own services held these ports: {}. From now on they are free for your commands, "
    "and the user's services are not disturbed. Run the command again, on the same port."
)


class Confinement(Protocol):
    """One system's way to confine commands. It is open for as long as its sandbox."""

    @property
    def state(self) -> FileState: ...

    async def wrap(
        self, environment: Mapping[str, str], needs: Needs, files: Path, command: NetworkCommand
    ) -> ShellLaunch:
        """`files` is an empty folder for what this one command needs."""


class LocalSandbox(Sandbox):
    def __init__(
        self,
        spec: SandboxSpec,
        scratch: Path,
        confinement: Confinement | None,
        unconfined: str,
        callers: Callers = UnaskedCaller,
        network: RunNetwork | None = None,
    ) -> None:
        self.network = network
        """Where its commands share a network of their own."""
        self._callers = callers
        self._spec = spec
        self._scratch = scratch
        self._confinement = confinement
        self.unconfined = unconfined

    async def wrap(self, needs: Needs, action: Action = _UNNAMED) -> ShellLaunch:
        """Prepares one command that another program, such as a brain, will start."""
        # Sign-ins and git's settings are opened for one command, not for the rest of the run.
        may_stay = not (needs.credentials or needs.git_settings)
        return await self._wrap(
            needs, NetworkCommand(action.text, self._callers(action, needs), may_stay)
        )

    async def hint(self, output: str) -> str:
        """What a model can do, if this output shows that confinement was in a command's way."""
        if not self._confinement:
            return ""
        if self.network and (ports := await self.network.free_ports(output)):
            return _PORTS_FREED.format(", ".join(map(str, ports)))
        return await asyncio.to_thread(self._confinement.state.hint, output)

    async def servers(self) -> list[RunningCommand]:
        """What its commands have left running, or run that listens."""
        return await self.network.servers() if self.network else []

    async def stop_all(self) -> None:
        if self.network:
            await self.network.stop_all()

    def is_own_server(self, address: str) -> bool:
        """Whether this web address, opened on the machine, leads to one of its servers."""
        host, port = endpoint(address) or ("", 0)
        return host == "localhost" and bool(self.network and self.network.serves(port))

    async def _wrap(self, needs: Needs, command: NetworkCommand) -> ShellLaunch:
        spec = self._spec
        users = spec.users_environment()
        environment = without_keys(users, keep=needs.variables, credentials=needs.credentials)
        environment[AGENT_MARK] = "1"
        environment = await asyncio.to_thread(for_folder, environment, spec.root, spec.folder)
        files = await asyncio.to_thread(new_folder, self._scratch)
        if self._confinement and self.confines(needs):
            return await self._confinement.wrap(environment, needs, files, command)
        if sys.platform == "win32":
            return ShellLaunch(None, WINDOWS_DEFAULTS | environment)
        return await asyncio.to_thread(shell_script, files, environment)

    @asynccontextmanager
    async def spawn(
        self,
        command: str,
        needs: Needs = NO_NEEDS,
        *,
        cwd: PurePath,
        language: Shell = "bash",
        may_stay: bool = False,
    ) -> AsyncIterator[SandboxProcess]:
        """With `may_stay` it counts as a server, and its ports are offered on the machine."""
        caller = self._callers(Action(Intent.SHELL, command, shell=language, cwd=str(cwd)), needs)
        launch = await self._wrap(needs, NetworkCommand(command, caller, may_stay))
        if language == "bash":
            if launch.instead:
                raise UserError(f"{_NO_BASH}.")
            argv = [launch.program or await asyncio.to_thread(posix_shell), "-s"]
        else:
            program = launch.program or (await asyncio.to_thread(command_shell))[1]
            argv = powershell_argv(program, command, launch)
        tree = ProcessTree()
        # A file, not a pipe: a daemon that the command leaves behind would hold a pipe open.
        with tempfile.TemporaryFile("ab+") as output:
            async with (
                aclosing(caller),
                processes.spawn(
                    argv,
                    cwd=Path(cwd),
                    env=launch.env,
                    output=output,
                    leaves_nothing=self.confines(needs) and not may_stay,
                    tree=tree,
                ) as process,
            ):
                assert process.stdin
                process.stdin.write(as_input(command) if language == "bash" else b"")
                process.stdin.close()
                yield _LocalProcess(process, tree, output, caller, self.network)

    def confines(self, needs: Needs) -> bool:
        return not self.unconfined and (self._spec.read_only or not needs.machine)


@dataclass(frozen=True)
class _LocalProcess:
    process: asyncio.subprocess.Process
    tree: ProcessTree
    file: IO[bytes]
    caller: Caller
    network: RunNetwork | None

    async def wait(self) -> int:
        """Ends a command that would fill the disk with its output."""
        await first_of(self.process.wait(), self._until_too_much())
        if self.process.returncode is not None:
            return self.process.returncode
        await asyncio.to_thread(self.tree.end)
        await self._add(f"This was ended, as it printed more than {MAX_PRINTED_BYTES >> 30} GB.")
        return await self.process.wait() or 1

    async def output(self, keep: int) -> str:
        if news := self.caller.take_news():
            await self._add(news)
        return await asyncio.to_thread(both_ends, self.file, keep)

    async def may_work_now(self) -> bool:
        said = await asyncio.to_thread(both_ends, self.file, OUTPUT_BYTES)
        freed = self.network and await self.network.free_ports(said)
        return bool(freed) or await self.caller.wait_for_cards()

    async def _until_too_much(self) -> None:
        while os.fstat(self.file.fileno()).st_size <= MAX_PRINTED_BYTES:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)

    async def _add(self, news: str) -> None:
        await asyncio.to_thread(os.write, self.file.fileno(), f"\nSweepspace: {news}\n".encode())


@asynccontextmanager
async def open_sandbox(
    spec: SandboxSpec,
    tell: Callable[[str], None] = lambda _: None,
    *,
    callers: Callers = UnaskedCaller,
    network: RunNetwork | None = None,
    only_bash: bool = True,
) -> AsyncIterator[LocalSandbox]:
    """At the end, `tell` gets each note about kept files, worded to follow the owner's name.

    `callers` answer for the connections of its commands. `network` is another sandbox's, to share.
    Without `only_bash` its commands are in the system's own shell, which Windows can confine.
    """
    found = await _find_backend(spec, only_bash=only_bash)
    shells = await asyncio.to_thread(paths.private_dir, shells_dir() / paths.project_key(spec.root))
    scratch = await asyncio.to_thread(new_folder, shells)
    async with AsyncExitStack() as closing:
        # What cannot go now goes when the next host starts.
        closing.push_async_callback(
            lambda: asyncio.shield(asyncio.to_thread(remove_if_possible, scratch))
        )
        if isinstance(found, Unavailable):
            yield LocalSandbox(spec, scratch, None, found.reason)
        elif isinstance(found, Mxc):
            in_mxc = windows.open_confinement(found, spec, scratch, tell)
            yield LocalSandbox(
                spec, scratch, await closing.enter_async_context(in_mxc), "", callers
            )
        else:
            shared = network or await closing.enter_async_context(open_network(found, scratch))
            opening = open_confinement(found, spec, scratch, tell, shared)
            confinement = await closing.enter_async_context(opening)
            if not network:
                # Before its files are put away.
                closing.push_async_callback(shared.stop_all)
            yield LocalSandbox(spec, scratch, confinement, "", callers, shared)


async def _find_backend(spec: SandboxSpec, *, only_bash: bool) -> Bubblewrap | Mxc | Unavailable:
    if sys.platform != "win32":
        return await find_bubblewrap(untrusted=(spec.root, spec.folder))
    return Unavailable(_NO_BASH) if only_bash else await find_mxc(spec)


async def why_unconfined(root: Path, path: str | None = None) -> str:
    """Why a bot's commands in this project would not be confined. Empty if they would."""
    found = await _find_backend(SandboxSpec(root, root, path=path), only_bash=False)
    return found.reason if isinstance(found, Unavailable) else ""


def remove_leftovers(root: Path) -> None:
    """Removes what a host that crashed left behind, and kept files past their time. Blocks."""
    remove_if_possible(shells_dir() / paths.project_key(root))
    remove_expired(root)
