"""Starts each routine when it is due, and records how it went."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.events import Events
from sweepspace_tui.sessions.headless.spec import RunRecord, RunState
from sweepspace_tui.system import autostart
from sweepspace_tui.work.bots import briefs
from sweepspace_tui.work.bots.records import ROUTINE, ROUTINE_GOAL
from sweepspace_tui.work.bots.routines.records import RoutineOutcome
from sweepspace_tui.work.bots.routines.routines import Listed, Routines
from sweepspace_tui.work.bots.routines.triggers import TriggerState, cause
from sweepspace_tui.work.bots.runner import Message
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.states import State

if TYPE_CHECKING:
    from sweepspace_tui.work.bots.bots import Bots

log = logging.getLogger(__name__)

LOOK_SECONDS = 3.0
"""It reads the clock this often, since a timer stands still while the machine sleeps."""

_USUAL_BASES = ("main", "master", "trunk")
_CUT_OFF = "Sweepspace closed during this run. It is not repeated."


class Scheduler:
    def __init__(
        self, routines: Routines, bots: "Bots", crew: Crew, checks: Checks, events: Events
    ) -> None:
        self.clock: Callable[[], float] = time.time
        self._routines, self._records = routines, routines.records
        self._bots, self._crew, self._checks = bots, crew, checks
        self._background = Background(events)
        self._committers: set[int] = set()
        """The routines at work whose bots could move the base branch."""
        self._own_tips: set[str] = set()
        """Where the base branch has been since the first of those began."""
        self._marked: bool | None = None

    async def load(self) -> None:
        await self._records.load()
        cut = [it for it in self._records.outcomes.values() if it.state == RunState.WORKING]
        async with self._routines.lock:
            await self._routines.refresh()
            if any(self._can_commit(self._routines.listed.get(it.routine)) for it in cut):
                await self._skip_own_commits()
            for each in cut:
                await self._records.update_outcome(
                    each.id, state=RunState.INTERRUPTED, text=_CUT_OFF, unread=True
                )
        self._background.start(self._keep_looking(), "Watching the routines")

    async def close(self) -> None:
        async with self._routines.lock:
            await self._background.close()

    async def look(self) -> None:
        """Rereads the routines, switches on those that are new, and starts those that are due."""
        routines = self._routines
        async with routines.lock:
            await routines.refresh()
            ready = [it for it in routines.listed.values() if routines.state(it) == "idle"]
            if ready:
                present = await self._present()
                # The one that has waited longest comes first, so that none keeps a bot to itself.
                for listed in sorted(
                    ready, key=lambda it: self._records.progress[it.id].since or 0
                ):
                    await self._consider(listed, present)
            if (on := bool(routines.switched_on)) != self._marked:
                await asyncio.to_thread(autostart.mark, self._bots.runner.runs.root, on)
                self._marked = on

    async def run_now(self, number: int) -> RoutineOutcome:
        async with self._routines.lock:
            await self._routines.refresh()
            if (listed := self._routines.get(number)).problem:
                raise UserError(listed.problem)
            if not self._is_free(listed):
                raise UserError(f"{listed.routine.bot} is at work, or has jobs to continue.")
            return await self._start(listed, await self._present(), "The user started it by hand.")

    async def _keep_looking(self) -> None:
        while True:
            try:
                await self.look()
            except Exception:
                # A full disk or a missing folder may pass, and the routines must then go on.
                log.exception("The routines could not be looked at")
            await asyncio.sleep(LOOK_SECONDS)

    async def _consider(self, listed: Listed, present: TriggerState) -> None:
        routine, progress = listed.routine, self._records.progress[listed.id]
        if routine.when == "base-moves" and not present.tip and progress.since is not None:
            return
        other_base = routine.when == "base-moves" and progress.base != present.base
        if progress.since is None or other_base or self._only_own_merges(listed, present):
            await self._records.update(listed.id, **present.as_progress)
            self._routines.changed()
            return
        # One run covers a whole merge queue, and a routine's own commits are skipped at its end.
        unsettled = self._crew.merge_queue.busy or (
            routine.when == "base-moves" and self._committers
        )
        if self._is_free(listed) and not (routine.when and unsettled):
            last = next(iter(self._records.outcomes_of(listed.id)), None)
            if why := cause(routine, progress, present, last.tip if last else ""):
                await self._start(listed, present, why)

    def _is_free(self, listed: Listed) -> bool:
        bots, name = self._bots, listed.routine.bot
        running = any(self._routines.is_running(it.id) for it in self._routines.of(name))
        in_use = name in bots.at_work or bots.runner.turn[name].locked()
        return not (running or in_use or bots.goals.open_jobs(name))

    def _only_own_merges(self, listed: Listed, present: TriggerState) -> bool:
        """Whether all that was merged lately are tasks that this routine gave to the crew."""
        new = present.merged.keys() - self._records.progress[listed.id].merged
        goals = {it.goal for it in self._records.outcomes_of(listed.id)}
        own = {job.task for job in self._bots.records.jobs.values() if job.goal in goals}
        return bool(listed.routine.when and new and new <= own)

    async def _present(self) -> TriggerState:
        base = tip = ""
        if any(it.routine.when == "base-moves" for it in self._routines.listed.values()):
            with suppress(UserError):  # No repository yet, or a slip in sweep.yaml.
                repository = self._crew.repository
                tips = await repository.tips()
                named = (await self._checks.config()).branch_among(tips)
                usual = next((name for name in _USUAL_BASES if name in tips), None)
                base = named or usual or (await repository.facts()).branch or ""
                tip = tips.get(base, "")
        merged = {it.id: it.title for it in self._crew.board.all() if it.state is State.MERGED}
        return TriggerState(self.clock(), base, tip, merged)

    async def _start(self, listed: Listed, present: TriggerState, why: str) -> RoutineOutcome:
        paused = self._records.progress[listed.id].paused
        progress = present.as_progress | ({"since": None} if paused else {})
        outcome = await self._records.begin(listed.id, present.now, **progress)
        if self._can_commit(listed):
            self._committers.add(listed.id)
        self._background.start(self._run(listed, outcome, why), f"Routine {listed.id}")
        self._routines.changed()
        return outcome

    async def _run(self, listed: Listed, outcome: RoutineOutcome, why: str) -> None:
        try:
            record = await self._work(listed, outcome, why)
            state, text, refused = record.state, record.problem or record.reply, record.refused
            if state is RunState.STOPPED and refused and not record.tokens:
                state = RunState.FAILED  # Nobody was there to agree to a free model.
        except Exception as error:
            log.warning(
                "Routine %s: %s", listed.id, error, exc_info=not isinstance(error, UserError)
            )
            state, text, refused = RunState.FAILED, in_words(error), ()
        async with self._routines.lock:
            try:
                if listed.id in self._committers:
                    await self._skip_own_commits()
                await self._count(listed.id, state)
            finally:
                self._committers.discard(listed.id)
                await self._records.update_outcome(
                    outcome.id,
                    state=state,
                    text=text,
                    refused=refused,
                    unread=state is not RunState.STOPPED,
                )
                self._routines.changed()

    async def _work(self, listed: Listed, outcome: RoutineOutcome, why: str) -> RunRecord:
        bots, name, job = self._bots, listed.routine.bot, listed.routine.job
        async with bots.runner.turn[name]:
            while earlier := bots.runner.live(name):  # The user's message came in between.
                await earlier.wait()
            bot = await bots.library.cleared(name, may_ask=False)
            sender = ROUTINE_GOAL if bot.settings.ceo else ROUTINE
            message = Message(sender, job, briefs.routine(job, why))
            run = await (bots.goals.tell if bot.settings.ceo else bots.runner.start)(bot, message)
        goal = bots.records.goal_of(name) if bot.settings.ceo else None
        await self._records.update_outcome(outcome.id, run=run.id, goal=goal and goal.id)
        record = await run.wait()
        if goal:
            await bots.wait(name)
            record = bots.runner.latest(name) or record
            await self._records.update_outcome(outcome.id, run=record.id)
        return record

    async def _skip_own_commits(self) -> None:
        """Keeps commits made during a routine from triggering others, which would loop.

        Where a task was merged meanwhile, the move still counts.
        """
        present = await self._present()
        outcomes = self._records.outcomes.values()
        tips = {it.tip for it in outcomes if it.state == RunState.WORKING} | self._own_tips
        self._own_tips = tips | {present.tip} if len(self._committers) > 1 else set()
        for progress in list(self._records.progress.values()):
            was_due = progress.tip not in tips
            if present.tip and not was_due and present.merged.keys() <= set(progress.merged):
                await self._records.update(progress.id, tip=present.tip)

    async def _count(self, number: int, state: RunState) -> None:
        if state is RunState.DONE:
            await self._records.update(number, failures=0)
        elif state in (RunState.FAILED, RunState.CAPPED):
            failures = self._records.progress[number].failures + 1
            await self._records.update(number, failures=failures)
            if self._records.progress[number].gave_up:
                paused = f"It failed {failures} times in a row."
                await self._records.update(number, paused=paused, since=None)

    def _can_commit(self, listed: Listed | None) -> bool:
        if not (listed and (bot := self._bots.library.bots.get(listed.routine.bot))):
            return True
        has_commands = bool({"shell", "mcp"} & set(bot.settings.tools))
        return has_commands and bot.settings.where == "this-pc" and not bot.settings.ceo
