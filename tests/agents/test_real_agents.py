"""The real CLIs in real panes. Each starts slowly, so one test follows it through a whole day."""

import asyncio
import json
import re
from dataclasses import dataclass, field

import psutil
import pytest

from sweepspace_tui.core.events import Attention
from sweepspace_tui.core.moments import BeforeTool
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system.marks import AGENT_MARK
from tests.support.agents import becomes, say, shows, watch
from tests.support.model import KEY, Call, Hold
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

pytestmark = [posix_only, pytest.mark.timeout(900)]

SERVERS = {name: {"command": "true"} for name in ("docs", "tickets")}
FOUND = "shop/coupons.py:1-2 function discount"
PATCH = "*** Begin Patch\n*** Add File: notes.txt\n+x\n*** End Patch"


def script(code):
    """Codex's newer models reach every tool through JavaScript."""
    return Call("exec", input=f"text(JSON.stringify(await tools.{code}))")


@dataclass
class Cli:
    write: Call
    ask: Call
    """A call that it asks the user about."""
    search: Call = field(default_factory=lambda: Call("search", query="discount"))
    asks_before_search: bool = False
    first_run: tuple = ()
    """The keys that answer the dialog that it starts with."""


CLIS = {
    "opencode": Cli(
        write=Call("write", path="notes.txt", content="x"), ask=Call("shell", command="touch asked")
    ),
    "claude": Cli(
        write=Call("Write", file_path="notes.txt", content="x"),
        ask=Call("Bash", command="touch asked"),
    ),
    "codex": Cli(
        first_run=("2", "\r"),
        search=script('mcp__sweep__search({query: "discount"})'),
        write=script(f"apply_patch({json.dumps(PATCH)})"),
        ask=script(
            'exec_command({cmd: "touch asked", sandbox_permissions: "require_escalated", '
            'justification: "May I?"})'
        ),
    ),
    "gemini": Cli(
        asks_before_search=True,
        write=Call("write_file", file_path="notes.txt", content="x"),
        ask=Call("run_shell_command", command="touch asked"),
    ),
    "kimi": Cli(
        asks_before_search=True,
        first_run=("\r",),
        write=Call("Write", path="notes.txt", content="x"),
        ask=Call("Bash", command="touch asked"),
    ),
}


class Listener:
    """A plugin that refuses every edit, and says one thing at each other moment."""

    instructions = "Mind the listener."

    def __init__(self):
        self.edits, self.said = [], set()

    def attach(self, session):
        return Attachment(instructions=self.instructions, on=self.on).attach(session)

    async def on(self, moment):
        name = type(moment).__name__
        if isinstance(moment, BeforeTool):
            self.edits += moment.edits
        if moment.can_reply and name not in self.said:
            self.said.add(name)
            return f"word at {name}"
        return None


@pytest.fixture
def users_settings(home, model, monkeypatch):
    """Settings of the user's own that make each CLI ask before it runs a command."""
    config = json.dumps({**model.opencode_config(), "permission": {"bash": "ask"}})
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", f"// mine\n{config}")
    model.serve_claude(monkeypatch)
    settings = {"permissions": {"ask": ["Bash"]}, "disabledMcpjsonServers": list(SERVERS)}
    write_files(home, {".claude/settings.json": json.dumps(settings)})


@pytest.fixture
def kimi(home, model, monkeypatch, node_22):
    settings = {"NAME": "m1", "API_KEY": KEY, "BASE_URL": f"{model.url}/v1"}
    for name, value in (settings | {"PROVIDER_TYPE": "openai"}).items():
        monkeypatch.setenv(f"KIMI_MODEL_{name}", value)
    monkeypatch.setenv("KIMI_CODE_NO_AUTO_UPDATE", "1")
    return node_22


async def agree(pane, keys, until):
    """Answer a dialog. Some take no keys in their first moments."""
    await becomes(pane, "waiting")
    for key in keys:
        await asyncio.sleep(1)
        pane.send(key)
    await watch(pane, until)


