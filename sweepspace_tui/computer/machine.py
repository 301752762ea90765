"""Starts a computer's container, with its display and its shell."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from docker.errors import NotFound
from docker.types import Mount

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.containers.container import (
    ContainerSpec,
    open_container,
    remove_container,
    start_program,
)
from sweepspace_tui.sandbox.containers.engine import Engine, docker_errors
from sweepspace_tui.sandbox.containers.inventory import COMPUTER_IMAGE, LABEL
from sweepspace_tui.sandbox.containers.link import ContainerLink

NEEDED_MB = 700
MOST_MEMORY = "2g"
MOST_PROCESSES = 1024

_START_SECONDS = 120
_CLOSING_SECONDS = 15
_STOPPED = (
    "The computer has stopped, so nothing more can be done on it in this run. Continue starts it "
    "again, with its files as they were."
)


@dataclass(frozen=True)
class Machine:
    desk: ContainerLink
    shell: ContainerLink


def image(engine: Engine, abandoned: threading.Event, on_step: Callable[[int, int], object]) -> str:
    """Returns the image's name. Blocks, for minutes if it has to be built."""
    here = Path(__file__).parent
    files = {it.name: it.read_bytes() for it in sorted((here / "inside").iterdir()) if it.is_file()}
    built = engine.image(
        COMPUTER_IMAGE, (here / "Dockerfile").read_bytes(), abandoned, files, on_step
    )
    engine.keep_newest(COMPUTER_IMAGE, 2)
    return built


def remove_home(engine: Engine, name: str) -> None:
    """Removes a computer's container and its home volume. Blocks."""
    with docker_errors():
        remove_container(engine, name)
        with suppress(NotFound):
            engine.api.remove_volume(name)


@asynccontextmanager
async def running(engine: Engine, image: str, name: str) -> AsyncIterator[Machine]:
    """Runs a computer. `name` is that of the container and of its home volume."""
    limits = {
        "cap_drop": ["ALL"],
        "mem_limit": MOST_MEMORY,
        "memswap_limit": MOST_MEMORY,
        "pids_limit": MOST_PROCESSES,
        "shm_size": "512m",
        "mounts": [Mount("/home", name, labels={LABEL: "home"})],
    }
    options = {"hostname": "computer", "user": "desk"}
    spec = ContainerSpec(image, name, limits, options, "inside.desk", _STOPPED)
    async with AsyncExitStack() as closing:
        desk = await closing.enter_async_context(open_container(engine, spec))
        try:
            async with asyncio.timeout(_START_SECONDS):
                await _check_memory(engine, desk)
                await desk.ask("start_display")
                shell = await start_program(engine, spec, "inside.shell", "bot")
                closing.callback(shell.close)
                await shell.ask("open_terminal")
        except TimeoutError:
            raise UserError("Its computer did not start in time. Continue to try again.") from None
        closing.push_async_callback(_close_browser, desk)
        yield Machine(desk, shell)


async def _check_memory(engine: Engine, desk: ContainerLink) -> None:
    """Refuses if Docker or this PC lacks memory. Docker Desktop may count more than is free."""
    free = {"Docker": await desk.ask("free_memory")}
    if engine.api.base_url.startswith("http+docker://local"):
        free["this PC"] = psutil.virtual_memory().available >> 20
    where = min(free, key=free.__getitem__)
    if free[where] < NEEDED_MB:
        raise UserError(
            f"Its computer needs {NEEDED_MB:,} MB of free memory, and {where} has "
            f"{free[where]:,} MB. Free some, then Continue."
        )


async def _close_browser(desk: ContainerLink) -> None:
    with suppress(UserError, TimeoutError):
        async with asyncio.timeout(_CLOSING_SECONDS):
            await desk.ask("close_browser")
