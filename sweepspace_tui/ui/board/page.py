"""One task: where it stands, and tabs for its steps, plan, review, diff and actions."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList, Static

from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.store.user_files import plain_key
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.board.change_view import ChangeView
from sweepspace_tui.ui.board.remarks import remarks_on
from sweepspace_tui.ui.board.steps import StepsTab
from sweepspace_tui.ui.board.tab import TaskTab
from sweepspace_tui.ui.board.text_tabs import PlanTab, ReviewTab
from sweepspace_tui.ui.cards.what_it_did import WhatItDid
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.frames import framed
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.tasks import UNCHECKED, Task

TABS = ("Steps", "Plan", "Review", "Diff", "What it did")


class DiffTab(ChangeView):
    def __init__(self, crew: Crew, task_id: int) -> None:
        super().__init__()
        self._crew, self._task_id = crew, task_id

    async def load(self) -> Diff | None:
        return await self._crew.merger.diff(self._task_id)

    async def send(self, text: str) -> None:
        note = await attempt(self._crew.whisper(self._task_id, text))
        if self._crew.board.get(self._task_id).agent:
            self.notify(note)

    def show(self, task: Task) -> None:
        # Tokens are counted once a turn, so Forge's edits show up about as it makes them.
        stamp = (task.state, task.branch.head, task.branch.name, task.tokens if task.at_work else 0)
        self.update((*stamp, task.agent and task.live.doing), remarks_on(task))


class ActionsTab(TaskTab):
    def __init__(self, crew: Crew, log: ActionLog) -> None:
        self._list = WhatItDid(log, crew.events)
        super().__init__(self._list)

    def on_mount(self) -> None:
        self.front = self._list.query_one(OptionList)

    def show(self, task: Task) -> None:
        self.call_later(self._list.show, [step.run.id for step in task.steps])


class TaskPage(HasCommands, Vertical):
    KEYS = [
        Command("escape", "Back to the Board", "close", "Back"),
        Command("tab right", "Next tab", "turn(1)", "Next tab", priority=True),
        Command("shift+tab left", "Previous tab", "turn(-1)", priority=True),
        *(
            Command("", f"Show the tab: {name}", f"open({name!r})", name=f"show_{plain_key(name)}")
            for name in TABS
        ),
    ]
    DEFAULT_CSS = """
    TaskPage .row { height: 1; padding: 0 1; text-wrap: nowrap; }
    TaskPage .row > Static { width: auto; text-wrap: nowrap; text-overflow: ellipsis; }
    TaskPage .row > #title { width: 1fr; margin-right: 2; text-style: bold; }
    TaskPage .row > #facts { width: 1fr; text-align: right; color: $text-muted; }
    TaskPage #note { height: auto; max-height: 30%; padding: 0 1; }
    TaskPage #tabs { background: $surface; }
    TaskPage #tabs > .tab { margin-right: 3; color: $text-muted; }
    TaskPage #tabs > .-current { color: $primary; text-style: bold underline; }
    """

    class Closed(Message):
        pass

    def __init__(self, crew: Crew, log: ActionLog, task_id: int) -> None:
        super().__init__()
        self.task_id = task_id
        self._crew = crew
        tabs = (
            StepsTab(crew),
            PlanTab(),
            ReviewTab(),
            DiffTab(crew, task_id),
            ActionsTab(crew, log),
        )
        self._tabs: dict[str, TaskTab] = dict(zip(TABS, tabs, strict=True))
        self._labels = {name: Static(name, classes="tab") for name in TABS}
        self._texts = {name: Static(id=name) for name in ("title", "state", "facts", "said")}

    @property
    def front(self) -> Widget:
        return self._tabs[self._current].front

    def compose(self) -> ComposeResult:
        yield Horizontal(self._texts["title"], self._texts["state"], classes="row")
        yield VerticalScroll(self._texts["said"], id="note", can_focus=False)
        yield Horizontal(*self._labels.values(), self._texts["facts"], id="tabs", classes="row")
        for name, tab in self._tabs.items():
            yield tab if isinstance(tab, ChangeView) else framed(tab, name)

    def show(self) -> None:
        task = self._crew.board.find(self.task_id)
        if not task:
            return
        # The other tabs need the room.
        note = Content(visible(task.note) if self._current == "Steps" else "")
        if self._current == "Diff":
            note = words.verdicts(task)
        elif not note.plain and task.checks.startswith(UNCHECKED):
            note = Content.styled(one_line(task.checks.partition("\n")[0]), MUTED)
        said = [note, words.next_step(task, in_diff=self._current == "Diff")]
        if "\n" in note.plain:
            # A log would push the next step out of sight.
            said.reverse()
        if self._current == "Steps":
            said.insert(0, words.evidence_line(task))
        if task.at_work and task.steps and (reason := task.steps[-1].run.unconfined):
            said.append(Content.styled(visible(f"Not confined: {reason}"), MUTED))
        texts = {
            "title": Content.assemble((f"{task.id}  ", MUTED), one_line(task.title)),
            "state": words.state_of(task),
            "facts": Content(
                visible(f"{task.branch.name} → {task.branch.base}" if task.branch.name else "")
            ),
            "said": Content("\n").join(line for line in said if line.plain),
        }
        for name, text in texts.items():
            if text != self._texts[name].content:
                self._texts[name].update(text)
        self.query_one("#note").display = bool(texts["said"].plain)
        for name, tab in self._tabs.items():
            tab.display = name == self._current
            self._labels[name].set_class(tab.display, "-current")
        self._tabs[self._current].show(task)

    def action_close(self) -> None:
        self.post_message(self.Closed())

    def action_turn(self, by: int) -> None:
        self.action_open(TABS[(TABS.index(self._current) + by) % len(TABS)])

    def action_open(self, name: str) -> None:
        self._crew.view_state.page = name
        self.show()
        self.screen.set_focus(self.front)

    def on_click(self, event: events.Click) -> None:
        for name, label in self._labels.items():
            if event.widget is label:
                self.action_open(name)

    @property
    def _current(self) -> str:
        return self._crew.view_state.page or TABS[0]
