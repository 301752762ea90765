"""What an agent says that it has used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class UsageReport:
    id: str
    """A later report with the same id replaces this one, so nothing is counted twice."""
    at: float
    tokens: int
    """All that the model read and wrote. The next four are parts of it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, which costs more."""
    cost: float | None = None
    """In US dollars, if the agent names it."""
    model: str = ""
    """Set where the agent reports only tokens, so that they are priced from a list."""


@dataclass(frozen=True)
class PlanLimit:
    """How much of a subscription's allowance is used."""

    plan: str
    minutes: int
    """The length of the period that the allowance is for."""
    used_percent: float
    resets_at: float


Reported = UsageReport | PlanLimit
