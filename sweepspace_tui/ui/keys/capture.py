"""Asks for a key by having it pressed."""

from collections.abc import Callable, Sequence

from textual import events
from textual.app import ComposeResult
from textual.keys import key_to_character
from textual.widgets import Static

from sweepspace_tui.core.text import one_line
from sweepspace_tui.ui.keys.spelling import spelt
from sweepspace_tui.ui.kit.commands import BoundCommand, Command
from sweepspace_tui.ui.kit.dialog import Dialog


class KeyCapture(Dialog[str]):
    DEFAULT_CSS = "KeyCapture #problem { display: block; }"

    def __init__(self, title: str, objection: Callable[[str], str]) -> None:
        """`objection` returns why a key cannot be used. The dialog stays open until one can."""
        super().__init__(title)
        self._objection = objection

    def body(self) -> ComposeResult:
        yield Static("Press the new key. If nothing happens, try another.")
        yield self.problem

    def hints(self) -> Sequence[BoundCommand]:
        # Not the key of `dialog.cancel`, which may be the very one to be pressed.
        return [BoundCommand(self, Command("escape", "Cancel", "cancel()", "Cancel"))]

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return True

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            return
        event.stop()
        *held, last = event.key.split("+")
        sign = event.character if event.is_printable and not held else key_to_character(last)
        if not (sign and sign.isprintable() and sign.strip()):
            sign = last
        try:
            key = spelt("+".join([*held, sign]))
            why = self._objection(key)
        except ValueError as error:
            why = str(error)
        if why:
            self.problem.show(one_line(f"✗ {why}"))
        else:
            self.answer(key)
