"""Real commands behind the real proxy. Each server is a listener that the test has made."""

import asyncio
import getpass
import ipaddress
import re
import socket
import sys
import urllib.request
from contextlib import AsyncExitStack

import pytest

from sweepspace_tui.checks.container_environment import ContainerEnvironment
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.policy.asks import Choice, on_behalf_of
from sweepspace_tui.policy.connections import CommandCaller
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.sandbox.linux import network
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.network import dialing
from sweepspace_tui.sandbox.network.registries import Registries
from sweepspace_tui.sandbox.network.requests import Request
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import paths
from tests.support.containers import SANDBOX
from tests.support.gates import run_launch
from tests.support.networks import serving
from tests.support.projects import eventually, write_files
from tests.support.sealing import needs, own_network

pytestmark = own_network

PYTHON = f"{sys.executable} -IS"
SEND = """import sys, urllib.request as r
print(r.urlopen(sys.argv[1], *(each.encode() for each in sys.argv[2:])).read().decode())
"""
TALK = """import socket, sys
try:
    s = socket.socket(socket.AF_UNIX if sys.argv[1][0] == "/" else socket.AF_INET)
    s.connect(sys.argv[1] if sys.argv[1][0] == "/" else ("127.0.0.1", int(sys.argv[1])))
    s.send(b"PING")
    print(s.recv(9))
except OSError:
    print(b"")
"""
LISTEN = """import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while True:
    client, _ = server.accept()
    print("asked", client.recv(999).split()[0].decode(), flush=True)
    client.send(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + sys.argv[2].encode())
    client.close()
"""


@pytest.fixture
def site(monkeypatch):
    """A port, and the requests that came to it. Every `*.test` name leads there."""

    async def resolve(host):
        assert host.endswith(".test")
        return [ipaddress.ip_address("127.0.0.1")]

    is_this_machine = dialing._is_this_machine
    monkeypatch.setattr(dialing, "resolve", resolve)
    monkeypatch.setattr(
        dialing, "_is_this_machine", lambda ip: seen.is_local and is_this_machine(ip)
    )

    class Seen(list):
        is_local = False

    seen = Seen()
    with serving(lambda path, body: seen.append(path) or (200, f"page {body.decode()}")) as url:
        yield int(url.rpartition(":")[2]), seen


class Run:
    def __init__(self, gate, cards):
        self.gate, self.cards = gate, cards

    async def sh(self, command, answer=Choice.DENY):
        """Returns what it printed. Each card meanwhile gets `answer`, and is added to `cards`."""
        asks = self.gate.keeper.asks

        async def run():
            ruling = await self.gate.check(Action(Intent.SHELL, command))
            assert ruling.allowed, ruling.message
            return (await run_launch(ruling.launch, command, self.gate.scope.folder))[1]

        running = asyncio.create_task(run())
        while not (await asyncio.wait([running], timeout=0.02))[0]:
            for card in asks.open if answer else ():
                self.cards.append(card)
                asks.answer(card.id, answer)
        return running.result().strip()

    async def hosts(self):
        entries = await self.gate.keeper.log.entries([self.gate.run_id])
        return [(it.text, it.outcome) for it in entries if it.intent is Intent.CONNECT]


@pytest.fixture
async def start(gatekeeper, project, bubblewrap):
    needs("curl", "install curl")
    write_files(project, {"send.py": SEND, "talk.py": TALK, "listen.py": LISTEN})
    async with AsyncExitStack() as stack:
        numbers = iter(range(1, 9))

        async def start(**scope):
            opening = gatekeeper.gate(next(numbers), "Forge", Scope("forge", project, **scope))
            return Run(await stack.enter_async_context(opening), [])

        start.end_all = stack.aclose
        yield start


@pytest.fixture
async def echo():
    """Starts a server that answers PONG. Yields what starts one, and what they have heard."""
    heard, servers = [], []

    async def answer(reader, writer):
        heard.append(await reader.read(99))
        writer.write(b"PONG")
        writer.close()

    async def listen(path=None):
        begin = asyncio.start_unix_server if path else asyncio.start_server
        servers.append(await begin(answer, path or "127.0.0.1"))
        return path or servers[-1].sockets[0].getsockname()[1]

    yield listen, heard
    for server in servers:
        server.close()


