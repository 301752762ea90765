"""Runs a CEO's goal: starts its jobs, collects their reports, and wakes it for each.

Nothing wakes a CEO that neither the user nor a routine has set going since Sweepspace started.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.work.bots import briefs
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.library import BotsChanged
from sweepspace_tui.work.bots.records import ROUTINE_GOAL, YOU, Goal, Job, JobState
from sweepspace_tui.work.bots.runner import BotRunner, GoalContext, Message
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Hold, Task, TaskChanged

REPORTS = "Reports"
GO_ON = Message(YOU, "Continue", briefs.CONTINUE, by_continue=True)


class Goals:
    def __init__(
        self,
        runner: BotRunner,
        crew: Crew,
        tools: Callable[[int, Bot], Sequence[Tool]],
        events: Events,
    ) -> None:
        self.going: dict[str, Bot] = {}
        """The CEOs that the user has started, with their files as they were then."""
        self.handing_out: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._library, self._records, self._runner = runner.library, runner.records, runner
        self._crew, self._tools, self._events = crew, tools, events
        self._background = Background(events)
        events.subscribe(TaskChanged, lambda event: self._look_at(event.task_id))

    async def load(self) -> None:
        """Restores the team budgets, so that a task continued from the Board still uses its own."""
        jobs = [job for job in self._records.jobs.values() if job.state is JobState.OUT]
        if jobs:
            await self._library.refresh()
        for job in jobs:
            goal = self._records.goals[job.goal]
            if job.task and (ceo := self._library.bots.get(goal.ceo)):
                self._crew.shared_budgets[job.task] = self._runner.team_budget(goal, ceo)

    async def close(self) -> None:
        self.going.clear()
        await self._background.close()

    def open_jobs(self, ceo: str) -> list[Job]:
        return self._records.jobs_of(self._records.goal_of(ceo), JobState.OUT, JobState.RETURNED)

    def unfinished(self, ceo: str) -> list[Job]:
        """The jobs that Continue would pick up."""
        return [job for job in self._records.jobs_of(self._records.goal_of(ceo)) if self._cut(job)]

    def waits(self, ceo: str) -> bool:
        """Whether the CEO waits for a report."""
        latest = self._runner.latest(ceo)
        rested = latest is not None and latest.state is RunState.DONE
        return ceo in self.going and rested and bool(self.open_jobs(ceo))

    async def tell(self, ceo: Bot, message: Message) -> Run:
        """Sends the user's message to an idle CEO. After its final report, that is a new goal."""
        goal, latest = self._records.goal_of(ceo.name), self._runner.latest(ceo.name)
        ended = latest and latest.state is RunState.DONE and not self.open_jobs(ceo.name)
        if not goal or ended or message.sender == ROUTINE_GOAL:
            goal = await self._records.add_goal(ceo.name)
        await self._set_going(ceo)
        # Whatever was stopped stays stopped: the message may be a change of mind.
        await self._file_due_reports(goal)
        return await self._start(goal, ceo, message)

    async def resume(self, ceo: Bot) -> Run | None:
        goal = self._records.goal_of(ceo.name) or await self._records.add_goal(ceo.name)
        await self._set_going(ceo)
        await self._runner.renew(self._runner.team_budget(goal, ceo))
        for job in self.unfinished(ceo.name):
            await self._pick_up(job, ceo)
        await self._file_due_reports(goal)
        latest = self._runner.latest(ceo.name)
        if latest and latest.state is not RunState.DONE:
            return await self._start(goal, ceo, GO_ON)
        self._background.start(self._wake(ceo.name), "Passing on a report")
        return None

    async def rejoin(self, bot: Bot, job: Job, message: Message) -> Run:
        """Continues a bot's job for the user. The job keeps its limits, and still reports."""
        goal = self._records.goals[job.goal]
        if goal.ceo not in self._library.bots:
            await self._records.update_job(job.id, state=JobState.CLOSED)
            raise UserError(
                f"That job came from {goal.ceo}, which is gone. Send {bot.title} a message of your "
                "own to have it go on."
            )
        ceo = self.going.get(goal.ceo) or await self._library.cleared(goal.ceo, may_ask=False)
        return await self._start_job(bot, job, ceo, message)

    async def halt(self, ceo: str) -> None:
        """Stops a CEO's team. Their jobs stay open, for Continue."""
        self.going.pop(ceo, None)
        async with self.handing_out[ceo]:
            stops = [self._stop(job) for job in self.open_jobs(ceo) if self._at_work(job)]
            await asyncio.gather(*stops)
        self._events.emit(BotsChanged())

    async def give(self, goal: Goal, ceo: Bot, bot: Bot, text: str) -> None:
        job = await self._records.add_job(goal, bot.name, None, text)
        message = Message(ceo.title, text, briefs.job(ceo.title, goal.plan, text))
        try:
            await self._start_job(bot, job, ceo, message)
        except UserError:
            await self._records.update_job(job.id, state=JobState.CLOSED, outcome=RunState.FAILED)
            raise

    async def give_to_crew(self, goal: Goal, ceo: Bot, task: Task) -> None:
        self._crew.shared_budgets[task.id] = self._runner.team_budget(goal, ceo)
        await self._crew.hand_over(task.id)
        await self._records.add_job(goal, "", task.id, task.title)
        self._look_at(task.id)
        self._events.emit(BotsChanged())

    async def _set_going(self, ceo: Bot) -> None:
        """Marks the CEO as started, after any stop that is under way has finished."""
        async with self.handing_out[ceo.name]:
            self.going[ceo.name] = ceo

    async def _start(self, goal: Goal, ceo: Bot, message: Message | None) -> Run:
        """Starts the CEO's next run, with the reports that wait."""
        returned = self._records.jobs_of(goal, JobState.RETURNED)
        if returned:
            news = briefs.reports(returned, self._records.jobs_of(goal))
            said = "\n\n".join(
                f"**From {briefs.worker(job)}** ({job.outcome})\n\n{job.report}" for job in returned
            )
            if message:
                prompt = f"{news}\n\nThe user says, and this comes first:\n\n{message.prompt}"
                message = replace(message, prompt=prompt)
            else:
                message = Message(REPORTS, said, news)
        assert message
        goal_context = GoalContext(goal, ceo, tools=self._tools(goal.id, ceo))
        run = await self._runner.start(ceo, message, goal_context)
        for job in returned:
            await self._records.update_job(job.id, state=JobState.CLOSED)
        self._background.start(self._wake_after(run, ceo.name), "Passing on a report")
        return run

    async def _wake_after(self, run: Run, ceo: str) -> None:
        await run.wait()
        await self._wake(ceo)

    async def _wake(self, ceo: str) -> None:
        async with self._runner.turn[ceo]:
            goal = self._records.goal_of(ceo)
            if goal and self.waits(ceo) and self._records.jobs_of(goal, JobState.RETURNED):
                try:
                    bot = await self._library.cleared(ceo, may_ask=False)
                    run = await self._start(goal, bot, None)
                    if ceo not in self.going:
                        await run.stop()
                except Exception:
                    self.going.pop(ceo, None)
                    raise
                finally:
                    self._events.emit(BotsChanged())

    async def _start_job(self, bot: Bot, job: Job, ceo: Bot, message: Message) -> Run:
        goal_context = GoalContext(self._records.goals[job.goal], ceo, job.id)
        run = await self._runner.start(bot, message, goal_context)
        await self._records.update_job(job.id, state=JobState.OUT, outcome="")
        self._background.start(self._report_after(run, job), f"{bot.title}'s report")
        return run

    async def _pick_up(self, job: Job, ceo: Bot) -> None:
        try:
            if job.task:
                goal = self._records.goals[job.goal]
                self._crew.shared_budgets[job.task] = self._runner.team_budget(goal, ceo)
                await self._crew.resume(job.task)
                await self._records.update_job(job.id, state=JobState.OUT, outcome="")
                self._look_at(job.task)
            else:
                async with self._runner.turn[job.bot]:
                    if self._cut(job):
                        await self._start_job(await self.employable(job.bot), job, ceo, GO_ON)
        except UserError as error:
            self._events.emit(Notice(str(error), "warning"))

    async def employable(self, name: str) -> Bot:
        """Returns a bot that may do a job: the CEO's own hire, or one that is trusted."""
        bot = await self._library.find(name)
        if bot.problem or await self._library.made_by(bot) != "ceo":
            bot = await self._library.cleared(name, may_ask=False)
        if bot.settings.ceo:
            raise UserError(f"{bot.title} is a CEO, and a CEO takes no jobs from a CEO.")
        return bot

    async def _stop(self, job: Job) -> None:
        if job.task:
            with suppress(UserError):  # It has just come to rest by itself.
                await self._crew.stop(job.task)
        elif run := self._runner.live(job.bot):
            await run.stop()

    def _on_it(self, job: Job) -> bool:
        turn = self._records.last_turn(job.bot)
        return turn is not None and turn.job == job.id

    def _at_work(self, job: Job) -> bool:
        if job.task:
            task = self._crew.board.find(job.task)
            return bool(task and task.at_work)
        return self._on_it(job) and self._runner.live(job.bot) is not None

    def _with_user(self, job: Job) -> bool:
        """Whether a task waits for the user: for its plan's approval, or taken over."""
        task = self._crew.board.find(job.task or 0)
        return task is not None and task.hold in (Hold.PLAN, Hold.PANE)

    def _is_due(self, job: Job) -> bool:
        return job.state is JobState.OUT and not (self._at_work(job) or self._with_user(job))

    def _cut(self, job: Job) -> bool:
        if job.task:
            task = self._crew.board.find(job.task)
            return task is not None and task.state is State.PAUSED and not self._with_user(job)
        latest = self._runner.latest(job.bot)
        short = latest is not None and latest.state.ended and latest.state is not RunState.DONE
        return short and self._on_it(job)

    def _look_at(self, task_id: int) -> None:
        for job in self._records.jobs.values():
            if job.task == task_id and self._is_due(job):
                self._background.start(self._report(job.id), "The crew's report")

    async def _report_after(self, run: Run, job: Job) -> None:
        await run.wait()
        await self._report(job.id)

    async def _report(self, number: int) -> None:
        job = self._records.jobs[number]
        ceo = self._records.goals[job.goal].ceo
        held = ceo not in self.going and self._cut(job)
        if self._is_due(job) and not held:
            await self._file_report(job)
            await self._wake(ceo)

    async def _file_due_reports(self, goal: Goal) -> None:
        for job in filter(self._is_due, self._records.jobs_of(goal, JobState.OUT)):
            await self._file_report(job)

    async def _file_report(self, job: Job) -> None:
        outcome, report = "lost", "It was deleted before it reported."
        if job.task and (task := self._crew.board.find(job.task)):
            outcome, report = task.state, self._about(task)
        elif self._on_it(job) and (run := self._runner.latest(job.bot)):
            outcome, report = run.state, run.reply or "It ended without a word."
            if run.state is not RunState.DONE:
                last_words = f"\n\nIts last words: {run.reply}" if run.reply else ""
                report = f"It did not finish. The user was told: {run.problem}{last_words}"
        await self._records.update_job(
            job.id, state=JobState.RETURNED, outcome=outcome, report=report
        )
        self._events.emit(BotsChanged())

    def _about(self, task: Task) -> str:
        lines = [f"Task {task.id}: {task.title}", task.note]
        if task.review:
            lines.append(f"Warden's verdict is `{task.review.verdict}`. {task.review.text}")
        if task.evidence.commit and task.evidence.commit == task.branch.head:
            lines.append(f"What the tests show: {task.evidence.in_full}")
        if task.branch.name and task.state is not State.MERGED:
            lines.append(
                f"The work is on the branch `{task.branch.name}`, not in the project's files: "
                f"`git diff {task.branch.base}...{task.branch.name}` shows it. "
                "Only the user can merge or continue it, on the Board."
            )
        return paragraphs(*lines)
