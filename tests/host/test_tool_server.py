import asyncio
import json

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

from sweepspace_tui.core.typed_tools import TypedTool


class Greeting(BaseModel):
    name: str


async def greet(arguments):
    return f"Hello, {arguments.name}"


async def echo(message):
    return {"heard": message}


GREET = TypedTool("greet", "Says hello.", Greeting, greet)


def http(grant, **headers):
    return httpx2.AsyncClient(headers={"Authorization": f"Bearer {grant.token}", **headers})


async def test_a_token_reaches_its_own_tools_alone(tool_server):
    greeter, other = await tool_server.grant([GREET]), await tool_server.grant([])
    async with (
        http(greeter) as transport,
        Client(streamable_http_client(greeter.mcp_url, http_client=transport)) as client,
    ):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["greet"]
        assert (await client.call_tool("greet", {"name": "Forge"})).content[
            0
        ].text == "Hello, Forge"
        mistaken = await client.call_tool("greet", {"who": "Forge"})
        assert mistaken.is_error
        assert "`greet` takes name" in mistaken.content[0].text
    async with (
        http(other) as transport,
        Client(streamable_http_client(other.mcp_url, http_client=transport)) as client,
    ):
        assert (await client.call_tool("greet", {"name": "Forge"})).is_error


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": "Bearer guess"}, 401),
        ({"Authorization": ""}, 401),
        ({"Origin": "https://example.com"}, 403),
        ({"Host": "example.com"}, 403),
    ],
)
async def test_who_may_call(tool_server, headers, status):
    grant = await tool_server.grant([], hook=echo)
    async with http(grant, **headers) as client:
        assert (await client.post(grant.hook_url, json={})).status_code == status


async def test_a_revoked_token_is_refused(tool_server):
    grant = await tool_server.grant([], hook=echo)
    async with http(grant) as client:
        assert (await client.post(grant.hook_url, json={"a": 1})).json() == {"heard": {"a": 1}}
        grant.revoke()
        assert (await client.post(grant.hook_url, json={})).status_code == 401


async def test_hanging_up_cancels_the_hook(tool_server):
    waiting, cancelled = asyncio.Event(), asyncio.Event()

    async def wait_for_a_card(_message):
        waiting.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    grant = await tool_server.grant([], hook=wait_for_a_card)
    async with http(grant) as client:
        call = asyncio.create_task(client.post(grant.hook_url, content=json.dumps({})))
        await waiting.wait()
        assert not cancelled.is_set()
        call.cancel()
    await asyncio.wait_for(cancelled.wait(), 30)
