"""The tasks as cards in columns, by whose turn it is."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.board.column import Column
from sweepspace_tui.ui.kit.commands import Command, HasCommands, with_keys
from sweepspace_tui.ui.kit.frames import framed
from sweepspace_tui.ui.kit.text import OptionalText
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.order import named
from sweepspace_tui.work.crew.states import AT_WORK, State
from sweepspace_tui.work.crew.tasks import Task

COLUMNS = {
    "To do": (State.TODO,),
    "With the crew": tuple(AT_WORK),
    "Your turn": (State.READY, State.BLOCKED, State.PAUSED),
    "Merged": (State.MERGED,),
}
_PURPOSES = {
    "To do": "Tasks wait here. Press {board.new} to write one.",
    "With the crew": "Press {board.hand_over} on a task, and the crew works on it here.",
    "Your turn": "Finished and stuck tasks come here.",
    "Merged": "Press {board.merge} on a ready task to merge it.",
}
_ALL_ARCHIVED = "Every task is archived. {board.turn_to_archive} shows them."


class Columns(HasCommands, Vertical, can_focus=True):
    KEYS = [
        Command("enter", "Open the task", "open", "Open"),
        Command("up k", "Previous task", "move(0, -1)"),
        Command("down j", "Next task", "move(0, 1)"),
        Command("left h", "Previous column", "move(-1, 0)"),
        Command("right l", "Next column", "move(1, 0)"),
        Command("K shift+up", "Move the task up", "shift(-1)"),
        Command("J shift+down", "Move the task down", "shift(1)"),
    ]
    DEFAULT_CSS = """
    Columns #view { height: 1; padding: 0 1; color: $accent; }
    Columns > Horizontal { height: 1fr; }
    Columns Column { width: 1fr; }
    Columns #facts { color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
    Columns #about { height: 6; padding: 0 1; }
    """

    class Chosen(Message):
        """The selection moved, or with `opened` was confirmed."""

        def __init__(self, opened: bool) -> None:
            super().__init__()
            self.opened = opened

    def __init__(self, crew: Crew) -> None:
        super().__init__()
        self._crew = crew
        self._columns = [Column(title, _PURPOSES[title]) for title in COLUMNS]
        self._facts, self._about = Static(id="facts"), Static()
        self._view = OptionalText(id="view")

    def compose(self) -> ComposeResult:
        yield self._view
        yield Horizontal(*self._columns)
        about = VerticalScroll(self._facts, self._about, id="about", can_focus=False)
        yield framed(about, "Next step")

    def show(self) -> None:
        place = self._crew.view_state
        tasks, selected = place.shown(self._crew.board.all()), place.selected
        names = ("Archive" if place.archive else "", place.filter and f"Filter: {place.filter}")
        way_back = "Esc goes back" * any(names)
        self._view.show(one_line(" · ".join(filter(None, (*names, way_back)))))
        for column, states in zip(self._columns, COLUMNS.values(), strict=True):
            cards = [task for task in tasks if task.state in states]
            column.show(cards[::-1] if State.MERGED in states else cards, selected)
        task = next((task for task in tasks if task.id == selected), None)
        nothing = "Nothing here." if any(names) else with_keys(_ALL_ARCHIVED)
        self._facts.update(_facts(task) if task else nothing)
        self._about.update(_about(task) if task else "")

    def neighbour(self) -> int | None:
        """The task to select once the selected one is gone."""
        order = [task_id for column in self._columns for task_id in column.task_ids]
        selected = self._crew.view_state.selected
        at = order.index(selected) if selected in order else 0
        left = [task.id for task in self._crew.view_state.shown(self._crew.board.all())]
        nearest = order[at:] + order[:at][::-1] + left[::-1]
        return next(filter(set(left).__contains__, nearest), None)

    async def action_shift(self, down: int) -> None:
        selected = self._crew.view_state.selected
        for ids in (column.task_ids for column in self._columns):
            if selected and selected in ids and 0 <= ids.index(selected) + down < len(ids):
                await self._put(selected, ids[ids.index(selected) + down])
                return

    async def on_column_dropped(self, event: Column.Dropped) -> None:
        self._crew.view_state.selected = event.task_id
        await self._put(event.task_id, event.onto)

    async def _put(self, task_id: int, onto: int) -> None:
        order = [task.id for task in self._crew.board.all()]
        if task_id in order and onto in order:
            after = order.index(task_id) < order.index(onto)
            await attempt(self._crew.board.put_beside(task_id, onto, after=after))
            self.show()

    def action_open(self) -> None:
        self.post_message(self.Chosen(opened=True))

    def action_move(self, across: int, down: int) -> None:
        selected = self._crew.view_state.selected
        filled = [column.task_ids for column in self._columns if column.task_ids]
        for x, ids in enumerate(filled):
            if selected in ids:
                target = filled[min(max(x + across, 0), len(filled) - 1)]
                y = min(max(ids.index(selected) + down, 0), len(target) - 1)
                self._select(target[y], opened=False)

    def on_column_clicked(self, event: Column.Clicked) -> None:
        self._select(event.task_id, opened=event.task_id == self._crew.view_state.selected)

    def _select(self, task_id: int, opened: bool) -> None:
        self._crew.view_state.selected = task_id
        self.post_message(self.Chosen(opened))


def _facts(task: Task) -> Content:
    facts = [f"Task {task.id}"]
    if task.at_work and not (task.live.queued or task.live.asking):
        facts.append(f"{task.at_work} at work")
    if task.steps:
        facts += filter(None, (words.tokens(task.tokens), words.cost(task.cost)))
    if task.after:
        facts.append(f"after {named(task.after)}")
    if task.unattended:
        facts.append("unattended")
    if task.branch.name:
        facts.append(f"{task.branch.name} → {task.branch.base}")
    return Content(visible(" · ".join(facts)))


def _about(task: Task) -> Content:
    note = Content(one_line(task.note or task.body)[:400])
    lines = (words.next_step(task), words.evidence_line(task), note)
    if task.state is State.TODO and task.note:
        lines = lines[::-1]
    return Content("\n").join(line for line in lines if line.plain)
