"""Runs a bot on its own computer, or on this PC with a note if Docker is not running."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sweepspace_tui.computer.access import ComputerAccess, ComputerOwner
from sweepspace_tui.computer.computers import Computers
from sweepspace_tui.computer.inside.constants import PROJECT
from sweepspace_tui.core.screens import Screen
from sweepspace_tui.plugins.screens import ScreenOwner, Screens
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.plugin import Attachment, Plugin
from sweepspace_tui.sessions.session import Session

if TYPE_CHECKING:
    from sweepspace_tui.computer.computer import Computer

_NO_DOCKER = (
    "Docker is not running, so this time it works on this PC, and asks before every command and "
    "file. Start Docker, and its next turn is on its own computer."
)
_NOT_THERE = "Docker is not running, so this is on your PC, and not on its own computer."
_ON_THIS_PC = (
    "Docker is not running, so this turn you work on the user's PC, without your own computer and "
    "its tools and files. Say so in your answer."
)


class OwnComputers:
    def __init__(self, computers: Computers, screens: Screens) -> None:
        self._without_docker: set[str] = set()
        self._computers, self._screens = computers, screens

    async def prepare(
        self, bot: ScreenOwner, scope: Scope, tools: Collection[str], *, has_computer: bool
    ) -> tuple[Scope, Plugin]:
        """Decides where a run works. Returns its scope there, and the plugin for that place."""
        self._without_docker.discard(bot.name)
        if not has_computer:
            await self._computers.stop(bot.name)
            return scope, Attachment().attach
        given = (tool in tools for tool in ("shell", "files", "browser", "desktop"))
        access = ComputerAccess(bot.title, scope.keeps_code, *given)
        computer = await self._computers.of(self._owner(bot))
        if await computer.is_available():
            return replace(scope, own_computer=PROJECT), partial(_attach, computer, access)
        self._without_docker.add(bot.name)
        return replace(scope, ask_all=_NOT_THERE), _attach_without_docker

    def is_in_line(self, name: str) -> bool:
        return self._computers.is_in_line(name)

    def cautions(self, bot: ScreenOwner) -> list[str]:
        """Returns warnings about its last run."""
        return [_NO_DOCKER] if bot.name in self._without_docker else []

    async def reset(self, bot: ScreenOwner) -> None:
        await (await self._computers.of(self._owner(bot))).reset()

    def _owner(self, bot: ScreenOwner) -> ComputerOwner:
        name, screens = bot.name, self._screens

        def hide(screen: Screen) -> None:
            if screens.of(name) is screen:
                screens.hide(name)

        show, call_user = partial(screens.show, name), partial(screens.call_user, name)
        return ComputerOwner(name, bot.home, screens.control(name), show, hide, call_user)


@asynccontextmanager
async def _attach(
    computer: "Computer", access: ComputerAccess, session: Session
) -> AsyncIterator[Attachment]:
    async with computer.use(access, session.driver) as tools:
        yield Attachment(tools, system_prompt=access.instructions)


@asynccontextmanager
async def _attach_without_docker(session: Session) -> AsyncIterator[Attachment]:
    session.driver.note(_NO_DOCKER)
    yield Attachment(system_prompt=_ON_THIS_PC)
