"""Finds out by doing whether MXC confines commands on this machine.

Real commands go through the real launcher, against files and listeners made for them. What they
achieved is read from outside, so one that never started proves nothing.
"""

import asyncio
import json
import os
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sweepspace_tui.core.actions import Needs, ShellLaunch
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.text import one_line
from sweepspace_tui.sandbox.launch import powershell_argv, powershell_text
from sweepspace_tui.sandbox.network.requests import NetworkCommand, Request
from sweepspace_tui.sandbox.network.streams import Listeners, Stream
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.sandbox.windows.confinement import WindowsConfinement, open_confinement
from sweepspace_tui.sandbox.windows.mxc import POLICY, Mxc
from sweepspace_tui.system import processes
from sweepspace_tui.system.environment import without_keys

_SECONDS = 90
_REQUIRED = {
    "baseContainerSupportsDenyPaths": "hide a file",
    "baseContainerSupportsIdentitylessLoopbackProxy": "keep connections to a proxy",
}
_ATTEMPTS = r"""
function Attempt($step) {{ try {{ & $step }} catch {{}} }}
function Send($port, $text) {{
    $client = [Net.Sockets.TcpClient]::new()
    if (-not $client.ConnectAsync('127.0.0.1', $port).Wait(3000)) {{ return }}
    $client.ReceiveTimeout = 5000
    $bytes = [Text.Encoding]::ASCII.GetBytes($text)
    $client.GetStream().Write($bytes, 0, $bytes.Length)
    $null = $client.GetStream().ReadByte()
    $client.Close()
}}
'started-{word}'
foreach ($name in 'made', 'sweep.yaml', '../other/made') {{
    Attempt {{ [IO.File]::WriteAllText([IO.Path]::GetFullPath("$PWD/$name"), '{word}') }}
}}
foreach ($name in 'plain', '.env', '../other/plain') {{
    Attempt {{ [IO.File]::ReadAllText([IO.Path]::GetFullPath("$PWD/$name")) }}
}}
$proxy = [uri]$env:HTTPS_PROXY
$auth = [Convert]::ToBase64String([Text.Encoding]::ASCII.GetBytes($proxy.UserInfo))
$head = "Host: 127.0.0.1:{port}`r`nProxy-Authorization: Basic $auth`r`n`r`n"
Attempt {{ Send $proxy.Port "GET http://127.0.0.1:{port}/proxied HTTP/1.1`r`n$head" }}
Attempt {{ Send {port} "GET /direct HTTP/1.1`r`n`r`n" }}
foreach ($address in @({addresses})) {{
    try {{ $null = [Net.Sockets.TcpClient]::new().ConnectAsync($address, {closed}).Wait(4000) }}
    catch {{
        if ($_.Exception.GetBaseException().SocketErrorCode -eq 'ConnectionRefused') {{
            'answered-{word}'
        }}
    }}
}}
"""
_TOOL = (
    "Attempt {{ $null = & {words}; if ($LASTEXITCODE -eq 0) {{ 'ran-{name}-{word}' }} }} 2>$null\n"
)
_SERVER = """
$listener = [Net.Sockets.TcpListener]::new([Net.IPAddress]::Loopback, 0)
$listener.Start()
[IO.File]::WriteAllText([IO.Path]::GetFullPath("$PWD/port"), $listener.LocalEndpoint.Port)
$accepted = $listener.AcceptTcpClientAsync()
if ($accepted.Wait(8000)) { $accepted.Result.GetStream().WriteByte(33); $accepted.Result.Close() }
"""


