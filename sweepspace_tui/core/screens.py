"""What a bot sees, and who has control of it."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Literal, Protocol

from sweepspace_tui.core.events import Event

FOCUS_MARK = "▶"
"""On the line of `Screen.text` that holds the focused control, and on no other."""


@dataclass(frozen=True)
class Frame:
    jpeg: bytes
    width: int
    height: int


@dataclass(frozen=True, repr=False)
class Typed:
    """Text that the user typed. It may be a password, so it has no `repr`."""

    text: str


@dataclass(frozen=True, repr=False)
class Pressed:
    key: str
    """As the DOM names it, after any modifiers: `Enter`, `Control+a`, `Shift+Tab`."""


@dataclass(frozen=True)
class Pointed:
    what: Literal["move", "down", "up"]
    x: float
    y: float
    """From 0 to 1 across the frame."""
    button: Literal["left", "middle", "right"] = "left"


@dataclass(frozen=True)
class Scrolled:
    x: float
    y: float
    notches: int
    """Down is positive."""


Input = Typed | Pressed | Pointed | Scrolled


class Screen(Protocol):
    def frames(self) -> AsyncGenerator[Frame]:
        """Yields the newest picture whenever it has changed. It costs nothing while unread."""

    async def text(self) -> str:
        """The page's address and text, with the focused control marked and secrets hidden."""

    async def send(self, event: Input) -> None:
        """The user's own input, which is neither judged nor logged."""


@dataclass(frozen=True)
class ScreenWanted(Event):
    """The user has answered a card with Take control, so the window should show this screen."""

    name: str


class ScreenControl:
    """Who may use a screen: the bot, except between Take control and Hand back."""

    def __init__(self) -> None:
        self._with_bot = asyncio.Event()
        self._with_bot.set()

    @property
    def with_user(self) -> bool:
        return not self._with_bot.is_set()

    def take(self) -> None:
        self._with_bot.clear()

    def hand_back(self) -> None:
        self._with_bot.set()

    async def wait(self) -> None:
        """Returns once the bot may act."""
        await self._with_bot.wait()
