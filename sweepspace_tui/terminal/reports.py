"""What a program says about itself in its output: status, title, folder, calls for attention."""

import base64
import binascii
from dataclasses import dataclass, field
from typing import Literal

from sweepspace_tui.core.text import one_line

Activity = Literal["working", "waiting", "idle"]

_LONGEST = 200
_MOST_RECORDS = 64
# A stop on an error, such as a spent quota, needs the user as much as a question does.
_ACTIVITIES: dict[str, Activity] = {
    "working": "working",
    "blocked": "waiting",
    "error": "waiting",
    "done": "idle",
    "idle": "idle",
}


@dataclass
class ProgramReports:
    title: str = ""
    message: str = ""
    """The words that came with the last status or notification."""
    rang: bool = False
    """A bell or a notification since the user last typed."""
    _records: dict[str, str] = field(default_factory=dict)

    @property
    def status(self) -> Activity | None:
        """The state from OSC 7501. A part, such as a sub-agent, counts only while it is blocked."""
        if "blocked" in self._records.values():
            return "waiting"
        return _ACTIVITIES.get(self._records.get("", ""))

    @property
    def failed(self) -> bool:
        """It waits because of an error, and not at a question."""
        return self._records == {"": "error"}

    def take_title(self, text: str) -> None:
        self.title = one_line(text[:_LONGEST])

    def take_notification(self, text: str) -> None:
        self.rang, self.message = True, one_line(text[:_LONGEST])

    def take_status(self, text: str) -> None:
        fields = dict(pair.partition("=")[::2] for pair in text.split(":"))
        state, part = fields.get("state"), fields.get("id", "")
        if state == "clear":
            self._records = {
                name: kept
                for name, kept in self._records.items()
                if part and not f"{name}/".startswith(f"{part}/")
            }
        elif state in _ACTIVITIES:
            self._records.pop(part, None)
            if not part or (state == "blocked" and len(self._records) < _MOST_RECORDS):
                self._records[part] = state
                self.message = one_line(decoded(fields.get("msg", ""))[:_LONGEST])

    def forget_status(self) -> None:
        self._records = {}


def decoded(text: str) -> str:
    try:
        return base64.b64decode(text.encode() + b"==").decode(errors="replace")
    except binascii.Error:
        return ""
