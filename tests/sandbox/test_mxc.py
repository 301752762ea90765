"""The Windows backend, as far as Linux shows it: MXC's parser, its file lists, and the probe."""

import json
import platform
import shlex
import shutil
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.installs import Installs
from sweepspace_tui.installs import mxc as package
from sweepspace_tui.sandbox.launch import powershell_argv
from sweepspace_tui.sandbox.network.requests import NetworkCommand
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.sandbox.windows import finding, probe
from sweepspace_tui.sandbox.windows.confinement import open_confinement
from sweepspace_tui.sandbox.windows.mxc import POLICY, Mxc
from sweepspace_tui.system import paths, processes
from sweepspace_tui.system.private_folders import new_folder
from tests.support.clis import CACHE, cached, put_on_path
from tests.support.fetching import write_program
from tests.support.projects import git, write_files
from tests.support.sealing import REAL_ENVIRONMENT, missing, needs

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs MXC's Linux executor"
)

KEY = "dummy-key-4711"
LET = "MXC did not stop a"
STAND_IN = Path(__file__).parents[1] / "support/standins/wxc_exec.py"


@pytest.fixture(scope="module")
def archive():
    npm = shutil.which("npm", path=REAL_ENVIRONMENT["PATH"]) or missing("npm", "install Node.js")
    pack = f'mkdir "$0" && cd "$0" && {shlex.quote(npm)} pack {package.PACKAGE}'
    folder = cached(f"mxc-{package.VERSION}", lambda folder: ["sh", "-c", pack, folder])
    (file,) = folder.glob("*.tgz")
    return file


@pytest.fixture(scope="module")
def executor(archive, tmp_path_factory):
    program = tmp_path_factory.mktemp("mxc") / "lxc-exec"
    with tarfile.open(archive, "r|gz") as opened:
        member = next(each for each in opened if each.name == "package/bin/x64/lxc-exec")
        program.write_bytes(opened.extractfile(member).read())
    program.chmod(0o755)
    return program


@pytest.fixture
def install(executor, bubblewrap, monkeypatch):
    """Puts the stand-in, in one of its modes, where `wxc-exec.exe` would be."""
    how = ["create", "-qy", "-c", "conda-forge", "powershell", "-p"]
    if not (CACHE / "powershell/bin/pwsh").exists():
        cached("powershell", lambda folder: [needs("micromamba", "install it"), *how, folder])
    put_on_path(monkeypatch, CACHE / "powershell/bin")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("XDG_DATA_HOME", "/tmp")
    monkeypatch.setenv("XDG_CONFIG_HOME", "/tmp")
    monkeypatch.setattr(probe, "_own_addresses", list)
    monkeypatch.setattr(finding, "_probed", {})

    def install(mode):
        words = shlex.join([sys.executable, "-IS", str(STAND_IN), mode, str(executor)])
        program = package.program()
        write_program(program.parent, program.name, f'#!/bin/sh\nexec {words} "$@"\n')
        return Mxc(str(program), shutil.which("pwsh"), shutil.which("git"))

    return install


async def prepared(confinement, text, **needs):
    files = new_folder(paths.private_dir(paths.app_dir() / "shells"))
    environment = confinement.state.spec.users_environment()
    launch = await confinement.wrap(
        environment, Needs(**needs), files, NetworkCommand(text, None, False)
    )
    return launch, files / POLICY


async def test_the_pinned_program_is_taken_from_its_package(archive, events, home, monkeypatch):
    write_program(home / "bin", "node", "#!/bin/sh\necho v22.0.0")
    npm = '#!/bin/sh\n[ "$1" = pack ] && cp ~/served.tgz . || echo 1.0'
    put_on_path(monkeypatch, write_program(home / "bin", "npm", npm))
    (home / "served.tgz").write_text("changed")
    with pytest.raises(UserError, match="not as it was published"):
        await Installs(events).mxc()
    assert not package.program().exists()
    shutil.copy(archive, home / "served.tgz")
    await Installs(events).mxc()
    assert package.program().read_bytes()[:2] == b"MZ"


