"""How a bot's state, settings and turns read on screen. Each state has a mark and a word."""

import json

from textual.content import Content

from sweepspace_tui.core.text import clipped, local_minute, one_line
from sweepspace_tui.plugins.team import POST
from sweepspace_tui.sessions.headless.transcript import EntryKind, EntryState, TranscriptEntry
from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.kit.states import Mark, state_label
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.transcript.items import Item, Reply, ToolCallItem, tool_name
from sweepspace_tui.work.bots.bot import BRAINS, PLACES, Bot
from sweepspace_tui.work.bots.bots import BotStatus
from sweepspace_tui.work.bots.records import YOU, Turn
from sweepspace_tui.work.bots.routines.routines import Listed, Routines

TOOLS = {
    "browser": "Browser",
    "shell": "Shell",
    "files": "Files",
    "desktop": "Desktop",
    "mcp": "Your MCP servers",
}

_WHISPERS = {EntryState.OPEN: "queued", EntryState.CUT: "kept for its next turn"}


def state(status: BotStatus) -> Content:
    return state_label(status, "bot")


def routine_state(routines: Routines, listed: Listed) -> Content:
    """Its state, or else when it runs next."""
    if (word := routines.state(listed)) == "untrusted":
        return Mark.NEEDS_YOU.label("needs your trust")
    if word != "idle":
        return state_label(word)
    moment = routines.next_time(listed)
    trigger = listed.routine.trigger
    return Mark.IDLE.label(f"next {local_minute(moment)}" if moment else trigger.lower())


def brain(name: str | None, model: str | None) -> str:
    return " · ".join(filter(None, [BRAINS.get(name or "", "Default brain"), model]))


def introduction(bot: Bot, path: str, trusted: bool) -> list[Item]:
    """The bot's description, shown above its conversation."""
    if bot.problem:
        line = f", line {bot.problem.line}" if bot.problem.line else ""
        return [plain(f"{path}{line}: {bot.problem.cause}", "$error")]
    tools = [label for tool, label in TOOLS.items() if tool in bot.settings.tools]
    facts = [f"{PLACES[bot.settings.where]} · {', '.join(tools) or 'No tools'}", path]
    if bot.hides:
        facts.append(f"Used in place of {bot.hides}")
    about = bot.settings.description or clipped(bot.role, 300)
    items: list[Item] = [Prose(about), plain("\n".join(facts), MUTED)]
    if not trusted:
        items.append(plain("You are asked to trust its file before it runs for you.", "$accent"))
    return items


def items_of(turn: Turn, entries: list[TranscriptEntry]) -> list[Item]:
    sender = Content.styled(one_line(turn.sender), "bold $secondary")
    items: list[Item] = [sender, Prose(turn.said)]
    if turn.sender == YOU:
        items = [Content.assemble(sender, "\n", plain(turn.said, "$secondary"))]
    for entry in entries:
        if entry.kind is EntryKind.REPLY:
            items.append(Reply(entry.text))
        elif entry.kind is EntryKind.WHISPER:
            state = f"  {_WHISPERS.get(entry.state, 'mid-run')}\n"
            text = plain(entry.text, "$secondary")
            items.append(Content.assemble((YOU, "bold $secondary"), (state, MUTED), text))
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
