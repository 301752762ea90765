"""What the sidebar lists, in which order, and how each entry reads."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content

from sweepspace_tui.core.summary import Summary, SummaryRow, Waiting, age, spending
from sweepspace_tui.ui.kit.states import Mark, mark_of
from sweepspace_tui.ui.kit.text import MUTED

_PROBLEM_LINES = 8
_INDENT = 4
"""With the cell that a scrollbar may take."""


class Entry(NamedTuple):
    """A project's heading, or one of its rows."""

    summary: Summary
    row: SummaryRow | None = None

    @property
    def identity(self) -> object:
        return self.summary.place, self.row and (self.row.kind, self.row.id)

    @property
    def target(self) -> Waiting | None:
        return Waiting(self.row.id, about=self.row.kind) if self.row else None


def entries(summaries: Iterable[Summary]) -> list[Entry]:
    """Those that need the user come first. The rest keep their places as their states change."""
    listed = []
    for summary in sorted(summaries, key=_project_order):
        rows = [row for row in summary.rows if row.state != "merged"]
        listed += [Entry(summary), *sorted((Entry(summary, row) for row in rows), key=_row_order)]
    return listed


def _row_order(entry: Entry) -> tuple[object, ...]:
    assert entry.row
    waits = entry.row.waits
    return not waits, waits and _mark(entry).urgency, entry.row.state == "todo"


def _project_order(summary: Summary) -> tuple[object, ...]:
    urgency = min((item.urgency for item in summary.waiting), default=float("inf"))
    is_recent = bool(summary.project) and not summary.running
    return urgency, is_recent, -summary.updated if is_recent else 0, summary.name, summary.project


def remarks(entry: Entry, width: int) -> list[str]:
    """The lines below an entry's first."""
    summary, row = entry
    if row:
        facts = " · ".join(filter(None, (spending(row), row.branch)))
        return list(filter(None, (facts, row.message)))
    if summary.problem and not summary.project:
        return textwrap.wrap(summary.problem, max(width - _INDENT, 1))[:_PROBLEM_LINES]
    return []


def first_line(entry: Entry, width: int, now: float, is_here: bool) -> Content:
    summary, row = entry
    if row:
        left = Content.assemble(" ", _mark(entry).label(), " ", row.name)
        right = Content.assemble(
            (row.shown_state, _mark(entry).style), (f" {age(now - row.since)}", MUTED)
        )
    else:
        style = "bold $primary" if is_here else "bold" if summary.running else MUTED
        left = Content.styled(f"{'▸ ' * is_here}{summary.name}", style)
        right = Content(" ").join(_badges(summary))
    left = left.truncate(max(width - right.cell_length - 1, 1), ellipsis=True)
    return left + " " * (width - left.cell_length - right.cell_length) + right


def strip_line(entry: Entry, is_here: bool) -> Content:
    if entry.row:
        return Content(" ") + _mark(entry).label()
    summary = entry.summary
    letters = Content.styled(
        summary.name.rpartition(":")[2], "bold $primary" if is_here else "bold"
    )
    mark = Mark.WARNING if summary.problem else Mark.NEEDS_YOU if summary.waiting else None
    return letters.truncate(2, pad=True) + mark.label() if mark else letters.truncate(3)


def _badges(summary: Summary) -> Iterable[Content]:
    if summary.problem:
        yield Mark.WARNING.label("stale" if summary.project else "offline")
    elif not summary.running:
        yield Content.styled("not running", MUTED)
    if summary.waiting:
        yield Mark.NEEDS_YOU.label(str(len(summary.waiting)))


def _mark(entry: Entry) -> Mark:
    assert entry.row
    if entry.summary.problem:
        return Mark.WARNING
    mark = mark_of(entry.row.shown_state, entry.row.kind)
    if entry.row.waits and mark not in (Mark.FAILED, Mark.DONE):
        return Mark.DONE if mark is Mark.IDLE else Mark.NEEDS_YOU
    return mark
