"""Which graphics protocol the attached terminal reports, and its cell size."""

import re
from typing import Literal

from sweepspace_tui.core.link import ClientTerminal

Protocol = Literal["kitty", "sixel"]

_KITTY_QUESTION = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
_KITTY_YES = "\x1b_Gi=31;OK"
_FEATURES = re.compile(r"\x1b\[\?\d+((?:;\d*)*)c")
_CELL = re.compile(r"\x1b\[6;(\d{1,5});(\d{1,5})t")
_SIXEL_LIMIT = re.compile(r"\x1b\[\?([12]);0;(\d{1,6})(?:;(\d{1,6}))?S")
_SIXEL_FEATURE = "4"
_LARGEST_CELL = 200

# Pixels in a cell, and the largest sixel picture.
SIZE_QUESTIONS = "\x1b[16t\x1b[?2;1;0S"


class Graphics:
    def __init__(self, link: ClientTerminal) -> None:
        self._link, client = link, link.environment
        self.multiplexed = "TMUX" in client or client.get("TERM", "").startswith(("tmux", "screen"))
        """tmux claims sixel whether or not the terminal that shows it has any."""
        self.colours = 256
        self.largest: tuple[int, int] | None = None
        self._kitty = self._sixel = False
        self._cell: tuple[int, int] | None = None

    @property
    def questions(self) -> str:
        # A multiplexer would take kitty's question for a new title.
        return f"{'' if self.multiplexed else _KITTY_QUESTION}\x1b[c\x1b[?1;1;0S{SIZE_QUESTIONS}"

    @property
    def protocol(self) -> Protocol | None:
        return "kitty" if self._kitty else "sixel" if self._sixel else None

    @property
    def cell(self) -> tuple[int, int] | None:
        """A cell's width and height in pixels."""
        (columns, rows), (width, height) = self._link.size, self._link.pixels
        cell = self._cell or (width // columns, height // rows)
        return cell if all(0 < side <= _LARGEST_CELL for side in cell) else None

    def take_reply(self, reply: str) -> None:
        if reply == _KITTY_YES:
            self._kitty = True
        elif features := _FEATURES.fullmatch(reply):
            self._sixel = _SIXEL_FEATURE in features[1].split(";")
        elif (cell := _CELL.fullmatch(reply)) and int(cell[1]):
            self._cell = int(cell[2]), int(cell[1])
        elif (limit := _SIXEL_LIMIT.fullmatch(reply)) and int(limit[2]) > 1:
            if limit[1] == "1":
                self.colours = int(limit[2])
            elif int(limit[3] or 0):
                self.largest = int(limit[2]), int(limit[3])
