"""Writing a task."""

import re
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.widgets import Input, Static, TextArea

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, confirm_discard
from sweepspace_tui.ui.kit.work import flow
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.tasks import Task
from sweepspace_tui.work.crew.texts import checked


@dataclass(frozen=True)
class TaskInput:
    title: str
    body: str
    after: tuple[int, ...]
    hand_over: bool


class TaskForm(Dialog[TaskInput]):
    """A new task's text is kept as a draft until it is saved."""

    KEYS = [
        Command("ctrl+s", "Save", "save(False)", "Save", priority=True),
        Command(
            "ctrl+r",
            "Save and hand to the crew",
            "save(True)",
            "Save and run",
            priority=True,
            name="save_and_run",
        ),
        Command("tab", "Next field", "app.focus_next", "Next field"),
    ]
    DEFAULT_CSS = """
    TaskForm .label { color: $text-muted; }
    TaskForm Input { margin-bottom: 1; }
    TaskForm TextArea { height: 30vh; min-height: 4; margin-bottom: 1; }
    """

    def __init__(self, crew: Crew, task: Task | None = None) -> None:
        super().__init__(f"Edit task {task.id}" if task else "New task")
        self._board, self._view_state, self._editing = crew.board, crew.view_state, task
        self._first = title, body, after = (
            (task.title, task.body, ", ".join(map(str, task.after)))
            if task
            else crew.view_state.draft
        )
        self._after = Input(
            after, placeholder="Optional: the numbers of tasks that it builds on", compact=True
        )
        self._heading = Input(
            title, placeholder="What should change?", compact=True, select_on_focus=False
        )
        self._details = TextArea(
            body,
            placeholder="Optional: where to look, what to leave alone, how to tell that it works.",
            compact=True,
            highlight_cursor_line=False,
        )

    def body(self) -> ComposeResult:
        yield Static("Title", classes="label")
        yield self._heading
        yield Static("Details", classes="label")
        yield self._details
        yield Static("After", classes="label")
        yield self._after
        yield self.problem

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "save" and parameters == (True,) and self._editing)

    def on_input_submitted(self) -> None:
        self.action_save(False)

    def action_save(self, hand_over: bool) -> None:
        title, body, after = self._text
        try:
            if not re.fullmatch(r"[\s,#]*([0-9]{1,9}([\s,#]+|$))*", after):
                raise UserError("After takes the numbers of tasks, such as 1, 3.")
            numbers = map(int, re.findall("[0-9]+", after))
            earlier = self._board.checked_after(self._editing.id if self._editing else 0, numbers)
            self.answer(TaskInput(*checked(title, body), earlier, hand_over))
        except UserError as error:
            self.problem.show(str(error))

    @flow
    async def action_cancel(self) -> None:
        changed = self._editing and self._text != self._first
        if not changed or await confirm_discard(self):
            self.answer(None)

    @property
    def _text(self) -> tuple[str, str, str]:
        return self._heading.value, self._details.text, self._after.value

    @on(Input.Changed)
    @on(TextArea.Changed)
    def _keep_draft(self) -> None:
        if not self._editing and self.is_active:
            self._view_state.draft = self._text
