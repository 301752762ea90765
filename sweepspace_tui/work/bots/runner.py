"""Starts each bot's runs, one at a time, with the limits that apply to them."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from sweepspace_tui.core.events import Events
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.plugins.browser import Browsers
from sweepspace_tui.plugins.computer import OwnComputers
from sweepspace_tui.rules import Scope
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import (
    RunChanged,
    RunRecord,
    RunSpec,
    RunState,
    TeamBudget,
)
from sweepspace_tui.sessions.plugin import Attachment, Plugin
from sweepspace_tui.work.bots import briefs
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.library import BotsChanged, Library
from sweepspace_tui.work.bots.records import ROUTINE, ROUTINE_GOAL, YOU, Goal, Records, Turn


@dataclass(frozen=True)
class Message:
    sender: str
    said: str
    """What the conversation shows."""
    prompt: str
    """What the model is sent."""
    by_continue: bool = False


@dataclass(frozen=True)
class GoalContext:
    """The goal that a run belongs to: the CEO's own run, or that of one of its jobs."""

    goal: Goal
    ceo: Bot
    job: int | None = None
    tools: Sequence[Tool] = ()


class BotRunner:
    def __init__(
        self,
        library: Library,
        records: Records,
        runs: Runs,
        browsers: Browsers,
        computers: OwnComputers,
        plugins: Mapping[str, Plugin],
        events: Events,
    ) -> None:
        """`plugins` has a further plugin for some of the names under `tools` in a bot's file."""
        self.library, self.records, self.runs = library, records, runs
        self.browsers, self.computers = browsers, computers
        self.turn: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Hold a bot's lock from finding it free until `start` returns."""
        self._plugins, self._events = plugins, events
        self._latest: dict[str, RunRecord] = {}
        self._routines: dict[str, RunRecord] = {}
        """Each bot's last run for a routine."""
        self._unattended_goals: set[int] = set()
        events.subscribe(RunChanged, self._run_changed)

    async def load(self) -> None:
        for name in self.records.names:
            if turn := self.records.last_turn(name):
                self._latest[name] = await self.runs.record(turn.run_id)
            if turn := self.records.routine_turn(name):
                self._routines[name] = await self.runs.record(turn.run_id)

    def latest(self, name: str) -> RunRecord | None:
        """Returns the last run of the bot's own conversation."""
        return self._latest.get(name) if self.records.last_turn(name) else None

    def routine_run(self, name: str) -> RunRecord | None:
        """Returns the bot's very last run, if that was a routine's."""
        return self._routines.get(name) if self.records.routine_turn(name) else None

    def current(self, name: str) -> RunRecord | None:
        """Returns the run that gives the bot its state. A finished routine hides no paused work."""
        own, routine = self.latest(name), self.routine_run(name)
        if own and routine and routine.state is RunState.DONE and own.state is not RunState.DONE:
            return own
        return routine or own

    def live(self, name: str) -> Run | None:
        record = self.current(name)
        return self.runs.live(record.id) if record else None

    def team_budget(self, goal: Goal, ceo: Bot) -> TeamBudget:
        return TeamBudget(f"goal-{goal.id}", ceo.settings.budget, ceo.name)

    async def renew(self, team: TeamBudget) -> None:
        spending = self.runs.spending
        if (await spending.of_team(team)).spent:
            await spending.renew(spending.team_account(team))

    async def start(
        self, bot: Bot, message: Message, goal_context: GoalContext | None = None
    ) -> Run:
        settings, last = bot.settings, self.latest(bot.name)
        apart = message.sender == ROUTINE and not goal_context
        prompt, routine = message.prompt, self.routine_run(bot.name)
        if apart or message.sender == ROUTINE_GOAL:
            last = routine if message.by_continue else None
        elif routine and message.sender == YOU and not message.by_continue:
            turn = self.records.turns(bot.name)[-1]
            prompt = paragraphs(briefs.routine_result(turn.said, routine), prompt)
        unattended = apart and not message.by_continue
        bounds = [settings, goal_context.ceo.settings] if goal_context else [settings]
        tools = set.intersection(*(set(each.tools) for each in bounds))
        scope = Scope(
            bot=bot.name,
            folder=self.runs.root,
            read_only=any(each.where == "read-only" for each in bounds),
            project_file="" if await self.library.made_by(bot) == "user" else bot.digest,
            shell="shell" in tools,
            files="files" in tools,
            no_code_edits=goal_context is not None,
        )
        has_computer = any(each.where == "own-computer" for each in bounds)
        if has_computer or "browser" not in tools:
            await self.browsers.stop(bot.name)
        scope, place = await self.computers.prepare(bot, scope, tools, has_computer=has_computer)
        # A bot's own computer has a browser of its own.
        here = tools - {"browser"} if scope.own_computer else tools
        if settings.ceo:
            # It only passes them on. Each report would start them all, and might ask for trust.
            here = here - {"mcp"}
        plugins = [place]
        plugins += (plugin for tool, plugin in self._plugins.items() if tool in here)
        if "browser" in here:
            plugins.append(partial(self.browsers.attach, bot))
        team = job = None
        if goal_context:
            plugins.append(Attachment(goal_context.tools).attach)
            team, job = self.team_budget(goal_context.goal, goal_context.ceo), goal_context.job
            unattended = self._is_unattended(goal_context, message)
        run = await self.runs.start(
            RunSpec(
                who=bot.title,
                role=briefs.role(bot, scope, browses="browser" in here),
                prompt=prompt,
                scope=scope,
                title=message.said,
                typed=[message.said] if message.sender == YOU else [],
                plugins=plugins,
                continues=last.id if last else None,
                keeps_brain=not apart,
                brain=settings.brain,
                model=settings.model,
                budget=settings.budget,
                team=team,
                unattended=unattended,
                waits_for_limits=True,
                by_continue=message.by_continue,
            )
        )
        (self._routines if apart else self._latest)[bot.name] = run.record
        await self.records.add_turn(Turn(run.id, bot.name, message.sender, message.said, job))
        self._events.emit(BotsChanged())
        return run

    def _is_unattended(self, context: GoalContext, message: Message) -> bool:
        """A routine's goal is unattended, with its jobs, until the user sends it a message."""
        if message.sender == YOU:
            self._unattended_goals.discard(context.goal.id)
        elif message.sender == ROUTINE_GOAL and context.job is None:
            self._unattended_goals.add(context.goal.id)
        return context.goal.id in self._unattended_goals

    def _run_changed(self, event: RunChanged) -> None:
        for records in (self._latest, self._routines):
            for name, record in records.items():
                if record.id == event.run.id:
                    records[name] = event.run
                    self._events.emit(BotsChanged())
