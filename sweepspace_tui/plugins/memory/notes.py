"""A Markdown file of notes, changed without disturbing what the user wrote in it. It blocks."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import UserError, file_access
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.store.user_files import read_text, write_atomically

MOST_CHARACTERS = 8000
"""Of all the notes together."""
HEADING = "# Notes\n\n"

_BOM = "\ufeff"
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,4}[.)])(?:\s+|$)")
_NO_NOTE = re.compile(r"\s*(?:#{1,6}\s.*|[-=*_\s]*|```\w*\s*)")


@dataclass
class _Note:
    text: str
    lines: list[int]


class NotesFile:
    """Each list item is a note, with the indented lines below it. So is any other line of text."""

    def __init__(self, path: Path) -> None:
        """Raises `FileProblem` if the file is there and cannot be read."""
        self.path = path
        self._lines = (read_text(path) if path.exists() else HEADING).split("\n")
        self._notes: list[_Note] = []
        for number, line in enumerate(self._lines):
            if _NO_NOTE.fullmatch(line):
                continue
            item = _ITEM.match(line)
            text = " ".join(line[item.end() if item else 0 :].split())
            last = self._notes[-1] if self._notes else None
            if last and not item and line[0].isspace() and last.lines[-1] == number - 1:
                last.text += f" {text}"
                last.lines.append(number)
            elif text:
                self._notes.append(_Note(text, [number]))

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self._notes]

    @property
    def size(self) -> int:
        return sum(map(len, self.notes))

    @property
    def within_size(self) -> list[str]:
        """The first notes, as far as they fit. Only an edit by hand can make more."""
        kept, size = [], 0
        for note in self.notes:
            if (size := size + len(note)) > MOST_CHARACTERS:
                break
            kept.append(note)
        return kept

    def write(self, add: str = "", drop: Collection[str] = ()) -> None:
        """Raises `UserError`, with nothing written, if there is no room for the new note."""
        kept = [note for note in self.notes if note not in drop]
        add = "" if add in kept else add
        if add and sum(map(len, kept)) + len(add) > MOST_CHARACTERS:
            raise UserError(
                f"The notes are full: they can have {MOST_CHARACTERS:,} characters. "
                "Forget one that is out of date first."
            )
        gone = {number for note in self._notes if note.text in drop for number in note.lines}
        text = "\n".join(line for number, line in enumerate(self._lines) if number not in gone)
        if add:
            text = re.sub(r"(?<=[^\n])\Z", "\n", text) + f"- {add}\n"
        with file_access(self.path, "saved"):
            before = read_small_or_empty(self.path)
            text = text.replace("\n", "\r\n") if b"\r\n" in before else text
            text = _BOM * before.startswith(_BOM.encode()) + text
            write_atomically(self.path, text.encode(errors="replace"))
