"""Mail is read only once the reply that holds it has gone out."""

import asyncio

import httpx2
import pytest

from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.team.chat import USER, Chat, TeamChanged
from sweepspace_tui.team.member import TeamArguments
from tests.support.projects import eventually

CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "mail"}}


@pytest.mark.parametrize("way", ["hook_url", "mcp_url"])
async def test_mail_in_a_reply_that_nobody_waits_for_stays_unread(
    tool_server, database, events, way
):
    chat, taken, go_on, changes = Chat(database, events), asyncio.Event(), asyncio.Event(), []
    await chat.post(USER, None, "Use the new API", ["claude-1"])
    events.subscribe(TeamChanged, changes.append)

    async def mail(_):
        messages = await chat.take_unread("claude-1")
        taken.set()
        await go_on.wait()
        return "".join(message.text for message in messages)

    async def hook(_):
        return {"text": await mail(_)}

    grant = await tool_server.grant([TypedTool("mail", "", TeamArguments, mail)], hook=hook)
    headers = {"Authorization": f"Bearer {grant.token}", "Accept": "application/json"}
    async with httpx2.AsyncClient(headers=headers) as agent:
        impatient = asyncio.create_task(agent.post(getattr(grant, way), json=CALL))
        await taken.wait()
        assert await chat.take_unread("claude-1") == []
        impatient.cancel()
        await asyncio.wait([impatient])
        # After this round trip, the server has seen the hang-up.
        await agent.get(grant.hook_url)
        go_on.set()
        await eventually(lambda: changes)
        assert "Use the new API" in (await agent.post(getattr(grant, way), json=CALL)).text
        assert "Use the new API" not in (await agent.post(getattr(grant, way), json=CALL)).text
    await eventually(lambda: len(changes) == 2)
    assert (await chat.history(1))[0].unread_by == ()
