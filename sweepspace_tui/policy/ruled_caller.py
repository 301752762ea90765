"""Answers for a command that runs with no host, where no card can be shown."""

import asyncio

from sweepspace_tui.core.actions import Action, Do, Needs
from sweepspace_tui.policy.connection_rules import ConnectionJudge
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.network.registries import users_registries
from sweepspace_tui.sandbox.network.requests import Request
from sweepspace_tui.sandbox.network.unasked import UnaskedCaller


class RuledCaller(UnaskedCaller):
    """The written rules decide, and what would ask is refused."""

    def __init__(self, rulebook: Rulebook, bot: str, command: Action, needs: Needs) -> None:
        super().__init__()
        scope = Scope(bot, rulebook.root, confined=True)
        self._rulebook = rulebook
        self._make_judge = lambda: ConnectionJudge(command, needs, scope, users_registries())
        self._judge: ConnectionJudge | None = None

    async def why_not(self, request: Request) -> str:
        self._judge = self._judge or await asyncio.to_thread(self._make_judge)
        decision = self._judge.decide(request, (await self._rulebook.in_force()).rules, ())
        if decision.allowances:
            return f"To open it, allow `host: {request.host}` in {self._rulebook.user_file}."
        return "" if decision.do is Do.ALLOW else decision.reason
