import json
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweepspace_tui.agents import config_edits, entries
from sweepspace_tui.agents.catalog import load_catalog
from sweepspace_tui.core.errors import FileProblem
from tests.support.projects import write_files

MCP, CONFIG = ".kimi-code/mcp.json", ".kimi-code/config.toml"
USERS_FILES = [
    {},
    {MCP: "{}", CONFIG: 'default_model = "k"'},
    {MCP: '{"mcpServers":{}}\n', CONFIG: '# mine\n[[hooks]]\nevent = "Stop"\ncommand = "say"\n\n'},
    {
        MCP: '\ufeff{\r\n\t"x": 1.50,\r\n\t"mcpServers": {\r\n\t\t"é": {"url": "}"}\r\n\t}\r\n}',
        CONFIG: '[permission]\r\n[[permission.rules]]\r\ndecision = "deny"\r\npattern = "Bash"\r\n',
    },
]


@pytest.fixture
def kimi():
    return load_catalog().agents["kimi"]


def contents(home):
    files = (file for file in home.glob(".[kg][ie]m*/**/*") if file.is_file())
    return {file.relative_to(home).as_posix(): file.read_bytes().decode() for file in files}


@pytest.mark.parametrize("files", USERS_FILES)
def test_adding_and_removing_gives_back_every_byte(home, kimi, files):
    write_files(home, files)
    assert not entries.are_present(kimi)

    entries.add("kimi", kimi)
    added = contents(home)
    assert entries.are_present(kimi)
    assert json.loads((home / MCP).read_bytes())["mcpServers"]["sweep"]["args"][-1] == "kimi"
    assert tomllib.loads(added[CONFIG])["hooks"][-1]["event"] == "Stop"
    assert added[CONFIG].startswith(files.get(CONFIG, ""))
    entries.add("kimi", kimi)
    assert contents(home) == added

    entries.remove(kimi)
    assert contents(home) == files


values = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
objects = st.dictionaries(st.text(), values, max_size=3)


@settings(max_examples=60, deadline=None, database=None)
@given(objects, st.none() | objects, st.sampled_from([None, 0, 2, "\t"]))
def test_any_json_survives(top, servers, indent):
    data = top if servers is None else top | {"servers": servers}
    text, keys = json.dumps(data, indent=indent), ["servers", "sweep"]
    added = config_edits.json_with(text, keys, "MARK", "MARK")
    assert json.loads(added) == top | {"servers": (servers or {}) | {"sweep": "MARK"}}
    assert config_edits.json_without(added, keys, "MARK") == text


def test_entries_are_still_found_after_the_agent_rewrites_its_files(home, kimi):
    entries.add("kimi", kimi)
    ours = json.loads((home / MCP).read_text())["mcpServers"]
    theirs = '[[hooks]]\nevent = "Stop"\ncommand = "say"\n[models.k]\nmodel = "k"\n'
    rewritten = (home / CONFIG).read_text().replace("\n\n", "\n").lstrip() + theirs
    servers = json.dumps({"mcpServers": {"theirs": {}} | ours}, indent=2)
    write_files(home, {MCP: servers, CONFIG: rewritten})

    entries.remove(kimi)

    assert json.loads((home / MCP).read_text()) == {"mcpServers": {"theirs": {}}}
    assert contents(home)[CONFIG] == theirs


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({MCP: '{\n// mine\n"a": 1}'}, "mcp.json, line 2: this is not plain JSON"),
        ({MCP: '{"a": 1,}'}, "not plain JSON"),
        ({MCP: '{"mcpServers": []}'}, "`mcpServers` is not a JSON object"),
        ({MCP: '{"mcpServers": {"sweep": {"command": "mine"}}}'}, "an entry of its own"),
        ({CONFIG: "hooks = []\n"}, "config.toml"),
        ({CONFIG: "a = \n"}, "config.toml.*line 1"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(home, kimi, files, words):
    write_files(home, files)
    with pytest.raises(FileProblem, match=f"{words}.*unchanged"):
        entries.add("kimi", kimi)
    assert contents(home) == files


def test_an_entry_follows_the_python_that_runs_sweepspace(home, kimi, monkeypatch, tmp_path):
    entries.add("kimi", kimi)
    monkeypatch.setattr(sys, "executable", str(tmp_path.resolve() / "python"))
    entries.add("kimi", kimi)
    assert json.loads((home / MCP).read_text())["mcpServers"]["sweep"]["command"] == sys.executable


def test_geminis_extension_goes_where_it_looks_and_leaves_no_folder(home, monkeypatch):
    gemini = load_catalog().agents["gemini"]
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "sweepspace" / "elsewhere"))
    extensions = home / "sweepspace/elsewhere/.gemini/extensions"
    entries.add("gemini", gemini)
    assert (extensions / "sweepspace/hooks/hooks.json").exists()
    entries.remove(gemini)
    assert list(extensions.iterdir()) == []


def test_outside_a_pane_the_entry_is_a_server_without_tools(home):
    entries.add("antigravity", load_catalog().agents["antigravity"])
    config = json.loads((home / ".gemini/config/mcp_config.json").read_text())
    server = config["mcpServers"]["sweep"]
    messages = [
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    lines = "\n".join(map(json.dumps, messages)).encode()
    said = subprocess.check_output([server["command"], *server["args"]], input=lines)
    results = {reply["id"]: reply["result"] for reply in map(json.loads, said.splitlines())}
    assert results[1]["protocolVersion"] == "2025-06-18"
    assert results[2] == {"tools": []}
