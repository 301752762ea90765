"""Runs the project's checks on a session's edits, and tells the model what they find."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.checks.run_checks import RunChecks
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.moments import (
    AfterTool,
    BeforeTool,
    FileRewritten,
    Moment,
    ToolsEnded,
    TurnEnded,
    TurnStarted,
)
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.policy.asks import Asks
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment, by_kind
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.store.settings import SettingsFile

HOOK_SECONDS = 8
"""Agents in panes give up on a hook. A result that takes longer is given at a later one."""
_START_SECONDS = 2


class ChecksPlugin:
    """For panes and bots. Others edit in their folder too, so only their edit tools count."""

    def __init__(self, checks: Checks, settings: SettingsFile, asks: Asks, events: Events) -> None:
        self._checks, self._settings, self._asks, self._events = checks, settings, asks, events
        self.attach = by_kind(pane=self._in_pane, bot=self._for_bot)

    @asynccontextmanager
    async def _for_bot(self, driver: HeadlessDriver) -> AsyncIterator[Attachment]:
        if driver.scope.keeps_code or driver.scope.own_computer:
            yield Attachment()
            return
        # Closing it also takes away a card about sweep.yaml that nothing waits for any more.
        async with Background(self._events) as background:
            checks = _EditChecks(driver.session, self._checks, self._asks, background)
            # If a card asks to trust sweep.yaml, only the first edit's result waits for it.
            done, _ = await asyncio.wait([checks.prepared()], timeout=_START_SECONDS)
            text = checks.prepared().result().instructions if done else ""
            yield Attachment(on=checks.on, system_prompt=text)

    @asynccontextmanager
    async def _in_pane(self, driver: TerminalDriver) -> AsyncIterator[Attachment]:
        async def on(moment: Moment) -> str:
            if isinstance(moment, AfterTool) and moment.edits:
                await self._settings.reload()
                if not self._settings.current.checks.panes:
                    moment = AfterTool(can_reply=moment.can_reply)
            return await checks.on(moment, HOOK_SECONDS)

        async with Background(self._events) as background:
            checks = _EditChecks(driver.session, self._checks, self._asks, background)
            yield Attachment(on=on)


class TaskChecksPlugin:
    """For Forge. The worktree is its own, so whatever a tool changed there is checked."""

    def __init__(self, checks: RunChecks) -> None:
        self._checks = checks

    @asynccontextmanager
    async def attach(self, session: Session) -> AsyncIterator[Attachment]:
        being_edited: set[Path] = set()

        async def on(moment: Moment) -> str:
            if isinstance(moment, BeforeTool):
                being_edited.update(moment.edits)
            elif isinstance(moment, ToolsEnded):
                being_edited.clear()
            elif isinstance(moment, AfterTool):
                being_edited.difference_update(moment.edits)
                return await self._checks.after_tool(
                    moment.edits or None, tell_user=session.driver.note, skip=set(being_edited)
                )
            return ""

        yield Attachment(on=on)


class _EditChecks:
    def __init__(
        self, session: Session, checks: Checks, asks: Asks, background: Background
    ) -> None:
        self._session, self._checks, self._asks = session, checks, asks
        self._background = background
        self._prepared: asyncio.Task[RunChecks] | None = None
        self._running: set[asyncio.Task[None]] = set()
        self._results: list[str] = []

    def prepared(self) -> asyncio.Task[RunChecks]:
        self._prepared = self._prepared or self._background.start(
            self._checks.for_folder(self._session.folder), "The checks"
        )
        return self._prepared

    async def on(self, moment: Moment, timeout: float | None = None) -> str:
        if isinstance(moment, AfterTool) and moment.edits and not moment.failed:
            task = self._background.start(self._check(moment.edits), "Checking an agent's edit")
            self._running.add(task)
            task.add_done_callback(self._running.discard)
            if not self.prepared().done() and timeout is None:
                with self._asks.waiting():
                    await asyncio.wait([self.prepared()])
            await asyncio.wait([task], timeout=timeout)
        elif isinstance(moment, TurnEnded) and self._running:
            await asyncio.wait(self._running, timeout=timeout)
        if not (moment.can_reply and isinstance(moment, TurnStarted | AfterTool | TurnEnded)):
            return ""
        results, self._results = self._results, []
        return paragraphs(*results)

    async def _check(self, edits: Sequence[Path]) -> None:
        session = self._session

        async def rewrote(path: Path, before: bytes, after: bytes) -> None:
            await session.publish(FileRewritten(path, before, after, can_reply=False))

        # A pane has no transcript for a note.
        note = None if session.kind == "pane" else session.driver.note
        checks = await asyncio.shield(self.prepared())
        self._results.append(await checks.after_tool(edits, rewrote, note))
