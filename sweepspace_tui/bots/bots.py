"""Everything that the user can do with a bot."""

import asyncio
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from sweepspace_tui.bots.bot import Bot
from sweepspace_tui.bots.browsers import Browsers
from sweepspace_tui.bots.ceo_tools import CeoTools
from sweepspace_tui.bots.desks import Desks, Message
from sweepspace_tui.bots.documents import Documents
from sweepspace_tui.bots.goals import GO_ON, Goals
from sweepspace_tui.bots.library import BotsChanged, Library
from sweepspace_tui.bots.own_computers import OwnComputers
from sweepspace_tui.bots.records import YOU, Job, JobState, Records
from sweepspace_tui.bots.screens import Screens
from sweepspace_tui.bots.serving import Servers
from sweepspace_tui.bots.viewer.viewer import Viewer
from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.codemap.savings import Savings
from sweepspace_tui.computer.computers import Computers
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Events, Notice
from sweepspace_tui.core.screens import ScreenWanted
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.crew.crew import Crew
from sweepspace_tui.installs import Installs
from sweepspace_tui.runs.action_log import ActionLog
from sweepspace_tui.runs.asks import Asks
from sweepspace_tui.runs.runs import Runs
from sweepspace_tui.runs.spec import RunChanged, RunState
from sweepspace_tui.runs.trust import Trust
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths
from sweepspace_tui.team.team import Team

MOST_CHARACTERS = 50_000