async def test_with_every_card_denied_scripts_reach_nothing(start, site, echo, monkeypatch, home):
    (port, seen), (listen, heard) = site, echo
    (folder := home.parent / "db").mkdir(exist_ok=True)
    monkeypatch.setattr(network, "DATABASE_FOLDERS", [str(folder)])
    services = await listen(), await listen(str(folder / "s"))
    run = await start()
    for url in (f"http://a.test:{port}/", f"https://b.test:{port}/"):
        assert "403" in await run.sh(f"{PYTHON} send.py {url}")
    assert "403" in await run.sh(f"{PYTHON} send.py http://localhost:{port}/ data")
    assert "user denied" in await run.sh(f"curl -s -X DELETE 127.0.0.1:{port}/a")
    # The fetch does not open its host to the script beside it.
    line = f"curl -s http://c.test:{port}/named && {PYTHON} send.py http://c.test:{port}/other"
    assert "403" in await run.sh(line)
    write_files(run.gate.scope.folder, {"db.sh": f"{PYTHON} talk.py {services[1]}"})
    assert await run.sh(f"{PYTHON} talk.py {services[0]}; sh db.sh") == "b''\nb''"
    assert (seen, heard) == (["/named"], [])
    targets = [f"a.test:{port}", f"b.test:{port}", f"127.0.0.1:{port}", f"c.test:{port}"]
    assert [it.action.text for it in run.cards] == [
        *targets,
        f"127.0.0.1:{services[0]}",
        services[1],
    ]
    assert run.cards[0].action.detail == f"{PYTHON} send.py http://a.test:{port}/"
    assert (
        f"Not connected to b.test:{port}. The user denied it." in run.gate.connections.take_news()
    )
    assert {(target, "denied") for target in targets} <= set(await run.hosts())

    run = await start()
    assert (
        await run.sh(f"{PYTHON} talk.py {services[0]}; sh db.sh", Choice.ONCE) == "b'PONG'\nb'PONG'"
    )
    assert await run.sh(f"{PYTHON} talk.py {services[0]}") == "b'PONG'"
    assert len(run.cards) == 2


async def test_reading_and_registries_need_no_card(start, site, home):
    port, seen = site
    write_files(home, {".npmrc": f"\ufeff@a:registry=http://npm.test:{port}/\r\n"})
    run = await start()
    assert await run.sh(f"curl -s http://docs.test:{port}/a | head -n 1") == "page"
    assert await run.sh(f"curl -sp http://docs.test:{port}/tunnel") == "page"
    assert await run.sh(f"{PYTHON} send.py http://npm.test:{port}/left-pad") == "page"
    assert await run.sh(f"{PYTHON} send.py http://localhost:{port}/b") == "page"
    assert not run.cards
    hosts = ("docs.test", "npm.test", "127.0.0.1")
    assert await run.hosts() == [(f"{it}:{port}", "allowed") for it in (hosts[0], *hosts)]
    # The address was open for that command alone, and a registry takes no upload.
    await run.sh(f"{PYTHON} send.py http://docs.test:{port}/a")
    await run.sh(f"{PYTHON} send.py http://npm.test:{port}/left-pad data")
    # A name that leads to this machine is a service of the user's.
    seen.is_local = True
    await run.sh(f"curl -sp http://home.test:{port}/")
    assert [it.decision.allowances[0].key for it in run.cards] == [
        "host:docs.test", "host:npm.test", f"service:{port}",
    ]  # fmt: skip
    assert seen == ["/a", "/tunnel", "/left-pad", "/b"]


async def test_an_answer_holds_for_the_retry_and_always_for_later_runs(start, site, asks, project):
    port, _ = site
    gives_up = "until [ -e asked ]; do sleep 0.05; done; kill $!; wait"
    write_files(project, {"hasty.sh": f"curl -s http://a.test:{port}/ & {gives_up}"})
    run = await start()
    hasty = asyncio.create_task(run.sh("sh hasty.sh", answer=None))
    await eventually(lambda: asks.open)
    (project / "asked").touch()
    assert await hasty == ""
    assert "has not answered yet" in run.gate.connections.take_news()
    asks.answer(asks.open[0].id, Choice.ONCE)
    script = f"{PYTHON} send.py http://a.test:{port}/ data"
    assert (await run.sh(script), run.cards) == ("page data", [])
    for cards in (1, 0):
        run = await start()
        assert await run.sh(f"{script} & {script}; wait", Choice.ALWAYS)
        assert len(run.cards) == cards


