"""Getting ready: what is installed, what is not, and what to do about it."""

import asyncio
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.agents.setup import AgentSetup
from sweepspace_tui.installs import Installs, browsers, mxc
from sweepspace_tui.installs.runtimes import Runtime
from sweepspace_tui.sandbox.linux.bubblewrap import Unavailable, find_bubblewrap
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system.paths import find_project, short_path

_UNCONFINED = "The crew's commands run unconfined, and Scout gets no shell."


@dataclass(frozen=True)
class ReadinessCheck:
    name: str
    title: str
    detail: str
    ok: bool = False
    failed: bool = False
    """It is broken, and not just missing."""
    lacking: str = "not installed"
    installable: bool = False
    installing: bool = False
    ours: bool = False
    """Sweepspace installed this agent, and so can update it."""
    agent: Agent | None = None
    connected: bool | None = None
    """None unless the agent needs an entry in its own config."""


async def check_all(setup: AgentSetup) -> list[ReadinessCheck]:
    catalog = await setup.catalog()
    checks = await asyncio.gather(
        *(_runtime(setup.installs, runtime) for runtime in setup.installs.runtimes.values()),
        _mxc(setup.installs) if sys.platform == "win32" else _bubblewrap(),
        _browser(setup.installs),
        asyncio.to_thread(_docker),
        *(
            _agent(setup, name, agent)
            for name, agent in catalog.agents.items()
            if name not in catalog.problems
        ),
    )
    broken = catalog.problems.items()
    return [
        *checks,
        *(ReadinessCheck(name, name, str(problem), failed=True) for name, problem in broken),
    ]


async def _runtime(installs: Installs, runtime: Runtime) -> ReadinessCheck:
    detail = f"Not installed. {runtime.why} {'' if runtime.build else runtime.by_hand}".rstrip()
    missing = ReadinessCheck(
        runtime.command, runtime.title, detail, installable=bool(runtime.build)
    )
    return await _as_found(installs, missing, runtime.command, await installs.find(runtime.command))


async def _bubblewrap() -> ReadinessCheck:
    found = await find_bubblewrap()
    if isinstance(found, Unavailable):
        return ReadinessCheck(
            "bubblewrap", "bubblewrap", f"{found.reason}. {_UNCONFINED} {found.fix}".rstrip()
        )
    return ReadinessCheck("bubblewrap", "bubblewrap", found.program, ok=True)


async def _mxc(installs: Installs) -> ReadinessCheck:
    from sweepspace_tui.sandbox.windows.finding import examine

    root = await asyncio.to_thread(lambda: find_project(Path.cwd()))
    found = await examine(SandboxSpec(root, root, path=installs.path()))
    if isinstance(found, Unavailable):
        detail = f"{found.reason}. {_UNCONFINED} {found.fix}".rstrip()
        missing = ReadinessCheck(mxc.COMMAND, mxc.TITLE, detail, installable=mxc.may_work())
        return await _as_found(installs, missing, mxc.COMMAND, None)
    _, findings = found
    detail = f"{findings.summary} {_UNCONFINED if findings.failure else ''}".rstrip()
    return ReadinessCheck(mxc.COMMAND, mxc.TITLE, detail, not findings.failure, lacking="not used")


async def _browser(installs: Installs) -> ReadinessCheck:
    detail = "No Edge, Chrome or Chromium. Chromium is fetched when a bot first uses its browser."
    missing = ReadinessCheck(browsers.COMMAND, "Browser", detail, installable=True)
    if found := await asyncio.to_thread(browsers.find):
        # Asked for its version, a browser on Windows opens a window.
        return replace(missing, detail=f"{found[0]} in {short_path(found[1])}", ok=True)
    return await _as_found(installs, missing, browsers.COMMAND, None)


def _docker() -> ReadinessCheck:
    from sweepspace_tui.sandbox.containers.engine import Engine

    if not (engine := Engine.find()):
        detail = (
            "No Docker engine for Linux containers answers. A bot needs one for Its own computer, "
            "and until then works on this PC and asks. Install Docker Desktop or Docker Engine, "
            "and start it."
        )
        return ReadinessCheck("docker", "Docker", detail, lacking="not running")
    with closing(engine):
        return ReadinessCheck(
            "docker", "Docker", f"Running, with API {engine.api.api_version}", ok=True
        )


async def _agent(setup: AgentSetup, name: str, agent: Agent) -> ReadinessCheck:
    found = await setup.find(agent)
    detail = "Not installed."
    if not found and await setup.find(agent, any_version=True):
        detail = f"The one on your PATH is older than {agent.at_least}, or does not run."
    missing = ReadinessCheck(
        name,
        agent.title,
        f"{detail} To install it: sweepspace agent install {name}" if agent.install else detail,
        installable=bool(agent.install),
        ours=bool(found and setup.installs.is_ours(found)),
        agent=agent,
        connected=await setup.is_connected(agent) if agent.entries else None,
    )
    check = await _as_found(setup.installs, missing, agent.command, found)
    if check.ok and check.connected is False:
        how = f"To give it the map: sweepspace agent connect {name}"
        return replace(check, detail=f"{check.detail}. {how}")
    return check


async def _as_found(
    installs: Installs, missing: ReadinessCheck, command: str, found: list[str] | None
) -> ReadinessCheck:
    if installs.installing(command):
        return replace(missing, detail="Installing…", installing=True)
    if not found and command in installs.failures:
        return replace(missing, detail=installs.failures[command], failed=True)
    if not found:
        return missing
    where = short_path(Path(found[-1]))
    version = await installs.version(found)
    if version is None:
        detail = f"{where} fails when asked for its --version."
        return replace(missing, detail=detail, failed=True, installable=missing.ours)
    return replace(missing, detail=f"{version} in {where}" if version else where, ok=True)
