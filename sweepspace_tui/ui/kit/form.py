"""A dialog that saves its fields, and asks before it discards edits."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Checkbox, Static, TextArea

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog, confirm_discard
from sweepspace_tui.ui.kit.work import flow


class Form(Dialog[str]):
    """Answers with the name of what it saved. A failure to save shows in `problem`."""

    KEYS = [Command("ctrl+s", "Save", "save", "Save", priority=True)]
    DEFAULT_CSS = """
    Form > #box { width: 90; }
    Form .field { height: auto; margin-bottom: 1; }
    Form .field > Static.caption { width: 13; color: $text-muted; }
    Form .field > Vertical { height: auto; }
    Form .field TextCheckbox { background: transparent; }
    """

    first: Any = None
    """Set it to `typed` once the fields are made."""

    @property
    def typed(self) -> Any:
        raise NotImplementedError

    @property
    def edited(self) -> bool:
        return bool(self.typed != self.first)

    def on_input_submitted(self) -> None:
        self.focus_next()

    async def store(self) -> str:
        raise NotImplementedError

    @flow
    async def action_save(self) -> None:
        try:
            self.answer(await self.store())
        except UserError as error:
            text = str(error)
            if isinstance(error, FileProblem):
                text = f"Line {error.line}: {error.cause}" if error.line else text
            self.problem.show(text)

    @flow
    async def action_cancel(self) -> None:
        if not self.edited or await confirm_discard(self):
            self.answer(None)


class TextForm(Form):
    """A form with one box of text. Unless `store` is overridden, it answers with that text."""

    DEFAULT_CSS = "TextForm TextArea { height: 60vh; }"

    def __init__(self, title: str, text: str, *, numbered: bool = True) -> None:
        super().__init__(title)
        self.area = TextArea(
            text, compact=True, show_line_numbers=numbered, highlight_cursor_line=numbered
        )
        self.first = self.typed

    def body(self) -> ComposeResult:
        yield from (self.area, self.problem)

    @property
    def typed(self) -> str:
        return self.area.text

    async def store(self) -> str:
        return self.typed


def field(caption: str, *widgets: Widget) -> Horizontal:
    """The widgets stand one below the other, beside the caption."""
    return Horizontal(Static(caption, classes="caption"), Vertical(*widgets), classes="field")


class TextCheckbox(Checkbox):
    """Drawn as `[x]`, since Textual's own tells on from off by colour alone."""

    def render(self) -> Content:
        style = "reverse" if self.has_focus else ""
        return Content.styled(f"[{'x' if self.value else ' '}] {self.label.plain}", style)
