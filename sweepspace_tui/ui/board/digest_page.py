"""The digest: what is ready, stuck or refused, each with its next step."""

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sweepspace_tui.core.text import one_line, paragraphs
from sweepspace_tui.sessions.headless.transcript import shortened
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.kit.commands import Command, HasCommands, key_of
from sweepspace_tui.ui.kit.frames import framed, set_title
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import MUTED, OptionalText, plain, unwrapped
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.digest import DigestRow, Step, make_digest

_REPORT_CHARACTERS = 4000
_STEPS = {
    Step.DIFF: "reads the diff",
    Step.CONTINUE: "continues it",
    Step.RESOLVE: "sends the conflict to Forge",
    Step.ANSWER: "shows the card",
    Step.SHOW: "opens task {}",
    Step.TAKE_OVER: "opens your shell in its worktree",
}


class DigestPage(HasCommands, Vertical):
    KEYS = [
        Command("enter", "Take the next step", "take_step", "Next step", priority=True),
        Command("o", "Open the task", "open", "Open"),
        Command("j", "Next row", "move(1)"),
        Command("k", "Previous row", "move(-1)"),
        Command("escape", "Back to the Board", "close", "Board"),
    ]
    DEFAULT_CSS = """
    DigestPage #rows { height: 1fr; padding: 0 1; }
    DigestPage #summary { height: auto; margin-bottom: 1; }
    DigestPage OptionList, DigestPage OptionList.-textual-compact {
        height: 1fr; max-height: 100%; background: $background;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    DigestPage #details { height: 30%; min-height: 5; padding: 0 1; }
    """

    class Chosen(Message):
        def __init__(self, step: Step, task_id: int) -> None:
            super().__init__()
            self.step, self.task_id = step, task_id

    class Moved(Message):
        pass

    class Closed(Message):
        pass

    def __init__(self, crew: Crew) -> None:
        super().__init__()
        self._crew = crew
        self.front = OptionList(compact=True)
        self._summary, self._text = OptionalText(id="summary"), OptionalText()
        self._details = VerticalScroll(self._text, id="details", can_focus=False)
        self._rows: list[DigestRow | None] = []
        """One for each line of the list. A heading has None."""
        self._lines: list[Content] = []
        self._selected: int | None = None
        """The task that this page last selected."""

    def compose(self) -> ComposeResult:
        yield framed(Vertical(self._summary, self.front, id="rows"), "Digest")
        yield framed(self._details, "")

    def show(self) -> None:
        digest = make_digest(self._crew.board.all(), self._crew.nights.latest)
        merge = f" {key_of('board.merge_all')} merges all that is ready." if digest.ready else ""
        self._summary.show(Content.assemble(digest.summary, (merge, "$accent")))
        was, rows, lines = self._row, list[DigestRow | None](), list[Content]()
        for title, section in digest.sections.items():
            if section:
                rows += [None, *section]
                lines.append(Content.styled(("\n" if lines else "") + title, "bold"))
                lines += map(_line, section)
        self._rows = rows
        if lines != self._lines:
            self._lines = lines
            self.front.set_options(
                Option(unwrapped(line), disabled=not row)
                for row, line in zip(rows, lines, strict=True)
            )
        selected = self._crew.view_state.selected if was else None
        if was and selected == self._selected:
            # The cursor may have moved, with its message still on the way.
            selected = was.task.id
        wanted = selected, was.refused if was else ""
        places = [(at, (row.task.id, row.refused)) for at, row in enumerate(rows) if row]
        # The same row, else the same task's, else the first.
        best = min(places, key=lambda it: (it[1] != wanted, it[1][0] != selected), default=None)
        self.front.highlighted = best[0] if best else None
        self._show_row()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "close" or self._row is not None

    def action_take_step(self) -> None:
        if row := self._row:
            self.post_message(self.Chosen(row.step, row.target))

    def action_open(self) -> None:
        if row := self._row:
            self.post_message(self.Chosen(Step.SHOW, row.task.id))

    def action_move(self, by: int) -> None:
        (self.front.action_cursor_down if by > 0 else self.front.action_cursor_up)()
        self._show_row()

    def action_close(self) -> None:
        self.post_message(self.Closed())

    def on_option_list_option_highlighted(self) -> None:
        if self.display:
            self._show_row()

    def on_option_list_option_selected(self) -> None:
        # A click only opens the task, since some steps spend money.
        self.action_open()

    @property
    def _row(self) -> DigestRow | None:
        at = self.front.highlighted
        return self._rows[at] if at is not None and at < len(self._rows) else None

    def _show_row(self) -> None:
        row, place = self._row, self._crew.view_state
        self._details.display = row is not None
        if not row:
            return
        step = f"{key_of('digest.take_step')} {_STEPS[row.step].format(row.target)}."
        set_title(self._details, f"Task {row.task.id}")
        self._text.show(Content("\n").join([Content.styled(step, "$accent"), plain(_about(row))]))
        self._selected = row.task.id
        if place.selected != row.task.id:
            place.selected = row.task.id
            self.post_message(self.Moved())


def _line(row: DigestRow) -> Content:
    task = row.task
    head = Content.assemble(words.state_of(task), "  ", one_line(task.title))
    if row.refused:
        head = Content.assemble(Mark.WARNING.label("refused"), "  ", one_line(row.refused)[:300])
    elif task.steps:
        head += Content.styled(f"  {words.cost(task.cost) or words.tokens(task.tokens)}", MUTED)
    why = row.why.removeprefix(f"{task.evidence.status.title()}. ")  # The first line says that.
    return Content.assemble((f"{task.id:>3}  ", MUTED), head, (f"\n     {why[:300]}", MUTED))


def _about(row: DigestRow) -> str:
    if row.refused:
        return paragraphs(row.refused, row.why)
    evidence, report = row.task.evidence, row.task.report
    report = report and f"Forge's report: {shortened(report, _REPORT_CHARACTERS)}"
    return paragraphs("\n".join([row.why, *evidence.findings]), report)
