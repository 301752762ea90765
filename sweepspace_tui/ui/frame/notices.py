"""A dialog that lists past notices, newest first."""

import time
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.kit.base_app import NOTICE_MARKS
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import Dialog

_COLOURS = {"information": "", "warning": "$warning", "error": "$error"}


class Notices(Dialog[None]):
    KEYS = [Command("escape q ~", "Close", "cancel", "Close", name="close")]

    def __init__(self, shown: Sequence[tuple[float, Notice]]) -> None:
        super().__init__("Notices")
        self._shown = list(shown)

    def body(self) -> ComposeResult:
        rows = (
            Content.assemble(
                (time.strftime("%H:%M  ", time.localtime(at)), "$text-muted"),
                (NOTICE_MARKS[notice.severity], _COLOURS[notice.severity]),
                visible(notice.text),
            )
            for at, notice in reversed(self._shown)
        )
        yield VerticalScroll(Static(Content("\n\n").join(rows)), classes="grows")
