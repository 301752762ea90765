"""Asks about the connections of a run's commands, keeps the answers, and logs each host."""

import asyncio
import contextvars
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sweepspace_tui.core.actions import Action, Decision, Do, Intent, Needs
from sweepspace_tui.core.background import cancel_all, ignore_unheard_failure
from sweepspace_tui.policy.answers import identity
from sweepspace_tui.policy.asks import ActionCard, Answer
from sweepspace_tui.policy.connection_rules import ConnectionJudge, Subject
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.network.registries import users_registries
from sweepspace_tui.sandbox.network.requests import Request

if TYPE_CHECKING:
    from sweepspace_tui.policy.gate import Gatekeeper

MOST_OPEN_CARDS = 5
"""For one command. A script that tries many hosts must not bury the user."""

_MOST_NEWS = 10
_GO_ON = (
    "The network is not at fault. Do not try again, or reach it another way. Carry on without it, "
    "and say in your final message what you could not do."
)


class Connections:
    """The connections of one run. An install or a check has no `run_id`, and so no log."""

    def __init__(
        self, keeper: "Gatekeeper", who: str, scope: Scope, run_id: int | None = None
    ) -> None:
        self.keeper, self.who, self.scope, self.run_id = keeper, who, scope, run_id
        self.answers: dict[str, Answer] = {}
        """By the key of what they cover. They hold for as long as the run."""
        self.turns = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self.callers: list[CommandCaller] = []
        """Those of a run that have made a request."""

    def caller(self, command: Action, needs: Needs) -> "CommandCaller":
        return CommandCaller(self, command, needs)

    def take_news(self) -> str:
        return "\n".join(filter(None, (each.take_news() for each in self.callers)))

    async def close(self) -> None:
        await asyncio.gather(*(each.aclose() for each in self.callers))


class CommandCaller:
    def __init__(self, run: Connections, command: Action, needs: Needs) -> None:
        self.command = command
        self._run, self._needs = run, needs
        # It tells a card which run waits for it, and whether anybody is there to ask.
        self._context = contextvars.copy_context()
        self._judge: asyncio.Task[ConnectionJudge] | None = None
        self._cards: dict[str, asyncio.Task[str]] = {}
        self._logged: set[tuple[str, str]] = set()
        self._news: dict[str, str] = {}

    async def refusal(self, request: Request) -> str:
        decision = await self._decide(request)
        if decision.do is not Do.ASK:
            return await self._conclude(request, decision, None)
        key = Subject.of(request).allowance.key
        if answer := self._run.answers.get(key):
            return await self._conclude(request, decision, answer)
        if key not in self._cards:
            if len(self._cards) >= MOST_OPEN_CARDS:
                reason = f"{MOST_OPEN_CARDS} cards wait for this command already."
                return await self._conclude(
                    request, Decision(Do.BLOCK, "Too many hosts", reason), None
                )
            # A task of its own, since the card outlasts a tool that gives up.
            asking = asyncio.create_task(self._ask(key, request), context=self._context.copy())
            asking.add_done_callback(lambda _: self._cards.pop(key))
            asking.add_done_callback(ignore_unheard_failure)
            self._cards[key] = asking
            self._news[key] = (
                f"The user has been asked whether you may connect to {request.target}, and has "
                "not answered yet. A new try will wait for the answer."
            )
        return await asyncio.shield(self._cards[key])

    def take_news(self) -> str:
        news, self._news = list(self._news.values()), {}
        more = [f"And {len(news) - _MOST_NEWS:,} more."] * (len(news) > _MOST_NEWS)
        return "\n".join(news[:_MOST_NEWS] + more)

    async def wait_for_cards(self) -> bool:
        cards = list(self._cards.values())
        refusals = await asyncio.gather(*map(asyncio.shield, cards), return_exceptions=True)
        return "" in refusals

    async def aclose(self) -> None:
        await cancel_all(*self._cards.values())
        if self._run.run_id is None:
            # Checks share their sandbox for days, and a no is about this one time.
            self._run.answers = {key: it for key, it in self._run.answers.items() if it.yes}

    async def _decide(self, request: Request) -> Decision:
        run = self._run
        if self._judge is None:
            run.callers += [self] if run.run_id is not None else []
            self._judge = asyncio.create_task(asyncio.to_thread(self._make_judge))
        judge = await asyncio.shield(self._judge)
        written = (await run.keeper.rulebook.in_force()).rules
        decision = judge.decide(request, written, ())
        if not decision.allowances:
            return decision
        return judge.decide(request, written, await run.keeper.answers.keys(identity(run.scope)))

    def _make_judge(self) -> ConnectionJudge:
        return ConnectionJudge(self.command, self._needs, self._run.scope, users_registries())

    async def _ask(self, key: str, request: Request) -> str:
        run, keeper = self._run, self._run.keeper
        async with keeper.asks.turn(run.turns[key]):
            decision, answer = await self._decide(request), run.answers.get(key)
            if decision.do is Do.ASK and not answer:
                entry_id = await self._log(request, decision)
                card = ActionCard(run.who, self._action(request), decision, str(run.scope.folder))
                decision, answer = await keeper.ask(card, run.scope, partial(self._decide, request))
                if answer:
                    run.answers[key] = answer
                if run.run_id is not None and entry_id:
                    await keeper.log.settle(run.run_id, entry_id, decision, answer)
                    self._logged.add((request.target, "Always allow"))
        self._news.pop(key, None)
        return await self._conclude(request, decision, answer)

    async def _conclude(self, request: Request, decision: Decision, answer: Answer | None) -> str:
        """Logs the outcome, and returns the refusal."""
        run = self._run
        if (entry_id := await self._log(request, decision)) and answer and run.run_id is not None:
            await run.keeper.log.settle(run.run_id, entry_id, decision, answer)
        if decision.do is Do.ALLOW or (answer and answer.yes):
            return ""
        if answer is None:
            why = f"{decision.reason} {_GO_ON}"
        elif answer.unattended:
            why = f"It needs the user's yes. {answer.note} {_GO_ON}"
        elif answer.note:
            why = f"The user denied it, with this note for you to follow:\n\n{answer.note}"
        else:
            why = f"The user denied it. {_GO_ON}"
        self._news[request.target] = f"Not connected to {request.target}. {why}"
        return self._news[request.target]

    async def _log(self, request: Request, decision: Decision) -> int | None:
        """Adds an entry, once for each host and rule."""
        run, seen = self._run, (request.target, decision.rule)
        if run.run_id is None or seen in self._logged:
            return None
        self._logged.add(seen)
        logged = replace(decision, reason=decision.reason or f"For: {self.command.text[:200]}")
        return await run.keeper.log.add(run.run_id, run.who, self._action(request), logged)

    def _action(self, request: Request) -> Action:
        return Action(Intent.CONNECT, request.target, host=request.host, detail=self.command.text)
