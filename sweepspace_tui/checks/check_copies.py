"""Installs the project's check copies, lends them out, and keeps a few idle ones."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.checks.check_copy import CheckCopy
from sweepspace_tui.checks.environment import CheckEnvironment
from sweepspace_tui.checks.folder_environment import FolderEnvironment
from sweepspace_tui.checks.installing import install_key
from sweepspace_tui.core.background import preload
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.sandbox.files import Files
from sweepspace_tui.sandbox.network.requests import Callers

if TYPE_CHECKING:
    from sweepspace_tui.sandbox.containers.engine import Engine

MOST_IDLE = 3

Confirm = Callable[[str, str, str], Awaitable[bool]]
"""Asks yes or no, given a title, a text, and details to show as they are."""


class InstallDeclined(UserError):
    """The user said no to an install."""


class CheckCopies:
    def __init__(
        self,
        root: Path,
        events: Events,
        confirm: Confirm,
        path: Callable[[], str],
        may_use_docker: Callable[[], bool],
        callers: Callers,
    ) -> None:
        self._callers = callers
        self._root = root
        self._events = events
        self._confirm = confirm
        self._path = path
        self._may_use_docker = may_use_docker
        self._docker: tuple[Engine, str] | None = None
        self._looked = False
        self._looking = asyncio.Lock()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._idle: list[tuple[str, CheckCopy]] = []

    def look_again(self) -> None:
        """Makes the next lease look for a Docker engine again."""
        self._looked = False

    @asynccontextmanager
    async def lease(self, install: Sequence[str], files: Files) -> AsyncIterator[CheckCopy]:
        """Lends an installed copy. Never nest two leases.

        Raises `InstallFailed`, another `UserError` or `OSError`.
        """
        key = await asyncio.to_thread(install_key, install, files)
        docker = await self._find_docker()
        kind = f"{'container' if docker else 'folder'}-{key}"
        async with AsyncExitStack() as turn:
            await turn.enter_async_context(self._turns[kind])
            copy = await self._take_idle(kind) or CheckCopy(await self._open(docker, key))
            try:
                await turn.enter_async_context(copy.environment.lock())
                if await copy.environment.is_installed():
                    await copy.reload()
                else:
                    await self._install(copy, install, files)
                if not copy.environment.is_shared:
                    await turn.aclose()
                yield copy
            except BaseException:
                await asyncio.shield(copy.environment.close())
                raise
            self._idle.append((kind, copy))
        while len(self._idle) > MOST_IDLE:
            await self._idle.pop(0)[1].environment.close()

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(copy.environment.close() for _, copy in idle))
        if self._docker:
            self._docker[0].close()

    async def _take_idle(self, kind: str) -> CheckCopy | None:
        while entry := next((each for each in self._idle if each[0] == kind), None):
            self._idle.remove(entry)
            if entry[1].environment.is_alive():
                return entry[1]
            await entry[1].environment.close()
        return None

    async def _install(self, copy: CheckCopy, commands: Sequence[str], files: Files) -> None:
        if commands and (reason := copy.environment.unconfined):
            text = (
                f"They run in a copy of the project, but are not confined ({reason}), so they can "
                "change anything that you can. With a Docker engine they would run in a container."
            )
            if not await self._confirm("Run the install commands?", text, "\n".join(commands)):
                raise InstallDeclined("You chose not to run the install commands.")
        with self._progress("Installing the project's checks"):
            await copy.install(commands, files)

    async def _open(self, docker: "tuple[Engine, str] | None", key: str) -> CheckEnvironment:
        if not docker:
            return await FolderEnvironment.open(self._root, key, self._path(), self._callers)
        from sweepspace_tui.checks.container_environment import ContainerEnvironment

        try:
            return await ContainerEnvironment.open(*docker, self._root, key, self._callers)
        except UserError:
            self.look_again()
            raise

    async def _find_docker(self) -> "tuple[Engine, str] | None":
        if not self._may_use_docker():
            return None
        async with self._looking:
            if not self._looked:
                self._docker = await self._engine_with_image()
                self._looked = True
            return self._docker

    async def _engine_with_image(self) -> "tuple[Engine, str] | None":
        await preload("sweepspace_tui.checks.container_environment")
        from sweepspace_tui.checks.container_environment import base_image
        from sweepspace_tui.sandbox.containers.engine import Engine

        if not (engine := await asyncio.to_thread(Engine.find)):
            return None
        abandoned = threading.Event()
        try:
            with self._progress("Preparing the sandbox's image"):
                return engine, await asyncio.to_thread(base_image, engine, abandoned)
        except UserError as error:
            engine.close()
            self._events.emit(Notice(f"Checks run in a scratch folder. {error}", "warning"))
            return None
        finally:
            abandoned.set()

    def _progress(self, label: str) -> AbstractContextManager[None]:
        return self._events.progress(f"checks-{id(asyncio.current_task())}", label)
