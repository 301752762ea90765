"""Everything that the user can do with a bot."""

import asyncio
from dataclasses import dataclass, field, replace
from enum import StrEnum

from sweepspace_tui.context.context import Context
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Events, Notice
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.screens import ScreenWanted
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.plugins.memory.memory import Memory
from sweepspace_tui.plugins.screens import Screens
from sweepspace_tui.sessions.headless.spec import RunChanged, RunState
from sweepspace_tui.system import paths
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.ceo_tools import CeoTools
from sweepspace_tui.work.bots.documents import Documents
from sweepspace_tui.work.bots.goals import GO_ON, Goals
from sweepspace_tui.work.bots.library import BotsChanged
from sweepspace_tui.work.bots.records import ROUTINE, YOU, Job, JobState
from sweepspace_tui.work.bots.routines.routines import Routines
from sweepspace_tui.work.bots.runner import BotRunner, Message
from sweepspace_tui.work.bots.viewer.viewer import Viewer
from sweepspace_tui.work.crew.crew import Crew

MOST_CHARACTERS = 50_000


class BotStatus(StrEnum):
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
        return self in (BotStatus.WORKING, BotStatus.ASKING, BotStatus.HELD, BotStatus.WAITING)


@dataclass
class BotsViewState:
    """What the Bots screen shows. The host keeps it, so it outlives the window."""

    selected: str = ""
    watching: bool = False
    on_its_screen: bool = False
    drafts: dict[str, str] = field(default_factory=dict)


