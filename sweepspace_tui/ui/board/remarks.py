"""Findings, flags and comments, set beside the lines of a diff that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.core.text import one_line
from sweepspace_tui.git.listing import plain_path
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from sweepspace_tui.work.crew.tasks import Task

_QUOTED_CHARACTERS = 200
_QUOTE = "\n  The line: "
_REMOVED = " (removed, and numbered as it was)"


@dataclass(frozen=True)
class Remark:
    who: str
    text: str
    """Starts with `path:line:` or `path:`, if it is about a file."""

    def about(self, path: str) -> tuple[int, str] | None:
        """Its line in `path`, or 0, and its text. Allows for a model's backticks and ranges."""
        place = (
            rf"[`*]*(?:\./)?{re.escape(plain_path(path))}[`*]*(?::(\d{{1,9}})(?:[-:]\d+)?)?[`*]*"
        )
        found = re.match(rf"{place}(?::| -|$) *", self.text)
        if not found:
            return None
        return int(found[1] or 0), one_line(self.text[found.end() :].partition(_QUOTE)[0])


def remarks_on(task: Task) -> list[Remark]:
    """The remarks on the current change. Earlier ones name lines that have since moved."""
    review = task.steps[-1].review if task.steps else None
    flags = task.flags if task.built else ()
    return [
        *(Remark("Flagged", flag) for flag in flags),
        *(Remark("Warden", finding) for finding in (review.findings if review else ())),
        *(Remark("You", whisper.text) for whisper in task.waiting_whispers),
    ]


def comment(path: str, line: DiffLine, text: str) -> str:
    """A comment for the agent. It quotes the line, whose number may have changed by then."""
    removed = _REMOVED if line.sign == "-" else ""
    quoted = line.text.strip()[:_QUOTED_CHARACTERS]
    return f"{plain_path(path)}:{line.number}: {text}{_QUOTE}`{quoted}`{removed}"


def with_remarks(lines: Sequence[DiffLine], path: str, remarks: Sequence[Remark]) -> list[DiffLine]:
    """Inserts each remark below its line, or below the heading if the patch lacks that line."""
    where = {line.number: at for at, line in enumerate(lines) if line.sign == "-"}
    old = dict(where)
    where |= {line.number: at for at, line in enumerate(lines) if line.sign in "+ "}
    below: dict[int, list[DiffLine]] = {}
    for remark in remarks:
        if found := remark.about(path):
            number, text = found
            at = (old if remark.text.endswith(_REMOVED) else where).get(number, 0)
            who = f"{remark.who}, line {number}" if number and not at else remark.who
            below.setdefault(at, []).append(DiffLine("»", f"{who}: {text}"))
    return [each for at, line in enumerate(lines) for each in (line, *below.get(at, ()))]
