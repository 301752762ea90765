"""All the budgets that one run draws on: its own, a day's, and a team's."""

import asyncio
from dataclasses import dataclass, replace

from sweepspace_tui.brains.brain import Usage
from sweepspace_tui.policy.asks import Asks, Question
from sweepspace_tui.sessions.headless.spec import RunSpec
from sweepspace_tui.sessions.headless.spending import Account, BudgetUse, Spending, dollars

CACHED_SHARE = 0.1
"""Each call sends the whole conversation again. Providers charge about this for the cached part."""
WRAP_UP_SHARE = 0.2

_ANEW = "Continue goes on with a new allowance."
_NIGHT = "the night's budget"
_TOMORROW = "It starts anew at midnight, or Continue asks you whether to allow more today."


@dataclass
class _Limit:
    account: Account
    title: str
    """Completes "... has used ..."."""
    share: BudgetUse


class RunBudget:
    def __init__(self, spec: RunSpec, spending: Spending, asks: Asks) -> None:
        caps = spec.budget.over(spending.usual)
        self.own = BudgetUse(0, 0.0, caps.run_tokens, caps.run_usd)
        self.nearly_spent = False
        self._spec = spec
        self._spending = spending
        self._asks = asks
        self._saved = self._reviewed = self.own
        self._saving = asyncio.Lock()
        day = spending.day_account(spec.account or spec.scope.bot, spec.budget)
        titles = {day: "today's budget"}
        if team := spec.team:
            leaders = spending.day_account(team.account, team.budget)
            titles.setdefault(leaders, "its team's daily budget")
            titles[spending.team_account(team)] = "its team's shared budget"
        self._accounts = list(titles)
        if team and team.night:
            titles = {spending.team_account(team): _NIGHT}
        self._limits = [
            _Limit(account, title, BudgetUse(0, 0.0, account.token_cap, account.usd_cap))
            for account, title in titles.items()
        ]

    def count(self, usage: Usage) -> None:
        tokens = usage.fresh + round(usage.cached * CACHED_SHARE)
        self.own = replace(
            self.own, tokens=max(tokens, self.own.tokens), usd=max(usage.cost, self.own.usd)
        )

    async def save(self) -> None:
        """Stores what this run has spent, so that runs in any project count it."""
        await asyncio.shield(self._save())

    async def review(self) -> None:
        """Reads what other runs have spent. Call it before each model call."""
        await self.save()
        for limit in self._limits:
            limit.share = await self._spending.share(limit.account)
        # With large steps, the last fifth could pass in one call, without a warning.
        step = self.own.tokens - self._reviewed.tokens, self.own.usd - self._reviewed.usd
        self._reviewed = self.own
        self.nearly_spent |= self._is_near_its_end(self.own, self.own, *step) or any(
            self._is_near_its_end(each.share, each.account, *step) for each in self._limits
        )

    async def renew(self) -> None:
        """Renews budgets after Continue. Going past a day's budget asks first."""
        if not self._spec.by_continue:
            return
        for limit in self._limits:
            share = await self._spending.share(limit.account)
            if not limit.account.daily:
                if self._is_near_its_end(share, limit.account, 0, 0):
                    await self._spending.renew(limit.account)
            elif share.spent:
                if not (await self._asks.ask(self._card(limit, share))).yes:
                    return
                await self._spending.renew(limit.account)

    @property
    def why_spent(self) -> str:
        """A message about the budget that is used up. Empty if none is."""
        spent = [
            (each.share, each.title, each.account.daily)
            for each in self._limits
            if each.share.spent
        ]
        spent += [(self.own, "this run's budget", False)] if self.own.spent else []
        if not spent:
            return ""
        share, title, daily = spent[0]
        in_tokens = share.tokens >= share.token_cap
        cap = f"{share.token_cap:,} tokens" if in_tokens else dollars(share.usd_cap)
        if title == _NIGHT:
            return f"The night's budget of {cap} is used up. Continue goes on under the day's."
        key = f"{'day' if daily else 'run'}_{'tokens' if in_tokens else 'usd'}"
        source = f"`{key}` sets it, under `budget` in a bot's file or `budgets` in settings.yaml."
        if share is self.own:
            source = self._spec.budget_source or source
        next_step = _TOMORROW if daily else _ANEW
        return f"{self._spec.who} has used {title} of {cap}. {next_step} {source}"

    async def _save(self) -> None:
        async with self._saving:
            if (now := self.own) != self._saved:
                await self._spending.add(
                    self._accounts,
                    now.tokens - self._saved.tokens,
                    now.usd - self._saved.usd,
                )
                self._saved = now

    def _is_near_its_end(
        self, share: BudgetUse, size: BudgetUse | Account, tokens: int, usd: float
    ) -> bool:
        """Whether at most a fifth of a run's budget, or one more step, is left."""
        tokens = max(tokens, round(WRAP_UP_SHARE * min(size.token_cap, self.own.token_cap)))
        usd = max(usd, WRAP_UP_SHARE * min(size.usd_cap, self.own.usd_cap))
        return share.token_cap - share.tokens <= tokens or share.usd_cap - share.usd <= usd

    def _card(self, limit: _Limit, share: BudgetUse) -> Question:
        account, who = limit.account, self._spec.who
        return Question(
            who,
            "Spend more today?",
            f"{who} has used {limit.title}: {share}, counting all your projects.\n\nA yes allows "
            f"another {dollars(account.usd_cap)} and {account.token_cap:,} tokens, for today only.",
            yes="Allow more today",
            no="Not today",
        )
