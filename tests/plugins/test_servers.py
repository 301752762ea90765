"""What a real brain is told of its servers and its refused connections."""

import re
import sys

import pytest

from sweepspace_tui.plugins.servers import attach_network
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sessions.plugin import by_kind
from tests.support.model import Call, shell
from tests.support.projects import eventually, write_files
from tests.support.runs import FORGE, next_card
from tests.support.sealing import own_network

pytestmark = own_network


@pytest.fixture
def plugins():
    return [by_kind(bot=attach_network)]


async def test_a_server_outlives_its_command_and_a_refusal_is_explained(
    brain, bubblewrap, forge, model, project, asks, gatekeeper
):
    write_files(project, {"a.txt": "served", "leak.sh": "curl -s https://a.test/"})
    model.script(
        FORGE,
        shell(f"nohup {sys.executable} -um http.server -b 127.0.0.1 8123 &"),
        shell("curl -s --retry 30 --retry-connrefused --retry-delay 1 localhost:8123/a.txt"),
        Call("servers"),
        shell("sh leak.sh"),
        "Done.",
    )
    run = await forge()
    card = await next_card(asks, run)
    [(_, server)] = await gatekeeper.servers()
    assert (card.action.text, card.action.detail) == ("a.test:443", "sh leak.sh")
    asks.answer(card.id, Choice.DENY, "Use the copy in docs.")
    await run.wait()
    _, fetched, listed, _ = model.results(FORGE)
    assert "served" in fetched
    assert re.search(r"port 8123; .* http://localhost:8123/.*GET /a.txt", listed, re.DOTALL)
    told = model.requests[-1].text
    assert "Not connected to a.test:443. The user denied it" in told
    assert "Use the copy in docs." in told
    await eventually(server.ended.is_set)
