"""Turns one turn of a bot into transcript items."""

import json

from textual.content import Content

from sweepspace_tui.core.text import one_line
from sweepspace_tui.plugins.team import POST
from sweepspace_tui.sessions.headless.transcript import EntryKind, EntryState, TranscriptEntry
from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.transcript.items import Item, ToolCallItem, tool_name
from sweepspace_tui.work.bots.records import YOU, Turn

_WHISPERS = {EntryState.OPEN: "queued", EntryState.CUT: "kept for its next turn"}


def items_of(turn: Turn, entries: list[TranscriptEntry]) -> list[Item]:
    sender = Content.styled(one_line(turn.sender), "bold $primary")
    items: list[Item] = [sender, Prose(turn.said)]
    if turn.sender == YOU:
        items = [Content.assemble(sender, "\n", plain(turn.said, "$primary"))]
    for entry in entries:
        if entry.kind is EntryKind.REPLY:
            items.append(Prose(entry.text))
        elif entry.kind is EntryKind.WHISPER:
            state = f"  {_WHISPERS.get(entry.state, 'mid-run')}\n"
            text = plain(entry.text, "$primary")
            items.append(Content.assemble((YOU, "bold $primary"), (state, MUTED), text))
        elif entry.kind is EntryKind.NOTE:
            items.append(plain(entry.text, "$accent"))
        elif entry.kind is EntryKind.TOOL:
            items.append(_posted(entry) or ToolCallItem(turn.run_id, entry))
    return items


def _posted(entry: TranscriptEntry) -> Content | None:
    if tool_name(entry.tool) != POST or entry.state is not EntryState.DONE:
        return None
    try:
        text = json.loads(entry.detail)["text"]
    except (ValueError, KeyError):
        text = entry.text
    return Content.assemble(("→ Team chat\n", "bold $secondary"), plain(text))
