"""Takes a checkpoint round each turn of a pane or a bot, and guards a task's worktree."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from sweepspace_tui.core import moments
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints, OpenTurn
from sweepspace_tui.plugins.undo.records import PARTIAL
from sweepspace_tui.plugins.undo.worktrees import guard_worktree
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment, by_kind
from sweepspace_tui.sessions.session import Driver
from sweepspace_tui.sessions.terminal.driver import TerminalDriver

UNDONE = (
    "Since your last turn, the user has used Undo on your changes to these files: {files}. Read "
    "them again before you rely on them, and do not redo that work unless you are asked to."
)
_NO_PROMPT = "A turn"
PATIENCE_SECONDS = 3
"""How long a command in a pane waits for a checkpoint."""

T = TypeVar("T")


class UndoPlugin:
    def __init__(self, checkpoints: Checkpoints, events: Events) -> None:
        self._checkpoints, self._events = checkpoints, events
        self.attach = by_kind(pane=self._in_pane, bot=self._in_run, role=self._in_run)

    @asynccontextmanager
    async def _in_run(self, driver: HeadlessDriver) -> AsyncIterator[Attachment]:
        if driver.scope.own_computer:
            yield Attachment()
        elif driver.scope.read_only or driver.scope.folder != driver.gate.keeper.rulebook.root:
            async with guard_worktree(driver):
                yield Attachment()
        else:
            async with self._in_checkout(driver) as attachment:
                yield attachment

    @asynccontextmanager
    async def _in_pane(self, driver: TerminalDriver) -> AsyncIterator[Attachment]:
        if Path.home().is_relative_to(driver.folder):
            # A checkpoint would copy all that the user has.
            yield Attachment()
            return
        async with Background(self._events) as background:
            turns = _PaneTurns(driver, self._checkpoints, background)
            background.start(self._checkpoints.prepare(driver.folder), "The first checkpoint")
            try:
                yield Attachment(on=turns.on)
            finally:
                await turns.close()

    @asynccontextmanager
    async def _in_checkout(self, driver: HeadlessDriver) -> AsyncIterator[Attachment]:
        """The first snapshot is taken while the brain starts."""
        spec, checkpoints = driver.setup.spec, self._checkpoints
        driver.gate.protect = partial(checkpoints.protect, driver.run_id)
        news = [await self._undone_since_last_turn(driver)]

        async def on(moment: moments.Moment) -> str:
            if watch := await asyncio.shield(turn):
                await watch.on(moment)
            return news.pop() if news and isinstance(moment, moments.TurnStarted) else ""

        beginning = checkpoints.begin(driver.run_id, spec.who, spec.title or spec.prompt)
        turn = asyncio.create_task(_or_note(beginning, driver))
        try:
            yield Attachment(on=on)
        finally:
            await asyncio.wait([turn])
            if note := await checkpoints.finish(driver.run_id):
                driver.note(note)

    async def _undone_since_last_turn(self, driver: HeadlessDriver) -> str:
        runs = [run for run in driver.setup.history.runs if run.conversation_id]
        if not runs:
            return ""
        files = await self._checkpoints.undone({run.id for run in runs}, runs[-1].started_at)
        return UNDONE.format(files=listing(files)) if files else ""


class _PaneTurns:
    """Both snapshots are taken in the background. Only a command that may write waits."""

    def __init__(
        self, driver: TerminalDriver, checkpoints: Checkpoints, background: Background
    ) -> None:
        self._driver, self._checkpoints, self._background = driver, checkpoints, background
        self._key, self._title = driver.owner.key, _NO_PROMPT
        self._turn: asyncio.Task[OpenTurn | None] | None = None
        self._ending: list[asyncio.Task[None]] = []
        self._told_at: float | None = None

    async def on(self, moment: moments.Moment) -> str:
        match moment:
            case moments.UserSaid(text=text):
                self._title = text or _NO_PROMPT
                news = await self._undone() if moment.can_reply else ""
                self._end()
                self._start()
                return news
            case moments.StateChanged(state="idle"):
                self._end()
            case moments.StateChanged(state="working") if not self._driver.reports_turns:
                self._start()
            case moments.BeforeTool():
                # A sub-agent can go on after the turn's end.
                self._start()
        opening, waits = self._turn, isinstance(moment, moments.BeforeTool)
        if opening and (waits or opening.done()) and (turn := await asyncio.shield(opening)):
            await turn.watch.on(moment)
        return ""

    async def close(self) -> None:
        self._end()
        if self._ending:
            await asyncio.wait(self._ending)

    def _start(self) -> None:
        if not self._turn:
            self._turn = self._background.start(self._open(self._title), "A checkpoint")

    def _end(self) -> None:
        if opening := self._turn:
            ending = self._background.start(self._close(opening), "A checkpoint")
            self._checkpoints.list_after(ending)
            self._turn, self._ending = None, [ending, *(it for it in self._ending if not it.done())]

    async def _open(self, title: str) -> OpenTurn | None:
        driver = self._driver
        opening = self._checkpoints.open(
            self._key, driver.owner.name, title, driver.folder, PATIENCE_SECONDS
        )
        if (turn := await _or_note(opening, driver)) and not driver.reports_turns:
            await turn.watch.without_calls()
        return turn

    async def _close(self, opening: asyncio.Task[OpenTurn | None]) -> None:
        if turn := await opening:
            if PARTIAL in await self._checkpoints.close(turn):
                self._driver.note(PARTIAL)
            await turn.taking

    async def _undone(self) -> str:
        since, self._told_at = self._told_at, time.time()
        if since is None:
            since = await self._checkpoints.table.last_began(self._key)
        files = await self._checkpoints.undone({self._key}, since)
        return UNDONE.format(files=listing(files)) if files else ""


async def _or_note(beginning: Awaitable[T], driver: Driver) -> T | None:
    try:
        return await beginning
    except (UserError, OSError) as error:
        driver.note(f"No checkpoint was taken, so this turn cannot be undone. {error}")
        return None
