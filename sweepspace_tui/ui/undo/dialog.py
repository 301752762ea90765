"""Undo: choose a turn, see what changed during it, and pick what to restore."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import OptionList, Static

from sweepspace_tui.context import excerpts
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, one_line, visible
from sweepspace_tui.git.diffs import PATCH_BYTES
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.records import (
    NOT_COVERED,
    ChangedFile,
    Checkpoint,
    RestoreResult,
    TurnKey,
    TurnReview,
)
from sweepspace_tui.ui.board.patch_view import PatchView
from sweepspace_tui.ui.kit import diff_lines
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, confirm, show
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.selection import MenuWanted, ShowsCode
from sweepspace_tui.ui.kit.work import attempt

FILES_LISTED = 1000
_SETTLE_SECONDS = 0.05
_PATH_COLUMN = 32


async def undo(node: DOMNode, checkpoints: Checkpoints, keys: Collection[TurnKey] | None) -> None:
    """Lets the user take back a turn of these runs or panes, or of any. Call it in a `@flow`."""
    turns = await checkpoints.all(None if keys is None else set(keys))
    if not turns:
        node.app.notify(f"Nothing to undo: no finished turn has changed a file. {NOT_COVERED}")
        return
    choices = [turn_choice(turn, named=keys is None) for turn in turns]
    turn = await choose(node, "Undo which turn?", choices) if turns[1:] else turns[0].id
    if turn is None:
        return
    paths = await show(node, UndoDialog(checkpoints, await checkpoints.review(turn)))
    if not paths:
        return
    outcome = await attempt(checkpoints.restore(turn, paths))
    if outcome.conflicts and await confirm(node, "Undo met a clash", _clash(outcome), "Overwrite"):
        outcome = await attempt(checkpoints.restore(turn, outcome.clashes, overwrite=True))
    if outcome.clashes and not outcome.conflicts:
        raise UserError(f"{outcome.summary}\n{outcome.clash_lines}")
    way_back = " Undo again takes that back." if outcome.restored else ""
    node.app.notify(outcome.summary + way_back, markup=False)


def turn_choice(turn: Checkpoint, *, named: bool) -> PickerItem[int]:
    when = time.strftime("%d %b %H:%M", time.localtime(turn.at))
    who = f"{one_line(turn.who)}  " if named else ""
    return PickerItem(turn.id, f"{when}  {who}{count(turn.files, 'file')}", turn.title)


def _clash(outcome: RestoreResult) -> str:
    return (
        f"{outcome.summary} These were left as they are:\n\n{outcome.clash_lines}\n\n"
        f"Overwrite puts {listing(outcome.conflicts, 5)} back as before the turn, without the "
        "other edits. That can be undone too."
    )


class UndoDialog(ShowsCode, Dialog[list[str]]):
    KEYS = [
        Command("r", "Restore the ticked files", "restore", "Restore"),
        Command("space", "Tick or untick this file", "tick", "Tick", priority=True),
        Command("a", "Tick all files, or none", "tick_all", "All"),
        Command("tab", "Go to the change, or back to the files", "switch", "Diff/files"),
        Command(".", "Use a Custom Prompt on the change", "prompts", "Prompts"),
        Command(
            "pagedown",
            "Scroll the change down",
            "read_on(1)",
            "Read on",
            priority=True,
            name="page_down",
        ),
        Command("pageup", "Scroll the change up", "read_on(-1)", priority=True, name="page_up"),
    ]
    DEFAULT_CSS = """
    UndoDialog > #box { width: 130; height: 92%; padding: 0 2; }
    UndoDialog #count { text-style: bold; }
    UndoDialog OptionList {
        height: auto; max-height: 25%; background: transparent;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    UndoDialog PatchView {
        height: 1fr; overflow: hidden auto; scrollbar-gutter: stable;
        border-top: solid $panel; border-bottom: solid $panel;
    }
    UndoDialog PatchView:focus { border-top: heavy $primary; }
    UndoDialog #caveats { color: $text-muted; }
    """

    def __init__(self, checkpoints: Checkpoints, review: TurnReview) -> None:
        super().__init__(f"Undo “{review.checkpoint.title}”")
        self._checkpoints = checkpoints
        self._review = review
        self._files = review.files[:FILES_LISTED]
        self._ticked = {file.path for file in review.files if file.ticked}
        widths = (Content(plain_path(file.path)).cell_length for file in self._files)
        self._column = min(max(widths), _PATH_COLUMN)
        self._count = Static(id="count")
        self._list = OptionList(compact=True)
        self._patch = PatchView()
        self._path_shown = ""

    def body(self) -> ComposeResult:
        notes = self._review.caveats
        if unlisted := len(self._review.files) - len(self._files):
            notes.insert(0, f"{unlisted:,} more are not listed. All ticks those too.")
        yield from (self._count, self._list, self._patch)
        yield Static(Content(visible("\n".join(notes))), id="caveats")

    def on_mount(self) -> None:
        self._list_files()
        self._list.focus()
        self._patch.show([DiffLine("@", "Reading the change…")])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "restore" or bool(self._ticked)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        file = self._files[event.option_index]
        reading: Callable[[], Awaitable[None]] = partial(self._read, file)
        self.run_worker(reading, exclusive=True)

    @property
    def has_selection(self) -> bool:
        return bool(self._patch.selected_lines)

    def selected_code(self) -> excerpts.Excerpt | None:
        return self._patch.excerpt(self._path_shown)

    async def changes_shown(self) -> excerpts.Excerpt:
        turn, paths = self._review.checkpoint, [file.path for file in self._review.files]
        where = f"The changes during a turn of {turn.who}"
        return await excerpts.of_paths(where, paths, partial(self._checkpoints.patch, self._review))

    def code_used(self) -> None:
        self.answer(None)

    @on(MenuWanted)
    def action_prompts(self) -> None:
        self.app.screen_stack[0].post_message(MenuWanted(self))

    def action_switch(self) -> None:
        self.focus_next()

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        at = self._list.highlighted or 0
        self._ticked ^= {self._files[at].path}
        self._list.replace_option_prompt_at_index(at, self._row(self._files[at]))
        self._show_count()

    def action_tick_all(self) -> None:
        every = {file.path for file in self._review.files}
        self._ticked = set() if self._ticked == every else every
        self._list_files()

    def action_read_on(self, pages: int) -> None:
        self._patch.scroll_relative(y=pages * max(self._patch.size.height - 1, 1), animate=False)

    def action_restore(self) -> None:
        self.answer(sorted(self._ticked))

    def _list_files(self) -> None:
        at = self._list.highlighted or 0
        self._list.set_options(map(self._row, self._files))
        self._list.highlighted = at
        self._show_count()

    def _show_count(self) -> None:
        changed = count(len(self._review.files), "file")
        self._count.update(f"{changed} changed during this turn. {len(self._ticked):,} ticked.")
        self.refresh_bindings()

    def _row(self, file: ChangedFile) -> Content:
        path = Content(plain_path(file.path))
        return Content.assemble(
            ("[x] ", "bold") if file.path in self._ticked else "[ ] ",
            f"{file.status[0].upper()} ",
            path,
            " " * (max(self._column - path.cell_length, 0) + 2),
            one_line(self._review.origin(file)),
        )

    async def _read(self, file: ChangedFile) -> None:
        # A held arrow key should not run git for each file that it passes.
        await asyncio.sleep(_SETTLE_SECONDS)
        heading = DiffLine("@", f"{plain_path(file.path)}: {file.status} during the turn")
        try:
            patch = await self._checkpoints.patch(self._review, file.path)
        except UserError as error:
            self._patch.show([heading, DiffLine("@", one_line(str(error)))])
            return
        lines = await asyncio.to_thread(diff_lines.parse, patch.text)
        if patch.cut:
            lines.append(DiffLine("@", f"Cut at {PATCH_BYTES >> 20} MB."))
        self._path_shown = file.path
        self._patch.show([heading, *(lines or [DiffLine("@", one_line(patch.text))])])
