"""Cards that wait for the user. They live in the host, so no window has to be attached."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from sweepspace_tui.core.actions import Action, Decision, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Event, Events
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.text import one_line

MAX_NOTE = 20_000
NOBODY_TO_ASK = "This run is unattended, so nobody can be asked."

Waiter = tuple[Literal["run", "task", "preflight"], int]
_waiter: ContextVar[Waiter | None] = ContextVar("waiter", default=None)


@contextmanager
def on_behalf_of(waiter: Waiter) -> Iterator[None]:
    """Marks any card that is raised inside this block as one that `waiter` waits for."""
    token = _waiter.set(waiter)
    try:
        yield
    finally:
        _waiter.reset(token)


class Choice(StrEnum):
    ONCE = "once"
    ALWAYS = "always"
    DENY = "deny"
    RUN = "run"
    """Allows a site until the run ends."""


@dataclass(frozen=True)
class Answer:
    choice: Choice
    note: str = ""
    unattended: bool = False
    """Sweepspace said no, since nobody was there to ask."""

    @property
    def yes(self) -> bool:
        return self.choice is not Choice.DENY


def _new_id() -> str:
    # Not a counter: an id from before a restart must not answer a different card.
    return os.urandom(3).hex()


@dataclass(frozen=True)
class Question:
    """Yes or no. Yes is `Choice.ONCE`."""

    who: str
    title: str
    text: str
    yes: str = "Yes"
    no: str = "No"
    detail: str = ""
    """Shown verbatim below the text, such as the content of a file."""
    diff: str = ""
    """Hunks that say how `detail` has changed, shown before it."""
    id: str = field(default_factory=_new_id)
    why_not_always = "This question takes only yes or no."
    for_run = ""


@dataclass(frozen=True)
class ActionCard:
    who: str
    action: Action
    decision: Decision
    folder: str
    """Where the action would happen."""
    confined: bool = False
    """The run's commands are confined."""
    id: str = field(default_factory=_new_id)

    @property
    def title(self) -> str:
        if self.action.deletes:
            return f"{self.who} wants to delete something"
        edits = self.action.intent is Intent.FILE and self.action.write
        return f"{self.who} wants to {'change a file' if edits else _WISHES[self.action.intent]}"

    @property
    def why_not_always(self) -> str:
        """Empty where Always allow applies."""
        if self.decision.allowances and not self.decision.safety:
            return ""
        return self.decision.no_always or "This asks every time."

    @property
    def opens(self) -> str:
        """What a yes gives the command beyond its confinement. Empty if nothing."""
        needs = self.decision.needs
        if not self.confined or self.action.intent is not Intent.SHELL:
            return ""
        if needs.machine:
            return "The whole command runs outside confinement."
        inside = f"{self.folder}/"
        outside = [path for path in needs.writes if not path.startswith(inside)]
        powers = [
            needs.credentials and "use your SSH and git sign-ins, with any host",
            needs.git_settings and "change git's config and hooks",
            needs.variables and f"read {', '.join(needs.variables)}",
            needs.reads and f"read {', '.join(p.removeprefix(inside) for p in needs.reads)}",
            outside and f"change {', '.join(outside)}",
        ]
        given = "; ".join(power for power in powers if isinstance(power, str))
        return f"The whole command can {given}." if given else ""

    @property
    def for_run(self) -> str:
        """What Allow for this run would cover. Empty where it is not offered."""
        if self.action.intent is not Intent.SUBMIT or self.why_not_always:
            return ""
        return (
            f"For this run, {self.who} may {self.decision.allowances[0].label}. Paying, "
            "passwords, deleting and uploading still ask."
        )

    @property
    def remembers(self) -> str:
        labels = " and to ".join(allowance.label for allowance in self.decision.allowances)
        return f"Always allow {self.who} to {labels}, in this project."


Card = ActionCard | Question

_WISHES = {
    Intent.READ: "read an address",
    Intent.ACTIVATE: "use a control",
    Intent.TYPE: "type into a field",
    Intent.SUBMIT: "send something",
    Intent.FILE: "read a file",
    Intent.SHELL: "run a command",
    Intent.MCP: "use a tool of your MCP servers",
    Intent.CONNECT: "make a connection",
}


