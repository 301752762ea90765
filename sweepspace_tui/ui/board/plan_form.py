"""Editing a task's plan."""

from textual.app import ComposeResult
from textual.widgets import TextArea

from sweepspace_tui.core.text import visible
from sweepspace_tui.crew.tasks import Task
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, confirm_discard
from sweepspace_tui.ui.kit.work import flow


class PlanForm(Dialog[str]):
    KEYS = [Command("ctrl+s", "Save", "save", "Save", priority=True)]
    DEFAULT_CSS = """
    PlanForm > #box { width: 110; }
    PlanForm TextArea { height: 60vh; }
    """

    def __init__(self, task: Task, text: str) -> None:
        super().__init__(f"Plan of task {task.id}")
        self._saved = visible(task.plan)
        self._plan = TextArea(visible(text), compact=True, highlight_cursor_line=False)

    def body(self) -> ComposeResult:
        yield self._plan

    def action_save(self) -> None:
        self.answer(self._plan.text)

    @flow
    async def action_cancel(self) -> None:
        if self._plan.text == self._saved or await confirm_discard(self):
            self.answer(None)
