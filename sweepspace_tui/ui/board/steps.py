"""The Steps tab: each run with its model, time, tokens and cost, and the chosen one live."""

from textual.content import Content

from sweepspace_tui.core.text import one_line
from sweepspace_tui.sessions.headless.transcript import (
    EntryChanged,
    EntryKind,
    EntryState,
    TranscriptEntry,
)
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.board.tab import TabIndex, TaskTab
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.kit.work import listen
from sweepspace_tui.ui.transcript.items import Item, Reply, ToolCallItem
from sweepspace_tui.ui.transcript.view import TranscriptView
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.tasks import Task, TaskStep

_FRAME_SECONDS = 0.1
_WHISPERS = {EntryState.OPEN: " (queued)", EntryState.CUT: " (kept for the next step)"}


class StepsTab(TaskTab):
    KEYS = [
        Command("n", "Next step", "step(1)"),
        Command("p", "Previous step", "step(-1)", "Earlier"),
        Command("f", "Show or hide prompts and the tools' output", "in_full"),
        Command("y", "Copy the last reply on screen", "copy_reply", "Copy"),
    ]

    def __init__(self, crew: Crew) -> None:
        self._index = TabIndex()
        self.front = self._transcript = TranscriptView(classes="reader")
        super().__init__(self._index, self._transcript)
        self._crew = crew
        self._shown: Task | None = None
        self._run_id: int | None = None
        self._stale = False

    def on_mount(self) -> None:
        listen(self, self._crew.events, EntryChanged, self._entry_changed)
        self.set_interval(1, self._tick)

    def show(self, task: Task) -> None:
        if not self._shown:
            self._transcript.show([plain("Reading…", MUTED)])
        self._shown = task
        self._draw_index()
        self._redraw_soon()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "copy_reply":
            return self._index.option_count > 0
        return action != "step" or self._index.option_count > 1

    def action_step(self, by: int) -> None:
        self._index.step(by)

    def action_copy_reply(self) -> None:
        self._transcript.copy_reply()

    async def action_in_full(self) -> None:
        self._transcript.toggle_all()
        await self._redraw()

    async def on_option_list_option_highlighted(self) -> None:
        self._draw_index()
        await self._redraw()

    def on_tab_index_resized(self) -> None:
        self._draw_index()

    def _tick(self) -> None:
        if self.display and self._shown and self._shown.at_work:
            self._draw_index()

    def _entry_changed(self, event: EntryChanged) -> None:
        if self.display and event.run_id == self._run_id:
            self._redraw_soon()

    def _redraw_soon(self) -> None:
        if not self._stale:
            self._stale = True
            self.set_timer(_FRAME_SECONDS, self._redraw)

    def _draw_index(self) -> None:
        steps, index = self._shown.steps if self._shown else (), self._index
        index.display = bool(steps)
        if len(steps) > index.option_count:
            # A new step is selected, unless the user is reading an earlier one.
            following = index.highlighted in (None, index.option_count - 1)
            index.add_options([""] * (len(steps) - index.option_count))
            if following:
                index.highlighted = len(steps) - 1
            self.refresh_bindings()
            # It has no width while it is hidden, and a scrollbar may come.
            self.call_after_refresh(self._draw_index)
        for number, step in enumerate(steps):
            row = self._row(step, number == index.highlighted)
            if row != index.get_option_at_index(number).prompt:
                index.replace_option_prompt_at_index(number, row)
        index.scroll_to_highlight()

    def _row(self, step: TaskStep, chosen: bool) -> Content:
        who = Content.assemble(
            ("▸ " if chosen else "  ", "$primary"),
            (step.role.value, "bold"),
            (f" {step.reason}", MUTED),
        )
        outcome = words.outcome_of(step, asking=bool(self._shown and self._shown.live.asking))
        lead = words.fitted(who, 19) + words.fitted(outcome, 12)
        figures = f"{words.time_taken(step):>6}{words.tokens(step.run.tokens):>14}"
        if self._shown and self._shown.cost:
            figures += f"{words.cost(step.run.cost):>8}"
        room = self._index.scrollable_content_region.width - 1 - len(figures)
        model = Content.styled(one_line(step.run.model), MUTED)
        if self.has_class("-wide"):
            return Content.assemble(words.fitted(lead, room), figures, "\n  ", model)
        return Content.assemble(words.fitted(lead + model, room), figures)

    async def _redraw(self) -> None:
        self._stale = False
        task, chosen = self._shown, self._index.highlighted
        if not task:
            return
        step = task.steps[chosen] if chosen is not None else None
        items: list[Item] = [plain("No steps yet.", MUTED), plain(task.body)]
        if step:
            entries = await self._crew.runs.transcript(step.run.id)
            folder = str(self._crew.folder_of(task) or "")
            items = [
                plain(f"Ledger: {step.why}", MUTED),
                plain(step.run.account and f"Account: {one_line(step.run.account)}", MUTED),
                *(self._item(step.run.id, entry, folder) for entry in entries),
                plain(step.note, "$accent"),
            ]
        if not step or step is task.steps[-1]:
            items += (
                plain(f"» You (waiting): {it.text}", "$secondary") for it in task.waiting_whispers
            )
        before, self._run_id = self._run_id, step.run.id if step else None
        self._transcript.show(items, follow=self._run_id != before or None)

    def _item(self, run_id: int, entry: TranscriptEntry, folder: str) -> Item:
        text = entry.text.strip()
        match entry.kind:
            case EntryKind.PROMPT:
                return plain(text if self._transcript.all_open else "", MUTED)
            case EntryKind.REPLY:
                return Reply(text)
            case EntryKind.WHISPER:
                return plain(f"» You{_WHISPERS.get(entry.state, '')}: {text}", "$secondary")
            case EntryKind.NOTE:
                return plain(text, "$accent")
        return ToolCallItem(run_id, entry, folder)
