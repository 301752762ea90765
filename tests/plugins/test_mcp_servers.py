import asyncio
import json

import pytest

from sweepspace_tui.plugins.mcp_servers import users_servers
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.policy.trust import Trust
from tests.support.projects import eventually, write_files


@pytest.fixture
def trust(project, asks, database):
    return Trust(project, asks, database, project.parent / "trusted")


def listed(**commands):
    return {"mcpServers": {name: {"command": command} for name, command in commands.items()}}


async def test_the_nearest_entry_wins_and_the_projects_need_trust(project, home, trust, asks):
    here = listed(c="local") | {"disabledMcpServers": ["off"], "disabledMcpjsonServers": ["no"]}
    folders = {project.as_posix(): here, "/another": listed(d="another")}
    users = listed(a="user", b="user", c="user", off="user", sweep="ours") | {"projects": folders}
    write_files(home, {".claude.json": json.dumps(users)})
    shared = json.dumps(listed(b="project", c="project", no="project"), indent=1)
    write_files(project, {".mcp.json": "\ufeff" + shared.replace("\n", "\r\n")})

    for choice, b in ((Choice.DENY, "user"), (Choice.ONCE, "project")):
        notes = []
        finding = asyncio.create_task(users_servers(project, trust, notes.append))
        await eventually(lambda: asks.open)
        asks.answer(asks.open[0].id, choice)
        commands = {name: server["command"] for name, server in (await finding).items()}
        assert commands == {"a": "user", "b": b, "c": "local"}
        assert ["is not trusted" in note for note in notes] == [True] * (choice is Choice.DENY)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"mcpServers": {},\n}', "not valid JSON"),
        ("[" * 100_000, "nests too deeply"),
        ('{"mcpServers": [1]}', "should have the form"),
        ('{"mcpServers": {"a": 1}}', "`a` is off in this run: it is no object"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "`args`"),
        ('{"mcpServers": {"a": {"type": "HTTP"}}}', "no `url`"),
        ("", "No MCP servers were found"),
    ],
    ids=range(7),
)
async def test_bad_settings_are_named_and_left_alone(project, home, trust, text, words):
    write_files(home, {".claude.json": text})
    notes = []
    assert await users_servers(project, trust, notes.append) == {}
    assert words in notes[0]
    assert (home / ".claude.json").read_text() == text
