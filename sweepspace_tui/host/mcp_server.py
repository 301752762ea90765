"""Serves `Tool`s over the Model Context Protocol."""

import base64
import logging
from collections.abc import Sequence
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sweepspace_tui import __version__
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.limits import MAX_TEXT, check_arguments
from sweepspace_tui.core.tools import SERVER_NAME, Picture, Tool

log = logging.getLogger(__name__)

# Claude Code otherwise hides a tool behind a search that the model has to think of.
_ALWAYS_LOAD = {"anthropic/alwaysLoad": True}


def mcp_server(tools: Sequence[Tool], instructions: str) -> Server[Any]:
    by_name = {tool.name: tool for tool in tools}

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.input_schema,
                    annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
                    _meta=_ALWAYS_LOAD,
                )
                for tool in tools
            ]
        )

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        failed = True
        try:
            if params.name not in by_name:
                raise UserError(f"There is no tool `{params.name}`. Use {', '.join(by_name)}.")
            # A tool's names, such as a symbol's, have limits of their own.
            check_arguments(params.arguments or {}, max_name=MAX_TEXT)
            result = await by_name[params.name].call(params.arguments or {})
            failed = False
        except UserError as error:
            result = str(error)
        except Exception as error:
            log.exception("The tool %s failed", params.name)
            result = f"`{params.name}` failed inside Sweepspace ({error}). Go on without it."
        return types.CallToolResult(content=_content(result), is_error=failed)

    return Server(
        SERVER_NAME,
        version=__version__,
        instructions=instructions or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _content(result: str | Picture) -> list[types.ContentBlock]:
    if isinstance(result, str):
        return [types.TextContent(text=result)]
    picture = types.ImageContent(
        data=base64.b64encode(result.jpeg).decode(), mime_type="image/jpeg"
    )
    return [types.TextContent(text=result.text), picture]


async def serve_stdio(tools: Sequence[Tool], instructions: str) -> None:
    server = mcp_server(tools, instructions)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
