"""Whose computer it is, what a run may do there, and what its model is told of that."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from sweepspace_tui.browser.instructions import INSTRUCTIONS as BROWSING
from sweepspace_tui.computer.inside.constants import HEIGHT, HOME, PROJECT, WIDTH
from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.screens import Screen, ScreenControl
from sweepspace_tui.core.tools import ToolContext

_THERE = f"""\
You work on a Linux computer of your own (Debian, no root), and not on the user's PC. Your \
built-in file, search and shell tools act on that PC, so they are refused, and its working \
directory is not yours: use the `computer_` tools. {HOME} lasts between turns. `localhost` is your \
computer."""
_SHELL = "It has git, rg, curl, Python (install into a venv) and Node.js."
_COPY = f"{PROJECT} is a copy of the user's project, without its secret files and its history."
_RETURNS = """\
When your turn ends, what you changed there goes to a branch, which the user reviews and merges. \
Do not commit or push. Nothing else on your computer reaches the user."""
_STAYS = "Nothing that you write on your computer reaches the user or other bots, only your answer."
_DESKTOP = f"""\
The `desktop_` tools see and use its screen, {WIDTH}x{HEIGHT}, which shows a web browser and any \
window that your commands open. Alt+Tab switches windows. Never type a password or a card number."""
_PAGES_FIRST = "For web pages prefer the `browser_` tools, which are exact and cost less."


@dataclass(frozen=True)
class ComputerOwner:
    name: str
    home: str
    """Where its file is kept, so that a project's bot never gets a personal one's sign-ins."""
    control: ScreenControl
    show: Callable[[Screen], object]
    hide: Callable[[Screen], object]
    call_user: Callable[[str, str], Awaitable[bool]]
    """Takes the bot's title, and what completes "... needs you to"."""


@dataclass(frozen=True)
class ComputerAccess:
    who: str
    keeps_code: bool
    shell: bool
    files: bool
    browser: bool
    desktop: bool

    @property
    def returns(self) -> bool:
        return self.files and not self.keeps_code

    @property
    def instructions(self) -> str:
        parts = [
            _THERE,
            self.shell and _SHELL,
            self.files and _COPY,
            _RETURNS if self.returns else _STAYS,
            self.browser and f"\n\n{BROWSING}",
            self.desktop and f"\n\n{_DESKTOP}",
            self.desktop and self.browser and _PAGES_FIRST,
        ]
        return " ".join(part for part in parts if part)


@dataclass(frozen=True)
class ComputerToolContext:
    run: ToolContext
    control: ScreenControl

    async def check(self, action: Action) -> Ruling:
        return await self.run.check(replace(action, on_own_computer=True))

    async def allows(self, action: Action) -> bool:
        return await self.run.allows(replace(action, on_own_computer=True))

    def note(self, text: str) -> None:
        self.run.note(text)

    def waiting_for_user(self) -> AbstractContextManager[None]:
        return self.run.waiting_for_user()

    async def require(self, action: Action) -> None:
        """Raises `UserError` unless the gate allows it. Waits while the user has control."""
        await self.turn()
        if not (ruling := await self.check(action)).allowed:
            raise UserError(ruling.message)
        await self.turn()

    async def turn(self) -> None:
        with self.waiting_for_user():
            await self.control.wait()