@pytest.mark.parametrize("name", CLIS)
async def test_a_day_in_a_pane(
    name, request, open_agents, plugins, users_settings, model, project, events
):
    fixture, cli = request.getfixturevalue(name), CLIS[name]
    write_files(project, {".mcp.json": json.dumps({"mcpServers": SERVERS}) + "\r\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Configure")
    calls, listener, hold = [], Listener(), Hold(cli.search)
    events.subscribe(Attention, lambda attention: calls.append(attention.text))
    model.script("Where is the discount", hold, cli.write, cli.ask, "In coupons.py", "Goodbye")

    async with open_agents() as agents:
        _, agent = (await agents.setup.catalog()).get(name)
        if name == "kimi":
            agents.setup.installs.runtimes["node"] = fixture
            await agents.setup.install(agent)
        await agents.answer_connect(name, agent, True)
        plugins.append(listener.attach)
        pane = await agents.start(name, size=(120, 40))
        assert pane.state == "working"
        if cli.first_run:
            await agree(pane, cli.first_run, lambda: pane.state != "waiting")
        await becomes(pane, "idle")
        assert not any("is done" in call for call in calls)
        process = psutil.Process(pane.pid)
        assert process.environ()[AGENT_MARK] == "1"
        assert not re.search(r"[0-9a-f]{48}|\n", " ".join(process.cmdline()))

        await say(pane, "Where is the discount", hold.reached.is_set)
        await becomes(pane, "working")
        hold.release()
        if cli.asks_before_search:
            await agree(pane, ["\r"], lambda: listener.edits)
        await shows(pane, "touch asked")
        await agree(pane, ["\r"], (project / "asked").exists)
        await shows(pane, "Goodbye")
        await becomes(pane, "idle")
        assert pane.unseen
        assert f"{pane.title} is waiting for you" in " ".join(calls)
        assert calls[-1].startswith(f"{pane.title} is done")

    last = model.turns("Where is the discount")[-1]
    assert FOUND in last.results[0]
    for instruction in ("code map before grep", listener.instructions):
        assert instruction in json.dumps(last.body)
    assert listener.edits == [project / "notes.txt"]
    assert listener.said >= {"TurnStarted", "BeforeTool", "TurnEnded"}
    assert all(f"word at {moment}" in last for moment in listener.said)
    assert git(project, "status", "--porcelain") == "?? asked"

    model.script("And again", cli.search, "The same place")
    async with open_agents() as agents:
        pane = await watch(pane, lambda: (now := agents.panes.get(pane.id)).pid and now)
        if name == "gemini":
            # It draws its prompt before it has resumed, and drops what is typed in between.
            await shows(pane, "Goodbye")
        await say(pane, "And again", lambda: model.turns("And again"))
        if cli.asks_before_search:
            await agree(pane, ["\r"], lambda: len(model.turns("And again")) > 1)
        await shows(pane, "The same place")
    resumed = model.turns("And again")[-1]
    assert "In coupons.py" in resumed
    assert FOUND in resumed.results[-1]


async def test_a_proxy_in_claudes_settings_gets_no_loopback_call(
    claude, agents, model, proxy, home, monkeypatch
):
    url, asked = proxy
    variables = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "a", "no_proxy": "b"}
    write_files(home, {".claude/settings.json": json.dumps({"env": variables})})
    model.serve_claude(monkeypatch)
    model.script("apples", "Answer to apples")
    pane = await agents.start("Claude Code")
    await say(pane, "apples")
    await watch(pane, lambda: "Answer to apples" in pane.text() or "127.0.0.1" in str(asked))
    assert "127.0.0.1" not in str(asked)


async def test_two_claudes_keep_their_own_conversations(claude, users_settings, agents, model):
    async def ask(pane, prompt):
        model.script(prompt, f"Answer to {prompt}")
        await say(pane, prompt)
        await shows(pane, f"Answer to {prompt}")
        return model.turns(prompt)[-1]

    left, right = [await agents.start("Claude Code") for _ in range(2)]
    await ask(left, "apples")
    await ask(right, "pears")
    await say(left, "/clear")
    await watch(left, lambda: "apples" not in left.text())
    await ask(left, "plums")

    left, right = [await agents.restart(pane.id) for pane in (left, right)]

    for pane, prompt, own in ((left, "figs", "plums"), (right, "dates", "pears")):
        turn = await ask(pane, prompt)
        assert [fruit for fruit in ("apples", "pears", "plums") if f"to {fruit}" in turn] == [own]


async def test_aider_installs_and_reads_the_map(online_uv, agents, model, project, monkeypatch):
    settings = {"MODEL": "openai/gpt-4o", "CHECK_UPDATE": "false", "ANALYTICS": "false"}
    settings |= {"OPENAI_API_KEY": KEY, "OPENAI_API_BASE": f"{model.url}/v1"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AIDER_{name}", value)
    await agents.setup.install((await agents.setup.catalog()).agents["aider"])

    pane = await agents.start("aider")
    await becomes(pane, "waiting")
    assert "what's new" in pane.text()
    pane.send("n\r")
    await say(pane, "Where is the discount")
    await shows(pane, "Tokens:")
    await becomes(pane, "idle")

    assert "shop/coupons.py" in model.requests[-1]
    assert git(project, "status", "--porcelain", "--ignored") == ""
