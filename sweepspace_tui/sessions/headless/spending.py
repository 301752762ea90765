"""What each bot, the crew and each team has spent. One record serves all projects."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.rules.written import slug
from sweepspace_tui.sessions.headless.spec import Budget, TeamBudget
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.settings import Budgets, SettingsFile


def dollars(usd: float) -> str:
    if 0 < usd < 0.01:
        return f"${max(usd, 0.0001):.4f}".rstrip("0")
    return f"${usd:,.2f}".removesuffix(".00")


def short_count(number: int) -> str:
    for size, letter in ((10**6, "M"), (10**3, "k")):
        if number >= size:
            return f"{number * 10 // size / 10:g}{letter}"
    return str(number)


@dataclass(frozen=True)
class BudgetUse:
    """How much of a budget is used."""

    tokens: int
    usd: float
    token_cap: int
    usd_cap: float

    @property
    def spent(self) -> bool:
        return self.tokens >= self.token_cap or self.usd >= self.usd_cap

    def __str__(self) -> str:
        return (
            f"{dollars(self.usd)} of {dollars(self.usd_cap)} · "
            f"{short_count(self.tokens)} of {short_count(self.token_cap)} tokens"
        )


@dataclass(frozen=True)
class Account:
    name: str
    token_cap: int
    usd_cap: float
    daily: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.name, date.today().isoformat() if self.daily else ""


@dataclass(frozen=True)
class SpendingChanged(Event):
    pass


class Spending:
    def __init__(
        self, project: str, shared: Database, settings: SettingsFile, events: Events
    ) -> None:
        self._project = project
        self._database = shared
        self._settings = settings
        self._events = events

    @property
    def usual(self) -> Budgets:
        """The caps in settings.yaml."""
        return self._settings.current.budgets

    async def today(self, account: str, budget: Budget | None = None) -> BudgetUse:
        return await self.share(self.day_account(account, budget or Budget()))

    async def all_today(self) -> list[tuple[str, int, float]]:
        """Each account's name, tokens and dollars, the dearest first."""
        rows = await self._database.rows(
            "SELECT account, tokens, usd FROM spending"
            " WHERE day = ? ORDER BY usd DESC, tokens DESC",
            (date.today().isoformat(),),
        )
        return [(account, tokens, usd) for account, tokens, usd in rows]

    async def of_team(self, team: TeamBudget) -> BudgetUse:
        return await self.share(self.team_account(team))

    def day_account(self, name: str, budget: Budget) -> Account:
        caps = budget.over(self._settings.current.budgets)
        return Account(slug(name) or name, caps.day_tokens, caps.day_usd, daily=True)

    def team_account(self, team: TeamBudget) -> Account:
        caps = team.budget.over(self._settings.current.budgets)
        return Account(f"{self._project}/{team.key}", caps.run_tokens, caps.run_usd, daily=False)

    async def share(self, account: Account) -> BudgetUse:
        row = await self._database.row(
            "SELECT tokens, usd, renewed_tokens, renewed_usd FROM spending"
            " WHERE account = ? AND day = ?",
            account.key,
        )
        tokens, usd, renewed_tokens, renewed_usd = row or (0, 0.0, 0, 0.0)
        return BudgetUse(
            tokens, usd, renewed_tokens + account.token_cap, renewed_usd + account.usd_cap
        )

    async def add(self, accounts: Iterable[Account], tokens: int, usd: float) -> None:
        async with self._database.transaction() as database:
            for key in {account.key for account in accounts}:
                await database.execute(
                    "INSERT INTO spending (account, day, tokens, usd) VALUES (?, ?, ?, ?)"
                    " ON CONFLICT (account, day) DO UPDATE"
                    " SET tokens = tokens + excluded.tokens, usd = usd + excluded.usd",
                    (*key, tokens, usd),
                )
        self._events.emit(SpendingChanged())

    async def renew(self, account: Account) -> None:
        """Allows the whole budget again, on top of what is spent."""
        await self._database.execute(
            "UPDATE spending SET renewed_tokens = tokens, renewed_usd = usd"
            " WHERE account = ? AND day = ?",
            account.key,
        )
        self._events.emit(SpendingChanged())
