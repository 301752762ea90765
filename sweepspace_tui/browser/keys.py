"""The keys that a bot may name."""

import re

MOVING_KEYS = re.compile(r"(Shift\+)?Tab|Escape")
SCROLLING_KEYS = re.compile(r"Page(Up|Down)|Home|End|Arrow\w+")
PASTING_KEYS = re.compile(r"(Control|Meta).*\+(Key)?v|Shift.*\+Insert|Paste", re.IGNORECASE)
_NAMED = (
    "Control Meta Shift Alt Enter Escape Tab Space Backspace Delete Insert Home End PageUp PageDown"
)
_KEY_NAMES = {
    **{name.lower(): name for name in _NAMED.split()},
    "ctrl": "Control",
    "cmd": "Meta",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    **{
        f"{arrow}{way}": f"Arrow{way.title()}"
        for way in ("up", "down", "left", "right")
        for arrow in ("", "arrow")
    },
}


def key_name(key: str) -> str:
    """Playwright's name for a key. Models write `ctrl+a`, `ENTER` and `Page_Down`."""
    return "+".join(
        _KEY_NAMES.get(re.sub("[_ ]", "", each.lower()), each[0].upper() + each[1:])
        if len(each) > 1
        else each
        for each in key.split("+")
    )
