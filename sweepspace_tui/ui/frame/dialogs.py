"""The main screen's own dialogs: quitting, every key that works here, and past notices."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from textual.containers import VerticalScroll
from textual.content import Content

from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.summary import Waiting
from sweepspace_tui.core.text import visible
from sweepspace_tui.ui.keys.spelling import key_label
from sweepspace_tui.ui.kit.base_app import NOTICE_MARKS
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import TextDialog

_COLOURS = {"information": "", "warning": "$warning", "error": "$error"}


@dataclass(frozen=True)
class ExitRequest:
    stop: bool = False
    open_folder: str = ""
    machine: str | None = None
    target: Waiting | None = None
    """What to show in that folder's project."""


class Quit(TextDialog[Literal["leave", "stop"]]):
    KEYS = [
        Command("enter l", "Leave it running", "choose('leave')", "Leave it running"),
        Command("s", "Stop everything", "choose('stop')", "Stop everything"),
    ]

    def __init__(self, running: Sequence[str]) -> None:
        text = (
            f"Still open: {', '.join(running)}.\n\n"
            "Leave it running, and `sweepspace` brings you back to it. Stopping ends the "
            "programs in the panes and pauses the crew and the bots. Their work is kept."
        )
        super().__init__("Quit", text)


class Help(TextDialog[None]):
    KEYS = [
        Command("pagedown space", "Next page", "page", "More", priority=True),
        Command("escape q ?", "Close", "cancel", "Close", name="close"),
    ]
    DEFAULT_CSS = """
    Help .grows { max-height: 68vh; }
    """

    def __init__(self, prefix: str, groups: Mapping[str, Sequence[Command]]) -> None:
        lines = [
            Content.assemble(
                "In a pane every key belongs to the program. Press ",
                (prefix, "bold $primary"),
                " first, then a key below. Everywhere else, just press the key. "
                "Settings › Keys changes them.",
            )
        ]
        for title, commands in groups.items():
            lines += [Content(), Content.styled(title, "bold")]
            for command in commands:
                if keys := " ".join(map(key_label, command.keys.split())):
                    lines.append(Content.assemble((f"  {keys:<14} ", "$primary"), command.title))
        super().__init__("Keys", Content("\n").join(lines))

    def action_page(self) -> None:
        self.query_one(VerticalScroll).scroll_page_down()


class Notices(TextDialog[None]):
    KEYS = [Command("escape q ~", "Close", "cancel", "Close", name="close")]

    def __init__(self, shown: Sequence[tuple[float, Notice]]) -> None:
        rows = (
            Content.assemble(
                (time.strftime("%H:%M  ", time.localtime(at)), "$text-muted"),
                (NOTICE_MARKS[notice.severity], _COLOURS[notice.severity]),
                visible(notice.text),
            )
            for at, notice in reversed(shown)
        )
        super().__init__("Notices", Content("\n\n").join(rows))
