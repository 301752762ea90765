"""A container that lasts as long as our link to it.

Its main process answers frames. It ends when we hang up, are killed or fall silent, and the engine
then removes the container.
"""

import asyncio
import os
import platform
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import psutil
from docker.errors import DockerException, NotFound
from docker.types import LogConfig

from sweepspace_tui.core.actions import Action, Intent, Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.base import NO_NEEDS, Sandbox, SandboxProcess
from sweepspace_tui.sandbox.containers import link
from sweepspace_tui.sandbox.containers.engine import Engine, as_tar, docker_errors
from sweepspace_tui.sandbox.containers.inventory import LABEL, MACHINE_LABEL
from sweepspace_tui.sandbox.containers.link import ContainerLink
from sweepspace_tui.sandbox.containers.relay import proxy_inside
from sweepspace_tui.sandbox.network.requests import Caller, Callers
from sweepspace_tui.sandbox.network.variables import with_proxy
from sweepspace_tui.sandbox.portable import as_input

PROGRAMS = "/opt/sweepspace"
PYTHON = f"{PROGRAMS}/interpreter"
"""Python by another name, which a command's `pkill python` spares."""

_COPIED = (
    "sandbox/containers/frames.py",
    "sandbox/containers/guest.py",
    "sandbox/portable.py",
    "system/removal.py",
)
_CLOSING_SECONDS = 15
_REMOVAL_SECONDS = 120


@dataclass(frozen=True)
class ContainerSpec:
    image: str
    name: str
    limits: Mapping[str, Any]
    """Arguments for the SDK's `create_host_config`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for the SDK's `create_container`."""
    module: str = "sweepspace_tui.sandbox.containers.guest"
    """The main process."""
    stopped: str = "The container has stopped. Check that Docker runs, and try again."
    """The message of a request that comes too late."""


class ContainerSandbox(Sandbox):
    """Runs commands through `guest.py`. Nothing of the machine can be opened to them."""

    def __init__(self, guest: ContainerLink, callers: Callers | None = None) -> None:
        """With `callers`, commands get the proxy. The container should then have no network."""
        self._guest, self._callers = guest, callers

    @asynccontextmanager
    async def spawn(
        self, command: str, needs: Needs = NO_NEEDS, *, cwd: PurePath
    ) -> AsyncIterator[SandboxProcess]:
        guest, caller, variables = self._guest, None, {}
        async with AsyncExitStack() as closing:
            if self._callers:
                caller = self._callers(Action(Intent.SHELL, command), needs)
                await closing.enter_async_context(aclosing(caller))
                proxy = await closing.enter_async_context(proxy_inside(guest, caller))
                variables = with_proxy({}, proxy, windows=False)
            number = await guest.ask(
                "start_command", as_input(command), folder=cwd.as_posix(), variables=variables
            )
            closing.callback(guest.tell, "close_command", number=number)
            yield _ContainerProcess(guest, number, caller)


@dataclass(frozen=True)
class _ContainerProcess:
    guest: ContainerLink
    number: int
    caller: Caller | None

    async def wait(self) -> int:
        return int(await self.guest.ask("wait_command", number=self.number))

    async def may_work_now(self) -> bool:
        return bool(self.caller and await self.caller.wait_for_cards())

    async def output(self, keep: int) -> str:
        output = str(await self.guest.ask("read_output", number=self.number, keep=keep))
        news = self.caller.take_news() if self.caller else ""
        return f"{output}\nSweepspace: {news}\n" if news else output


@asynccontextmanager
async def open_container(engine: Engine, spec: ContainerSpec) -> AsyncIterator[ContainerLink]:
    """Gives the link to its main process. A container of the same name is replaced."""
    starting = asyncio.create_task(asyncio.to_thread(_start, engine, spec))
    main = None
    try:
        yield (main := ContainerLink(await asyncio.shield(starting), spec.stopped))
    finally:
        if main:
            main.close()
        await asyncio.gather(starting, return_exceptions=True)
        # An engine out of reach must not hold up the host. The container ends by itself.
        with suppress(UserError, TimeoutError), docker_errors():
            removing = asyncio.to_thread(remove_container, engine, spec.name)
            await asyncio.wait_for(removing, _CLOSING_SECONDS)


async def start_program(
    engine: Engine, spec: ContainerSpec, module: str, user: str
) -> ContainerLink:
    """Starts a second program that answers frames in a running container."""

    def start() -> Any:
        with docker_errors():
            argv = _python(module)
            made = engine.api.exec_create(spec.name, argv, stdin=True, stderr=False, user=user)
            return engine.api.exec_start(made["Id"], socket=True)

    return ContainerLink(await asyncio.to_thread(start), spec.stopped)


def remove_container(engine: Engine, name: str) -> None:
    """Blocks."""
    try:
        engine.api.remove_container(name, force=True)
    except NotFound:
        pass
    except DockerException:
        # The engine is removing it already.
        with suppress(NotFound):
            engine.api.wait(name, timeout=_REMOVAL_SECONDS, condition="removed")


def owned_by_us() -> dict[str, str]:
    """The labels of a container of this process."""
    return {LABEL: str(os.getpid()), MACHINE_LABEL: platform.node()}


def _python(module: str) -> Sequence[str]:
    return [PYTHON, "-EBsm", module, str(link.SILENCE_SECONDS)]


def _start(engine: Engine, spec: ContainerSpec) -> Any:
    api, package = engine.api, Path(__file__).parents[2]
    files = {f"{PROGRAMS}/{package.name}/{name}": (package / name).read_bytes() for name in _COPIED}
    with docker_errors():
        _remove_unstarted(engine)
        remove_container(engine, spec.name)
        limits = api.create_host_config(
            auto_remove=True,
            init=True,
            security_opt=["no-new-privileges"],
            # Its output holds the project's files, and what the user types into pages.
            log_config=LogConfig(type="none"),
            **spec.limits,
        )
        api.create_container(
            spec.image,
            name=spec.name,
            entrypoint=list(_python(spec.module)),
            working_dir=PROGRAMS,
            stdin_open=True,
            labels=owned_by_us(),
            host_config=limits,
            **spec.options,
        )
        api.put_archive(spec.name, "/", as_tar(files, {PYTHON: "/usr/bin/python3"}).getvalue())
        stream = api.attach_socket(spec.name, params={"stdin": 1, "stdout": 1, "stream": 1})
        api.start(spec.name)
        return stream


def _remove_unstarted(engine: Engine) -> None:
    """One whose owner was killed before it started never ends, so the engine never removes it."""
    ours = {"status": "created", "label": f"{MACHINE_LABEL}={platform.node()}"}
    for container in engine.api.containers(all=True, filters=ours):
        if not psutil.pid_exists(int(container["Labels"][LABEL])):
            with suppress(DockerException):
                engine.api.remove_container(container["Id"])
