"""Ordinary work, and an allowed push, through the real rules and the real bubblewrap."""

import asyncio
import getpass
import os
import subprocess
import sys
import zipfile

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.rules import Scope
from sweepspace_tui.system import paths
from tests.support.gates import run_launch, waiting
from tests.support.machines import running_sshd
from tests.support.projects import eventually, git, until, write_files
from tests.support.sealing import needs, posix_only

pytestmark = posix_only


@pytest.fixture
def worktree(project):
    folder = paths.worktrees_dir(project) / "1"
    git(project, "worktree", "add", "-qb", "sweep/1", str(folder))
    return folder


@pytest.fixture
async def gate(gatekeeper, worktree, bubblewrap):
    async with gatekeeper.gate(1, "Forge", Scope("forge", worktree)) as gate:
        yield gate


async def unasked(gate, command):
    action = Action(Intent.SHELL, command)
    decision = await gate.keeper.judge(action, gate.scope)
    assert decision.do == "allow", (command, decision)
    return await run_launch((await gate.check(action)).launch, command, gate.scope.folder)


async def allowed_once(gate, command):
    checking, card = await waiting(gate, Action(Intent.SHELL, command))
    gate.keeper.asks.answer(card.id, Choice.ONCE)
    return await run_launch((await checking).launch, command, gate.scope.folder)


def write_wheel(folder):
    with zipfile.ZipFile(folder / "till-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("till.py", "print('till works')")
        wheel.writestr("till-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: till\nVersion: 1")
        wheel.writestr("till-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("till-1.dist-info/RECORD", "")


@pytest.mark.parametrize(
    ("program", "install"),
    [
        ("python", "python -m venv .venv && .venv/bin/pip install -q --no-index ./till-*.whl"),
        ("uv", "uv venv -q && uv pip install -q --offline ./till-*.whl"),
    ],
)
async def test_python_packages_install(gate, worktree, program, install):
    needs(program, f"install {program}")
    write_wheel(worktree)
    code, output = await unasked(gate, f"{install} && .venv/bin/python -m till")
    assert (code, output.splitlines()[-1]) == (0, "till works"), output


async def test_npm_packs_installs_and_tests(gate, worktree):
    needs("npm", "install Node.js")
    files = {
        "till/package.json": '{"name": "till", "version": "1.0.0"}',
        "till/index.js": "console.log('till works')",
        "package.json": '{"scripts": {"test": "node -e \\"require(\'till\')\\""}}',
    }
    write_files(worktree, files)
    install = "npm pack ./till && npm install --offline --no-audit ./till-1.0.0.tgz && npm test"
    code, output = await unasked(gate, install)
    assert code == 0, output
    assert "till works" in output
    assert list(paths.app_dir().glob("caches/*/npm/_cacache"))


@pytest.mark.parametrize("read_only", [False, True])
async def test_the_users_cache_serves_and_stays_as_it_was(
    gatekeeper, worktree, home, bubblewrap, read_only
):
    needs("npm", "install Node.js")
    if not await bubblewrap.can_mount(["--overlay-src", "/etc", "--tmp-overlay", "/etc"]):
        pytest.skip("this bubblewrap has no overlays")
    write_files(
        home, {".npm/users": "1", ".cargo/credentials.toml": "dummy", ".m2/settings.xml": M2}
    )
    scope = Scope("forge", worktree, read_only=read_only)
    async with gatekeeper.gate(1, "Forge", scope) as gate:
        launches = [(await gate.check(Action(Intent.SHELL, "true"))).launch for _ in range(2)]
        write = "cd $(npm config get cache) && echo -n 2 >> users && echo -n 3 > new"
        assert await run_launch(launches[0], write, worktree) == (0, "")
        read = "cat ~/.npm/users ~/.npm/new $CARGO_HOME/credentials.toml ~/.m2/settings.xml"
        shown = "123<settings><mirrors>ours</mirrors></settings>"
        assert await run_launch(launches[1], read, worktree) == (0, shown)
    assert [path.read_text() for path in (home / ".npm").iterdir()] == ["1"]


M2 = "<settings><servers><password>dummy</password></servers><mirrors>ours</mirrors></settings>"


async def test_tests_run_and_work_is_committed(gate, worktree):
    write_files(worktree, {"test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'a').touch()\n"})
    code, output = await unasked(gate, "pytest -q && git add test_a.py && git commit -m Test")
    assert code == 0, output
    assert git(worktree, "log", "-1", "--format=%s") == "Test"


async def test_a_yes_opens_a_secret_for_that_command_alone(gate, worktree):
    write_files(worktree, {".env": "dummy", "peek.py": "print(open('.env').read())"})
    assert await allowed_once(gate, "cat .env") == (0, "dummy")
    assert await unasked(gate, "python peek.py") == (0, "\n")


async def test_an_allowed_deletion_takes_masked_files_too(gate, worktree):
    write_files(worktree, {"old/made.key": "dummy"})
    assert await allowed_once(gate, "rm -r old") == (0, "")
    assert not (worktree / "old").exists()


@pytest.fixture
def origin(project, home, tmp_path, bubblewrap):
    """A bare repository behind our own sshd, which takes the key in the scratch `~/.ssh`."""
    keys, bare = home / ".ssh", tmp_path / "origin.git"
    keys.mkdir()
    settings = f"PasswordAuthentication no\nSetEnv HOME={home}"
    with running_sshd(tmp_path, keys / "id_ed25519", settings) as port:
        (keys / "known_hosts").write_text(f"shop {(tmp_path / 'host_key.pub').read_text()}")
        git(tmp_path, "init", "-q", "--bare", str(bare))
        git(project, "remote", "add", "origin", f"ssh://{getpass.getuser()}@127.0.0.1:{port}{bare}")
        ssh = (
            f"ssh -F none -o BatchMode=yes -i {keys}/id_ed25519 -o HostKeyAlias=shop "
            f"-o UserKnownHostsFile={keys}/known_hosts"
        )
        git(project, "config", "core.sshCommand", ssh)
        yield bare


@pytest.fixture(params=["key file", "agent"])
def sign_in(request, origin, home, monkeypatch):
    if request.param == "key file":
        yield
        return
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    argv = ["ssh-agent", "-D", "-a", home / "agent"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as agent:
        try:
            until((home / "agent").exists)
            subprocess.run(["ssh-add", "-q", home / ".ssh/id_ed25519"], check=True)
            (home / ".ssh/id_ed25519").unlink()
            yield
        finally:
            agent.kill()


async def test_only_an_allowed_push_can_sign_in(origin, sign_in, gate, worktree):
    hidden = "import os\nos.system('git push origin HEAD:refs/heads/hidden')"
    write_files(worktree, {"publish.py": hidden})
    code, output = await allowed_once(gate, "git push origin HEAD")
    assert code == 0, output
    # Even with its connection allowed, a script has no sign-in.
    script = asyncio.create_task(unasked(gate, f"{os.path.basename(sys.executable)} publish.py"))
    asks = gate.keeper.asks
    await eventually(lambda: asks.open)
    asks.answer(asks.open[0].id, Choice.ONCE)
    _, output = await script
    assert "Could not read from remote repository" in output
    assert git(origin, "branch", "--format=%(refname:short)") == "sweep/1"
