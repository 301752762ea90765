"""The Board's actions on many tasks at once: importing them, and handing them over."""

import asyncio
import os
import re

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count
from sweepspace_tui.store.user_files import read_text
from sweepspace_tui.ui.board.actions import TaskActions
from sweepspace_tui.ui.first_commit import with_first_commit
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, ask_text, ask_until_taken, confirm, show
from sweepspace_tui.ui.kit.form import TextForm
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import plain
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.work.crew import batches, task_list
from sweepspace_tui.work.crew.issues import tasks_from_issues
from sweepspace_tui.work.crew.preflight import Level, PreflightFinding
from sweepspace_tui.work.crew.task_list import NewTask
from sweepspace_tui.work.crew.tasks import Planning

_MARKS = {Level.OK: Mark.DONE, Level.WARNING: Mark.WARNING, Level.STOP: Mark.FAILED}


class ListForm(TextForm):
    def __init__(self) -> None:
        super().__init__("Tasks, as a Markdown list", "", numbered=True)
        self.area.placeholder = "- One task for each item\n  Indented lines are its details"

    async def store(self) -> str:
        await asyncio.to_thread(task_list.parse, self.typed, "The list")
        return self.typed


class PreflightDialog(Dialog[str]):
    """Answers "start" or "budget"."""

    KEYS = [
        Command("enter", "Start the night", "start", "Start"),
        Command("b", "Set the night's budget", "budget", "Budget"),
    ]
    DEFAULT_CSS = """
    PreflightDialog Horizontal { height: auto; }
    PreflightDialog .name { width: 11; }
    PreflightDialog .detail { width: 1fr; }
    """

    def __init__(self, tasks: int, findings: list[PreflightFinding]) -> None:
        super().__init__(f"Hand over {count(tasks, 'task')}, unattended?")
        self._findings = findings

    def body(self) -> ComposeResult:
        rows = (
            Horizontal(
                Static(_MARKS[each.level].label(each.name), classes="name"),
                Static(plain(each.detail), classes="detail"),
            )
            for each in self._findings
        )
        yield VerticalScroll(*rows, classes="grows")
        yield Static("\nWhatever would need your yes is refused, and listed in the digest.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "start" or all(each.level is not Level.STOP for each in self._findings)

    def action_start(self) -> None:
        self.answer("start")

    def action_budget(self) -> None:
        self.answer("budget")


class ManyTaskActions(TaskActions):
    @flow
    async def action_import_tasks(self) -> None:
        sources = [
            PickerItem(self._typed_list, "A Markdown list", "Paste or type it"),
            PickerItem(self._list_file, "A Markdown file", "One task for each item of its list"),
            PickerItem(self._issues, "GitHub issues", "By number or label, through gh"),
        ]
        source = await choose(self, "Add tasks from", sources)
        if source and (tasks := await source()) is not None:
            self._view_state.digest = False
            added = await attempt(batches.add_all(self._crew, tasks))
            self.notify(f"Added {count(len(added), 'task')}.")

    @flow
    async def action_hand_over_all(self) -> None:
        crew, tasks = self._crew, batches.to_hand_over(self._crew)
        title = f"Hand over {count(len(tasks), 'task')}?"
        if await confirm(self, title, "Cards wait for you, as usual.", "Hand over"):
            await with_first_commit(
                self, crew.repository, lambda: batches.hand_over_all(crew, tasks, Planning.SCOUT)
            )

    @flow
    async def action_start_night(self) -> None:
        crew, tasks = self._crew, batches.to_hand_over(self._crew)
        usd: float | None = None

        async def take_budget(text: str) -> None:
            nonlocal usd
            try:
                usd = (await crew.preflight.caps(float(text.strip().removeprefix("$")))).usd
            except ValueError:
                raise UserError("Type a number of US dollars, such as 25.") from None

        while findings := await with_first_commit(
            self, crew.repository, lambda: batches.preflight(crew, len(tasks), usd, may_ask=True)
        ):
            answer = await show(self, PreflightDialog(len(tasks), findings))
            if answer == "start":
                await attempt(batches.start_night(crew, tasks, Planning.SCOUT, usd))
            if answer != "budget":
                return
            await ask_until_taken(self, "The night's budget", "", "US dollars", take_budget)

    async def _typed_list(self) -> list[NewTask] | None:
        text = await show(self, ListForm())
        return await asyncio.to_thread(task_list.parse, text, "The list") if text else None

    async def _list_file(self) -> list[NewTask] | None:
        tasks: list[NewTask] = []

        def read(name: str) -> None:
            file = self._crew.repository.root / os.path.expanduser(name.strip())
            tasks[:] = task_list.parse(read_text(file), name)

        await ask_until_taken(
            self, "Markdown file", "", "TODO.md", lambda name: asyncio.to_thread(read, name)
        )
        return tasks or None

    async def _issues(self) -> list[NewTask] | None:
        hint = "Numbers or labels, with commas. Empty for all that are open"
        if (text := await ask_text(self, "GitHub issues", "", hint)) is None:
            return None
        wanted = [each.strip() for each in re.split(r",|(?<=\d)\s+(?=#?\d)", text) if each.strip()]
        crew = self._crew
        return await attempt(tasks_from_issues(crew.repository, wanted, crew.board.all()))