@pytest.mark.parametrize("loopback", [False, True])
async def test_mxc_parses_the_policy(executor, project, tmp_path, loopback):
    def dry_run():
        done = subprocess.run([executor, "--dry-run", file], capture_output=True, text=True)
        return done.stdout + done.stderr

    mxc = Mxc("wxc-exec", "pwsh", shutil.which("git"), lists_folders=True)
    async with open_confinement(mxc, SandboxSpec(project, project), tmp_path, print) as confinement:
        _, file = await prepared(confinement, "dir", loopback=loopback)
        with pytest.raises(UserError, match="needs: no confinement"):
            await prepared(
                replace(confinement, mxc=replace(mxc, no_servers="no")), "", loopback=True
            )
    policy = json.loads(file.read_text())
    assert ("runtimeConfig" in policy) != loopback
    assert policy["network"]["egress"]["default"] == "deny"
    assert policy["fallback"] == {"allowDaclMutation": False}
    # It says so only of a policy in which it has found nothing wrong.
    assert "backend is not available on Linux" in dry_run()
    file.write_text(json.dumps(policy | {"ui": {"enable": True}}))
    assert "backend is not available on Linux" not in dry_run()


async def test_mxc_enforces_the_layout_of_a_worktree(install, project, home, tmp_path):
    folder = paths.worktrees_dir(project) / "1"
    git(project, "worktree", "add", "-qb", "sweep/1", str(folder))
    write_files(folder, {".env": KEY, "sweep.yaml": "", "Zoë's/a": ""})
    write_files(home, {"bank/main.py": KEY, "opened/a": "opened"})
    write_files(home, {".npmrc": f"registry=https://kept.test\n//a.test/:_authToken={KEY}\n"})
    mxc = install("closed")
    text = f"""
        (Get-Item .).Name; Get-Content ../.env, ~/.npmrc, ~/bank/main.py, ~/opened/a
        Get-Content $env:NPM_CONFIG_USERCONFIG
        foreach ($name in 'made', '../sweep.yaml', '{project}/README.md', "$env:TEMP/note") {{
            try {{ Set-Content $name '鍵' }} catch {{}}
        }}
        git add made; git commit -qm Made; sh -c 'exit 7'
    """
    async with open_confinement(mxc, SandboxSpec(project, folder), tmp_path, print) as confinement:
        launch, file = await prepared(confinement, text, reads=(str(home / "opened"),))
        argv = powershell_argv(mxc.shell, text, launch)
        done = await processes.run(argv, cwd=folder / "Zoë's", env=launch.env, timeout=200)
    output = (done.stdout + done.stderr).decode()
    assert done.code == 7, output
    assert done.stdout.decode().split()[:3] == ["Zoë's", "opened", "registry=https://kept.test"]
    assert KEY not in output
    assert git(project, "show", "sweep/1:Zoë's/made") == "鍵"
    assert (tmp_path / "tmp/note").exists()
    assert "鍵" not in (folder / "sweep.yaml").read_text() + (project / "README.md").read_text()
    assert not file.exists()


@pytest.mark.parametrize(
    ("mode", "failure"),
    [
        ("whole", ""),
        ("nothing", f"{LET} write, {LET} read; {LET} connection"),
        ("old", "this Windows lacks the container that MXC needs"),
    ],
)
async def test_the_probe_judges_by_what_happened(install, project, mode, failure):
    install(mode)
    mxc, findings = await finding.examine(SandboxSpec(project, project))
    assert findings.failure == failure
    # The stand-in has no shape for servers.
    assert mxc.no_servers
    assert not list(paths.app_dir().glob("shells/*/*"))


async def test_a_tool_that_starts_only_outside_fails_the_probe(install, project, home, monkeypatch):
    install("closed")
    write_files(project, {"go.mod": "", "Gemfile": ""})
    write_files(home, {"needed": ""})
    write_program(home / "tools", "ruby", "#!/bin/sh\nexit 1")
    put_on_path(monkeypatch, write_program(home / "tools", "go", "#!/bin/sh\ncat ~/needed"))
    found = await finding.find_mxc(SandboxSpec(project, project))
    assert found.reason == "a command cannot reach the proxy; go does not start in MXC"
