"""Which account a run uses, its limits, and its sign-in, with the real CLIs."""

import asyncio
import json
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from datetime import datetime

import pytest

from sweepspace_tui.sessions.headless.spec import RunState
from tests.support.model import KEY, Fail, Hold, read
from tests.support.networks import serving
from tests.support.projects import eventually, write_files
from tests.support.runs import FORGE

IN_THREE_DAYS = int(time.time()) // 60 * 60 + 3 * 24 * 3600
PLAN = {
    "accessToken": "dummy-plan",
    "refreshToken": "dummy",
    "expiresAt": IN_THREE_DAYS * 1000,
    "scopes": ["user:inference", "user:profile"],
    "subscriptionType": "max",
}
only_claude = pytest.mark.parametrize("brain", ["claude-code"], indirect=True)


@only_claude
@pytest.mark.parametrize("place", ["environment", "settings", "config folder"])
async def test_a_declined_key_is_left_out(brain, place, forge, model, home, monkeypatch):
    folder, state = home / ".claude", home / ".claude.json"
    if place == "config folder":
        folder, state = home / "work", home / "work" / ".claude.json"
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    elif place == "settings":
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        write_files(folder, {"settings.json": json.dumps({"env": {"ANTHROPIC_API_KEY": KEY}})})
    write_files(folder, {".credentials.json": json.dumps({"claudeAiOauth": PLAN})})

    async def run_after(answer):
        state.write_text(json.dumps({"customApiKeyResponses": {answer: [KEY[-20:]]}}))
        outcome, headers = await (await forge()).wait(), model.requests[-1].headers
        sent = headers.get("x-api-key"), headers.get("authorization")
        return outcome.account, outcome.cost > 0, *sent

    assert await run_after("rejected") == ("Claude Max plan", False, None, "Bearer dummy-plan")
    assert await run_after("approved") == ("API key (ANTHROPIC_API_KEY)", True, KEY, None)


@only_claude
async def test_a_plans_token_is_not_paid_and_its_limit_is_kept(
    brain, forge, runs, model, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")
    limit = {"status": "rejected", "reset": IN_THREE_DAYS, "representative-claim": "seven_day"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    model.script(FORGE, read("README.md"), Fail(429, headers=headers, times=None))
    outcome = await runs.record((await (await forge()).wait()).id)
    assert (outcome.account, outcome.cost) == ("Claude plan (CLAUDE_CODE_OAUTH_TOKEN)", 0)
    assert outcome.tokens > 0
    assert (outcome.state, outcome.resets_at) == (RunState.FAILED, IN_THREE_DAYS)
    assert "has reached your weekly limit" in outcome.problem
    assert f"{datetime.fromtimestamp(IN_THREE_DAYS):%b at %H:%M}" in outcome.problem


@pytest.mark.parametrize("brain", ["opencode"], indirect=True)
async def test_opencode_keeps_the_wait_that_a_provider_asks_for(brain, forge, model):
    model.script(FORGE, Fail(429, "Slow down.", headers={"retry-after": "7200"}, times=None))
    before = time.time()
    outcome = await (await forge()).wait()
    assert before + 7200 <= outcome.resets_at <= time.time() + 7200
    assert "It resets on" in outcome.problem
    assert "Slow down." in outcome.problem
    assert outcome.account == "mock (OpenCode's config or environment)"


class Console:
    """OpenCode's sign-in service, where each refresh token works once."""

    def __init__(self, database):
        self.database, self.used = database, []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def answer(self, path, body):
        if path != "/auth/device/token":
            return 404, "{}"
        token = json.loads(body)["refresh_token"]
        spent = token in self.used
        self.used.append(token)
        self.may_answer.wait()
        if spent:
            return 400, json.dumps({"error": "invalid_grant"})
        number = len(self.used)
        fresh = {"access_token": f"access-{number}", "refresh_token": f"refresh-{number}"}
        return 200, json.dumps(fresh | {"expires_in": 3600})

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.database)) as users, users:
            return users.execute(statement, values).fetchall()

    @property
    def saved(self):
        return json.loads(self.sql("SELECT value FROM credential")[0][0])


async def test_runs_refresh_opencodes_sign_in_once(opencode, forge, model, home, monkeypatch):
    monkeypatch.delenv("OPENCODE_DISABLE_DEFAULT_PLUGINS")
    path = model.serve_opencode(home, provider="opencode")
    path.write_text(path.read_text().replace(f', "apiKey": "{KEY}"', ""))
    listing = [*opencode, "auth", "list", "--standalone"]
    await asyncio.to_thread(subprocess.run, listing, cwd=home, check=True, capture_output=True)
    console = Console(home / ".local/share/opencode/opencode.db")
    with serving(console.answer) as url:
        token = {"type": "oauth", "methodID": "device", "metadata": {"server": url}}
        token |= {"access": "access-0", "refresh": "refresh-0", "expires": 1}
        console.sql(
            "INSERT INTO credential (id, integration_id, label, value, active, time_created,"
            " time_updated) VALUES ('cred_1', 'opencode', 'Mine', ?, 1, 0, 0)",
            json.dumps(token),
        )
        holds = [Hold(read("README.md")) for _ in range(2)]
        model.script(FORGE, *holds)
        both = [await forge() for _ in holds]
        await eventually(
            lambda: all(hold.reached.is_set() for hold in holds) or any(run.over for run in both)
        )
        assert console.used == ["refresh-0"]
        assert console.saved["refresh"] == "refresh-1"
        assert {it.headers["authorization"] for it in model.requests} == {"Bearer access-1"}

        # It comes close to expiry while both wait for their model.
        monkeypatch.setattr("sweepspace_tui.brains.opencode.renewal.RETRY_SECONDS", 0)
        soon = console.saved | {"expires": int(time.time() + 200) * 1000}
        console.sql("UPDATE credential SET value = ?", json.dumps(soon))
        await eventually(lambda: console.saved["refresh"] == "refresh-2")
        for hold in holds:
            hold.release()
        outcomes = [await run.wait() for run in both]

        # A run is stopped in the middle of a refresh.
        console.may_answer.clear()
        console.sql("UPDATE credential SET value = ?", json.dumps(console.saved | {"expires": 1}))
        run = await forge()
        await eventually(lambda: "refresh-2" in console.used)
        stopping = asyncio.create_task(run.stop())
        await asyncio.wait([stopping], timeout=1)
        console.may_answer.set()
        await stopping

    assert {(it.state, it.account) for it in outcomes} == {
        (RunState.DONE, "opencode sign-in (opencode auth)")
    }
    assert console.used == ["refresh-0", "refresh-1", "refresh-2"]
    assert console.saved["refresh"] == "refresh-3"
    assert time.time() < console.saved["expires"] / 1000 <= time.time() + 3600
