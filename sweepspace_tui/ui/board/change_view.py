"""The changed files, and the patch of one at a time, for any two commits or trees."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from textual.content import Content
from textual.timer import Timer

from sweepspace_tui.context import excerpts
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.git.diffs import PATCH_BYTES, Diff, FileDiff
from sweepspace_tui.git.listing import plain_path
from sweepspace_tui.ui.board.patch_view import PatchView
from sweepspace_tui.ui.board.remarks import Remark, comment, with_remarks
from sweepspace_tui.ui.board.seen import SeenFiles
from sweepspace_tui.ui.board.tab import TabIndex, TaskTab
from sweepspace_tui.ui.kit import diff_lines
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import ask_text
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from sweepspace_tui.ui.kit.frames import framed, set_title
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.selection import ShowsCode
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import MUTED, unwrapped
from sweepspace_tui.ui.kit.work import attempt, flow

FILES_LISTED = 200
_SETTLE_SECONDS = 0.05
_ROWS_COLOURED_AHEAD = 200
_LETTERS = {"added": "$success", "deleted": "$error", "renamed": "$secondary", "modified": MUTED}


@dataclass
class _Colouring:
    """The colouring of a file's old or new lines, which pauses a little below the screen."""

    signs: str
    batches: Iterator[float]
    reached: float = 0


