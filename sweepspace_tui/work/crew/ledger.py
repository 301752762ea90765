"""Ledger: the model and the allowance for each step, with the reason. No I/O, and no AI."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.brains.brain import Model
from sweepspace_tui.work.crew.states import Role

REVIEW_SHARE = 0.2
SCOUT_SHARE = 0.25
LOW_SHARE = 0.4
STEP = 1.5
"""Models nearer in price than this are versions of each other, not a class apart."""

# Claude Code names no prices on a subscription.
_CLASSES = {"haiku": 1.0, "sonnet": 3.0, "opus": 9.0}


@dataclass(frozen=True)
class Funds:
    """An amount in both of the units that budgets have."""

    usd: float
    tokens: int

    def __sub__(self, other: "Funds") -> "Funds":
        return Funds(self.usd - other.usd, self.tokens - other.tokens)

    def __mul__(self, share: float) -> "Funds":
        return Funds(self.usd * share, round(self.tokens * share))

    def __bool__(self) -> bool:
        return self.usd > 0 and self.tokens > 0

    def within(self, other: "Funds") -> "Funds":
        return Funds(min(self.usd, other.usd), min(self.tokens, other.tokens))


@dataclass(frozen=True)
class TaskBudget:
    role: Role
    budget: Funds
    """For the task, from a hand-over or a Continue until it next rests."""
    left: Funds
    failed_rounds: int

    @property
    def low(self) -> bool:
        """Whether little money is left. Tokens do not count: a cheaper model uses as many."""
        return self.left.usd < self.budget.usd * LOW_SHARE

    @property
    def direction(self) -> int:
        """How many price classes to move up, or -1. Warden moves down only on a spent reserve."""
        if self.role is Role.WARDEN:
            return -int(self.left.usd < self.budget.usd * REVIEW_SHARE / 2)
        return -1 if self.low else self.failed_rounds if self.role is Role.FORGE else 0

    @property
    def allowance(self) -> Funds:
        if self.role is Role.WARDEN:
            return self.left
        spare = self.left - self.budget * REVIEW_SHARE
        return spare.within(self.budget * SCOUT_SHARE) if self.role is Role.SCOUT else spare


@dataclass(frozen=True)
class Pick:
    model: str | None
    """None is the usual one."""
    why: str


def pick(budget: TaskBudget, usual: str, models: Sequence[Model], pinned: str | None) -> Pick:
    """Chooses a step's model. `models` are needed only if `direction` is not 0."""
    if pinned:
        return Pick(pinned, f"You set it for {budget.role} in settings.yaml.")
    direction = budget.direction
    if not direction:
        return Pick(None, "Your usual model.")
    left = f"only ${max(budget.left.usd, 0):.2f} is left"
    cause = left if direction < 0 else "the last round failed"
    ladder, here = _ladder(usual, models)
    chosen = None
    for _ in range(abs(direction)):
        if direction > 0:
            rungs = [rung for rung in ladder if rung[0] >= here * STEP]
        else:
            rungs = [rung for rung in ladder if rung[0] <= here / STEP]
        if rungs:
            here = min(price for price, _ in rungs) if direction > 0 else max(rungs)[0]
            # Of equals, the highest version.
            chosen = max(name for price, name in rungs if price == here)
    if chosen:
        return Pick(chosen, f"{'Down' if direction < 0 else 'Up'} from {usual}, as {cause}.")
    kind = "cheaper" if direction < 0 else "stronger"
    return Pick(None, f"Your usual model: {cause}, but it has no {kind} relative on offer.")


def _ladder(usual: str, models: Sequence[Model]) -> tuple[list[tuple[float, str]], float]:
    """The usual model's relatives by price, and its own price.

    Never another provider or maker, and never between free and paid: the user chose who sees
    their code, and whether it costs anything.
    """
    if "/" not in usual:
        here = next((rank for name, rank in _CLASSES.items() if name in usual), 0)
        return [(_CLASSES[it.id], it.id) for it in models if here and it.id in _CLASSES], here
    priced = {it.id: it.price.output for it in models if it.price and not it.free}
    here = priced.get(usual, 0)
    relatives = (name for name in priced if here and priced[name] and _maker(name) == _maker(usual))
    return [(priced[name], name) for name in relatives], here


def _maker(model: str) -> str:
    """`openrouter/anthropic/claude-sonnet-5` gives `openrouter/anthropic/claude`."""
    provider, _, name = model.rpartition("/")
    return f"{provider}/{re.split('[^a-z]', name.lower())[0]}"
