"""Finds an MXC that has passed the probe."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.installs import mxc as package
from sweepspace_tui.sandbox.linux.bubblewrap import Unavailable
from sweepspace_tui.sandbox.spec import SandboxSpec, shells_dir
from sweepspace_tui.sandbox.windows.mxc import Mxc
from sweepspace_tui.sandbox.windows.probe import Findings, probe
from sweepspace_tui.system import paths
from sweepspace_tui.system.private_folders import new_folder
from sweepspace_tui.system.programs import find_program
from sweepspace_tui.system.removal import remove_if_possible

_TOOLS = {
    "git": ("", "init", "-q", "repository"),
    "node": ("package.json", "-e", "require('fs').realpathSync('.')"),
    "npm": ("package.json", "--version"),
    "python": ("*.py *.toml requirements.txt", "-c", "import ssl"),
    "uv": ("uv.lock", "--version"),
    "cargo": ("Cargo.toml", "--version"),
    "go": ("go.mod", "version"),
    "java": ("pom.xml *.gradle *.gradle.kts", "-version"),
    "dotnet": ("*.sln *.slnx *.csproj", "--list-sdks"),
    "ruby": ("Gemfile", "--version"),
    "php": ("composer.json", "--version"),
}
"""Each program, the files that show that a project needs it, and arguments that try it."""
_UPDATE = "It needs Windows 11 24H2 or later, with its updates."

_probed: dict[str, Findings] = {}
"""A probe takes seconds, so each is made once while this process lives."""


async def find_mxc(spec: SandboxSpec) -> Mxc | Unavailable:
    found = await examine(spec)
    if isinstance(found, Unavailable):
        return found
    mxc, findings = found
    return Unavailable(findings.failure) if findings.failure else mxc


async def examine(spec: SandboxSpec) -> tuple[Mxc, Findings] | Unavailable:
    """The installed MXC, and how each part of its probe went."""
    if not await asyncio.to_thread(package.program().is_file):
        if not package.may_work():
            return Unavailable("this Windows is too old for MXC", _UPDATE)
        return Unavailable("MXC is not installed", "It is fetched before a bot's first run.")
    # A bot can write the project, and the probe may start these programs unconfined.
    own = [each for each in (spec.root, spec.folder) if not paths.is_too_broad(each)]
    path = os.pathsep.join(
        entry
        for entry in os.get_exec_path(spec.users_environment())
        if os.path.isabs(entry) and not any(map(Path(entry).is_relative_to, own))
    )
    shell, tools = await asyncio.to_thread(_programs, spec.root, path)
    if not shell or "git" not in tools:
        return Unavailable("PowerShell or git is not on PATH")
    mxc = Mxc(str(package.program()), shell[0], tools["git"][0])
    if (key := repr((mxc, tools))) not in _probed:
        shells = shells_dir() / paths.project_key(spec.root)
        scratch = await asyncio.to_thread(lambda: new_folder(paths.private_dir(shells)))
        try:
            _probed[key] = await probe(mxc, tools, path, scratch)
        finally:
            await asyncio.shield(asyncio.to_thread(remove_if_possible, scratch))
    findings = _probed[key]
    return replace(mxc, lists_folders=findings.lists_folders, no_servers=findings.servers), findings


def _programs(root: Path, path: str) -> tuple[list[str] | None, dict[str, list[str]]]:
    tools = {}
    for name, (signs, *arguments) in _TOOLS.items():
        is_needed = not signs or any(any(root.glob(sign)) for sign in signs.split())
        if is_needed and (found := find_program(name, path)):
            tools[name] = [*found, *arguments]
    return find_program("pwsh", path) or find_program("powershell", path), tools