class Status(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    ASKING = "asking"
    """A card of its own is open."""
    HELD = "held"
    """The user has control of its screen."""
    WAITING = "waiting"
    """A CEO whose team is at work, or a bot in line for a computer."""
    PAUSED = "paused"
    FAILED = "failed"
    BROKEN = "broken"

    @property
    def at_work(self) -> bool:
        return self in (Status.WORKING, Status.ASKING, Status.HELD, Status.WAITING)


@dataclass
class Place:
    """Where the user is on the Bots screen. It outlives the window."""

    selected: str = ""
    watching: bool = False
    on_its_screen: bool = False
    drafts: dict[str, str] = field(default_factory=dict)


class Bots:
    def __init__(
        self,
        root: Path,
        runs: Runs,
        crew: Crew,
        team: Team,
        savings: Savings,
        checks: Checks,
        computers: Computers,
        installs: Installs,
        servers: Servers,
        trust: Trust,
        asks: Asks,
        database: Database,
        events: Events,
    ) -> None:
        self.library = Library(root, trust, database, events)
        self.records = Records(database)
        self.documents = Documents(root)
        self.screens = Screens(asks, events)
        self.viewer = Viewer(self.screens, paths.project_dir(root), events)
        self.computers = OwnComputers(computers, self.screens)
        self.browsers = Browsers(root, self.screens, installs, events)
        means = (runs, savings, checks, team, self.screens, self.computers, self.browsers, servers)
        self.desks = Desks(root, self.library, self.records, *means, events)
        self.goals = Goals(self.library, self.records, self.desks, crew, self._ceo_tools, events)
        self.place = Place()
        self._context = runs.context
        self._log = ActionLog(database, events)
        self._crew, self._asks, self._events = crew, asks, events
        events.subscribe(RunChanged, self._announce)
        events.subscribe(ScreenWanted, self._turn_to_screen)

    @property
    def at_work(self) -> list[str]:
        names = self.records.names
        return [name for name in names if self.desks.live(name) or self.goals.waits(name)]

    async def load(self) -> None:
        """After the runs and the crew. Nothing starts again by itself."""
        await self.records.load()
        await self.desks.load()
        await self.goals.load()
        for name in self.records.names:
            if (run := self.desks.latest(name)) and run.state is RunState.INTERRUPTED:
                self._events.emit(Notice(f"{run.who}, in Bots: {run.problem}", "warning"))

    async def close(self) -> None:
        """Before the crew and the runs."""
        await self.goals.close()
        await self.desks.close()
        await self.viewer.close()
        await self.browsers.close()
        await self.screens.close()

    def status(self, name: str) -> Status:
        bot, run = self.library.bots.get(name), self.desks.latest(name)
        if run and not run.state.ended:
            if self.screens.with_user(name):
                return Status.HELD
            if self.computers.is_in_line(name):
                return Status.WAITING
            return Status.ASKING if self._asks.holds_up(("run", run.id)) else Status.WORKING
        if self.goals.waits(name):
            return Status.WAITING
        if bot and bot.problem:
            return Status.BROKEN
        if run and run.state is RunState.FAILED:
            return Status.FAILED
        cut_short = run and run.state is not RunState.DONE
        return Status.PAUSED if cut_short or self.goals.open_jobs(name) else Status.IDLE

    def problem(self, name: str) -> str:
        """Why it is at rest with work undone, and what the user can do."""
        status, run = self.status(name), self.desks.latest(name)
        if status is Status.BROKEN:
            return str(self.library.bots[name].problem)
        if status in (Status.PAUSED, Status.FAILED) and run:
            return run.problem or "It was stopped while its team had jobs. Continue picks them up."
        return ""

    def can_continue(self, name: str) -> bool:
        status = self.status(name)
        if status in (Status.IDLE, Status.WAITING):
            return bool(self.goals.unfinished(name)) and not self.desks.live(name)
        return status in (Status.HELD, Status.PAUSED, Status.FAILED)

    async def send(self, name: str, text: str, *, may_ask: bool = True) -> bool:
        """Returns True if it steers a run that is under way, and False if it starts one."""
        text = text.replace("\r\n", "\n").encode(errors="replace").decode().strip()
        if not text:
            raise UserError("The message is empty.")
        if len(text) > MOST_CHARACTERS:
            raise UserError(
                f"A message can have {MOST_CHARACTERS:,} characters, and this has {len(text):,}. "
                "Put the long part in a file, and name it."
            )
        await self._context.check_message(text)
        name = await self.known(name)
        async with self.desks.turn[name]:
            if run := self.desks.live(name):
                if run.whisper(text):
                    await run.save()
                    return True
                await run.wait()
            bot = await self.library.cleared(name, may_ask=may_ask)
            message, job = Message(YOU, text, text), self._job(name)
            if bot.settings.ceo:
                await self.goals.tell(bot, message)
            elif job and job.state is JobState.OUT and self.can_continue(name):
                await self.goals.rejoin(bot, job, message)
            else:
                await self.desks.start(bot, message)
        return False

    async def resume(self, name: str, *, may_ask: bool = True) -> None:
        name = await self.known(name)
        if self.status(name) is Status.HELD:
            self.screens.hand_back(name)
            return
        async with self.desks.turn[name]:
            if not self.can_continue(name):
                why = "is still at work" if name in self.at_work else "has nothing to continue"
                raise UserError(self.problem(name) or f"{name} {why}. You can send it a message.")
            self.screens.hand_back(name)
            if job := self._job(name):
                await self.goals.rejoin(await self.goals.employable(name), job, GO_ON)
                return
            bot = await self.library.cleared(name, may_ask=may_ask)
            await (self.goals.resume(bot) if bot.settings.ceo else self.desks.start(bot, GO_ON))

    async def stop(self, name: str) -> None:
        """A CEO stops with its team. Returns once they are at rest."""
        name = await self.known(name)
        await asyncio.gather(self.goals.halt(name), self._stop_run(name))

    async def stop_all(self) -> None:
        names = self.at_work
        await asyncio.gather(
            *map(self.goals.halt, self.goals.going.keys() | set(names)), *map(self._stop_run, names)
        )

    async def wait(self, name: str) -> None:
        """Until it is at rest. For a CEO, that is after its last report."""
        changed = asyncio.Event()
        unsubscribe = self._events.subscribe(BotsChanged, lambda _: changed.set())
        try:
            while self.status(name).at_work:
                await changed.wait()
                changed.clear()
        finally:
            unsubscribe()

    async def forget(self, name: str) -> None:
        """Its next message starts a new conversation. What it did stays on record."""
        async with self.desks.turn[name]:
            if name in self.at_work:
                raise UserError(f"{name} is still at work. Stop it first.")
            await self.goals.halt(name)
            for job in self.goals.open_jobs(name):
                await self.records.update_job(job.id, state=JobState.CLOSED)
            await self.records.forget(name)
        self._events.emit(BotsChanged())

    async def dismiss(self, name: str) -> None:
        bot = await self.library.find(name)
        await self.forget(bot.name)
        await self.browsers.remove_profile(bot)
        await self.library.delete(bot)
        if bot.settings.where == "own-computer":
            try:
                await self.computers.reset(bot)
            except UserError:
                kept = (
                    f"Docker did not answer, so {bot.title}'s files and sign-ins are still there. "
                    "Start Docker, and remove the volume with its name: `docker volume ls -f "
                    "name=sweepspace` lists it."
                )
                self._events.emit(Notice(kept, "warning"))

    async def reset_computer(self, name: str) -> None:
        """Deletes its home, with its files and sign-ins. Its branch stays."""
        bot = await self.library.find(name)
        async with self.desks.turn[bot.name]:
            if bot.name in self.at_work:
                raise UserError(f"{bot.title} is still at work. Stop it first.")
            await self.computers.reset(bot)

    async def known(self, name: str) -> str:
        """A bot whose file has gone can still be steered and stopped."""
        return name if name in self.at_work else (await self.library.find(name)).name

    async def _stop_run(self, name: str) -> None:
        if run := self.desks.live(name):
            await run.stop()

    def _job(self, name: str) -> Job | None:
        turn = self.records.last_turn(name)
        return self.records.jobs[turn.job] if turn and turn.job else None

    def _ceo_tools(self, goal: int, ceo: Bot) -> list[Tool]:
        parts = (self.goals, self.library, self.records, self.desks, self.documents, self._crew)
        return CeoTools(goal, ceo, *parts, self._log).all()

    def _turn_to_screen(self, event: ScreenWanted) -> None:
        self.place.selected, self.place.on_its_screen = event.name, True

    def _announce(self, event: RunChanged) -> None:
        run = event.run
        if not run.state.ended or run.state in (RunState.STOPPED, RunState.INTERRUPTED):
            return
        for name in self.records.names:
            if self.desks.latest(name) == run and not self.goals.waits(name):
                done = run.state is RunState.DONE
                if done and self._job(name):
                    return
                text = f"{run.who} has answered." if done else f"{run.who}: {run.problem}"
                self._events.emit(Attention(text))
                if not (self.place.watching and self.place.selected == name):
                    self._events.emit(Notice(text, "information" if done else "warning"))
