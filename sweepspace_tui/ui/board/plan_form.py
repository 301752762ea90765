"""Editing a task's plan."""

from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.kit.form import TextForm
from sweepspace_tui.work.crew.tasks import Task


class PlanForm(TextForm):
    DEFAULT_CSS = "PlanForm > #box { width: 110; }"

    def __init__(self, task: Task, text: str) -> None:
        super().__init__(f"Plan of task {task.id}", visible(text), numbered=False)
        self.first = visible(task.plan)
