"""The items of a transcript, and the text of a tool call, folded or open."""

import os
import re
from dataclasses import dataclass

from textual.content import Content

from sweepspace_tui.core.text import one_line
from sweepspace_tui.sessions.headless.transcript import EntryState, TranscriptEntry, shortened
from sweepspace_tui.ui.kit import diff_lines
from sweepspace_tui.ui.kit.diff_lines import DiffLine
from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.kit.states import Mark
from sweepspace_tui.ui.kit.text import MUTED, plain

_STATES = {
    EntryState.OPEN: (Mark.WORKING.symbol, Mark.WORKING.style, ""),
    EntryState.DONE: ("✓", MUTED, ""),
    EntryState.FAILED: ("✗", "$error", "failed"),
    EntryState.REFUSED: ("✗", "$accent", "refused"),
    EntryState.CUT: ("‖", "$accent", "cut short, so its outcome is unknown"),
}
_OWN_TOOL = re.compile(r"^(mcp__sweep__|sweep_)")
_EDITS = ("write", "edit", "patch", "apply_patch")
_LONGEST_LINE = 300


@dataclass(frozen=True)
class ToolCallItem:
    run_id: int
    entry: TranscriptEntry
    folder: str = ""
    """Paths under it are shown relative to it."""

    @property
    def key(self) -> tuple[int, int]:
        return self.run_id, self.entry.number


class Reply(Prose):
    """What a model answered."""


Item = Content | Prose | ToolCallItem


def tool_name(tool: str) -> str:
    return _OWN_TOOL.sub("", tool)


def call_text(call: ToolCallItem, width: int, opened: bool, chosen: bool) -> Content:
    """Folded, it is one line, and a second with the cause if the call did not work."""
    entry = call.entry
    text = entry.text.replace(call.folder + os.sep, "") if call.folder else entry.text
    mark, colour, failure = _STATES[entry.state]
    lead = Content.assemble(
        ("▾" if opened else "▸", "reverse" if chosen else MUTED),
        " ",
        (f"{mark} ", colour),
        (f"{one_line(tool_name(entry.tool))} ", "$secondary"),
    )
    diff = _diff(entry)
    if opened:
        detail = [_diff_row(line, width) for line in diff_lines.of_edit(diff) if diff]
        output = plain(entry.output.strip(), MUTED)
        lines = [lead + plain(shortened(text)), *(detail or [plain(entry.detail, MUTED)]), output]
        return Content("\n").join(line for line in lines if line.plain)
    counts = diff_lines.counts(diff) if diff else Content()
    line = lead + Content.styled(one_line(text[:_LONGEST_LINE]), MUTED)
    line = line.truncate(max(width - counts.cell_length, 1), ellipsis=True) + counts
    if not failure:
        return line
    why = Content.styled(f"    {failure}  {one_line(entry.output[:_LONGEST_LINE])}", colour)
    return Content("\n").join([line, why.truncate(width, ellipsis=True)])


def _diff(entry: TranscriptEntry) -> str:
    """Empty unless the call is an edit. A written file is all added lines."""
    tool = entry.tool.lower()
    text = entry.detail.replace("\r\n", "\n").removesuffix("\n") if tool in _EDITS else ""
    return "+" + text.replace("\n", "\n+") if text and tool == "write" else text


def _diff_row(line: DiffLine, width: int) -> Content:
    return "  " + line.on_background(line.styled_sign() + line.styled_text(), width - 2)
