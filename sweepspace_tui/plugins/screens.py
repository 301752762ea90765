"""Each bot's screen, and whether the bot or the user has control of it."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.moments import BeforeTool, Moment
from sweepspace_tui.core.screens import Input, Screen, ScreenControl, ScreenWanted
from sweepspace_tui.plugins.user_input import UserInput
from sweepspace_tui.policy.asks import Asks, Choice, Question
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Session


@dataclass(frozen=True)
class ScreenChanged(Event):
    """A screen opened or closed, or control of it changed."""

    name: str


class ScreenOwner(Protocol):
    """A bot, as its browser and its computer know it."""

    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def home(self) -> str:
        """Where its file is kept."""


class Screens:
    def __init__(self, asks: Asks, events: Events) -> None:
        self._asks, self._events = asks, events
        self._shown: dict[str, Screen] = {}
        self._controls: defaultdict[str, ScreenControl] = defaultdict(ScreenControl)
        self._calls: dict[Question, str] = {}
        self._inputs: dict[str, UserInput] = {}
        self._background = Background(events)

    async def close(self) -> None:
        await self._background.close()

    @asynccontextmanager
    async def attach(self, session: Session) -> AsyncIterator[Attachment]:
        """Holds back a bot's tools while the user has control of its screen."""

        async def on(moment: Moment) -> None:
            if isinstance(moment, BeforeTool) and session.kind == "bot":
                with session.driver.waiting_for_user():
                    await self.control(session.name).wait()

        yield Attachment(on=on)

    def control(self, name: str) -> ScreenControl:
        return self._controls[name]

    def of(self, name: str) -> Screen | None:
        return self._shown.get(name)

    def with_user(self, name: str) -> bool:
        """Whether the user has control. The bot resumes a moment after this turns False."""
        return name in self._inputs and self._inputs[name].is_open

    def show(self, name: str, screen: Screen) -> None:
        if self._shown.get(name) is not screen:
            # What was meant for one screen must not be typed into another.
            self._release(name)
            self._shown[name] = screen
            self._events.emit(ScreenChanged(name))

    def hide(self, name: str) -> None:
        """Removes a screen, and returns control to the bot."""
        if self._shown.pop(name, None):
            self._release(name)
            self._answer_calls(name, Choice.DENY)
            self._events.emit(ScreenChanged(name))

    def take(self, name: str) -> None:
        if name not in self._shown:
            raise UserError(f"{name} has no browser or computer open, so nothing to control.")
        if name not in self._inputs:
            self._inputs[name] = UserInput(self._shown[name], self._events)
            self._background.start(self._pass_on(name, self._inputs[name]), "Take control")
        self._inputs[name].open()
        self._controls[name].take()
        self._answer_calls(name, Choice.ONCE)
        self._events.emit(ScreenChanged(name))

    def send(self, name: str, event: Input) -> None:
        """Queues the user's input, if the user has control."""
        if self.with_user(name):
            self._inputs[name].add(event)

    def hand_back(self, name: str) -> None:
        if self.with_user(name):
            self._inputs[name].finish()
            self._events.emit(ScreenChanged(name))

    async def call_user(self, name: str, who: str, wish: str) -> bool:
        """A bot asks the user to do what it may not. `wish` completes "... needs you to".

        Returns True after Hand back, and False if the user declines or the screen has gone.
        """
        text = (
            "Bots never type passwords or card numbers. Take control, do it yourself, and hand "
            "back. What you type is not logged, and no model sees it."
        )
        card = Question(who, f"{who} needs you to {wish}", text, "Take control", "Not now")
        if not self.with_user(name):
            self._calls[card] = name
            try:
                answer = await self._asks.ask(card)
            finally:
                del self._calls[card]
            if not answer.yes or name not in self._shown:
                return False
            if not self.with_user(name):
                self.take(name)
                self._events.emit(ScreenWanted(name))
        await self._controls[name].wait()
        return name in self._shown

    async def _pass_on(self, name: str, user_input: UserInput) -> None:
        await user_input.deliver()
        if self._inputs.get(name) is user_input:
            self._release(name)

    def _release(self, name: str) -> None:
        if user_input := self._inputs.pop(name, None):
            user_input.abandon()
        self._controls[name].hand_back()

    def _answer_calls(self, name: str, choice: Choice) -> None:
        for card in self._asks.open:
            if isinstance(card, Question) and self._calls.get(card) == name:
                self._asks.answer(card.id, choice)