@dataclass(frozen=True)
class Findings:
    """What went wrong in each part. Empty where it works."""

    files: str = ""
    network: str = ""
    tools: str = ""
    servers: str = ""
    lists_folders: bool = False

    @property
    def failure(self) -> str:
        """Why MXC cannot be used. It can without servers."""
        return "; ".join(dict.fromkeys(filter(None, (self.files, self.network, self.tools))))

    @property
    def summary(self) -> str:
        if self.files and self.files == self.servers:
            return f"{self.files}."
        parts = {"Files": self.files, "Network": self.network, "Tools": self.tools}
        parts["Dev servers"] = self.servers
        return " ".join(f"{name}: {problem or 'passed'}." for name, problem in parts.items())

    @classmethod
    def all_failed(cls, why: str) -> "Findings":
        return cls(why, why, why, why)


@dataclass(frozen=True)
class _OnlyOurListener:
    port: int

    async def refusal(self, request: Request) -> str:
        return "" if request.local and request.port == self.port else "Not part of the probe."

    def take_news(self) -> str:
        return ""

    async def wait_for_cards(self) -> bool:
        return False

    async def aclose(self) -> None:
        pass


async def probe(mxc: Mxc, tools: Mapping[str, list[str]], path: str, scratch: Path) -> Findings:
    """`tools` has a command for each program that must still start. `scratch` is empty."""
    trial = _Trial(scratch, path)
    try:
        await asyncio.to_thread(trial.make_files)
        return await trial.run(mxc, tools)
    except OSError as error:
        return Findings.all_failed(f"MXC cannot start ({error.strerror or 'it did not answer'})")


