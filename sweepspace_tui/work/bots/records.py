"""Each bot's turns, and a CEO's goals and jobs. Stored at once, and read from memory."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from sweepspace_tui.core.text import clipped, one_line
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import to_row

YOU = "You"
ROUTINE = "Routine"
ROUTINE_GOAL = "Goal from a routine"
_SUMMARY_CHARACTERS = 100


@dataclass(frozen=True)
class Turn:
    """One run in a bot's conversation."""

    run_id: int
    bot: str
    sender: str
    said: str
    """The prompt as the conversation shows it."""
    job: int | None = None
    forgotten: bool = False

    @property
    def apart(self) -> bool:
        """It shows among the bot's turns, but is a routine's own conversation."""
        return self.sender == ROUTINE and self.job is None


@dataclass(frozen=True)
class Goal:
    id: int
    ceo: str
    plan: str = ""
    """Its document's name."""
    hires: int = 0


class JobState(StrEnum):
    OUT = "out"
    RETURNED = "returned"
    """Its report waits for the CEO."""
    CLOSED = "closed"


@dataclass(frozen=True)
class Job:
    id: int
    goal: int
    bot: str
    """Empty for the crew."""
    task: int | None
    summary: str
    state: JobState = JobState.OUT
    outcome: str = ""
    """The state in which its run or its task came to rest."""
    report: str = ""


class Records:
    def __init__(self, database: Database) -> None:
        self.goals: dict[int, Goal] = {}
        self.jobs: dict[int, Job] = {}
        self._turns: defaultdict[str, list[Turn]] = defaultdict(list)
        self._database = database

    async def load(self) -> None:
        select = self._database.select
        for turn in await select(Turn, "SELECT * FROM bot_turns ORDER BY run_id"):
            self._turns[turn.bot].append(turn)
        self.goals = {it.id: it for it in await select(Goal, "SELECT * FROM bot_goals ORDER BY id")}
        self.jobs = {it.id: it for it in await select(Job, "SELECT * FROM bot_jobs ORDER BY id")}

    @property
    def names(self) -> list[str]:
        return list(self._turns)

    def run_ids(self, bot: str) -> list[int]:
        """Returns the runs of all its conversations."""
        return [turn.run_id for turn in self._turns.get(bot, ())]

    def turns(self, bot: str) -> list[Turn]:
        return [turn for turn in self._turns.get(bot, ()) if not turn.forgotten]

    def last_turn(self, bot: str) -> Turn | None:
        """Returns the turn that the user's next message follows."""
        last = next((it for it in reversed(self._turns.get(bot, ())) if not it.apart), None)
        return last if last and not last.forgotten else None

    def routine_turn(self, bot: str) -> Turn | None:
        """Returns its very last turn, if that was a routine's."""
        turns = self._turns.get(bot)
        return turns[-1] if turns and turns[-1].apart and not turns[-1].forgotten else None

    def goal_of(self, ceo: str) -> Goal | None:
        """Returns the latest goal in a CEO's present conversation."""
        goals = (goal for goal in reversed(self.goals.values()) if goal.ceo == ceo)
        return next(goals, None) if self.last_turn(ceo) else None

    def jobs_of(self, goal: Goal | None, *states: JobState) -> list[Job]:
        jobs = [job for job in self.jobs.values() if goal and job.goal == goal.id]
        return [job for job in jobs if job.state in states or not states]

    async def add_turn(self, turn: Turn) -> None:
        self._turns[turn.bot].append(turn)
        await self._database.insert("bot_turns", **to_row(turn))

    async def forget(self, bot: str) -> None:
        self._turns[bot] = [replace(turn, forgotten=True) for turn in self._turns[bot]]
        await self._database.execute("UPDATE bot_turns SET forgotten = 1 WHERE bot = ?", (bot,))

    async def add_goal(self, ceo: str) -> Goal:
        number = await self._database.insert("bot_goals", ceo=ceo)
        self.goals[number] = Goal(number, ceo)
        return self.goals[number]

    async def add_job(self, goal: Goal, bot: str, task: int | None, text: str) -> Job:
        job = Job(0, goal.id, bot, task, clipped(one_line(text), _SUMMARY_CHARACTERS))
        number = await self._database.insert("bot_jobs", **to_row(job, "id"))
        self.jobs[number] = replace(job, id=number)
        return self.jobs[number]

    async def update_goal(self, number: int, **changes: Any) -> Goal:
        self.goals[number] = replace(self.goals[number], **changes)
        await self._database.update("bot_goals", number, **changes)
        return self.goals[number]

    async def update_job(self, number: int, **changes: Any) -> None:
        self.jobs[number] = replace(self.jobs[number], **changes)
        await self._database.update("bot_jobs", number, **changes)
