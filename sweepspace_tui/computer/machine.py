"""One running container. It ends by itself when the host hangs up or falls silent."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from docker.errors import DockerException, NotFound
from docker.types import LogConfig, Mount

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.containers import frames
from sweepspace_tui.sandbox.containers.container import owned_by_us, remove_unstarted
from sweepspace_tui.sandbox.containers.engine import Engine, docker_errors
from sweepspace_tui.sandbox.containers.link import Link
from sweepspace_tui.sandbox.containers.names import COMPUTER_IMAGE, LABEL

NEEDED_MB = 700
MOST_MEMORY = "2g"
MOST_PROCESSES = 1024
SILENCE_SECONDS = 60.0

_BEATS_IN_A_SILENCE = 12
_START_SECONDS = 120
_CLOSING_SECONDS = 15
_PROGRAMS = "/opt/sweepspace"
_PORTER = f"{_PROGRAMS}/porter"
"""Python by another name, which a bot's `pkill python` spares."""


@dataclass(frozen=True)
class Machine:
    desk: Link
    shell: Link


def image(engine: Engine, abandoned: threading.Event, on_step: Callable[[int, int], object]) -> str:
    """Blocks, for minutes if it has to be built."""
    here = Path(__file__).parent
    files = {it.name: it.read_bytes() for it in sorted((here / "inside").iterdir()) if it.is_file()}
    files = {f"inside/{name}": content for name, content in files.items()}
    files["sweepspace_tui/sandbox/containers/frames.py"] = Path(frames.__file__).read_bytes()
    built = engine.image(
        COMPUTER_IMAGE, (here / "Dockerfile").read_bytes(), abandoned, files, on_step
    )
    engine.keep_newest(COMPUTER_IMAGE, 2)
    return built


def remove_home(engine: Engine, name: str) -> None:
    """Blocks."""
    with docker_errors():
        _remove_container(engine, name)
        with suppress(NotFound):
            engine.api.remove_volume(name)


@asynccontextmanager
async def running(engine: Engine, image: str, name: str) -> AsyncIterator[Machine]:
    """`name` is the container's, and that of the volume which holds its home."""
    async with AsyncExitStack() as closing:
        starting = asyncio.create_task(asyncio.to_thread(_start, engine, image, name))
        closing.push_async_callback(_remove, engine, name, starting)
        desk = Link(await asyncio.shield(starting))
        closing.callback(desk.close)
        beating = asyncio.create_task(_keep_alive(desk))
        closing.callback(beating.cancel)
        try:
            async with asyncio.timeout(_START_SECONDS):
                await _check_memory(engine, desk)
                await desk.ask("start_display")
                shell = Link(await asyncio.to_thread(_start_shell, engine, name))
                closing.callback(shell.close)
                await shell.ask("open_terminal")
        except TimeoutError:
            raise UserError("Its computer did not start in time. Continue to try again.") from None
        closing.callback(asyncio.create_task(_keep_alive(shell)).cancel)
        closing.push_async_callback(_close_browser, desk)
        yield Machine(desk, shell)


def _start(engine: Engine, image: str, name: str) -> Any:
    api = engine.api
    with docker_errors():
        remove_unstarted(engine)
        _remove_container(engine, name)
        limits = api.create_host_config(
            auto_remove=True,
            init=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=MOST_MEMORY,
            memswap_limit=MOST_MEMORY,
            pids_limit=MOST_PROCESSES,
            shm_size="512m",
            mounts=[Mount("/home", name, labels={LABEL: "home"})],
            # Its output holds the pages, and so what the user types into them.
            log_config=LogConfig(type="none"),
        )
        api.create_container(
            image,
            name=name,
            hostname="computer",
            user="desk",
            working_dir=_PROGRAMS,
            entrypoint=["python3", "-m", "inside.desk", str(SILENCE_SECONDS)],
            stdin_open=True,
            labels=owned_by_us(),
            host_config=limits,
        )
        stream = api.attach_socket(name, params={"stdin": 1, "stdout": 1, "stream": 1})
        api.start(name)
        return stream


def _start_shell(engine: Engine, name: str) -> Any:
    with docker_errors():
        made = engine.api.exec_create(
            name, [_PORTER, "-m", "inside.shell"], stdin=True, stderr=False, user="bot"
        )
        return engine.api.exec_start(made["Id"], socket=True)


async def _check_memory(engine: Engine, desk: Link) -> None:
    """Docker Desktop's virtual machine may count memory that this PC no longer has."""
    free = {"Docker": await desk.ask("free_memory")}
    if engine.api.base_url.startswith("http+docker://local"):
        free["this PC"] = psutil.virtual_memory().available >> 20
    where = min(free, key=free.__getitem__)
    if free[where] < NEEDED_MB:
        raise UserError(
            f"Its computer needs {NEEDED_MB:,} MB of free memory, and {where} has "
            f"{free[where]:,} MB. Free some, then Continue."
        )


async def _keep_alive(link: Link) -> None:
    while True:
        link.beat()
        await asyncio.sleep(SILENCE_SECONDS / _BEATS_IN_A_SILENCE)


async def _close_browser(desk: Link) -> None:
    with suppress(UserError, TimeoutError):
        async with asyncio.timeout(_CLOSING_SECONDS):
            await desk.ask("close_browser")


async def _remove(engine: Engine, name: str, starting: asyncio.Task[Any]) -> None:
    await asyncio.gather(starting, return_exceptions=True)
    # An engine out of reach must not hold up the host. The container ends by itself.
    with suppress(UserError, TimeoutError), docker_errors():
        removing = asyncio.to_thread(_remove_container, engine, name)
        await asyncio.wait_for(removing, _CLOSING_SECONDS)


def _remove_container(engine: Engine, name: str) -> None:
    try:
        engine.api.remove_container(name, force=True)
    except NotFound:
        pass
    except DockerException:
        # The engine is removing it already.
        with suppress(NotFound):
            engine.api.wait(name, timeout=_START_SECONDS, condition="removed")
