"""Through the real window. Shell scripts stand in for the agents and for npm."""

import pytest

from tests.support.clis import put_on_path
from tests.support.fetching import write_program
from tests.support.projects import git
from tests.support.sealing import posix_only
from tests.support.window import ENTER, ESCAPE, PREFIX, TAB

pytestmark = posix_only

AGENT = '#!/bin/sh\necho "9.9 in ${PWD##*/}"; [ "$1" = --version ] || exec cat\n'
NPM = """#!/bin/sh
mkdir -p node_modules/.bin
for name in opencode codex; do cp "$HOME/agent" node_modules/.bin/$name; done
"""


@pytest.fixture
def programs(home, monkeypatch):
    write_program(home, "agent", AGENT)
    write_program(home / "bin", "node", "#!/bin/sh\necho v22.0.0")
    write_program(home / "bin", "uv", "#!/bin/sh\necho uv 0.9.0")
    put_on_path(monkeypatch, write_program(home / "bin", "npm", NPM))
    return home / "bin"


def test_install_an_agent_and_start_it_on_its_own_branch(sweepspace, project, programs):
    write_program(programs.parent / "app/agents", "mine.yaml", "comand: x")
    window = sweepspace.open(project)
    window.sees("Start an agent")
    window.press("a")
    window.sees("OpenCode", "Not here yet", "Its file has a mistake: `comand`")
    window.click("Add more agents")
    window.sees("Antigravity", "Enter Install")
    window.press("codex", ENTER)
    window.sees("Codex is installed")

    window.press("a")
    window.sees("On its own branch")
    window.press("codex", TAB)
    window.sees("from your last commit")
    git(project, "update-ref", "-d", "HEAD")
    window.press("Fix cart", ENTER)
    window.sees("Make the first commit?", "this agent needs one", "README.md")
    window.press("y")
    window.sees("Codex on sweep/fix-cart", "9.9 in codex")
    assert "sweep/fix-cart" in git(project, "branch")


def test_an_install_script_runs_only_after_a_yes(sweepspace, project, programs, home):
    write_program(programs, "curl", "#!/bin/sh\necho 'touch ~/ran; echo script done'")
    window = sweepspace.open(project)
    window.sees("Start an agent")
    for answer in (ESCAPE, "y"):
        assert not (home / "ran").exists()
        window.press("a")
        window.click("Add more agents")
        window.sees("Enter Install")
        window.press("antigravity", ENTER)
        window.sees("curl -fsSL https://antigravity.google/cli/install.sh | bash")
        window.press(answer)
        window.stops_seeing("install.sh | bash")
    window.sees("script done")


def test_a_config_entry_is_asked_for_once_and_can_be_removed(sweepspace, project, programs, home):
    write_program(programs, "kimi", AGENT)
    window = sweepspace.open(project, size=(120, 30))
    window.sees("Start an agent")
    window.press("a")
    window.click("By Moonshot")
    window.sees("Give Kimi the map?", "~/.kimi-code/mcp.json")
    assert not (home / ".kimi-code").exists()
    window.press("y")
    window.sees("9.9 in shop")
    assert (home / ".kimi-code/mcp.json").exists()

    window.press(PREFIX, ":", "settings", ENTER)
    window.sees("Getting ready", "✓ ready", "- not installed")
    window.click("Kimi")
    window.sees("9.9 in ~/bin/kimi", "Remove our entry")
    window.press("x")
    window.sees("ready, without the map")
    assert not list((home / ".kimi-code").iterdir())

    window.press("1", PREFIX, "a")
    window.click("By Moonshot")
    window.sees("2 kimi-2")


def test_the_first_start_fetches_opencode_unasked(sweepspace, project, programs, monkeypatch):
    def doctor():
        return {check.pop("name"): check for check in sweepspace.json(project, "doctor")}

    before = doctor()
    assert before["git"]["ok"]
    assert before["opencode"] == {
        "ok": False,
        "detail": "Not installed. To install it: sweepspace agent install opencode",
    }
    assert not sweepspace.json(project, "status")["running"]

    monkeypatch.delenv("SWEEPSPACE_NO_FETCH")
    window = sweepspace.open(project)
    window.until((programs.parent / "app/tools/bin/opencode").exists)
    assert doctor()["opencode"] == {"ok": True, "detail": "9.9 in ~/app/tools/bin/opencode"}


def test_the_agent_command(sweepspace, project, programs, home):
    sweepspace.run(project, "agent", "install", "codex")
    listed = sweepspace.json(project, "agent", "list")
    assert [row["name"] for row in listed if row["installed"]] == ["codex"]
    refused = sweepspace.run(project, "agent", "install", "antigravity", status=1)
    assert "official command is: curl" in refused.stderr

    sweepspace.run(project, "agent", "connect", "antigravity")
    assert (home / ".gemini/config/mcp_config.json").exists()
    sweepspace.run(project, "agent", "disconnect", "antigravity")
    assert not (home / ".gemini/config/mcp_config.json").exists()

    pane = sweepspace.json(project, "agent", "start", "codex", "--branch", "Try it")
    assert sweepspace.json(project, "agent", "restart", pane) == pane
    sweepspace.run(project, "pane", "wait", pane, "--text", "9.9 in codex")
