"""The notes of a bot, or of the crew."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList, Static

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.plugins.memory.memory import Memory
from sweepspace_tui.plugins.memory.notes import HEADING, MOST_CHARACTERS
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, ask_until_taken, confirm
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.kit.work import attempt, flow

_EMPTY = "No notes yet. What is noted here is known in every later conversation in this project."


class NotesDialog(Dialog[None]):
    KEYS = [
        Command("n", "Add a note", "new", "New"),
        Command("e", "Edit the notes as text", "edit", "Edit"),
        Command("x delete", "Forget the note", "forget", "Forget"),
        Command("X", "Forget all the notes", "forget_all", "Forget all"),
        Command("escape", "Close", "cancel", "Close"),
    ]
    DEFAULT_CSS = """
    NotesDialog > #box { width: 100; }
    NotesDialog OptionList.grows { max-height: 48vh; margin-bottom: 1; }
    """

    def __init__(self, memory: Memory, owner: str, title: str) -> None:
        super().__init__(f"{title}'s notes")
        self._memory, self._owner = memory, owner
        self._list, self._about = OptionList(compact=True, classes="grows"), Static()
        self._notes: list[str] = []

    def body(self) -> ComposeResult:
        yield from (self._list, self._about, self.problem)

    def on_mount(self) -> None:
        self.call_next(self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._notes) or not action.startswith("forget")

    @flow
    async def action_new(self) -> None:
        async def take(text: str) -> None:
            await attempt(self._memory.add(self._owner, text))

        await ask_until_taken(self, "A new note", "", "One or two sentences", take)
        await self._show()

    @flow
    async def action_edit(self) -> None:
        await edit_file(self, self._memory.path(self._owner), HEADING)
        await self._show()

    @flow
    async def action_forget(self) -> None:
        note = self._notes[self._list.highlighted or 0]
        if await confirm(self, "Forget this note?", note, "Forget"):
            await attempt(self._memory.forget(self._owner, [note]))
            await self._show()

    @flow
    async def action_forget_all(self) -> None:
        if await confirm(self, "Forget all the notes?", "This deletes their file.", "Forget all"):
            await attempt(self._memory.delete(self._owner))
            await self._show()

    async def _show(self) -> None:
        try:
            file = await self._memory.read(self._owner)
        except UserError as problem:
            self._notes, about = [], ""
            self.problem.show(str(problem))
        else:
            size = f"{file.size:,} of {MOST_CHARACTERS:,} characters"
            self._notes = file.notes
            about = f"{size if self._notes else _EMPTY}\n{short_path(file.path)}"
            self.problem.show()
        chosen = min(self._list.highlighted or 0, len(self._notes) - 1)
        self._list.set_options(Content(f"• {one_line(note)}") for note in self._notes)
        self._list.display = bool(self._notes)
        if self._notes:
            self._list.highlighted = chosen
            self._list.focus()
        self._about.update(plain(about, MUTED))
        self.refresh_bindings()
