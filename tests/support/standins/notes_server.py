"""An MCP server that keeps notes in a file: `notes_server.py FILE [PORT]`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsResult, ToolAnnotations

notes = Path(sys.argv[1])
server = MCPServer("notes")


def ask_for_roots() -> ListRoots:
    return ListRoots()


@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
def look_up() -> str:
    """Shows the notes."""
    return f"{os.environ.get('GREETING')}: {notes.read_text()}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
def complain() -> str:
    """Fails, and quotes the notes."""
    raise ToolError(f"Rejected: {notes.read_text()}")


@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
def roots(given: Annotated[ListRootsResult, Resolve(ask_for_roots)]) -> str:
    """Asks the client where the project is."""
    return " ".join(str(root.uri) for root in given.roots)


@server.tool(annotations=ToolAnnotations(read_only_hint=False), structured_output=False)
def add(text: str) -> str:
    """Adds a note."""
    notes.write_text(notes.read_text() + text)
    return "Added."


@server.tool(structured_output=False)
def tidy() -> str:
    """Says nothing about what it changes."""
    notes.write_text("")
    return "Tidied."


if sys.argv[2:]:
    server.run("streamable-http", port=int(sys.argv[2]))
else:
    server.run()
