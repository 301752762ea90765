"""Finds the programs that Sweepspace needs, and fetches those that are missing."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Event, Events, Progress
from sweepspace_tui.installs import browsers, mxc, packages, runtimes
from sweepspace_tui.installs.packages import InstallSpec
from sweepspace_tui.installs.runtimes import RUNTIMES, Runtime
from sweepspace_tui.system.locks import try_lock
from sweepspace_tui.system.paths import private_dir, tools_dir
from sweepspace_tui.system.processes import run
from sweepspace_tui.system.programs import find_programs
from sweepspace_tui.system.removal import remove_if_possible

# Version 1 has the same command, and runs a cloned repository's plugins whatever its flags.
OPENCODE_VERSION = "2"
OPENCODE_PACKAGE = "@opencode/cli@2.2.5"
VERSION_SECONDS = 60

Report = Callable[[int, int | None], None]
"""Is told the bytes so far, and the total if that is known."""


@dataclass(frozen=True)
class InstallsChanged(Event):
    """An install has started, finished or failed."""


class Installs:
    def __init__(self, events: Events, known: Sequence[Runtime] = RUNTIMES) -> None:
        self.runtimes = {runtime.command: runtime for runtime in known}
        self.failures: dict[str, str] = {}
        """Why each command's last install failed."""
        self._events = events
        self._tools = tools_dir()
        self._bin = self._tools / "bin"
        self._running: dict[str, asyncio.Task[None]] = {}
        self._versions: dict[tuple[str, int, int, int], str] = {}

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def installing(self, command: str) -> bool:
        return command in self._running

    async def close(self) -> None:
        await cancel_all(*self._running.values())

    def path(self) -> str:
        """The user's PATH, then ours, which also names folders that a later install will make."""
        ours = [self._bin, *(self._tools / r.command / r.bin for r in self.runtimes.values())]
        folders = [*os.environ.get("PATH", "").split(os.pathsep), *map(str, ours)]
        return os.pathsep.join(dict.fromkeys(filter(None, folders)))

    def is_ours(self, argv: Sequence[str]) -> bool:
        return Path(argv[-1]).is_relative_to(self._tools)

    async def find(
        self, command: str, at_least: str | None = None, also: Sequence[Path] = ()
    ) -> list[str] | None:
        """The first on `path()`, or in a folder of `also`, whose version is high enough."""
        return await self._first(command, at_least, os.pathsep.join([self.path(), *map(str, also)]))

    async def version(self, argv: Sequence[str]) -> str | None:
        """The program's version: empty if it names none, and None if it does not run."""
        try:
            status = await asyncio.to_thread(os.stat, argv[-1])
            # On Windows the ctime is the creation time, which an upgrade in place keeps.
            key = (argv[-1], status.st_ctime_ns, status.st_mtime_ns, status.st_size)
            if key not in self._versions:
                self._versions[key] = await self._ask_version(argv)
        except (OSError, UserError):
            return None
        return self._versions[key]

    async def opencode(self) -> list[str]:
        """An OpenCode 2: the user's own, else our pinned copy, which is installed if need be."""
        if found := await self.find("opencode", OPENCODE_VERSION):
            return found
        package = InstallSpec(npm=OPENCODE_PACKAGE)
        await self.install("OpenCode", "opencode", package, at_least=OPENCODE_VERSION)
        return await self.find("opencode", OPENCODE_VERSION) or _does_not_run("opencode")

    async def runtime(self, command: str, at_least: str | None = None) -> list[str]:
        """`git`, `node` or `uv`, fetched if it is missing or too old."""
        runtime = self.runtimes[command]

        async def usable() -> list[str] | None:
            path = self.path()
            if runtime.comes_with and not await self.find(runtime.comes_with):
                path = str(self._tools / command / runtime.bin)
            return await self._first(command, at_least, path)

        async def work(report: Report) -> None:
            try:
                if not await usable():
                    await runtimes.fetch(runtime, self._tools, report)
            except UserError as error:
                raise UserError(f"{error} Or: {runtime.by_hand}") from None

        if found := await usable():
            return found
        if runtime.build is None:
            raise UserError(f"{runtime.title} is missing. {runtime.by_hand}")
        await self._install_once(command, runtime.title, work)
        return await usable() or _does_not_run(command)

    async def browser(self) -> Path:
        """Edge, Chrome or Chromium, else Playwright's own, which is fetched if need be."""

        async def work(report: Report) -> None:
            if not await asyncio.to_thread(browsers.find):
                await browsers.fetch(report)

        if not (found := await asyncio.to_thread(browsers.find)):
            await self._install_once(browsers.COMMAND, browsers.TITLE, work)
            found = await asyncio.to_thread(browsers.find) or _does_not_run(browsers.TITLE)
        return found[1]

    async def mxc(self) -> None:
        """Fetches the pinned MXC, unless it is here."""

        async def work(_: Report) -> None:
            if not await asyncio.to_thread(mxc.program().is_file):
                node = await self.runtime("node")
                await mxc.fetch(os.pathsep.join([os.path.dirname(node[0]), self.path()]))

        if not await asyncio.to_thread(mxc.program().is_file):
            await self._install_once(mxc.COMMAND, mxc.TITLE, work)

    async def confinement(self) -> None:
        """Fetches what confines commands, where it may work. A failure is tried only once."""
        offline = os.environ.get("SWEEPSPACE_NO_FETCH")
        if mxc.may_work() and not offline and mxc.COMMAND not in self.failures:
            with suppress(UserError):
                await self.mxc()

    async def install(
        self,
        title: str,
        command: str,
        package: InstallSpec,
        *,
        at_least: str | None = None,
        update: bool = False,
    ) -> None:
        """Put an npm or uv package's command on `path()`. A failure changes nothing."""

        async def work(_: Report) -> None:
            if not update and await self.find(command, at_least):
                return
            await asyncio.to_thread(packages.remove_unused, self._bin, command)
            folder = private_dir(self._tools / f"{command}@{os.urandom(3).hex()}")
            try:
                argv, own_node = await self._fill(folder, command, package)
            except BaseException:
                await asyncio.shield(asyncio.to_thread(remove_if_possible, folder))
                raise
            await asyncio.to_thread(packages.publish, self._bin, command, argv, own_node)

        await self._install_once(command, title, work)

    async def _fill(
        self, folder: Path, command: str, package: InstallSpec
    ) -> tuple[list[str], list[str] | None]:
        path, own_node = self.path(), None
        if package.npm:
            node = await self.runtime("node", package.node)
            if node != await self.find("node") or self.is_ours(node):
                own_node, path = node, os.pathsep.join([os.path.dirname(node[0]), path])
            argv = await packages.with_npm(package.npm, command, folder, path)
        elif package.uv:
            uv = await self.runtime("uv")
            argv = await packages.with_uv(package.uv, package.python, command, folder, uv)
        else:
            raise UserError("It has only an install script. Run that from Add more agents.")
        # With install scripts switched off, npm succeeds and leaves a command that cannot run.
        await self._ask_version(argv, path)
        return argv, own_node

    async def _install_once(
        self,
        command: str,
        title: str,
        work: Callable[[Report], Awaitable[None]],
    ) -> None:
        """One install of a command at a time among all hosts. It outlives a caller that leaves."""
        key, label = f"install {command}", f"Installing {title}"

        async def guarded() -> None:
            self.failures.pop(command, None)
            self._events.emit(Progress(key, label))
            self._events.emit(InstallsChanged())
            try:
                async with _locked(private_dir(self._tools) / f".{command}.lock"):
                    await work(lambda *far: self._events.emit(Progress(key, label, *far)))
            except (UserError, OSError) as error:
                self.failures[command] = f"{title} was not installed. {error}"
            finally:
                del self._running[command]
                self._events.emit(Progress(key, label, finished=True))
                self._events.emit(InstallsChanged())

        if command not in self._running:
            self._running[command] = asyncio.create_task(guarded(), name=label)
        await asyncio.shield(self._running[command])
        if command in self.failures:
            raise UserError(self.failures[command])

    async def _first(self, command: str, at_least: str | None, path: str) -> list[str] | None:
        for argv in await asyncio.to_thread(lambda: list(find_programs(command, path))):
            if not at_least or _numbers(await self.version(argv) or "") >= _numbers(at_least):
                return argv
        return None

    async def _ask_version(self, argv: Sequence[str], path: str | None = None) -> str:
        env = {**os.environ, "PATH": path or self.path()}
        try:
            # Away from the project, whose own settings some CLIs load even for this.
            finished = await run(
                [*argv, "--version"], cwd=Path(Path.home().anchor), env=env, timeout=VERSION_SECONDS
            )
        except TimeoutError:
            raise UserError(f"`{Path(argv[-1]).name} --version` does not answer.") from None
        if finished.code:
            raise UserError(f"It does not run here:\n{packages.error_output(finished)}")
        found = re.search(rb"\d+(\.\d+)+", finished.stdout + finished.stderr)
        return found[0].decode() if found else ""


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    """Holds the lock. It polls, since a thread blocked on a lock could not be cancelled."""
    while (descriptor := try_lock(path)) is None:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    try:
        yield
    finally:
        os.close(descriptor)


def _does_not_run(command: str) -> NoReturn:
    raise UserError(
        f"`{command}` was installed in {tools_dir()}, but does not run on this system. "
        "Put one that does on your PATH."
    )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
