"""Takes a checkpoint round each run in the user's checkout, and guards a worktree's files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from sweepspace_tui.core import moments
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.edits import EditWatch
from sweepspace_tui.plugins.undo.worktrees import guard_worktree
from sweepspace_tui.sessions.headless.driver import HeadlessDriver
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Session

UNDONE = (
    "Since your last turn, the user has used Undo on your changes to these files: {files}. Read "
    "them again before you rely on them, and do not redo that work unless you are asked to."
)


class UndoPlugin:
    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints

    @asynccontextmanager
    async def attach(self, session: Session) -> AsyncIterator[Attachment]:
        driver = session.driver
        if not isinstance(driver, HeadlessDriver) or driver.scope.own_computer:
            yield Attachment()
            return
        if driver.scope.read_only or driver.scope.folder != driver.gate.keeper.rulebook.root:
            async with guard_worktree(driver):
                yield Attachment()
            return
        try:
            yield await self._begin(driver)
        finally:
            if note := await self._checkpoints.finish(driver.run_id):
                driver.note(note)

    async def _begin(self, driver: HeadlessDriver) -> Attachment:
        spec, edits = driver.setup.spec, None
        try:
            edits = await self._checkpoints.begin(
                driver.run_id, spec.who, spec.title or spec.prompt
            )
        except (UserError, OSError) as error:
            driver.note(f"No checkpoint was taken, so this turn cannot be undone. {error}")
        driver.gate.protect = partial(self._checkpoints.protect, driver.run_id)
        news = [await self._undone_since_last_turn(driver)]

        async def on(moment: moments.Moment) -> str:
            if edits:
                await _record(edits, moment)
            return news.pop() if news and isinstance(moment, moments.TurnStarted) else ""

        return Attachment(on=on)

    async def _undone_since_last_turn(self, driver: HeadlessDriver) -> str:
        runs = [run for run in driver.setup.history.runs if run.conversation_id]
        if not runs:
            return ""
        files = await self._checkpoints.undone({run.id for run in runs}, runs[-1].started_at)
        return UNDONE.format(files=listing(files)) if files else ""


async def _record(edits: EditWatch, moment: moments.Moment) -> None:
    match moment:
        case moments.BeforeTool():
            await edits.before(moment.edits)
        case moments.AfterTool():
            await edits.after(moment.edits, moment.failed)
        case moments.FileRewritten():
            await edits.rewrote(moment.path, moment.before, moment.after)
        case moments.ToolsEnded():
            edits.settle()
