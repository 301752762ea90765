"""Runs behind a company's proxy and certificates, with the real CLIs."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.installs.downloads import _open
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.system.network import node_certificates, past_proxies
from sweepspace_tui.system.paths import app_dir
from tests.support.model import Call, ModelServer, shell
from tests.support.networks import serving
from tests.support.projects import write_files
from tests.support.runs import FORGE
from tests.support.sealing import needs, posix_only

# OpenSSL takes the system's store from `SSL_CERT_DIR`, so no test changes the real one.
TRUST = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"]


class Ping:
    name, description, read_only = "ping", "Answers.", True
    input_schema = {"type": "object", "properties": {}}

    async def call(self, arguments):
        return "pong"


@pytest.fixture
def plugins():
    return [Attachment([Ping()]).attach]


def trust(monkeypatch, variable, root):
    if variable == "SSL_CERT_DIR" and sys.platform != "linux":
        pytest.skip("only Linux has the system's store in a folder")
    monkeypatch.setenv(variable, str(root.parent if variable == "SSL_CERT_DIR" else root))


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        ({"NO_PROXY": "a"}, None),
        ({"HTTP_PROXY": ""}, None),
        ({"all_proxy": "p", "NO_PROXY": "*"}, "*"),
        (
            {"HTTPS_PROXY": "p", "NO_PROXY": "a localhost, b", "no_proxy": "c"},
            "c,a,localhost,b,127.0.0.1,::1",
        ),
    ],
)
def test_loopback_joins_the_users_exceptions(given, listed):
    assert past_proxies(given) == ({"NO_PROXY": listed, "no_proxy": listed} if listed else {})


@pytest.mark.parametrize(
    ("brain", "in_settings"),
    [("opencode", False), ("claude-code", False), ("claude-code", True)],
    indirect=["brain"],
)
async def test_no_loopback_call_goes_to_the_proxy(
    brain, in_settings, forge, model, proxy, home, monkeypatch
):
    url, asked = proxy
    variables = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "intranet"}
    if in_settings:
        write_files(home, {".claude/settings.json": "\ufeff" + json.dumps({"env": variables})})
    else:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
    model.script(FORGE, Call("ping"))
    outcome = await (await forge()).wait()
    assert (outcome.state, outcome.problem) == (RunState.DONE, "")
    assert "pong" in model.results()[0]
    assert not [address for address in asked if "127.0.0.1" in address]


async def test_a_run_without_our_tools_fails(brain, forge, model, tool_server, monkeypatch):
    async def grant_elsewhere(*arguments, **options):
        return replace(await grant(*arguments, **options), mcp_url=url)

    grant = tool_server.grant
    monkeypatch.setattr(tool_server, "grant", grant_elsewhere)
    monkeypatch.setattr("sweepspace_tui.brains.opencode.launch.SERVER_SECONDS", 0.5)
    with serving(lambda *_: (404, "")) as url:
        outcome = await (await forge()).wait()
    assert outcome.state is RunState.FAILED
    assert "could not connect to Sweepspace's tools" in outcome.problem
    assert not model.requests


@pytest.mark.parametrize("variable", [*TRUST, None])
class TestCompanyCertificate:
    @pytest.fixture
    def model(self, company):
        with ModelServer(tls=company[1]) as server:
            yield server

    async def test_a_brain(self, variable, brain, forge, company, monkeypatch):
        monkeypatch.setattr("sweepspace_tui.sessions.headless.runs.RETRIES", 0)
        if variable:
            trust(monkeypatch, variable, company[0])
        outcome = await (await forge()).wait()
        if variable:
            assert (outcome.state, outcome.problem) == (RunState.DONE, "")
        else:
            assert "is not trusted" in outcome.problem

    def test_a_download(self, variable, company, monkeypatch):
        with serving(lambda *_: (200, "content"), company[1]) as url:
            if not variable:
                with pytest.raises(UserError, match="certificate"):
                    _open(url)
                return
            trust(monkeypatch, variable, company[0])
            with _open(url) as response:
                assert response.read() == b"content"


def test_node_as_our_installs_run_it_trusts_the_users_file(company, monkeypatch):
    trust(monkeypatch, "SSL_CERT_FILE", company[0])
    with serving(lambda *_: (200, "content"), company[1]) as url:
        argv = [needs("node", "install Node.js"), "-e", f"fetch('{url}')"]
        subprocess.run(argv, env={**os.environ, **node_certificates(os.environ)}, check=True)


@posix_only
async def test_a_confined_command_trusts_the_company(
    scripted_brain, forge, model, company, project, monkeypatch
):
    trust(monkeypatch, "SSL_CERT_FILE", company[0])
    trust(monkeypatch, "NODE_EXTRA_CA_CERTS", company[0])
    write_files(app_dir(), {"rules.yaml": "- {when: {host: localhost}, do: allow}"})
    with serving(lambda *_: (200, "content"), company[1]) as url:
        model.script(
            FORGE,
            shell(f"curl -sS {url}"),
            shell(f"""node -e 'fetch("{url}/").then(r => r.text()).then(console.log)'"""),
        )
        await (await forge()).wait()
    assert [result.strip() for result in model.results()] == ["content", "content"]


@posix_only
@pytest.mark.parametrize("brain", ["claude-code"], indirect=True)
def test_a_bots_commands_skip_the_proxy_and_its_account_is_shown(
    brain, sweepspace, project, model, proxy, monkeypatch
):
    monkeypatch.setenv("http_proxy", proxy[0])
    write_files(app_dir(), {"bots/ann.md": "---\ntools: [shell, files]\n---\nYou are Ann"})
    with serving(lambda *_: (200, "content")) as url:
        model.script("You are Ann", shell(f"curl -sS {url}"))
        ran = sweepspace.json(project, "bot", "run", "ann", "Go.", "--wait")
    assert (model.results()[0].strip(), proxy[1]) == ("content", [])
    assert (ran["account"], ran["resets_at"]) == ("API key (ANTHROPIC_API_KEY)", None)
    window = sweepspace.open(project, size=(160, 40))
    window.press("3")
    window.sees("API key (ANTHROPIC_API_KEY)")
