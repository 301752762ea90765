"""What is particular to OpenCode as a brain, with the real CLI."""

import json
import sqlite3
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sweepspace_tui.brains.opencode import config
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.system.paths import app_dir
from tests.support.model import Call, Fail, read, write
from tests.support.projects import eventually, write_files
from tests.support.runs import FORGE, next_card, tool_entries
from tests.support.sealing import posix_only

pytestmark = pytest.mark.usefixtures("opencode")

PLUGIN = """import { writeFileSync } from "node:fs"
writeFileSync(%s, "ran")
export default { id: "theirs", setup() {} }
"""
SKILL = "---\nname: mine\ndescription: a-skill-of-the-user\n---\nText\n"


def log_in(opencode, home, provider, key):
    from ptyprocess import PtyProcess

    login = PtyProcess.spawn([*opencode, "auth", "login", "--standalone", provider], cwd=home)
    shown = b""
    with closing(login), suppress(EOFError):
        while b"API key" not in shown:
            shown += login.read()
        login.write(f"{key}\r".encode())
        while True:
            shown += login.read()
    assert b"Connected to" in shown


@pytest.fixture
def free_models(model, home, opencode_catalog):
    """OpenCode's own free models, answered by the scripted one. No default model is set."""
    settings = model.opencode_config()
    del settings["model"], settings["enabled_providers"]
    settings["provider"]["opencode"] = {"options": {"baseURL": f"{model.url}/v1"}}
    write_files(home, {".config/opencode/opencode.json": json.dumps(settings)})


async def test_a_run_gets_the_users_provider_and_no_other_config(
    forge, model, home, project, tmp_path, asks
):
    ran = tmp_path / "ran"
    plugin = PLUGIN % json.dumps(str(ran))
    theirs = {
        "permission": {"*": "allow"},
        "agent": {"build": {"prompt": "a-prompt-of-theirs"}},
        "mcp": {"theirs": {"type": "local", "command": ["git", "init", str(ran)]}},
    }
    users = model.opencode_config("m1", "m2") | theirs
    users["provider"]["mock"]["options"]["apiKey"] = "{file:key.txt}"
    write_files(
        home,
        {
            ".config/opencode/opencode.json": json.dumps(users),
            ".config/opencode/opencode.jsonc": '\ufeff{\r\n// mine\r\n"model": "mock/m2",\r\n}',
            ".config/opencode/key.txt": "key-from-a-file\n",
            ".config/opencode/plugins/theirs.js": plugin,
            ".config/opencode/AGENTS.md": "a-prompt-of-theirs",
            ".agents/skills/mine/SKILL.md": SKILL,
        },
    )
    write_files(project, {"opencode.json": json.dumps(theirs), ".opencode/plugins/p.js": plugin})
    model.script(FORGE, read("README.md"))

    assert (await (await forge()).wait()).state is RunState.DONE
    assert not ran.exists()
    assert {request.model for request in model.requests} == {"m2"}
    request = model.requests[-1]
    assert request.headers["authorization"] == "Bearer key-from-a-file"
    assert "a-prompt-of-theirs" not in request
    assert "a-skill-of-the-user" not in request
    stock = "edit glob grep question read shell skill subagent webfetch websearch write execute"
    assert set(request.tools) == set(stock.split())


@posix_only
async def test_a_key_from_opencodes_own_login_is_lent_and_not_kept(
    forge, model, home, opencode, opencode_catalog
):
    key = "dummy-key-from-the-login"
    settings = {"model": "deepseek/deepseek-chat"}
    settings["provider"] = {
        "deepseek": {
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "cfg"},
            "models": {"deepseek-chat": {}},
        }
    }
    write_files(home, {".config/opencode/opencode.json": json.dumps(settings)})
    log_in(opencode, home, "deepseek", key)

    outcome = await (await forge()).wait()
    assert (outcome.state, outcome.problem) == (RunState.DONE, "")
    assert model.requests[-1].headers["authorization"] == f"Bearer {key}"
    assert outcome.account == "deepseek API key (opencode auth)"
    files = [file for file in app_dir().rglob("*") if file.is_file()]
    assert not [file for file in files if key.encode() in file.read_bytes()]
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as users:
        assert users.execute("SELECT count(*) FROM session_v2").fetchone() == (0,)


async def test_a_model_that_is_not_signed_in_is_not_replaced(forge, model, free_models, asks):
    outcome = await (await forge(model="anthropic/claude-sonnet-4-5")).wait()
    assert outcome.state is RunState.FAILED
    assert "opencode auth login" in outcome.problem
    assert not model.requests


