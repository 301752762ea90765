"""Modal dialogs. The functions that wait for an answer are called inside a `@flow`."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from textual.app import ComposeResult, RenderResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.dom import DOMNode
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.ui.kit.commands import BoundCommand, Command, HasCommands, available_commands
from sweepspace_tui.ui.kit.hints import Hints
from sweepspace_tui.ui.kit.text import OptionalText
from sweepspace_tui.ui.kit.veil import Veil
from sweepspace_tui.ui.kit.work import flow

T = TypeVar("T")


class Dialog(HasCommands, ModalScreen[T | None]):
    """A titled box (`#box`) with `body()` above its hints. Esc gives None.

    Its `KEYS` are its buttons. Give the part of the body that scrolls the class `grows`.
    """

    KEYS = [Command("escape", "Cancel", "cancel", "Cancel")]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $veil; }
    Dialog > #box {
        width: 72; max-width: 96%; height: auto; max-height: 92%; padding: 1 2 0 2;
        background: $surface; border: heavy $primary;
        border-title-color: $primary; border-title-style: bold reverse;
    }
    Dialog > #box > Hints { dock: bottom; padding-top: 1; }
    Dialog #problem { color: $error; display: none; }
    Dialog .grows { height: auto; max-height: 55vh; }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title

    @functools.cached_property
    def problem(self) -> OptionalText:
        """Says why the input was refused. A dialog that has one yields it from `body`."""
        return OptionalText(id="problem")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = Content(one_line(self._title))
            yield from self.body()
            yield Hints()

    def render(self) -> RenderResult:  # type: ignore[override]
        behind = super().render()
        return Veil(behind) if isinstance(behind, BackgroundScreen) else behind

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._show_hints())
        self._show_hints()

    def hints(self) -> Sequence[BoundCommand]:
        return available_commands(self)

    def answer(self, value: T | None) -> None:
        """Closes with `value`. Unlike `dismiss`, this is safe when a key is held down."""
        if self.is_active:
            self.dismiss(value)

    def action_cancel(self) -> None:
        self.answer(None)

    def _show_hints(self) -> None:
        self.query_one("#box > Hints", Hints).show(self.hints())


class TextDialog(Dialog[T]):
    """Shows text that scrolls. The action `choose` answers with its argument."""

    def __init__(self, title: str, text: Content | str) -> None:
        super().__init__(title)
        self._text = Content(visible(text)) if isinstance(text, str) else text

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._text), classes="grows")

    def action_choose(self, value: T) -> None:
        self.answer(value)


class YesOrNo(TextDialog[bool]):
    """Only `y` says yes, so that Enter pressed by habit cannot."""

    KEYS = [Command("y", "Yes", "choose(True)"), Command("n", "No", "choose(False)")]

    def __init__(self, title: str, text: str, yes: str, no: str = "") -> None:
        """`yes` and `no` are the hints of the two answers."""
        super().__init__(title, text)
        self._answers = yes, no

    def hints(self) -> Sequence[BoundCommand]:
        answers = zip(self.KEYS, self._answers, strict=True)
        own = [BoundCommand(self, replace(key, hint=hint)) for key, hint in answers]
        return [*own, *super().hints()]


class _AskText(Dialog[str]):
    KEYS = [Command("enter", "OK", "accept", "OK", priority=True)]

    def __init__(self, title: str, value: str, placeholder: str) -> None:
        super().__init__(title)
        self.input = Input(value, placeholder=placeholder, compact=True)

    def body(self) -> ComposeResult:
        yield self.input

    def action_accept(self) -> None:
        self.answer(self.input.value.strip())


class AskUntilTaken(_AskText):
    DEFAULT_CSS = "AskUntilTaken #problem { margin-top: 1; }"

    def __init__(
        self, title: str, value: str, placeholder: str, take: Callable[[str], Awaitable[None]]
    ) -> None:
        super().__init__(title, value, placeholder)
        self._take, self._taking = take, False

    def body(self) -> ComposeResult:
        yield from (self.input, self.problem)

    @flow
    async def action_accept(self) -> None:
        if self._taking:
            return
        typed, self._taking = self.input.value.strip(), True
        try:
            await self._take(typed)
        except UserError as error:
            self.problem.show(f"✗ {error}")
        else:
            self.answer(typed)
        finally:
            self._taking = False


async def show(node: DOMNode, dialog: Dialog[T]) -> T | None:
    return await node.app.push_screen_wait(dialog)


async def confirm(node: DOMNode, title: str, text: str, yes: str = "Yes") -> bool:
    return bool(await show(node, YesOrNo(title, text, yes)))


async def confirm_discard(node: DOMNode) -> bool:
    return await confirm(node, "Discard your edits?", "They are not saved.", "Discard")


async def ask_text(node: DOMNode, title: str, value: str = "", placeholder: str = "") -> str | None:
    return await show(node, _AskText(title, value, placeholder))


async def ask_until_taken(
    node: DOMNode, title: str, value: str, placeholder: str, take: Callable[[str], Awaitable[None]]
) -> str | None:
    """A `UserError` from `take` shows below what was typed, which stays to be mended."""
    return await show(node, AskUntilTaken(title, value, placeholder, take))