class Bots:
    def __init__(
        self,
        runner: BotRunner,
        screens: Screens,
        routines: Routines,
        memory: Memory,
        crew: Crew,
        context: Context,
        events: Events,
    ) -> None:
        self.routines, self._memory = routines, memory
        root, gatekeeper = runner.runs.root, runner.runs.gatekeeper
        self.runner, self.library, self.records = runner, runner.library, runner.records
        self.screens, self.browsers, self.computers = screens, runner.browsers, runner.computers
        self.documents = Documents(root)
        self.viewer = Viewer(self.screens, paths.project_dir(root), events)
        self.goals = Goals(runner, crew, self._ceo_tools, events)
        self.view_state = BotsViewState()
        self._context = context
        self._log = gatekeeper.log
        self._crew, self._asks, self._events = crew, gatekeeper.asks, events
        events.subscribe(RunChanged, self._announce)
        events.subscribe(ScreenWanted, self._turn_to_screen)

    @property
    def at_work(self) -> list[str]:
        names = self.records.names
        return [name for name in names if self.runner.live(name) or self.goals.waits(name)]

    async def load(self) -> None:
        """Loads the bots, and starts none. Call it after the runs and the crew have loaded."""
        await self.library.refresh()
        await self.records.load()
        await self.runner.load()
        await self.goals.load()
        for name in self.records.names:
            if (run := self.runner.latest(name)) and run.state is RunState.INTERRUPTED:
                self._events.emit(Notice(f"{run.who}, in Bots: {run.problem}", "warning"))

    async def close(self) -> None:
        """Call it before the crew and the runs close."""
        await self.goals.close()
        await self.viewer.close()
        await self.browsers.close()
        await self.screens.close()

    def status(self, name: str) -> BotStatus:
        bot, run = self.library.bots.get(name), self.runner.current(name)
        if run and not run.state.ended:
            if self.screens.with_user(name):
                return BotStatus.HELD
            if self.computers.is_in_line(name):
                return BotStatus.WAITING
            return BotStatus.ASKING if self._asks.holds_up(("run", run.id)) else BotStatus.WORKING
        if self.goals.waits(name):
            return BotStatus.WAITING
        if bot and bot.problem:
            return BotStatus.BROKEN
        if run and run.state is RunState.FAILED:
            return BotStatus.FAILED
        cut_short = run and run.state is not RunState.DONE
        return BotStatus.PAUSED if cut_short or self.goals.open_jobs(name) else BotStatus.IDLE

    def problem(self, name: str) -> str:
        """Returns why a bot stopped with work undone, and what the user can do."""
        status, run = self.status(name), self.runner.current(name)
        if status is BotStatus.BROKEN:
            return str(self.library.bots[name].problem)
        if status in (BotStatus.PAUSED, BotStatus.FAILED) and run:
            return run.problem or "It was stopped while its team had jobs. Continue picks them up."
        return ""

    def can_continue(self, name: str) -> bool:
        status = self.status(name)
        if status in (BotStatus.IDLE, BotStatus.WAITING):
            return bool(self.goals.unfinished(name)) and not self.runner.live(name)
        return status in (BotStatus.HELD, BotStatus.PAUSED, BotStatus.FAILED)

    async def send(self, name: str, text: str, *, may_ask: bool = True) -> bool:
        """Returns True if it steers a run that is under way, and False if it starts one."""
        text = text.replace("\r\n", "\n").encode(errors="replace").decode().strip()
        if not text:
            raise UserError("The message is empty.")
        check_length(
            "A message", text, MOST_CHARACTERS, "Put the long part in a file, and name it."
        )
        await self._context.check_message(text)
        name = await self.known(name)
        async with self.runner.turn[name]:
            if run := self.runner.live(name):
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
                await self.runner.start(bot, message)
        return False

    async def resume(self, name: str, *, may_ask: bool = True) -> None:
        name = await self.known(name)
        if self.status(name) is BotStatus.HELD:
            self.screens.hand_back(name)
            return
        async with self.runner.turn[name]:
            if not self.can_continue(name):
                why = "is still at work" if name in self.at_work else "has nothing to continue"
                raise UserError(self.problem(name) or f"{name} {why}. You can send it a message.")
            self.screens.hand_back(name)
            if (run := self.runner.routine_run(name)) and run.state is not RunState.DONE:
                bot = await self.library.cleared(name, may_ask=may_ask)
                await self.runner.start(bot, replace(GO_ON, sender=ROUTINE))
                return
            if job := self._job(name):
                await self.goals.rejoin(await self.goals.employable(name), job, GO_ON)
                return
            bot = await self.library.cleared(name, may_ask=may_ask)
            await (self.goals.resume(bot) if bot.settings.ceo else self.runner.start(bot, GO_ON))

    async def stop(self, name: str) -> None:
        """Stops a bot, and a CEO's team with it. Returns once they have stopped."""
        name = await self.known(name)
        await asyncio.gather(self.goals.halt(name), self._stop_run(name))

    async def stop_all(self) -> None:
        names = self.at_work
        await asyncio.gather(
            *map(self.goals.halt, self.goals.going.keys() | set(names)), *map(self._stop_run, names)
        )

    async def wait(self, name: str) -> None:
        """Waits until the bot has stopped working. For a CEO, that is after its last report."""
        await self._events.until(BotsChanged, lambda: not self.status(name).at_work)

    async def forget(self, name: str) -> None:
        """Makes its next message start a new conversation. Its action log stays."""
        async with self.runner.turn[name]:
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
        await self.routines.remove_own(bot.name)
        await self._memory.delete(bot.name)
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
        """Deletes its computer's home, with its files and sign-ins. Its branch stays."""
        bot = await self.library.find(name)
        async with self.runner.turn[bot.name]:
            if bot.name in self.at_work:
                raise UserError(f"{bot.title} is still at work. Stop it first.")
            await self.computers.reset(bot)

    async def known(self, name: str) -> str:
        """Returns a bot's name. A working bot is found even if its file has gone."""
        return name if name in self.at_work else (await self.library.find(name)).name

    async def _stop_run(self, name: str) -> None:
        if run := self.runner.live(name):
            await run.stop()

    def _job(self, name: str) -> Job | None:
        turn = self.records.last_turn(name)
        return self.records.jobs[turn.job] if turn and turn.job else None

    def _ceo_tools(self, goal: int, ceo: Bot) -> list[Tool]:
        return CeoTools(
            goal, ceo, self.goals, self.runner, self.documents, self._crew, self._log
        ).all()

    def _turn_to_screen(self, event: ScreenWanted) -> None:
        self.view_state.selected, self.view_state.on_its_screen = event.name, True

    def _announce(self, event: RunChanged) -> None:
        run = event.run
        if not run.state.ended or run.state in (RunState.STOPPED, RunState.INTERRUPTED):
            return
        for name in self.records.names:
            if self.runner.latest(name) == run and not self.goals.waits(name):
                done = run.state is RunState.DONE
                if done and self._job(name):
                    return
                text = f"{run.who} has answered." if done else f"{run.who}: {run.problem}"
                self._events.emit(Attention(text))
                if not (self.view_state.watching and self.view_state.selected == name):
                    self._events.emit(Notice(text, "information" if done else "warning"))
