"""Reading the user's OpenCode config and sign-ins."""

import json
import sqlite3
from contextlib import closing

import pytest

from sweepspace_tui.brains.opencode.config import default_model, users_config
from sweepspace_tui.brains.opencode.sign_ins import SignIns
from sweepspace_tui.core.errors import FileProblem
from tests.support.projects import write_files

CONFIG = ".config/opencode/opencode.jsonc"


@pytest.mark.parametrize(
    "text",
    [
        '{"model": "a/b//c,}"}',
        '\ufeff{\r\n  // "model": "no",\r\n  "model": "a/b//c,}", /* one\r\ntwo */\r\n}\r\n\r\n',
        '{"model": {"providerID": "a", "model": "b//c,}"}}',
        '{"model": "{env:CHOSEN}#high"}',
    ],
)
def test_the_default_model_however_it_is_saved(home, monkeypatch, text):
    monkeypatch.setenv("CHOSEN", "a/b//c,}")
    write_files(home, {CONFIG: text})
    assert default_model(users_config()) == "a/b//c,}"


def test_layers_merge_and_only_providers_are_kept(home, monkeypatch):
    write_files(home, {CONFIG: '{"provider": {"a": {"name": "A"}}, "plugin": ["x"], "mcp": {}}'})
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"provider": {"b": {}}, "permission": "allow"}')
    assert users_config() == {"provider": {"a": {"name": "A"}, "b": {}}}


async def test_a_broken_config_is_named_before_any_run(home, runs):
    write_files(home, {CONFIG: '{\n/* one\ntwo */\n"model" "a/b"\n}'})
    with pytest.raises(FileProblem, match=r"opencode\.jsonc, line 4: this is not valid JSON"):
        await runs.brains.check_ready()


def database(path, token=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as made:
        made.executescript(
            "CREATE TABLE session_v2 (id); CREATE TABLE credential"
            " (id, integration_id, label, value, active, time_created, time_updated)"
        )
    if token:
        refresh(path, token)
    return path


def refresh(path, token):
    with closing(sqlite3.connect(path)) as opened, opened:
        opened.execute("DELETE FROM credential")
        value = json.dumps({"type": "oauth", "refresh": token, "expires": 2 * 10**12})
        opened.execute("INSERT INTO credential VALUES ('c', 'p', 'P', ?, 1, 0, 0)", (value,))


def held(path):
    with closing(sqlite3.connect(path)) as opened:
        return [json.loads(value) for (value,) in opened.execute("SELECT value FROM credential")]


def test_a_refreshed_sign_in_reaches_the_user_and_other_runs(home, tmp_path):
    users = database(home / ".local/share/opencode/opencode.db", "first")
    one, other = (SignIns(database(tmp_path / name)) for name in ("one.db", "other.db"))
    one.copy_to_run()
    other.copy_to_run()

    refresh(one.database, "second")
    one.sync_tokens()
    other.sync_tokens()
    assert [held(path)[0]["refresh"] for path in (users, other.database)] == ["second", "second"]

    refresh(one.database, "third")
    refresh(users, "signed in anew")
    one.sync_tokens()
    assert held(users)[0]["refresh"] == "signed in anew"


def test_of_opencode_1s_sign_ins_only_keys_are_lent(home, tmp_path):
    saved = {"a": {"type": "api", "key": "dummy"}, "b": {"type": "oauth", "refresh": "dummy"}}
    write_files(home, {".local/share/opencode/auth.json": json.dumps(saved)})
    sign_ins = SignIns(database(tmp_path / "run.db"))
    sign_ins.copy_to_run()
    assert held(sign_ins.database) == [{"type": "key", "key": "dummy"}]
