"""Follows one turn's moments, to record which changes are its own."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from sweepspace_tui.core import moments
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.plugins.undo.commands import CommandWatch
from sweepspace_tui.plugins.undo.edits import EditLog, EditWatch
from sweepspace_tui.plugins.undo.store import ContentStore

_REREAD_SECONDS = 0.25


class TurnWatch(EditWatch):
    def __init__(self, root: Path, store: ContentStore, log: EditLog, shared: CommandWatch) -> None:
        super().__init__(root, store, log, shared.saw, shared.being_edited)
        self._commands = shared
        self._asking: asyncio.Task[None] | None = None

    async def on(self, moment: moments.Moment) -> None:
        match moment:
            case moments.BeforeTool():
                await self.before(moment.edits)
                for action in _commands(moment.actions):
                    await self._commands.started(self.log, action)
            case moments.AfterTool():
                if moment.edits or moment.actions:
                    await self._answered()
                await self.after(moment.edits, moment.failed)
                for action in _commands(moment.actions):
                    await self._commands.ended(self.log, action)
            case moments.ToolRefused():
                await self.refused(moment.edits)
            case moments.FileRewritten():
                await self.rewrote(moment.path, moment.before, moment.after)
            case moments.ToolsEnded():
                await self.close()
            case moments.StateChanged(state="waiting"):
                self._asking = self._asking or asyncio.create_task(self._while_asking())
            case moments.StateChanged() if self._asking:
                self._commands.approved(self.log)
                await self._answered()

    async def without_calls(self) -> None:
        """For an agent that reports no calls: whatever changes in its turn may be its work."""
        await self._commands.started(self.log, None)

    async def close(self) -> None:
        """Forgets the calls whose end was never reported."""
        await self._answered()
        self.settle()
        await self._commands.settle(self.log)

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
