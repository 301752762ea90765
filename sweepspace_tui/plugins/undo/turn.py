"""Follows one turn's moments, to record which changes are its own."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.core import moments
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.plugins.undo.commands import CommandWatch, WatchedCommand
from sweepspace_tui.plugins.undo.edits import EditLog, EditWatch
from sweepspace_tui.plugins.undo.store import ContentStore
from sweepspace_tui.plugins.undo.targets import written_by

_REREAD_SECONDS = 0.25


class TurnWatch(EditWatch):
    def __init__(
        self,
        root: Path,
        store: ContentStore,
        log: EditLog,
        shared: CommandWatch,
        patience: float | None,
    ) -> None:
        """A command waits up to `patience` seconds for the snapshot, and for each comparison."""
        super().__init__(root, store, log, shared.saw, shared.being_edited)
        self.commands, self._patience = shared, patience
        self.ready = asyncio.Event()
        """Set once the turn's first snapshot is done, or has failed."""
        self.partial = False
        self._announced: list[WatchedCommand] = []
        self._comparing: set[asyncio.Task[None]] = set()
        self._asking: asyncio.Task[None] | None = None

    async def on(self, moment: moments.Moment) -> None:
        match moment:
            case moments.BeforeTool():
                await self.before(moment.edits)
                for action in _commands(moment.actions):
                    writes = await asyncio.to_thread(written_by, action, self._root)
                    if writes is not None:
                        await self._before_command(WatchedCommand(self.log, action.text, writes))
            case moments.AfterTool():
                if moment.edits or moment.actions:
                    await self._answered()
                await self.after(moment.edits, moment.failed)
                for action in _commands(moment.actions):
                    await self._after_command(action.text)
            case moments.ToolRefused():
                await self.refused(moment.edits)
            case moments.FileRewritten():
                await self.rewrote(moment.path, moment.before, moment.after)
            case moments.ToolsEnded():
                await self.close()
            case moments.StateChanged(state="waiting"):
                self._asking = self._asking or asyncio.create_task(self._while_asking())
            case moments.StateChanged() if self._asking:
                self.commands.approved(self.log)
                await self._answered()

    async def without_calls(self) -> None:
        """For an agent that reports no calls: whatever changes in its turn may be its work."""
        await self._before_command(WatchedCommand(self.log, "", set()))

    async def close(self) -> None:
        """Forgets the calls whose end was never reported."""
        await self._answered()
        self.settle()
        self._announced.clear()
        await asyncio.gather(*self._comparing, return_exceptions=True)
        await self.commands.settle(self.log)

    async def _before_command(self, command: WatchedCommand) -> None:
        self._announced.append(command)
        if not (self.partial or self.ready.is_set()):
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ready.wait(), self._patience)
            if not self.ready.is_set():
                self.partial = True
                await self.log.mark_partial()
        command.unprepared = not self.ready.is_set()
        if not await self._in_time(self.commands.started(command)):
            command.unprepared, command.writes = True, set()

    async def _after_command(self, text: str) -> None:
        if command := next((it for it in self._announced if it.text == text), None):
            self._announced.remove(command)
            command.ended = time.time()
            await self._in_time(self.commands.ended([command]))

    async def _in_time(self, comparison: Coroutine[None, None, None]) -> bool:
        """False if it is still going on."""
        task = asyncio.create_task(comparison)
        self._comparing.add(task)
        task.add_done_callback(self._comparing.discard)
        if (await asyncio.wait([task], timeout=self._patience))[0]:
            task.result()
        return task.done()

    async def _answered(self) -> None:
        if asking := self._asking:
            self._asking = None
            await cancel_all(asking)

    async def _while_asking(self) -> None:
        """The user may save a file while the agent asks whether it may edit that file."""
        while readings := await self.read_pending():
            # Only if it still asks a moment later was that no approved edit.
            await asyncio.sleep(_REREAD_SECONDS)
            self.start_from(readings)


def _commands(actions: Sequence[Action]) -> list[Action]:
    return [it for it in actions if it.intent is Intent.SHELL and not it.on_own_computer]
