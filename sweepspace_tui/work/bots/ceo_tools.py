"""The CEO's tools. Its limits on hires and jobs are enforced here."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import ToolArguments, TypedTool
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.rules.written import slug
from sweepspace_tui.work.bots import files
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.briefs import MOST_HIRES
from sweepspace_tui.work.bots.documents import FOLDER, Documents
from sweepspace_tui.work.bots.goals import Goals
from sweepspace_tui.work.bots.records import Goal, Job, JobState
from sweepspace_tui.work.bots.runner import BotRunner
from sweepspace_tui.work.crew.crew import Crew

MOST_JOBS = 20
LONGEST_TEXT = 20_000
_WAIT = "Its report comes by itself. Hand out anything else that can run now, then end your turn."

Given = TypeVar("Given", bound=ToolArguments)


class _Plan(ToolArguments):
    title: str = Field(description="The goal in a few words.", min_length=1, max_length=200)
    plan: str = Field(
        description="Markdown: the goal, each job and who gets it, what waits for what, and how "
        "the result is checked.",
        min_length=1,
        max_length=LONGEST_TEXT,
    )


class _Hire(ToolArguments):
    name: str = Field(description="A name from the catalog, or a new one.", max_length=60)
    role: str = Field(
        default="",
        description="Only for a new name: what this bot does in general, and how it reports.",
        max_length=LONGEST_TEXT,
    )
    mcp: bool = Field(
        default=False, description="Give it the user's MCP servers, if its jobs need them."
    )


class _Job(ToolArguments):
    bot: str = Field(description="Its name, as `list_bots` gives it.")
    job: str = Field(
        description="One concrete job, with the files or commands, and what to report. The bot "
        "does not see your conversation.",
        min_length=1,
        max_length=LONGEST_TEXT,
    )


class _Task(ToolArguments):
    title: str = Field(description="One line, as for a commit.")
    details: str = Field(
        description="What must change, and how to tell that it works. The crew sees neither your "
        "plan nor any report, so include every fact that it needs."
    )


@dataclass(frozen=True)
class CeoTools:
    goal_id: int
    ceo: Bot
    goals: Goals
    runner: BotRunner
    documents: Documents
    crew: Crew
    log: ActionLog

    def all(self) -> list[Tool]:
        return [
            TypedTool(
                "list_bots",
                "The bots that you can give jobs to, and the catalog that you can hire from.",
                ToolArguments,
                self._list,
            ),
            self._order(
                "write_plan",
                f"Save the plan for this goal in {FOLDER}/. Call it again to replace the plan.",
                _Plan,
                self._plan,
            ),
            self._order(
                "hire",
                f"Add a bot to the project when none fits. At most {MOST_HIRES} for a goal. It "
                "does nothing until you give it a job.",
                _Hire,
                self._hire,
            ),
            self._order(
                "give_job",
                "Start a bot on research, a review or a check. It cannot edit the project. "
                "Returns at once, and the report comes in a later turn.",
                _Job,
                self._give,
            ),
            self._order(
                "give_to_crew",
                "Have the crew plan, build and review a change to the project's files, on a "
                "branch. Returns at once, and the report comes in a later turn.",
                _Task,
                self._give_to_crew,
            ),
        ]

    @property
    def _goal(self) -> Goal:
        return self.runner.records.goals[self.goal_id]

    def _jobs(self, *states: JobState) -> list[Job]:
        return self.runner.records.jobs_of(self._goal, *states)

    def _order(
        self, name: str, text: str, kind: type[Given], work: Callable[[Given], Awaitable[str]]
    ) -> Tool:
        """Wraps a tool so that parallel calls run one by one, and none is cancelled halfway."""

        async def in_turn(arguments: Given) -> str:
            async with self.goals.handing_out[self.ceo.name]:
                if self.ceo.name not in self.goals.going:
                    raise UserError("The user has stopped you, so nothing was done.")
                if self.ceo.settings.where == "read-only":
                    raise UserError(
                        "You are set to Read only, so you cannot save a plan, hire or hand out "
                        "work. Give the plan as your answer, and tell the user this."
                    )
                return await work(arguments)

        async def logged(arguments: Given) -> str:
            run = self.runner.latest(self.ceo.name)
            decision = Decision(Do.ALLOW, "Running its team")
            try:
                return await in_turn(arguments)
            except UserError as error:
                decision = Decision(Do.BLOCK, "The CEO's limits", str(error))
                raise
            finally:
                subject = next(iter(arguments.model_dump().values()))
                action = Action(Intent.SUBMIT, subject, tool=name)
                if run:
                    await self.log.add(run.id, run.who, action, decision)

        return TypedTool(name, text, kind, lambda given: asyncio.shield(logged(given)), False)

    async def _list(self, _: ToolArguments) -> str:
        await self.runner.library.refresh()
        hired = []
        for name in self.runner.library.bots:
            try:
                bot = await self.goals.employable(name)
            except UserError:
                continue
            busy = " (busy)" if self.runner.live(name) else ""
            hired.append(f"- {name}{busy}: {self._about(bot)}")
        offered = [
            f"- {bot.name}: {self._about(bot)}"
            for bot in await self.runner.library.catalog()
            if not bot.settings.ceo and bot.name not in self.runner.library.bots
        ]
        left = f"Catalog ({MOST_HIRES - self._goal.hires} hires left):"
        return "\n".join(["Bots:", *(hired or ["None yet."]), "", left, *offered])

    def _about(self, bot: Bot) -> str:
        runs = all("shell" in each.settings.tools for each in (bot, self.ceo))
        about = one_line(bot.settings.description or bot.role)[:200]
        if all("browser" in each.settings.tools for each in (bot, self.ceo)):
            about += " (has a browser)"
        if all("mcp" in each.settings.tools for each in (bot, self.ceo)):
            about += " (has the user's MCP servers)"
        return about if runs else f"{about} (cannot run commands)"

    async def _plan(self, given: _Plan) -> str:
        name = self._goal.plan or await self._free_name(slug(given.title)[:40] or "goal")
        heading = "" if given.plan.lstrip().startswith("# ") else f"# {one_line(given.title)}\n\n"
        await asyncio.to_thread(self.documents.write, name, f"{heading}{given.plan.strip()}\n")
        await self.runner.records.update_goal(self.goal_id, plan=name)
        return f"Saved as {FOLDER}/{name}. Now hand out the jobs."

    async def _free_name(self, stem: str) -> str:
        name, number = f"plan-{stem}.md", 1
        while await asyncio.to_thread(self.documents.exists, name):
            number += 1
            name = f"plan-{stem}-{number}.md"
        return name

    async def _hire(self, given: _Hire) -> str:
        self._need_plan()
        await self.runner.library.refresh()
        name = slug(given.name)
        known = {bot.name: bot for bot in await self.runner.library.catalog()}.get(name)
        if known and known.settings.ceo:
            raise UserError("A CEO cannot hire a CEO. Hand out the jobs yourself.")
        if name in self.runner.library.bots:
            bot = await self.goals.employable(name)
            if given.mcp and "mcp" not in bot.settings.tools:
                raise UserError(f"{name} is hired already, without MCP servers. Use a new name.")
            return f"{name} is hired already, so no hire was used. Give it a job with `give_job`."
        if self._goal.hires >= MOST_HIRES:
            raise UserError(
                f"Not hired: you have used all {MOST_HIRES} hires for this goal. Give the job to "
                "one of the bots in `list_bots`, or leave it for the user."
            )
        if not known and not given.role.strip():
            raise UserError(
                f"The catalog has no `{one_line(given.name)}`. Use a name from `list_bots`, or "
                "call again with a `role` for a new bot."
            )
        mine = self.ceo.settings
        wanted = known.settings.tools if known else ["browser", "shell", "files"]
        if given.mcp and "mcp" not in mine.tools:
            raise UserError(
                "Not hired: you can pass on only what you have. Ask the user to tick Your MCP "
                "servers in your form, or hire without `mcp`."
            )
        wanted = list(dict.fromkeys([*wanted, "mcp"])) if given.mcp else wanted
        fields = {
            "name": known.title if known else one_line(given.name),
            "tools": [tool for tool in wanted if tool in mine.tools],
            "brain": mine.brain,
            "model": mine.model,
        }
        if mine.where != "this-pc":
            fields["where"] = mine.where
        text = files.changed(
            Path(name), known.text if known else "", fields, None if known else given.role
        )
        await self.runner.library.create(name, "project", text, by_user=False)
        goal = await self.runner.records.update_goal(self.goal_id, hires=self._goal.hires + 1)
        kept = " It keeps the catalog's role." if known and given.role else ""
        left = MOST_HIRES - goal.hires
        return f"Hired {name}.{kept} Hires left: {left}. It waits until you call `give_job`."

    async def _give(self, given: _Job) -> str:
        self._need_room()
        if slug(given.bot).removeprefix("the-") in ("crew", "scout", "forge", "warden"):
            raise UserError("The crew is not a bot. Call `give_to_crew`.")
        try:
            bot = await self.goals.employable(given.bot)
        except UserError as error:
            raise UserError(f"{error} Use a bot from `list_bots`, or `hire` one first.") from None
        out = any(job.bot == bot.name for job in self._jobs(JobState.OUT))
        turn = self.runner.turn[bot.name]
        if out or turn.locked() or self.runner.live(bot.name):
            then = "Its report is still to come" if out else "It is on other work"
            raise UserError(
                f"Not given: {bot.name} does one job at a time. {then}. "
                "Use another bot, or give it later."
            )
        async with turn:
            await self.goals.give(self._goal, self.ceo, bot, given.job)
        return f"{bot.name} has started. {_WAIT}"

    async def _give_to_crew(self, given: _Task) -> str:
        self._need_room()
        for job in self._jobs(JobState.OUT):
            task = self.crew.board.find(job.task or 0)
            if task and slug(task.title) == slug(given.title):
                raise UserError(f"The crew already has this, as task {task.id}. {_WAIT}")
        task = await self.crew.add(given.title, given.details)
        try:
            await self.goals.give_to_crew(self._goal, self.ceo, task)
        except UserError as error:
            raise UserError(
                f"It is on the Board as task {task.id}, but the crew cannot start, and no report "
                "will come. Do not add it again. Only the user can put this right, so tell them: "
                f"{error}"
            ) from None
        return f"The crew has started on it, as task {task.id}. {_WAIT}"

    def _need_plan(self) -> None:
        if not self._goal.plan:
            raise UserError(
                "This goal has no plan yet. Call `write_plan`, then make this call again."
            )

    def _need_room(self) -> None:
        self._need_plan()
        if len(self._jobs()) >= MOST_JOBS:
            raise UserError(
                f"Not given: a goal can have {MOST_JOBS} jobs. Wait for those that are out, then "
                "write the final report, with what is left."
            )
