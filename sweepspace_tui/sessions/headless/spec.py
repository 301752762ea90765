"""What a run is asked to do, and what is known about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from sweepspace_tui.core.events import Event
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.plugin import Plugin
from sweepspace_tui.sessions.session import Owner, SessionKind
from sweepspace_tui.store.rows import COLUMN
from sweepspace_tui.store.settings import Budgets, Dollars, Tokens
from sweepspace_tui.store.user_models import UserModel


class Budget(UserModel):
    """Spending caps. What is left out comes from `budgets` in settings.yaml."""

    run_usd: Dollars | None = None
    day_usd: Dollars | None = None
    run_tokens: Tokens | None = None
    day_tokens: Tokens | None = None

    def over(self, usual: Budgets) -> Budgets:
        return usual.model_copy(update=self.model_dump(exclude_none=True))


@dataclass(frozen=True)
class TeamBudget:
    """A budget that all runs with one `key` share. They also count against `account`'s day."""

    key: str
    budget: Budget
    account: str
    night: bool = False
    """It is a night's budget. That takes the place of the day's cap, which midnight would renew."""


@dataclass(frozen=True)
class RunSpec:
    who: str
    """The name on cards and in messages, such as "Forge"."""
    role: str
    """Added to the brain's own system prompt."""
    prompt: str
    scope: Scope
    """The run works in `scope.folder`."""
    title: str = ""
    """What undo calls the turn, if not the prompt."""
    kind: SessionKind = "bot"
    owner: Owner | None = None
    """Whose usage it is, if not that of the bot `who`."""
    typed: Sequence[str] = ()
    """The user's own messages that are new in the prompt."""
    plugins: Sequence[Plugin] = ()
    """For this run alone. They come after those that every session has."""
    continues: int | None = None
    """An earlier run whose conversation goes on. If that is lost, its transcript is retold."""
    in_scratch_folder: bool = False
    """The folder is made for this run alone, so the brain should keep nothing about it."""
    keeps_brain: bool = False
    """Another run is likely to follow soon, so its brain stays if it ends well."""
    series: str = ""
    """Names conversations in one folder that take turns, and so may use one brain."""
    later_tools: Sequence[Tool] = ()
    """Tools that later runs of the series have. This one can neither see nor call them."""
    brain: str | None = None
    model: str | None = None
    budget: Budget = field(default_factory=Budget)
    budget_source: str = ""
    """A sentence on what set the run's own caps, where it was no bot's file or `budgets`."""
    account: str = ""
    """The daily budget that it spends, which all projects share. By default `scope.bot`."""
    team: TeamBudget | None = None
    by_continue: bool = False
    """The user pressed Continue, which renews a team's budget, and may ask to renew a day's."""
    unattended: bool = False
    """Nobody is there: each ask is refused at once, and kept in `RunRecord.refused`.

    It also waits out usage limits and outages.
    """
    waits_for_limits: bool = False
    """At a provider's usage limit it waits for the reset and goes on, in place of failing."""


class RunState(StrEnum):
    """A run in any state but the first two has ended, and can be continued."""

    STARTING = "starting"
    WORKING = "working"
    DONE = "done"
    STOPPED = "stopped"
    """By the user, or by a no on the card about free models."""
    CAPPED = "capped"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    """Sweepspace closed or died during it."""

    @property
    def ended(self) -> bool:
        return self not in (RunState.STARTING, RunState.WORKING)


@dataclass(frozen=True)
class RunRecord:
    """The stored state of a run. Once it has ended, this is its outcome."""

    id: int
    who: str
    brain: str
    started_at: float
    token_cap: int
    state: RunState = RunState.STARTING
    model: str = ""
    conversation_id: str = field(default="", metadata={COLUMN: "session"})
    """The brain's own id for the conversation, once its model has been sent the prompt."""
    tokens: int = 0
    cost: float = 0.0
    """In US dollars, at list prices. Free models and subscriptions report none."""
    reply: str = ""
    """The brain's last message."""
    problem: str = ""
    """Why it did not get done, and the user's next step."""
    unconfined: str = ""
    """Why its commands are not confined. Empty if they are."""
    ended_at: float | None = None
    usd_cap: float = 0.0
    account: str = ""
    """The plan or key that its model's calls went to, such as "Claude Max plan"."""
    resets_at: float | None = None
    """When the limit that ended it resets, or when it tries again, in Unix seconds."""
    refused: tuple[Refusal, ...] = ()
    """What was blocked, denied, or refused for want of someone to ask."""


@dataclass(frozen=True)
class RunChanged(Event):
    run: RunRecord