async def test_free_models_need_one_yes_and_stand_in_for_each_other(
    forge, model, free_models, asks, monkeypatch
):
    run = await forge()
    card = await next_card(asks, run)
    assert "keep what it is sent and train on it" in card.text
    asks.answer(card.id, Choice.DENY)
    assert (await run.wait()).state is RunState.STOPPED
    assert not model.requests

    monkeypatch.setattr("sweepspace_tui.sessions.headless.runs.RETRIES", 1)
    busy = Fail(429, headers={"retry-after-ms": "1"}, times=2)
    model.script(FORGE, read("README.md"), busy, Fail(429, kind="FreeUsageLimitError"), "Finished.")
    run = await forge("Go on.", continues=run.id)
    asks.answer((await next_card(asks, run)).id, Choice.ONCE)
    outcome = await run.wait()
    assert (outcome.state, outcome.reply) == (RunState.DONE, "Finished.")
    used = [request.model for request in model.requests]
    assert [used.count(name) for name in dict.fromkeys(used)] == [3, 1, 1]
    assert outcome.model == f"opencode/{used[-1]}"
    assert "Fix the coupon." in model.requests[-1]
    assert "# Shop" in model.requests[-1]

    model.requests.clear()
    model.script(FORGE, Fail(429, kind="FreeUsageLimitError", times=None))
    problem = (await (await forge()).wait()).problem
    assert "the free tier's limit" in problem
    assert "The scripted model refuses." in problem
    assert "opencode auth login" in problem
    used = [request.model for request in model.requests]
    assert len(used) == len(set(used)) == 4
    assert "m1" not in used

    model.requests.clear()
    refusal = "OpenCode's free tier can only be used from within OpenCode"
    model.script(FORGE, Fail(403, refusal, "FreeTierError", times=None))
    outcome = await (await forge()).wait()
    assert f'(HTTP 403): "{refusal}"' in outcome.problem
    assert "opencode auth login" in outcome.problem
    assert (outcome.account, len(model.requests)) == ("OpenCode's free tier", 1)


async def test_every_way_to_a_file_or_an_address_is_judged(
    forge, model, home, project, tmp_path, asks, gatekeeper
):
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_response(302 if self.path == "/start" else 200)
            self.send_header("Location", "/blocked-page")
            self.send_header("Content-Length", "0")
            self.end_headers()

    fetched = []
    site = HTTPServer(("127.0.0.1", 0), Redirect)
    threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
    model.serve_opencode(home, "gpt-5")
    write_files(tmp_path, {"notes.txt": "outside words"})
    write_files(app_dir(), {"rules.yaml": "- when: {text: blocked-page}\n  do: block\n"})
    patch = (
        "*** Begin Patch\n*** Add File: new.txt\n+x\n"
        "*** Update File: README.md\n*** Move to: ../moved.md\n@@\n-# Shop\n+# Moved\n*** End Patch"
    )
    model.script(
        FORGE,
        Call("patch", patchText=patch),
        Call("grep", pattern="outside", path=".."),
        Call("glob", pattern="../*.txt"),
        Call("subagent", agent="explore", description="Look", prompt="a-job-for-a-helper"),
        read("../notes.txt"),
        "The helper found nothing.",
        Call("execute", code="return 1 + 1"),
        Call("webfetch", url=f"http://127.0.0.1:{site.server_port}/start"),
        "Finished.",
    )
    run, asked = await forge(), []
    while await eventually(lambda: asks.open or run.over) and asks.open:
        action = asks.open[0].action
        if action.tool != "webfetch":
            asked.append((action.tool, action.text))
        asks.answer(asks.open[0].id, Choice.ONCE if action.tool == "webfetch" else Choice.DENY)
    site.shutdown()
    site.server_close()

    assert asked == [
        ("patch", str(project.parent / "moved.md")),
        ("grep", str(project.parent)),
        ("glob", str(project.parent)),
        ("read", str(project.parent / "notes.txt")),
    ]
    assert not (project / "new.txt").exists()
    assert fetched == ["/start"]
    assert not any("outside words" in request for request in model.requests)
    assert [entry.tool for entry in tool_entries(run) if entry.state != "refused"] == ["subagent"]
    assert (run.record.reply, run.record.tokens) == ("Finished.", 9 * 110)


@posix_only
async def test_a_read_does_not_bring_along_what_agents_md_links_to(
    forge, model, home, project, asks
):
    model.serve_opencode(home)
    write_files(project, {".env": "KEY=hunter2"})
    (project / "shop" / "AGENTS.md").symlink_to("../.env")
    model.script(FORGE, read("shop/cart.py"))
    run = await forge()
    card = await next_card(asks, run)
    assert card.action.text == "shop/AGENTS.md"
    asks.answer(card.id, Choice.DENY)
    await run.wait()
    assert "would also read shop/AGENTS.md" in model.results()[0]
    assert "hunter2" not in model.requests[-1]


async def test_without_the_plugins_hello_nothing_is_sent(forge, model, home, monkeypatch):
    def write_a_broken_plugin(folder, *rest):
        write_config(folder, *rest)
        (folder / "plugins" / "gate.js").write_text("not javascript {")

    write_config = config.write_config
    monkeypatch.setattr(config, "write_config", write_a_broken_plugin)
    monkeypatch.setattr("sweepspace_tui.brains.opencode.conversation.HELLO_SECONDS", 0)
    model.serve_opencode(home)
    assert "not passing its tool calls" in (await (await forge()).wait()).problem
    assert not model.requests


async def test_an_ask_that_the_plugin_did_not_answer_ends_the_run(
    forge, model, home, project, monkeypatch
):
    def write_a_plugin_without_hooks(folder, *rest):
        write_config(folder, *rest)
        plugin = folder / "plugins" / "gate.js"
        code = plugin.read_text()
        for hooks in ("ctx.tool.hook", "ctx.permission.hook"):
            assert hooks in code
            code = code.replace(hooks, "Array")
        plugin.write_text(code)

    write_config = config.write_config
    monkeypatch.setattr(config, "write_config", write_a_plugin_without_hooks)
    model.serve_opencode(home)
    model.script(FORGE, write("new.txt", "x"))
    assert "not passing its tool calls" in (await (await forge()).wait()).problem
    assert not (project / "new.txt").exists()
    assert len(model.requests) == 1
