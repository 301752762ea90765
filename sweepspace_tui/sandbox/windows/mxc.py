"""Writes MXC's policy for one command, and the PowerShell lines that start it."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepspace_tui.sandbox.launch import UTF8_OUTPUT, powershell_text

POLICY = "policy.json"

_SCRIPT = """Set-Location -LiteralPath ([IO.File]::ReadAllText({start})) -ErrorAction Stop
$env:TEMP = $env:TMP = $env:TMPDIR = {temporary}
{command}
exit $(if ($?) {{ [int]$LASTEXITCODE }} elseif ($LASTEXITCODE) {{ $LASTEXITCODE }} else {{ 1 }})
"""
"""MXC gives each command a new TEMP, whatever its policy says."""


@dataclass(frozen=True)
class Mxc:
    program: str
    """`wxc-exec.exe`."""
    shell: str
    git: str
    lists_folders: bool = False
    """This Windows can show a folder's names without its files."""
    no_servers: str = ""
    """Why a confined command cannot serve on loopback. Empty if it can."""


def network(proxy: str, *, loopback: bool) -> dict[str, Any]:
    """Only the proxy is reached, or else all of loopback. MXC has nothing in between."""
    # It refuses a proxy on this machine unless both are allowed.
    ingress = {"default": "allow", "hostLoopback": "allow"}
    if not loopback:
        return {
            "network": {"egress": {"default": "deny"}, "ingress": ingress},
            "runtimeConfig": {"networkProxy": proxy},
        }
    allow = [{"to": [{"cidr": "127.0.0.0/8"}, {"cidr": "::1/128"}]}]
    egress = {"default": "deny", "allow": allow}
    return {"network": {"egress": egress, "ingress": ingress | {"default": "deny"}}}


def write_launch(
    mxc: Mxc,
    files: Path,
    command: str,
    *,
    folder: Path,
    temporary: Path,
    environment: Mapping[str, str],
    filesystem: Mapping[str, list[str]],
    connections: Mapping[str, Any],
    forbidden: Sequence[Path],
) -> str:
    """Returns the lines, which work once. `forbidden` is removed when they end. Blocks."""
    (own := files / "command").mkdir()
    script, start = own / "command.ps1", powershell_text(str(own / "start"))
    text = _SCRIPT.format(start=start, temporary=powershell_text(str(temporary)), command=command)
    # Without the mark, Windows PowerShell reads a script in the system's code page.
    script.write_text(UTF8_OUTPUT + text, "utf-8-sig", "replace", newline="")
    argv = [mxc.shell, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"]
    lists = {**filesystem, "readonlyPaths": [*filesystem["readonlyPaths"], str(own)]}
    policy = {
        "version": "1.0.0",
        "containment": "processcontainer",
        "containerId": f"sweepspace-{os.urandom(8).hex()}",
        "process": {
            "commandLine": subprocess.list2cmdline([*argv, str(script)]),
            "cwd": str(folder),
            "env": [f"{name}={value}" for name, value in environment.items()],
            "inheritDefaultEnv": False,
        },
        "filesystem": lists,
        # Otherwise an older Windows gets a weaker container, made by editing access lists.
        "fallback": {"allowDaclMutation": False},
        # With the UI disabled, PowerShell, git and Node.js do not start.
        "ui": {"disable": False, "clipboard": "none", "injection": False},
        **connections,
    }
    if mxc.lists_folders:
        policy["processContainer"] = {"filesystem": {"enumeratePaths": _above(folder, lists)}}
    (files / POLICY).write_text(json.dumps(policy), "ascii")
    file = powershell_text(str(files / POLICY))
    removals = "; ".join(
        f"try {{ [IO.File]::Delete({powershell_text(str(path))}) }} catch {{}}"
        for path in (files / POLICY, *forbidden)
    )
    return (
        f"[IO.File]::WriteAllText({start}, $PWD.ProviderPath)\n"
        f"try {{ & {powershell_text(mxc.program)} {file} }} finally {{ {removals} }}"
    )


def _above(folder: Path, lists: Mapping[str, list[str]]) -> list[str]:
    """The hidden folders above the run's own. Git and Node.js look at each to find a real path."""
    listed = {Path(path) for paths in lists.values() for path in paths}
    return [str(it) for it in folder.parents if listed.isdisjoint((it, *it.parents))]