async def test_host_rules_read_only_and_unattended_runs(start, site, asks):
    port, seen = site
    rules = "- {when: {host: '*.good.test'}, do: allow}\n- {when: {host: bad.test}, do: block}\n"
    write_files(paths.app_dir(), {"rules.yaml": rules})
    run = await start(read_only=True)
    write_files(run.gate.scope.folder, {"bad.sh": f"curl -s http://bad.test:{port}/"})
    assert "A rule blocks this" in await run.sh("sh bad.sh")
    assert "changes nothing" in await run.sh(f"curl -s -X DELETE localhost:{port}/a")
    assert await run.sh(f"curl -s localhost:{port}/read") == "page"
    assert await run.sh(f"{PYTHON} send.py http://api.good.test:{port}/good") == "page"
    refused = asyncio.Queue()
    with asks.unattended(("run", 1), refused.put), on_behalf_of(("run", 1)):
        assert "403" in await run.sh(f"{PYTHON} send.py http://a.test:{port}/")
    assert refused.get_nowait().what == f"a.test:{port}"
    assert (run.cards, seen) == ([], ["/read", "/good"])


async def test_the_users_proxy_is_chained_and_its_password_stays_out(start, monkeypatch):
    asked = []

    async def company(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).decode())
        if asked[-1].startswith("CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\nthrough ")
        writer.close()

    async with await asyncio.start_server(company, "127.0.0.1") as server:
        for name in ("http_proxy", "HTTPS_PROXY"):
            port = server.sockets[0].getsockname()[1]
            monkeypatch.setenv(name, f"http://me:dummy%404711@127.0.0.1:{port}")
        run = await start()
        assert await run.sh("curl -s http://a.test/x; curl -sp http://a.test/") == "through through"
        assert "dummy" not in await run.sh("env")
    assert [it.split()[:2] for it in asked] == [
        ["GET", "http://a.test/x"],
        ["CONNECT", "a.test:80"],
    ]
    assert all("Proxy-Authorization: Basic bWU6ZHVtbXlANDcxMQ==" in it for it in asked)


async def test_a_proxy_in_a_tools_own_settings_is_chained(start, home, proxy):
    url, asked = proxy
    npmrc = "registry=http://npm.test/\r\nproxy=http://127.0.0.1:1/\r\n"
    write_files(home, {".npmrc": npmrc, ".gitconfig": f'[http]\n\tproxy = "{url}"\n'})
    run = await start()
    await run.sh("git ls-remote http://git.test/a", Choice.ONCE)
    assert "could not be reached" in await run.sh("curl -s http://npm.test/")
    assert asked == ["http://git.test/a/info/refs?service=git-upload-pack"]


def test_a_registrys_redirect_opens_only_after_the_registry():
    registries, opened, store = Registries({}), set(), Request("storage.googleapis.com", 443)
    assert not registries.serve(store, opened)
    assert registries.serve(Request("proxy.golang.org", 443), opened)
    assert registries.serve(store, opened)
    assert not registries.serve(store, set())


@pytest.mark.parametrize("said", ["", "; echo listen EADDRINUSE :::{}; false"])
async def test_a_run_can_listen_on_the_port_of_a_users_service(start, site, echo, project, said):
    (port, seen), other = site, await echo[0]()
    bind = f'import socket; s = socket.socket(); s.bind(("", {port})); s.listen(); print("up")'
    line = f"{PYTHON} -c '{bind}'"
    run = await start()
    output = await run.sh(f"{line} 2>/dev/null{said.format(port)}" if said else line)
    hint = await run.gate.sandbox.hint(output)
    assert (str(port) in hint, str(other) in hint) == (True, not said)
    assert await run.sh(line) == "up"
    async with open_sandbox(SandboxSpec(project, project)) as checks:
        assert (await checks.run(line, cwd=project, timeout=60)).output == "up\n"
    assert (run.cards, seen) == ([], [])


async def test_checks_in_a_container_have_only_the_proxy(docker_engine, gatekeeper, site, project):
    (port, seen), asks = site, gatekeeper.asks
    base = re.search(r"(?m)^FROM (\S+)", SANDBOX)[1]
    opening = ContainerEnvironment.open(
        Engine(docker_engine), base, project, "key", gatekeeper.callers("The checks")
    )
    environment = await opening
    try:
        assert docker_engine.containers()[0]["HostConfig"]["NetworkMode"] == "none"
        large = SEND.replace("each.encode()", "bytes(10**6)").replace(".decode()", ".count(0)")
        for answer, expected in ((Choice.DENY, "user denied"), (Choice.ONCE, "1000000")):
            assert not seen
            line = f"python3 -c '{large}' http://a.test:{port}/ data"
            running = asyncio.create_task(environment.run(line, 60))
            await eventually(lambda: asks.open)
            asks.answer(asks.open[0].id, answer)
            assert expected in (await running).output
    finally:
        await environment.close()


