"""The real agent CLIs, at pinned versions, installed once into a cache of the tests' own.

Each fixture puts one on the test's PATH, gets it past its first run and keeps it off the network.
`python -m tests.support.clis` installs them all ahead of a run.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import platformdirs
import pytest

from sweepspace_tui.system.locks import try_lock
from sweepspace_tui.system.programs import find_program
from tests.support.model import KEY
from tests.support.sealing import REAL_ENVIRONMENT, WINE, missing, with_network

CACHE = platformdirs.user_cache_path("sweepspace-tests", appauthor=False)
NPM_SETTINGS = {
    "npm_config_userconfig": str(Path.home() / ".npmrc"),
    "npm_config_cache": str(CACHE / "npm"),
}
PINNED = {
    "opencode": "@opencode/cli@2.2.5",
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "gemini": "@google/gemini-cli@0.72.0",
}
WINE_CACHE = Path("Z:/mnt")
"""Where `.ci/wine` has put the Windows programs."""


def installed(name):
    """The folder that holds the pinned CLI's command."""
    if WINE:
        return WINE_CACHE / "agents" / name
    package = PINNED[name]
    npm = find_program("npm", REAL_ENVIRONMENT["PATH"]) or missing("npm", "install Node.js")
    folder = cached(
        f"{name}-{package.rpartition('@')[2]}",
        lambda folder: [*npm, "install", "--no-audit", "--no-fund", "--prefix", folder, package],
    )
    return folder / "node_modules" / ".bin"


def cached(name, command):
    """A folder of the cache, filled by `command(folder)` unless an earlier run finished that."""
    folder, done = CACHE / name, CACHE / f"{name}.done"
    CACHE.mkdir(parents=True, exist_ok=True)
    while (lock := try_lock(CACHE / f"{name}.lock")) is None:
        time.sleep(0.1)
    try:
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            _install(name, command(str(folder)))
            done.touch()
    finally:
        os.close(lock)
    return folder


def _install(name, argv):
    # Install scripts run the CLI to check it, and it must not meet the developer's own settings.
    with tempfile.TemporaryDirectory() as home:
        environment = {**NPM_SETTINGS, **REAL_ENVIRONMENT, "HOME": home, "USERPROFILE": home}
        result = subprocess.run(
            with_network(argv), env=environment, cwd=home, capture_output=True, encoding="utf-8"
        )
    if result.returncode:
        missing(name, f"installing it failed\n{result.stderr[-2000:]}")


def put_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def offer_windows_tools(monkeypatch):
    """Windows has its own. Under Wine PowerShell starts slowly, so only some tests get it."""
    if WINE:
        put_on_path(monkeypatch, WINE_CACHE / "tools")
        put_on_path(monkeypatch, WINE_CACHE / "tools" / "powershell")


def _offer(monkeypatch, name, **switches):
    offer_windows_tools(monkeypatch)
    put_on_path(monkeypatch, installed(name))
    for switch, value in switches.items():
        monkeypatch.setenv(switch, value)
    return find_program(name)


def trust_in_claude(home, *folders):
    """Answer Claude Code's first-run questions, and its trust dialog for these folders."""
    file = home / ".claude.json"
    state = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    state["hasCompletedOnboarding"] = True
    state["customApiKeyResponses"] = {"approved": [KEY[-20:]], "rejected": []}
    for folder in folders:
        state.setdefault("projects", {})[folder.as_posix()] = {"hasTrustDialogAccepted": True}
    file.write_text(json.dumps(state), encoding="utf-8")


@pytest.fixture
def opencode(home, monkeypatch, tmp_path_factory):
    """OpenCode 2, as the first words of a command line. It knows only the models of its config.

    Reading its own catalog of models, and optimising code that runs once, take half of its start.
    """
    catalog = tmp_path_factory.mktemp("catalog") / "models.json"
    catalog.write_text("{}")
    return _offer(
        monkeypatch,
        "opencode",
        OPENCODE_DISABLE_AUTOUPDATE="1",
        OPENCODE_DISABLE_MODELS_FETCH="1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS="1",
        OPENCODE_DISABLE_LSP_DOWNLOAD="1",
        OPENCODE_MODELS_PATH=str(catalog),
        BUN_JSC_useDFGJIT="0",
    )


@pytest.fixture
def opencode_catalog(opencode, monkeypatch):
    """OpenCode with the providers and models that it ships with."""
    monkeypatch.delenv("OPENCODE_MODELS_PATH")
    monkeypatch.delenv("BUN_JSC_useDFGJIT")


@pytest.fixture
def claude(home, monkeypatch, tmp_path):
    """Claude Code, signed out. It trusts the `project` fixture's folder and the model's key."""
    trust_in_claude(home, tmp_path.resolve(), tmp_path.resolve() / "shop")
    return _offer(
        monkeypatch,
        "claude",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_AUTOUPDATER="1",
    )


@pytest.fixture
def codex(home, monkeypatch, tmp_path, model):
    """Codex, on the scripted model. It trusts the `project` fixture's folder."""
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text(
        'model = "gpt-6-sol"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        f'[model_providers.mock]\nname = "Mock"\nbase_url = "{model.url}/v1"\n'
        'wire_api = "responses"\nenv_key = "MOCK_KEY"\n'
        f'[projects.{json.dumps(str(tmp_path.resolve() / "shop"))}]\ntrust_level = "trusted"\n'
    )
    return _offer(monkeypatch, "codex", MOCK_KEY=KEY)


@pytest.fixture
def gemini(home, monkeypatch, model):
    """Gemini CLI, on the scripted model."""
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    return _offer(
        monkeypatch,
        "gemini",
        GEMINI_API_KEY=KEY,
        GOOGLE_GEMINI_BASE_URL=model.url,
        GEMINI_MODEL="gemini-2.5-pro",
        GEMINI_CLI_TRUST_WORKSPACE="true",
    )


if __name__ == "__main__":
    for cli in sys.argv[1:] or PINNED:
        print(f"{cli}: {installed(cli)}", flush=True)
