"""A run, as the tools on its computer see it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.screens import ScreenControl
from sweepspace_tui.core.tools import ToolContext


@dataclass(frozen=True)
class ComputerToolContext:
    run: ToolContext
    control: ScreenControl

    async def check(self, action: Action) -> Ruling:
        return await self.run.check(replace(action, on_own_computer=True))

    def note(self, text: str) -> None:
        self.run.note(text)

    def waiting_for_user(self) -> AbstractContextManager[None]:
        return self.run.waiting_for_user()

    async def require(self, action: Action) -> None:
        """Raises `UserError` unless the gate allows it. Waits while the user has control."""
        await self.turn()
        if not (ruling := await self.check(action)).allowed:
            raise UserError(ruling.message)
        await self.turn()

    async def turn(self) -> None:
        with self.waiting_for_user():
            await self.control.wait()
