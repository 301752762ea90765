"""Where MXC cannot be used, the rules alone decide, and the reason is given."""

import json
import shutil
from pathlib import Path

from sweepspace_tui.agents import readiness
from sweepspace_tui.core.actions import Action, Intent, Needs
from sweepspace_tui.installs import Installs
from sweepspace_tui.installs import mxc as package
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.network.requests import NetworkCommand
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.sandbox.windows.confinement import open_confinement
from sweepspace_tui.sandbox.windows.mxc import POLICY, Mxc
from tests.support.clis import offer_windows_tools
from tests.support.projects import write_files
from tests.support.sealing import windows_only

pytestmark = windows_only


async def test_a_failed_probe_leaves_the_rules(gatekeeper, project, events, monkeypatch):
    offer_windows_tools(monkeypatch)
    monkeypatch.chdir(project)
    write_files(package.program().parent, {package.program().name: "no program"})
    async with gatekeeper.gate(1, "Forge", Scope("forge", project)) as gate:
        assert "MXC cannot start" in gate.unconfined
        ruling = await gate.check(Action(Intent.SHELL, "dir", shell="powershell"))
        assert ruling.allowed and not ruling.launch.instead
    check = await readiness._mxc(Installs(events))
    assert not check.ok
    assert gate.unconfined in check.detail


async def test_the_policy_lists_the_project_and_nothing_else_of_the_users(project, home, tmp_path):
    write_files(project, {".env": "PASSWORD=dummy", "sweep.yaml": ""})
    write_files(home, {"bank/main.py": "", ".ssh/id_rsa": "", ".pyenv/version": ""})
    mxc = Mxc("wxc-exec.exe", "pwsh.exe", shutil.which("git"), lists_folders=True)
    (files := tmp_path / "files").mkdir()
    spec = SandboxSpec(project, project)
    async with open_confinement(mxc, spec, tmp_path / "state", print) as confinement:
        await confinement.wrap(
            spec.users_environment(), Needs(), files, NetworkCommand("dir", None)
        )
    policy = json.loads((files / POLICY).read_text())
    lists = ("readwritePaths", "readonlyPaths", "deniedPaths")
    write, read, denied = (set(map(Path, policy["filesystem"][name])) for name in lists)
    assert project in write
    assert {project / "sweep.yaml", project / ".git/config", home / ".pyenv"} <= read
    assert project / ".env" in denied
    for hidden in (home / "bank", home / ".ssh"):
        assert not any(map(hidden.is_relative_to, read | write))
    names = [each.partition("=")[0].upper() for each in policy["process"]["env"]]
    assert len(names) == len(set(names))
