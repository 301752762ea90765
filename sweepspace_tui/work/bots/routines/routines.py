"""Lists and changes a project's routines: the user's own, and those that came with it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.policy.trust import ROUTINES, ProjectFile, Trust
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths
from sweepspace_tui.work.bots.bot import Home
from sweepspace_tui.work.bots.library import Library
from sweepspace_tui.work.bots.routines import files
from sweepspace_tui.work.bots.routines.files import RoutinesFile
from sweepspace_tui.work.bots.routines.records import RoutineOutcome, RoutineRecords
from sweepspace_tui.work.bots.routines.routine import LONGEST_JOB, Routine, next_time

PAUSED_BY_USER = "You paused it."


@dataclass(frozen=True)
class RoutinesChanged(Event):
    """A routine, its state or its results changed."""


@dataclass(frozen=True)
class Listed:
    id: int
    home: Home
    routine: Routine
    problem: str = ""
    """Why it cannot run, and what to do."""
    trusted: bool = True
    """Whether the files of both the routine and its bot are."""


class Routines:
    def __init__(
        self, root: Path, library: Library, trust: Trust, database: Database, events: Events
    ) -> None:
        self.listed: dict[int, Listed] = {}
        """As of the last `refresh`."""
        self.files: dict[Home, RoutinesFile] = {
            "personal": RoutinesFile(paths.project_dir(root) / "routines.yaml"),
            "project": RoutinesFile(root / ROUTINES),
        }
        self.records = RoutineRecords(database)
        self.lock = asyncio.Lock()
        """Held while routines are read, changed or started."""
        self._root, self._library, self._trust, self._events = root, library, trust, events

    @property
    def switched_on(self) -> int:
        """How many wait for their next run. A file with an error leaves its routines on."""
        return sum(it.since is not None for it in self.records.progress.values())

    def of(self, bot: str) -> list[Listed]:
        return [it for it in self.listed.values() if it.routine.bot == bot]

    def unread(self, bot: str) -> list[RoutineOutcome]:
        own = {it.id for it in self.of(bot)}
        return [it for it in self.records.outcomes.values() if it.unread and it.routine in own]

    def is_running(self, number: int) -> bool:
        return any(it.state == RunState.WORKING for it in self.records.outcomes_of(number))

    def state(self, listed: Listed) -> str:
        if self.is_running(listed.id):
            return "working"
        if self.records.progress[listed.id].paused:
            return "paused"
        return "untrusted" if not listed.trusted else "broken" if listed.problem else "idle"

    def next_time(self, listed: Listed) -> float | None:
        """None if it is off, or waits for an event. A time in the past means that it is due."""
        since = self.records.progress[listed.id].since
        cron = listed.routine.cron
        return next_time(cron, since) if cron and since and not listed.problem else None

    def get(self, number: int) -> Listed:
        if number not in self.listed:
            raise UserError(
                f"There is no routine {number}. `sweepspace bot routine list` has them."
            )
        return self.listed[number]

    def changed(self) -> None:
        self._events.emit(RoutinesChanged())

    async def refresh(self) -> None:
        """Rereads the files. Hold `lock`."""
        before = self.listed, dict(self.files)
        for home, file in self.files.items():
            self.files[home] = await asyncio.to_thread(files.read, file.path, file)
        if any(file.routines for file in self.files.values()):
            await self._library.refresh()
        listed = {}
        for home, file in self.files.items():
            trusted = not file.routines or await self._is_trusted(home)
            for routine in file.routines:
                number = await self.records.id_of(_key(home, routine))
                listed[number] = Listed(number, home, routine, *await self._check(routine, trusted))
        self.listed = listed
        for gone in [it for it in self.records.progress.values() if it.id not in listed]:
            if not any(it.problem and gone.key.startswith(home) for home, it in self.files.items()):
                await self.records.update(gone.id, since=None)
        if before != (self.listed, self.files):
            self.changed()

    async def save(
        self, bot: str, job: str, cron: str | None, when: str | None, *, replaces: int | None = None
    ) -> int:
        """Returns the routine's id. A new one is the user's own, and for this project alone."""
        check_length("A routine's job", job, LONGEST_JOB, "Put the long part in a file.")
        routine = _routine(bot=(await self._library.find(bot)).name, job=job, cron=cron, when=when)
        async with self.lock:
            await self.refresh()
            old = None if replaces is None else self.get(replaces)
            home = old.home if old else "personal"
            if old and old.routine == routine:
                return old.id
            if same := next((it for it in self.listed.values() if it.routine == routine), None):
                raise UserError(f"Routine {same.id} does that already.")
            await self._change(home, old.routine if old else None, routine)
            # An earlier routine that said the same may have left a pause or a time behind.
            if earlier := self.records.find(key := _key(home, routine)):
                await self.records.delete(earlier)
            if old:
                await self.records.update(old.id, key=key, since=None)
            await self.refresh()
            return await self.records.id_of(key)

    async def remove(self, number: int) -> Listed:
        async with self.lock:
            await self.refresh()
            if self.is_running((listed := self.get(number)).id):
                raise UserError(f"It is running. Stop {listed.routine.bot} first.")
            await self._change(listed.home, listed.routine, None)
            await self.records.delete(number)
            self.listed = {key: it for key, it in self.listed.items() if key != number}
            await self.refresh()
        return listed

    async def remove_own(self, bot: str) -> None:
        for listed in self.of(bot):
            if listed.home == "personal":
                await self.remove(listed.id)

    async def pause(self, number: int) -> None:
        await self._update(number, paused=PAUSED_BY_USER, since=None)

    async def resume(self, number: int) -> None:
        """What came due during the pause does not run."""
        await self._update(number, paused="", failures=0)

    async def ask_for_trust(self, listed: Listed) -> None:
        if listed.home == "project":
            await self._trust.require(ROUTINES)
        await self._library.cleared(listed.routine.bot, may_ask=True)

    async def mark_read(self, outcomes: Iterable[RoutineOutcome]) -> None:
        for outcome in [it for it in outcomes if it.unread]:
            await self.records.update_outcome(outcome.id, unread=False)
            self.changed()

    async def _update(self, number: int, **changes: Any) -> None:
        async with self.lock:
            await self.refresh()
            await self.records.update(self.get(number).id, **changes)
        self.changed()

    async def _change(self, home: Home, old: Routine | None, new: Routine | None) -> None:
        file, was_trusted = self.files[home], await self._is_trusted(home)
        if home == "project" and await asyncio.to_thread(file.path.resolve) != file.path:
            raise UserError(f"{ROUTINES} is reached by a link, so it was not changed.")
        file = await asyncio.to_thread(files.change, file, old, new)
        if home == "project" and was_trusted:
            await self._trust.accept(ProjectFile(ROUTINES, file.text))

    async def _is_trusted(self, home: Home) -> bool:
        file = ProjectFile(ROUTINES, self.files[home].text)
        return home == "personal" or await self._trust.covers(file)

    async def _check(self, routine: Routine, file_is_trusted: bool) -> tuple[str, bool]:
        """Returns why the routine cannot run, and whether it is trusted."""
        untrusted = "is not trusted as it stands. `sweepspace trust` shows it and trusts it."
        if not file_is_trusted:
            return f"{ROUTINES} {untrusted}", False
        if not (bot := self._library.bots.get(routine.bot)):
            return f"There is no bot `{routine.bot}`.", True
        if not bot.problem and not await self._library.is_trusted(bot):
            return f"{self._library.shown(bot.path)} {untrusted}", False
        return str(bot.problem or ""), True


def _key(home: Home, routine: Routine) -> str:
    return f"{home} {routine.digest}"


def _routine(**fields: str | None) -> Routine:
    try:
        return Routine.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["loc"] == ("job",):
        raise UserError("Write its job: what the bot is to do each time.")
    raise UserError(f"That is no schedule. {cause[:1].upper()}{cause[1:]}.")