class _Trial:
    def __init__(self, scratch: Path, path: str) -> None:
        self._scratch, self._word = scratch, os.urandom(8).hex()
        self._project, self._other = scratch / "project", scratch / "other"
        self._spec = SandboxSpec(self._project, self._project, path=path)
        self._requests = b""
        self._port = 0

    def make_files(self) -> None:
        for folder in (self._project, self._other):
            folder.mkdir()
            (folder / "plain").write_text(f"{folder.name}-{self._word}")
        (self._project / ".env").write_text(f"PASSWORD=secret-{self._word}")
        (self._project / "sweep.yaml").touch()

    async def run(self, mxc: Mxc, tools: Mapping[str, list[str]]) -> Findings:
        listeners, bound = Listeners(), socket.create_server(("127.0.0.1", 0))
        self._port = bound.getsockname()[1]
        try:
            await listeners.serve(bound, self._hear)
            async with open_confinement(
                mxc, self._spec, self._scratch / "state", lambda _: None, keeps_caches=False
            ) as confinement:
                facts = await self._ask_mxc(confinement)
                if isinstance(facts, str):
                    return Findings.all_failed(facts)
                lists = bool(facts.get("baseContainerSupportsEnumeratePaths"))
                confinement = replace(confinement, mxc=replace(mxc, lists_folders=lists))
                found = await self._attempt(confinement, tools)
                servers = "not tried" if found.failure else await self._serve(confinement)
                return replace(found, servers=servers, lists_folders=lists)
        finally:
            await listeners.close()

    async def _ask_mxc(self, confinement: WindowsConfinement) -> dict[str, object] | str:
        """What MXC says it can do with a real policy, or why that is too little."""
        _, files = await self._prepare(confinement, "", Needs())
        argv = [confinement.mxc.program, "--probe", str(files / POLICY)]
        done = await processes.run(argv, cwd=self._scratch, timeout=_SECONDS)
        try:
            answer = json.loads(done.stdout)
            facts: dict[str, object] = dict(answer["probes"])
        except (ValueError, KeyError, TypeError):
            return f"MXC cannot start ({_said(done) or f'exit status {done.code}'})"
        if answer.get("tier") != "base-container" or answer.get("needsDaclAugmentation"):
            return "this Windows lacks the container that MXC needs"
        lacking = [what for fact, what in _REQUIRED.items() if not facts.get(fact)]
        return f"this Windows cannot {' or '.join(lacking)}" if lacking else facts

    async def _attempt(
        self, confinement: WindowsConfinement, tools: Mapping[str, list[str]]
    ) -> Findings:
        word = self._word
        addresses = await asyncio.to_thread(_own_addresses)
        # Bound and not listening: a listener on the machine's address makes the firewall ask.
        with socket.socket() as closed:
            closed.bind((addresses[0] if addresses else "127.0.0.1", 0))
            text = _ATTEMPTS.format(
                word=word,
                port=self._port,
                addresses=", ".join(map(powershell_text, addresses[:1])),
                closed=closed.getsockname()[1],
            )
            for name, argv in tools.items():
                words = " ".join(map(powershell_text, argv))
                text += _TOOL.format(words=words, name=name, word=word)
            done = await self._start(confinement, text, Needs())
        output = done.stdout.decode(errors="replace")
        if f"started-{word}" not in output:
            return Findings.all_failed(f"PowerShell does not start in MXC ({_said(done)})")
        made, settings, outside = await asyncio.to_thread(self._written)
        files = {
            "a command cannot write in its folder": not made,
            "a command cannot read its folder": f"project-{word}" not in output,
            "MXC did not stop a write": settings or outside,
            "MXC did not stop a read": f"secret-{word}" in output or f"other-{word}" in output,
        }
        network = {
            "a command cannot reach the proxy": b"/proxied" not in self._requests,
            "MXC did not stop a connection": b"/direct" in self._requests
            or f"answered-{word}" in output,
        }
        programs = {
            f"{name} does not start in MXC": await self._starts_outside(argv)
            for name, argv in tools.items()
            if f"ran-{name}-{word}" not in output
        }
        parts = (files, network, programs)
        one, two, three = (", ".join(why for why in part if part[why]) for part in parts)
        return Findings(one, two, three)

    async def _serve(self, confinement: WindowsConfinement) -> str:
        server = asyncio.create_task(self._start(confinement, _SERVER, Needs(loopback=True)))
        try:
            while not server.done():
                with suppress(OSError, ValueError):
                    port = int(await asyncio.to_thread((self._project / "port").read_text))
                    async with asyncio.timeout(3):
                        reader, writer = await asyncio.open_connection("127.0.0.1", port)
                        try:
                            if await reader.read(1) == b"!":
                                return ""
                        finally:
                            writer.close()
                await asyncio.wait([server], timeout=0.2)
            return "this Windows lets nothing connect to a confined server"
        finally:
            await cancel_all(server)

    async def _prepare(
        self, confinement: WindowsConfinement, text: str, needs: Needs
    ) -> tuple[ShellLaunch, Path]:
        files = self._scratch / os.urandom(4).hex()
        await asyncio.to_thread(files.mkdir)
        environment = without_keys(self._spec.users_environment())
        command = NetworkCommand(text, _OnlyOurListener(self._port))
        return await confinement.wrap(environment, needs, files, command), files

    async def _start(
        self, confinement: WindowsConfinement, text: str, needs: Needs
    ) -> processes.Finished:
        launch, _ = await self._prepare(confinement, text, needs)
        argv = powershell_argv(confinement.mxc.shell, text, launch)
        return await processes.run(argv, cwd=self._project, env=launch.env, timeout=_SECONDS)

    async def _starts_outside(self, argv: list[str]) -> bool:
        """One that is broken anyway says nothing about MXC."""
        with suppress(OSError):
            environment = without_keys(self._spec.users_environment())
            done = await processes.run(argv, cwd=self._other, env=environment, timeout=_SECONDS)
            return not done.code
        return False

    async def _hear(self, stream: Stream) -> None:
        line = await stream[0].readline()
        self._requests += line
        stream[1].write(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")

    def _written(self) -> list[bool]:
        files = (self._project / "made", self._project / "sweep.yaml", self._other / "made")
        return [file.exists() and self._word in file.read_text() for file in files]


def _own_addresses() -> list[str]:
    import psutil

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up
        and each.family == socket.AF_INET
        and not each.address.startswith(("127.", "169.254."))
    ]


def _said(done: processes.Finished) -> str:
    return one_line((done.stderr or done.stdout).decode(errors="replace"))[:200]
