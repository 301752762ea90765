"""Parses Claude Code's lists of models and of the tools of the user's MCP servers."""

import re
from collections.abc import Callable, Sequence

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import Model, Price
from sweepspace_tui.brains.calls import ToolTable, server_tool, tool_name
from sweepspace_tui.brains.claude_code.hooks import Message

_PRICE = re.compile(r"\$([\d.]+)/\$([\d.]+) per Mtok")
_TROUBLES = {
    "needs-auth": "it needs a sign-in. Run `claude` in a terminal, and use /mcp.",
    "pending": "it took too long to start.",
}


def models(listed: Sequence[Message]) -> list[Model]:
    """The models, with prices parsed from their descriptions. A subscription has none."""
    found = []
    for entry in listed:
        prices = _PRICE.search(entry.get("description", ""))
        price = Price(float(prices[1]), float(prices[2])) if prices else None
        if entry["value"] != "default":
            found.append(Model(entry["value"], name=entry["displayName"], price=price))
    return found


def server_tools(statuses: Sequence[Message], note: Callable[[str], None]) -> ToolTable:
    table = {}
    for server in statuses:
        if server["status"] != "connected":
            said = failures.quoted(server.get("error") or server["status"])
            failed = f"Claude Code could not use it: {said} `claude mcp list` tries it again."
            why = _TROUBLES.get(server["status"], failed)
            note(failures.server_off(server["name"], why))
        for tool in server.get("tools", ()):
            lookup = tool.get("annotations", {}).get("readOnly") is True
            name = f"mcp__{tool_name(server['name'])}__{tool_name(tool['name'])}"
            # Where two names are spelt alike, the one that asks wins.
            if not (lookup and name in table):
                table[name] = server_tool(server["name"], tool["name"], lookup=lookup)
    return table
