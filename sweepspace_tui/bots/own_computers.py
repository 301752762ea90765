"""Sends a bot that has its own computer there, or says why it works on this PC."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from sweepspace_tui.bots.bot import Bot
from sweepspace_tui.bots.screens import Screens
from sweepspace_tui.computer.computers import Computers
from sweepspace_tui.computer.inside.constants import PROJECT
from sweepspace_tui.computer.orders import Orders, Seat
from sweepspace_tui.core.screens import Screen
from sweepspace_tui.core.tools import Attendant, Kit, Tool
from sweepspace_tui.rules import Scope

_NO_DOCKER = (
    "Docker is not running, so this time it works on this PC, and asks before every command and "
    "file. Start Docker, and its next turn is on its own computer."
)
_NOT_THERE = "Docker is not running, so this is on your PC, and not on its own computer."
_ON_THIS_PC = (
    "Docker is not running, so this turn you work on the user's PC, without your own computer and "
    "its tools and files. Say so in your answer."
)


@dataclass(frozen=True)
class Posting:
    """Where one run works."""

    scope: Scope
    kits: Sequence[Kit] = ()
    brief: str = ""


class OwnComputers:
    def __init__(self, computers: Computers, screens: Screens) -> None:
        self._without_docker: set[str] = set()
        self._computers, self._screens = computers, screens

    async def post(
        self, bot: Bot, scope: Scope, tools: Collection[str], *, has_computer: bool
    ) -> Posting:
        self._without_docker.discard(bot.name)
        if not has_computer:
            await self._computers.stop(bot.name)
            return Posting(scope)
        given = (tool in tools for tool in ("shell", "files", "browser", "desktop"))
        orders = Orders(bot.title, scope.keeps_code, *given)
        if kit := await self._computers.kit(self._seat(bot), orders):
            return Posting(replace(scope, own_computer=PROJECT), [kit], orders.instructions)
        self._without_docker.add(bot.name)
        return Posting(replace(scope, ask_all=_NOT_THERE), [_say_no_docker], _ON_THIS_PC)

    def is_in_line(self, name: str) -> bool:
        return self._computers.is_in_line(name)

    def cautions(self, bot: Bot) -> list[str]:
        """About its last run."""
        return [_NO_DOCKER] if bot.name in self._without_docker else []

    async def reset(self, bot: Bot) -> None:
        await self._computers.reset(self._seat(bot))

    def _seat(self, bot: Bot) -> Seat:
        name, screens = bot.name, self._screens

        def hide(screen: Screen) -> None:
            if screens.of(name) is screen:
                screens.hide(name)

        show, call_user = partial(screens.show, name), partial(screens.call_user, name)
        return Seat(name, bot.home, screens.wheel(name), show, hide, call_user)


@asynccontextmanager
async def _say_no_docker(run: Attendant) -> AsyncIterator[Sequence[Tool]]:
    run.noted(_NO_DOCKER)
    yield ()
