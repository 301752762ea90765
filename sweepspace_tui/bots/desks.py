"""Starts each bot's runs, one at a time, with the limits that apply to them."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sweepspace_tui.bots import briefs
from sweepspace_tui.bots.bot import Bot
from sweepspace_tui.bots.browsers import Browsers
from sweepspace_tui.bots.chat_tools import chat_tools
from sweepspace_tui.bots.library import BotsChanged, Library
from sweepspace_tui.bots.own_computers import OwnComputers
from sweepspace_tui.bots.records import YOU, Goal, Records, Turn
from sweepspace_tui.bots.screens import Screens
from sweepspace_tui.bots.serving import Servers
from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.checks.run_checks import RunChecks
from sweepspace_tui.codemap.savings import Savings
from sweepspace_tui.codemap.tools import INSTRUCTIONS
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.rules import Scope
from sweepspace_tui.runs.asks import Asks
from sweepspace_tui.runs.run import Run
from sweepspace_tui.runs.runs import Runs
from sweepspace_tui.runs.spec import RunChanged, RunRecord, RunSpec, TeamBudget, ToolUse
from sweepspace_tui.team.team import Team

_CHECKS_SECONDS = 2


@dataclass(frozen=True)
class Message:
    sender: str
    said: str
    """What the conversation shows."""
    prompt: str
    """What the model is sent."""
    by_continue: bool = False


@dataclass(frozen=True)
class Mission:
    """Given to every run under a goal: the CEO's own, and those of its jobs."""

    goal: Goal
    ceo: Bot
    job: int | None = None
    tools: Sequence[Tool] = ()


class Desks:
    def __init__(
        self,
        root: Path,
        library: Library,
        records: Records,
        runs: Runs,
        savings: Savings,
        checks: Checks,
        team: Team,
        screens: Screens,
        computers: OwnComputers,
        browsers: Browsers,
        servers: Servers,
        events: Events,
    ) -> None:
        self.turn: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Hold a bot's lock from finding it free until `start` returns."""
        self._root, self._library, self._records = root, library, records
        self._runs, self._savings, self._team, self._events = runs, savings, team, events
        self._checks, self._background = checks, Background(events)
        self._screens, self._computers = screens, computers
        self._browsers, self._servers = browsers, servers
        self._latest: dict[str, RunRecord] = {}
        events.subscribe(RunChanged, self._run_changed)

    async def load(self) -> None:
        for name in self._records.names:
            if turn := self._records.last_turn(name):
                self._latest[name] = await self._runs.record(turn.run_id)

    async def close(self) -> None:
        await self._background.close()

    def latest(self, name: str) -> RunRecord | None:
        return self._latest.get(name) if self._records.last_turn(name) else None

    def live(self, name: str) -> Run | None:
        record = self.latest(name)
        return self._runs.live(record.id) if record else None

    def team_budget(self, goal: Goal, ceo: Bot) -> TeamBudget:
        return TeamBudget(f"goal-{goal.id}", ceo.settings.budget, ceo.name)

    async def renew(self, team: TeamBudget) -> None:
        spending = self._runs.spending
        if (await spending.of_team(team)).spent:
            await spending.renew(spending.team_account(team))

    async def start(self, bot: Bot, message: Message, mission: Mission | None = None) -> Run:
        settings, last = bot.settings, self.latest(bot.name)
        bounds = [settings, mission.ceo.settings] if mission else [settings]
        tools = set.intersection(*(set(each.tools) for each in bounds))
        scope = Scope(
            bot=bot.name,
            folder=self._root,
            read_only=any(each.where == "read-only" for each in bounds),
            project_file="" if await self._library.made_by(bot) == "user" else bot.digest,
            shell="shell" in tools,
            files="files" in tools,
            no_code_edits=mission is not None,
        )
        has_computer = any(each.where == "own-computer" for each in bounds)
        if has_computer or "browser" not in tools:
            await self._browsers.stop(bot.name)
        posting = await self._computers.post(bot, scope, tools, has_computer=has_computer)
        scope, kits = posting.scope, list(posting.kits)
        if browses := "browser" in tools and not scope.own_computer:
            serving = partial(self._servers.kit, scope, lambda: self._latest[bot.name])
            kits += [partial(self._browsers.kit, bot), serving]
        if last and last.who != bot.title and last.who in await self._savings.switched_off():
            await self._savings.switch(bot.title, on=False)
        # The map reads this PC's files, and without a card.
        may_map = scope.files and not has_computer
        map_tools = await self._savings.tools(bot.title) if may_map else []
        role = f"{briefs.role(bot, scope, browses=browses)}\n\n{posting.brief}"
        after_tool, checks = [], None
        if not (scope.keeps_code or scope.own_computer):
            checks = self._background.start(self._checks.for_folder(self._root), "The checks")
            # If a card asks to trust sweep.yaml, the first edit's result waits for it, not we.
            await asyncio.wait([checks], timeout=_CHECKS_SECONDS)
            role += f"\n\n{checks.result().instructions}" if checks.done() else ""
            after_tool.append(partial(_check_edits, checks, self._runs.asks))
        run = await self._runs.start(
            RunSpec(
                who=bot.title,
                role=role.strip(),
                prompt=message.prompt,
                scope=scope,
                tools=[
                    *map_tools,
                    *chat_tools(self._team, bot.name),
                    *(mission.tools if mission else ()),
                ],
                title=message.said,
                kits=kits,
                instructions=INSTRUCTIONS if map_tools else "",
                continues=last.id if last else None,
                brain=settings.brain,
                model=settings.model,
                budget=settings.budget,
                team=self.team_budget(mission.goal, mission.ceo) if mission else None,
                by_continue=message.by_continue,
                mcp="mcp" in tools,
                after_tool=after_tool,
                wheel=self._screens.wheel(bot.name),
            ),
            typed=[message.said] if message.sender == YOU else [],
        )
        if checks:
            self._background.start(_cancel_after(run, checks), "The checks")
        self._latest[bot.name] = run.record
        job = mission.job if mission else None
        await self._records.add_turn(Turn(run.id, bot.name, message.sender, message.said, job))
        self._events.emit(BotsChanged())
        return run

    def _run_changed(self, event: RunChanged) -> None:
        for name, record in self._latest.items():
            if record.id == event.run.id:
                self._latest[name] = event.run
                self._events.emit(BotsChanged())


async def _check_edits(checks: asyncio.Task[RunChecks], asks: Asks, use: ToolUse) -> str:
    """What changed during a command may be the user's, which no formatter may rewrite."""
    if not use.written:
        return ""
    if not checks.done():
        with asks.waiting():
            await asyncio.shield(checks)
    return await checks.result().after_tool(use.written, use.rewrote, use.tell_user)


async def _cancel_after(run: Run, checks: asyncio.Task[RunChecks]) -> None:
    """Takes away a card about sweep.yaml that nothing waits for any more."""
    await run.wait()
    checks.cancel()