def sentence(card: Card) -> str:
    """What would happen and why it asks, as plain text on one line."""
    if not isinstance(card, ActionCard):
        return one_line(card.title)
    decision, summary = card.decision, card.decision.summary
    if summary is None or not decision.reason.startswith(summary.reason):
        return one_line(f"{card.title}. {decision.reason or f'{decision.rule}.'}")
    added = decision.reason.removeprefix(summary.reason)
    return one_line(f"{card.who} wants to {summary.wish}. {summary.cause}{added}")


@dataclass(frozen=True)
class Refusal:
    """A command or another request that was not allowed."""

    what: str
    why: str

    @classmethod
    def of(cls, card: Card) -> "Refusal":
        if isinstance(card, Question):
            return cls(card.title, card.text.partition("\n")[0])
        return cls(card.action.text, card.decision.reason or card.decision.rule)


@dataclass(frozen=True)
class CardsChanged(Event):
    pass


class Asks:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._waiting: dict[str, tuple[Card, asyncio.Future[Answer]]] = {}
        self._held_up: list[Waiter | None] = []
        self._unattended: dict[Waiter | None, Callable[[Refusal], Awaitable[object]]] = {}

    @property
    def open(self) -> list[Card]:
        """The cards that wait, oldest first."""
        return [card for card, answer in self._waiting.values() if not answer.done()]

    @property
    def busy(self) -> bool:
        return bool(self.open)

    def holds_up(self, waiter: Waiter) -> bool:
        return waiter in self._held_up and self.busy

    @contextmanager
    def unattended(
        self, waiter: Waiter, record: Callable[[Refusal], Awaitable[object]]
    ) -> Iterator[None]:
        """Refuses each card that is raised on behalf of `waiter` at once, and has it recorded."""
        self._unattended[waiter] = record
        try:
            yield
        finally:
            del self._unattended[waiter]

    @property
    def nobody_to_ask(self) -> bool:
        """Whether the calling code works for an unattended run or task."""
        return _waiter.get() in self._unattended

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Marks the current run or task as waiting for a card, which another may have raised."""
        self._held_up.append(waiter := _waiter.get())
        try:
            self._events.emit(CardsChanged())
            yield
        finally:
            self._held_up.remove(waiter)
            self._events.emit(CardsChanged())

    @asynccontextmanager
    async def turn(self, lock: asyncio.Lock) -> AsyncIterator[None]:
        """Acquires a lock that is held while a card is open, so that one card serves all."""
        if self.nobody_to_ask:
            # It raises no card, and must not wait behind another's.
            yield
            return
        with self.waiting() if lock.locked() else nullcontext():
            await lock.acquire()
        try:
            yield
        finally:
            lock.release()

    async def ask(self, card: Card) -> Answer:
        """Shows a card, and waits for its answer. Cancelling the call removes the card."""
        if record := self._unattended.get(_waiter.get()):
            await record(Refusal.of(card))
            return Answer(Choice.DENY, NOBODY_TO_ASK, unattended=True)
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting[card.id] = (card, answer)
        with self.waiting():
            try:
                self._events.emit(Attention(card.title))
                return await answer
            finally:
                del self._waiting[card.id]

    def answer(self, card_id: str, choice: Choice, note: str = "") -> None:
        card, answer = self._waiting.get(card_id, (None, None))
        if card is None or answer is None or answer.done():
            raise UserError(
                f"No open card has the id {card_id}. `sweepspace asks list` shows those that wait."
            )
        if choice is Choice.ALWAYS and card.why_not_always:
            raise UserError(f"{card.why_not_always} Answer `once` or `deny`.")
        if choice is Choice.RUN and not card.for_run:
            raise UserError("This card cannot allow a site for the run. Answer `once` or `deny`.")
        check_length("A note", note, MAX_NOTE)
        answer.set_result(Answer(choice, note.strip()))
