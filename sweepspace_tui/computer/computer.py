"""One bot's computer: started for a run, kept a while after it, and stopped when idle."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sweepspace_tui.browser.browser import Browser
from sweepspace_tui.browser.steps import browser_tools
from sweepspace_tui.computer import machine
from sweepspace_tui.computer.access import ComputerAccess, ComputerOwner, ComputerToolContext
from sweepspace_tui.computer.desktop import Desktop
from sweepspace_tui.computer.inside.constants import HOME, PROJECT
from sweepspace_tui.computer.place import OnTheComputer
from sweepspace_tui.computer.project_copy import ProjectCopy
from sweepspace_tui.computer.screen import DesktopScreen
from sweepspace_tui.computer.slots import LOOK_SECONDS, Slots
from sweepspace_tui.computer.tools import ShellTools
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Progress
from sweepspace_tui.core.tools import Tool, ToolContext
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.sandbox.containers.inventory import COMPUTER_IMAGE
from sweepspace_tui.sandbox.containers.link import ContainerLink, ContainerStopped

IDLE_SECONDS = 300.0
_RETURN_SECONDS = 300


@dataclass(frozen=True)
class _Running:
    machine: machine.Machine
    browser: Browser
    closing: AsyncExitStack

    @property
    def is_alive(self) -> bool:
        return not (self.machine.desk.ended.is_set() or self.machine.shell.ended.is_set())


class Computer:
    def __init__(
        self,
        name: str,
        owner: ComputerOwner,
        root: Path,
        slots: Slots,
        building: asyncio.Lock,
        events: Events,
    ) -> None:
        self.owner = owner
        self.is_in_line = False
        self._name, self._root, self._slots = name, root, slots
        self._building, self._events = building, events
        self._copy = ProjectCopy(root, owner.name)
        self._background = Background(events)
        self._in_use = asyncio.Lock()
        self._running: _Running | None = None
        self._who, self._used_at = owner.name, 0.0

    async def is_available(self) -> bool:
        if self._running and self._running.is_alive:
            return True
        if engine := await asyncio.to_thread(Engine.find):
            await asyncio.to_thread(engine.close)
        return engine is not None

    async def stop(self) -> None:
        async with self._in_use:
            await self._stop()

    async def reset(self) -> None:
        async with self._in_use, _engine() as engine:
            await self._stop()
            await asyncio.to_thread(machine.remove_home, engine, self._name)

    async def close(self) -> None:
        await self.stop()
        await self._background.close()

    @asynccontextmanager
    async def use(self, access: ComputerAccess, run: ToolContext) -> AsyncIterator[Sequence[Tool]]:
        there, self._who = ComputerToolContext(run, self.owner.control), access.who
        async with self._in_use, AsyncExitStack() as leaving:
            leaving.callback(self._mark_used)
            if not (self._running and self._running.is_alive):
                await self._stop()
                await self._start(run)
            assert self._running
            browser, desk, shell = (
                self._running.browser,
                self._running.machine.desk,
                self._running.machine.shell,
            )
            # A host that was killed has left work there.
            await self._bring_back(shell, run)
            await self._copy.give(shell, whole=access.files, returns=access.returns)
            leaving.push_async_callback(self._tidy, shell, run)
            tools = ShellTools(shell, there, PROJECT if access.files else HOME).offered(
                shell=access.shell, files=access.files
            )
            if access.browser or access.desktop:
                await leaving.enter_async_context(browser.attending(there))
            if access.browser:
                tools += browser_tools(browser)
            if access.desktop:
                tools += Desktop(desk, browser, there).offered()
            yield tools

    async def _start(self, run: ToolContext) -> None:
        async with AsyncExitStack() as closing:
            engine = await closing.enter_async_context(_engine())
            image = await self._image(engine, run)
            slot = self._slots.take(f"{self._who} in {self._root.name}", partial(self._wait, run))
            try:
                await closing.enter_async_context(slot)
            finally:
                self.is_in_line = False
            started = await closing.enter_async_context(machine.running(engine, image, self._name))
            browser = Browser(
                OnTheComputer(started), self.owner.control, self._call_user, lambda _: None
            )
            closing.push_async_callback(browser.close)
            screen = DesktopScreen(started.desk, browser)
            self.owner.show(screen)
            closing.callback(self.owner.hide, screen)
            self._running = _Running(started, browser, closing.pop_all())
        self._background.start(
            self._stop_when_idle(self._running), f"Stopping {self._who}'s computer"
        )

    def _wait(self, run: ToolContext, holders: list[str]) -> None:
        self.is_in_line = True
        run.note(
            f"Waiting for a computer. Two run at most, and {' and '.join(holders)} have them. "
            "It starts when one of them is done."
        )

    async def _stop(self) -> None:
        if running := self._running:
            self._running = None
            await running.closing.aclose()

    async def _stop_when_idle(self, running: _Running) -> None:
        while self._running is running and running.is_alive:
            await asyncio.sleep(LOOK_SECONDS)
            if self._in_use.locked() or self.owner.control.with_user:
                self._mark_used()
            elif time.monotonic() - self._used_at > IDLE_SECONDS or await self._slots.are_wanted():
                break
        async with self._in_use:
            if self._running is running:
                await self._stop()

    def _mark_used(self) -> None:
        self._used_at = time.monotonic()

    async def _image(self, engine: Engine, run: ToolContext) -> str:
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        label = "Building the bots' computer"

        def show(step: int, steps: int) -> None:
            if step == 1:
                run.note(f"{label}. That takes a few minutes, this once.")
            if not abandoned.is_set():
                self._events.emit(Progress(COMPUTER_IMAGE, label, step - 1, steps))

        def on_step(step: int, steps: int) -> None:
            loop.call_soon_threadsafe(show, step, steps)

        async with self._building:
            try:
                return await asyncio.to_thread(machine.image, engine, abandoned, on_step)
            finally:
                abandoned.set()
                self._events.emit(Progress(COMPUTER_IMAGE, label, finished=True))

    async def _tidy(self, shell: ContainerLink, run: ToolContext) -> None:
        try:
            async with asyncio.timeout(_RETURN_SECONDS):
                await shell.ask("end_commands")
                await self._bring_back(shell, run)
        except (ContainerStopped, TimeoutError):
            run.note("Its computer has stopped. Any changes come back at its next turn.")

    async def _bring_back(self, shell: ContainerLink, run: ToolContext) -> None:
        try:
            if news := await self._copy.bring_back(shell, self._who):
                run.note(news)
        except ContainerStopped:
            raise
        except UserError as error:
            run.note(f"Its changes stay on its computer until its next turn. {error}")

    async def _call_user(self, wish: str) -> bool:
        return await self.owner.call_user(self._who, wish)


@asynccontextmanager
async def _engine() -> AsyncIterator[Engine]:
    if not (engine := await asyncio.to_thread(Engine.find)):
        raise UserError("Docker is not running. Start it, and try again.")
    try:
        yield engine
    finally:
        await asyncio.to_thread(engine.close)
