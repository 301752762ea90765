"""The user's MCP servers for OpenCode, which does not pass on which tools are lookups.

Sweepspace connects to them itself, and serves their tools beside its own. Slow to import.
"""

import asyncio
import hashlib
import json
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TextIO

from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client
from pydantic import FileUrl

from sweepspace_tui.brains import failures
from sweepspace_tui.brains.brain import SERVER_SECONDS, BrainJob
from sweepspace_tui.brains.calls import server_tool, tool_name
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.programs import find_program
from sweepspace_tui.system.trees import ProcessTree

LONGEST_NAME = 58
"""Providers take 64 characters, and OpenCode puts our server's name in front."""


class RelayedTool:
    def __init__(self, server: str, tool: types.Tool, client: Client, name: str) -> None:
        self.name = name
        self.description = f"From the user's MCP server {server}. {tool.description or ''}"
        self.read_only = bool(tool.annotations and tool.annotations.read_only_hint)
        self.input_schema = tool.input_schema
        self.judged = server_tool(server, tool.name, lookup=self.read_only)
        self._own_name = tool.name
        self._client = client

    async def call(self, arguments: Mapping[str, Any]) -> str:
        try:
            result = await self._client.call_tool(self._own_name, dict(arguments))
        except MCPError as error:
            raise UserError(f"The server failed: {error}") from None
        text = "\n".join(map(_text, result.content)) or json.dumps(result.structured_content)
        if result.is_error:
            raise UserError(text)
        return text


Connected = tuple[Client, Sequence[types.Tool]]


@asynccontextmanager
async def relayed(
    job: BrainJob, path: str, note: Callable[[str], None]
) -> AsyncIterator[list[RelayedTool]]:
    """A server that does not start is left out, with a note."""
    tree, done = ProcessTree(), asyncio.Event()
    environment = tree.environment({**os.environ, "PATH": path, AGENT_MARK: "1"})
    offers: dict[str, asyncio.Future[Connected]] = {
        name: asyncio.get_running_loop().create_future() for name in job.servers
    }

    # The library wants a connection opened and closed by one task, which its errors may cancel.
    async def hold(name: str, log: TextIO) -> None:
        try:
            async with AsyncExitStack() as stack:
                client = await _connect(job.servers[name], job, environment, log, stack)
                offers[name].set_result((client, await _all_tools(client)))
                await done.wait()
        except Exception as error:
            if not offers[name].done():
                offers[name].set_exception(error)

    with (job.state / "servers.log").open("w", encoding="utf-8") as log:
        holding = {name: asyncio.create_task(hold(name, log)) for name in job.servers}
        try:
            await asyncio.wait(offers.values(), timeout=SERVER_SECONDS)
            yield _tools(offers, {tool.name for tool in job.tools}, note)
        finally:
            done.set()
            for name, task in holding.items():
                if not offers[name].done():
                    task.cancel()
            await asyncio.gather(*holding.values(), return_exceptions=True)
            await asyncio.to_thread(tree.end)


async def _connect(
    server: Mapping[str, Any],
    job: BrainJob,
    environment: dict[str, str],
    log: TextIO,
    stack: AsyncExitStack,
) -> Client:
    headers = server.get("headers")
    if server["type"] == "stdio":
        environment = environment | server.get("env", {})
        found = await asyncio.to_thread(find_program, server["command"], environment["PATH"])
        argv: list[str] = (found or [server["command"]]) + server.get("args", [])
        launch = StdioServerParameters(
            command=argv[0], args=argv[1:], env=environment, cwd=job.folder
        )
        transport = stdio_client(launch, log)
    elif server["type"] == "sse":
        transport = sse_client(server["url"], headers)
    elif server["type"] == "http":
        http = await stack.enter_async_context(create_mcp_http_client(headers))
        transport = streamable_http_client(server["url"], http_client=http)
    else:
        raise UserError(f"only Claude Code speaks its type, {server['type']}")

    async def roots(context: object) -> types.ListRootsResult:
        root = types.Root(uri=FileUrl(job.folder.as_uri()), name=job.folder.name)
        return types.ListRootsResult(roots=[root])

    return await stack.enter_async_context(Client(transport, list_roots_callback=roots))


async def _all_tools(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _why_off(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError | PermissionError):
        return (
            f"its program cannot be started ({error.strerror}). Install that, or mend the "
            "server's `command`."
        )
    return (
        f"{failures.quoted(str(error) or type(error).__name__)} `claude mcp list` tries it too. If "
        "you signed in to it inside Claude Code, only that brain can use it."
    )


def _tools(
    offers: Mapping[str, asyncio.Future[Connected]], taken: set[str], note: Callable[[str], None]
) -> list[RelayedTool]:
    tools = []
    for server, offer in offers.items():
        if not offer.done():
            note(failures.server_off(server, "it took too long to start."))
        elif error := offer.exception():
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            note(failures.server_off(server, _why_off(error)))
        else:
            client, listed = offer.result()
            for tool in listed:
                name = tool_name(f"{server}_{tool.name}")
                if len(name) > LONGEST_NAME or name in taken:
                    digest = hashlib.sha256(f"{server}/{tool.name}".encode()).hexdigest()[:6]
                    name = f"{name[: LONGEST_NAME - 7]}_{digest}"
                taken.add(name)
                tools.append(RelayedTool(server, tool, client, name))
    return tools


def _text(part: types.ContentBlock) -> str:
    match part:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{part.name}: {part.uri}"
    return f"[Content of type {part.type} was left out: only text can be shown in this run.]"
