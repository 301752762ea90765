"""Translates key names from the DOM's to X's."""

import re

from sweepspace_tui.core.errors import UserError

_MODIFIERS = {
    "control": "ctrl", "ctrl": "ctrl", "controlormeta": "ctrl", "shift": "shift", "alt": "alt",
    "meta": "super", "super": "super", "cmd": "ctrl",
}  # fmt: skip
_NAMED = {
    "enter": "Return", "return": "Return", "escape": "Escape", "esc": "Escape", "tab": "Tab",
    "backspace": "BackSpace", "delete": "Delete", "insert": "Insert", "space": "space",
    "home": "Home", "end": "End", "pageup": "Prior", "pagedown": "Next",
    **{
        name: way
        for way in ("Left", "Right", "Up", "Down")
        for name in (way.lower(), f"arrow{way.lower()}")
    },
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}  # fmt: skip


def x_chord(chord: str) -> str:
    """X's name for a chord, built from known names so that no input reaches xdotool's script."""
    *held, key = re.split(r"\+(?=.)", chord)
    modifiers = [_MODIFIERS.get(name.lower(), "") for name in held]
    if len(key) == 1:
        # `Control+A` means the key, and not a capital.
        name = f"U{ord(key.lower()[0] if held else key):04X}"
    else:
        name = _NAMED.get(key.lower().replace("_", ""), "")
    if not (name and all(modifiers)):
        raise UserError(
            "That is no key. Give one character or a name such as Enter, Tab, Escape, ArrowDown or "
            "F5, after any of Control+, Shift+ and Alt+."
        )
    return "+".join([*modifiers, name])
