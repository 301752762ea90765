"""How a bot's state and settings read on screen. Each state has a mark and a word."""

from textual.content import Content

from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.transcript.items import Item
from sweepspace_tui.work.bots.bot import BRAINS, PLACES, Bot
from sweepspace_tui.work.bots.bots import Status

TOOLS = {
    "browser": "Browser",
    "shell": "Shell",
    "files": "Files",
    "desktop": "Desktop",
    "mcp": "Your MCP servers",
}

_STATES = {
    Status.IDLE: ("○", MUTED),
    Status.WORKING: ("●", "$primary"),
    Status.ASKING: ("?", "$accent"),
    Status.HELD: ("‖", "$accent"),
    Status.WAITING: ("◐", "$primary"),
    Status.PAUSED: ("‖", "$accent"),
    Status.FAILED: ("✗", "$error"),
    Status.BROKEN: ("✗", "$error"),
}


def state(status: Status) -> Content:
    mark, colour = _STATES[status]
    return Content.styled(f"{mark} {status}", colour)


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
    about = bot.settings.description or bot.role[:300]
    items: list[Item] = [Prose(about), plain("\n".join(facts), MUTED)]
    if not trusted:
        items.append(plain("You are asked to trust its file before it runs for you.", "$accent"))
    return items
