"""Passes the user's keys and mouse to a bot's screen. They never go through Textual."""

from collections.abc import Callable
from typing import Literal

from sweepspace_tui.core.screens import Input, Pointed, Pressed, Scrolled, Typed
from sweepspace_tui.terminal.keys import ALT, CTRL, SHIFT, SUPER, Key, Mouse
from sweepspace_tui.ui.console.tokens import Paste, Text
from sweepspace_tui.ui.its_screen.picture import ScreenPicture

_HELD = {"Control": CTRL | SUPER, "Alt": ALT, "Shift": SHIFT}
_ARROWS = ("left", "right", "up", "down")
_BUTTONS: tuple[Literal["left", "middle", "right"], ...] = ("left", "middle", "right", "left")
_ACTIONS: dict[str, Literal["move", "down", "up"]] = {
    "move": "move",
    "press": "down",
    "release": "up",
}
_NOTCHES = {64: -1, 65: 1}


class ScreenInput:
    def __init__(
        self,
        picture: ScreenPicture,
        has_keyboard: Callable[[], bool],
        send: Callable[[Input], None],
    ) -> None:
        self._picture, self._has_keyboard, self._send = picture, has_keyboard, send
        self._dragging = False

    @property
    def in_front(self) -> bool:
        return self._has_keyboard()

    @property
    def takes_keys(self) -> bool:
        return self._has_keyboard()

    def take(self, typed: Key | Text | Paste) -> None:
        for event in inputs_of(typed):
            self._send(event)

    def take_mouse(self, mouse: Mouse) -> bool:
        picture = self._picture
        if not (self.in_front and picture.place and picture.area):
            self._dragging = False
            return False
        area = picture.area.translate(picture.place.offset)
        over = area.contains(mouse.x, mouse.y) and picture.is_open_at(mouse.x, mouse.y)
        if not (self._dragging or (over and mouse.action != "release")):
            return False
        # The middle of the cell.
        x = min(max((mouse.x - area.x + 0.5) / area.width, 0), 1)
        y = min(max((mouse.y - area.y + 0.5) / area.height, 0), 1)
        if mouse.button in _NOTCHES:
            self._send(Scrolled(x, y, _NOTCHES[mouse.button]))
        elif mouse.button < len(_BUTTONS):
            self._dragging = self._dragging if mouse.action == "move" else mouse.action == "press"
            self._send(Pointed(_ACTIONS[mouse.action], x, y, _BUTTONS[mouse.button]))
        return True


def inputs_of(typed: Key | Text | Paste) -> list[Input]:
    if isinstance(typed, Paste):
        return [Typed(typed.text.replace("\r\n", "\n").replace("\r", "\n"))]
    if isinstance(typed, Text) or typed.types:
        return [Typed(character) for character in typed.text]
    key = Key("backspace") if typed.chord == "ctrl+h" else typed
    if key.text:
        name = key.name
    else:
        name = "Arrow" * (key.name in _ARROWS) + key.name.title().replace("_", "")
    return [Pressed("+".join([*(held for held, bits in _HELD.items() if key.mods & bits), name]))]