class ChangeView(ShowsCode, TaskTab):
    """A subclass gives `load` and `send`, and calls `update`. `front` takes the focus."""

    KEYS = [
        Command("enter", "Comment on the marked line", "comment", "Comment"),
        Command("]", "Next hunk", "hunk(1)", "Hunk"),
        Command("[", "Previous hunk", "hunk(-1)"),
        Command("S", "Mark this file as seen, or as not seen", "seen", "Seen"),
        Command("n", "Next file", "step(1)", "Next file"),
        Command("p", "Previous file", "step(-1)"),
        Command("f", "Find a changed file", "find"),
        Command("|", "Show old and new side by side, or in one column", "side_by_side"),
    ]
    DEFAULT_CSS = """
    ChangeView > TabIndex.framed.-textual-compact { margin: 0; }
    ChangeView.-wide > TabIndex.framed.-textual-compact { width: 22%; min-width: 32; margin: 0; }
    """

    NOTHING = "Nothing has changed yet."
    files_title = "Files"

    def __init__(self) -> None:
        self._index = framed(TabIndex(), "Files")
        self.front = self._patch = framed(PatchView(), "Diff")
        self._seen = SeenFiles()
        super().__init__(self._index, self._patch)
        self._lines: list[DiffLine] = []
        self._remarks: Sequence[Remark] = ()
        self.diff: Diff | None = None
        self._at = 0
        self._listed_from: int | None = None
        self._file: FileDiff | None = None
        self._loaded_for: object = None
        self._loading = self._is_colouring = False
        self._colourings: list[_Colouring] = []
        self._timers_by_group: dict[str, Timer] = {}

    async def load(self) -> Diff | None:
        raise NotImplementedError

    async def send(self, text: str) -> None:
        """The user's comment on a line."""
        raise NotImplementedError

    def note(self, file: FileDiff) -> Content:
        """Ends the file's row."""
        return Content()

    def summary(self, file: FileDiff) -> str:
        return file.summary

    def update(self, stamp: object, remarks: Sequence[Remark]) -> None:
        """The change is read again whenever `stamp` differs."""
        if remarks != self._remarks:
            self._remarks = remarks
            self._list_files()
            if self._file and self._files:
                self._patch.show(
                    with_remarks(self._lines, self._file.path, remarks), from_top=False
                )
        if stamp != self._loaded_for:
            self._loaded_for = stamp
            if not self._loading:
                self._loading = True
                self._soon(self._catch_up, "files")

    def on_mount(self) -> None:
        self._remark("Reading the change…")
        for name in ("scroll_y", "virtual_size"):
            self.watch(self._patch, name, self._colour_more, init=False)

    def on_tab_index_resized(self) -> None:
        self._list_files()

    def on_hide(self) -> None:
        self._loaded_for = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("comment", "hunk", "seen", "side_by_side"):
            return bool(self._files)
        return action not in ("step", "find") or len(self._files) > 1

    @property
    def has_selection(self) -> bool:
        return bool(self._patch.selected_lines)

    def selected_code(self) -> excerpts.Excerpt | None:
        return self._patch.excerpt(self._file.path) if self._file else None

    async def changes_shown(self) -> excerpts.Excerpt:
        if not self.diff:
            raise UserError("Nothing has changed here yet.")
        return await excerpts.of_diff(self.diff, "The changes on a branch that is not merged yet")

    def code_used(self) -> None:
        self._patch.action_unselect()

    def action_step(self, by: int) -> None:
        self._go_to(min(max(self._at + by, 0), len(self._files) - 1))

    def action_hunk(self, by: int) -> None:
        """After a file's last hunk comes the next file."""
        is_shown = self._file == self._files[self._at]
        if is_shown and not self._patch.go_to_hunk(by) and 0 <= self._at + by < len(self._files):
            self._go_to(self._at + by)

    def action_side_by_side(self) -> None:
        self._patch.toggle_split()

    @flow
    async def action_seen(self) -> None:
        """Marking a file goes on to the next one that is not seen."""
        if not (self.diff and (file := self._file) and file == self._files[self._at]):
            return
        await attempt(self._seen.toggle(self.diff.repository.root, file))
        self._list_files()
        files = self._files
        others = (*range(self._at + 1, len(files)), *range(min(self._at, len(files))))
        following = next((at for at in others if files[at] not in self._seen), None)
        if file in self._seen and following is not None:
            self._go_to(following)

    @flow
    async def action_find(self) -> None:
        choices = [
            PickerItem(file.path, plain_path(file.path), file.status) for file in self._files
        ]
        path = await choose(self, "Changed files", choices)
        if path in (paths := [file.path for file in self._files]):
            self._go_to(paths.index(path))

    @flow
    async def action_comment(self) -> None:
        file, line = self._file, self._patch.line
        if file and line:
            title = f"Comment on {plain_path(file.path)}:{line.number}"
            if text := await ask_text(self, title, placeholder="What should change here?"):
                await self.send(comment(file.path, line, text))

    def on_option_list_option_selected(self, event: TabIndex.OptionSelected) -> None:
        self._go_to((self._listed_from or 0) + event.option_index)

    @property
    def _files(self) -> list[FileDiff]:
        return self.diff.files if self.diff else []

    async def _catch_up(self) -> None:
        """Loads until up to date. No load is cancelled, so constant edits cannot starve it."""
        stamp = None
        while self._loaded_for not in (stamp, None):
            stamp = self._loaded_for
            await self._load()
        self._loading = False

    async def _load(self) -> None:
        try:
            diff, remark = await self.load(), self.NOTHING
        except UserError as error:
            diff, remark = None, str(error)
        if diff and diff == self.diff and diff.files:
            return
        if diff:
            await self._seen.load(diff.repository.root)
        self.diff, self._listed_from = diff, None
        paths = [file.path for file in self._files]
        self._index.display = bool(paths)
        self.refresh_bindings()
        if paths:
            self._go_to(
                paths.index(self._file.path) if self._file and self._file.path in paths else 0
            )
        else:
            self._remark(remark)

    def _go_to(self, at: int) -> None:
        """Selects a file. The list holds one batch, as laying out thousands would be slow."""
        assert self.diff
        self._at, first = at, at - at % FILES_LISTED
        if first != self._listed_from:
            self._listed_from = first
            self._list_files()
        self._index.highlighted = at - first
        self._soon(partial(self._read, self.diff, at), "patch")

    def _soon(self, work: Callable[[], Awaitable[None]], group: str) -> None:
        """Starts `work` after a short delay, so that a held key does not run git each time."""
        self.workers.cancel_group(self, group)
        if earlier := self._timers_by_group.get(group):
            earlier.stop()
        start = partial(self._start, work, group)
        self._timers_by_group[group] = self.set_timer(_SETTLE_SECONDS, start)

    def _start(self, work: Callable[[], Awaitable[None]], group: str) -> None:
        self.run_worker(work, group=group, exclusive=True)

    def _list_files(self) -> None:
        first = self._listed_from or 0
        width = self._index.size.width - 1
        files = self._files[first : first + FILES_LISTED]
        self._index.set_options(
            unwrapped(_row(it, width, self._remarks, it in self._seen, self.note(it)))
            for it in files
        )
        seen = f"{self._seen.count(self._files):,} of {len(self._files):,} seen"
        set_title(self._index, self.files_title, seen)
        self._index.highlighted = self._at - first if files else None

    def _remark(self, text: str) -> None:
        self._patch.show([DiffLine("@", line) for line in visible(text).split("\n")])

    async def _read(self, diff: Diff, at: int) -> None:
        try:
            await self._show_file(diff, at)
        except UserError as error:
            self._remark(str(error))

    async def _show_file(self, diff: Diff, at: int) -> None:
        file = diff.files[at]
        heading = f"{at + 1} of {len(diff.files):,}: {plain_path(file.path)} ({self.summary(file)})"
        patch = await diff.patch(file)
        lines = [
            DiffLine("@", visible(heading)),
            *await asyncio.to_thread(diff_lines.parse, patch.text),
        ]
        if patch.cut:
            lines.append(
                DiffLine("@", f"Cut at {PATCH_BYTES >> 20} MB. `git diff` shows the rest.")
            )
        self._colourings = []
        another = not self._file or self._file.path != file.path
        self._patch.show(with_remarks(lines, file.path, self._remarks), from_top=another)
        self._file, self._lines = file, lines
        if "submodule" not in file.kind:
            await self._colour(diff, file, lines)

    async def _colour(self, diff: Diff, file: FileDiff, lines: list[DiffLine]) -> None:
        for signs, old in (("+ ", False), ("-", True)):
            if side := [line for line in lines if line.sign in signs]:
                source = await diff.source(file, diff_lines.HIGHLIGHTED_BYTES, old=old)
                batches = diff_lines.highlight(side, source, file.path)
                self._colourings.append(_Colouring(signs, batches))
                self._colour_more()

    def _colour_more(self) -> None:
        """One worker at a time: if one were cancelled, its thread would still be in a batch."""
        if not self._is_colouring and self._behind():
            self._is_colouring = True
            self._start(self._colour_to_screen, "colours")

    async def _colour_to_screen(self) -> None:
        while colouring := self._behind():
            before = self._patch.colours_on_screen()
            colouring.reached = await asyncio.to_thread(next, colouring.batches, math.inf)
            if self._patch.colours_on_screen() != before:
                self._patch.refresh()
        self._is_colouring = False

    def _behind(self) -> _Colouring | None:
        lines = self._patch.lines_on_screen(_ROWS_COLOURED_AHEAD)
        for colouring in self._colourings:
            if any(it.sign in colouring.signs and it.number > colouring.reached for it in lines):
                return colouring
        return None


def _row(
    file: FileDiff, width: int, remarks: Sequence[Remark], seen: bool, note: Content
) -> Content:
    noted = sum(remark.about(file.path) is not None for remark in remarks)
    letter = Content.assemble(
        Mark.DONE.label() if seen else " ", (f" {file.status[0].upper()} ", _LETTERS[file.status])
    )
    counts = Content.assemble(
        (f"  +{file.added:,}" if file.added else "", "$success"),
        (f"  -{file.removed:,}" if file.removed else "", "$error"),
        (f"  » {noted}" if noted else "", "$accent"),
        note,
    )
    path, room = plain_path(file.path), max(10, width - len(letter) - len(counts))
    # The end of a path says the most.
    return Content.assemble(letter, path if len(path) <= room else f"…{path[1 - room :]}", counts)