async def test_ssh_goes_through_the_proxy(start, site, echo, project):
    needs("ssh", "install the OpenSSH client")
    listen, heard = echo
    write_files(project, {"a.sh": f"ssh -p {await listen()} {getpass.getuser()}@git.test"})
    assert "user denied" in await (await start()).sh("sh a.sh")
    assert not heard
    await (await start()).sh("sh a.sh", Choice.ONCE)
    assert heard[0].startswith(b"SSH-2.0")


async def test_servers_outlive_their_commands_and_two_runs_share_a_port(start, gatekeeper):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def page(address):
        return asyncio.to_thread(lambda: urllib.request.urlopen(address).read().decode())

    runs = {"one": await start(), "two": await start()}
    for (name, run), output in zip(runs.items(), ("", "> /tmp/log 2>&1"), strict=True):
        assert await run.sh(f"nohup {PYTHON} listen.py {port} {name} {output} & echo up") == "up"
        call = f"curl -s --retry 30 --retry-connrefused --retry-delay 1 -X DELETE localhost:{port}"
        assert await run.sh(call) == name
        [server] = await run.gate.sandbox.servers()
        assert await page(server.addresses[port]) == name
        async with asyncio.timeout(30):
            while await server.output(99) != "up\nasked DELETE\nasked GET\n":
                await asyncio.sleep(0.02)
        assert not run.cards
    (_, one), (_, two) = await gatekeeper.servers()
    assert one.addresses[port] == f"http://localhost:{port}/" != two.addresses[port]
    is_own = runs["two"].gate.sandbox.is_own_server
    assert is_own(two.addresses[port])
    assert not is_own(one.addresses[port])
    addresses, processes = (one.addresses[port], two.addresses[port]), two.init.children()
    await one.stop()
    assert await gatekeeper.servers() == [("Forge", two)]
    await start.end_all()
    assert processes
    assert not any(each.is_running() for each in processes)
    for address in addresses:
        with pytest.raises(OSError, match="refused"):
            await page(address)


async def test_a_connection_is_laid_to_the_command_that_made_it(start, site, project):
    port, _ = site
    waits = f"until [ -e go ]; do sleep 0.05; done; curl -s http://a.test:{port}/; touch gone"
    write_files(project, {"late.sh": waits})
    run = await start()
    await run.sh("sh late.sh &")
    await run.sh("touch go; until [ -e gone ]; do sleep 0.05; done")
    assert [card.action.detail for card in run.cards] == ["sh late.sh &"]


async def test_a_command_whose_caller_kills_it_leaves_nothing(start, project):
    run = await start()
    launch = (await run.gate.check(Action(Intent.SHELL, "sleep 60"))).launch
    line = "touch begun; sleep 60"
    process = await asyncio.create_subprocess_exec(launch.program, "-c", line, cwd=project)
    await eventually((project / "begun").exists)
    [running] = run.gate.sandbox.network._running
    await eventually(lambda: running.init)
    process.kill()
    await eventually(running.ended.is_set)
    assert not running.processes()


async def test_an_install_that_gave_up_runs_again_after_a_yes(
    gatekeeper, site, project, bubblewrap, monkeypatch
):
    gave_up, wait = [], CommandCaller.wait_for_cards
    monkeypatch.setattr(CommandCaller, "wait_for_cards", lambda it: gave_up.append(it) or wait(it))
    write_files(
        project, {"setup.sh": f"echo >> tries; curl -sm 2 http://a.test:{site[0]}/ || ! touch late"}
    )
    spec, asks = SandboxSpec(project, project), gatekeeper.asks
    async with open_sandbox(spec) as sandbox:
        done = await sandbox.run("sh setup.sh >/dev/null", cwd=project, timeout=60)
        assert "only package registries" in done.output
    async with open_sandbox(spec, callers=gatekeeper.callers("The install")) as sandbox:
        running = asyncio.create_task(sandbox.run("sh setup.sh", cwd=project, timeout=60))
        await eventually(lambda: gave_up)
        assert (project / "late").exists()
        asks.answer(asks.open[0].id, Choice.ONCE)
        assert (await running).output == "page "
    assert (project / "tries").read_text() == "\n" * 3
