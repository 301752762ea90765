"""The home folder and other projects are hidden, through the real rules and bubblewrap."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from sweepspace_tui.core.actions import Action, Intent, Needs
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.public_settings import public_part
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import paths
from tests.support.gates import run_launch, waiting
from tests.support.projects import git, write_files
from tests.support.sealing import posix_only

pytestmark = posix_only

KEY = "dummy-key-4711"


@pytest.fixture
def elsewhere():
    """A folder that is neither in a home folder nor in /tmp, which commands never see."""
    usable = [each for each in ("/srv", "/opt", "/mnt") if os.access(each, os.W_OK)]
    if not usable:
        pytest.skip("no folder outside the home folder can be written")
    with tempfile.TemporaryDirectory(dir=usable[0]) as folder:
        yield Path(folder)


@pytest.fixture
async def gate(gatekeeper, project, bubblewrap):
    async with gatekeeper.gate(1, "Forge", Scope("forge", project)) as gate:
        yield gate


async def script(gate, text):
    """Runs what the rules cannot see."""
    write_files(gate.scope.folder, {"job.sh": text})
    ruling = await gate.check(Action(Intent.SHELL, "sh job.sh"))
    return (await run_launch(ruling.launch, "sh job.sh", gate.scope.folder))[1]


async def confined(project, command, **needs):
    async with open_sandbox(SandboxSpec(project, project)) as sandbox:
        return await run_launch(await sandbox.wrap(Needs(**needs)), command, project)


def programs(folder, texts):
    write_files(folder, {name: f"#!/bin/sh\n{text}\n" for name, text in texts.items()})
    for name in texts:
        (folder / name).chmod(0o755)


async def test_with_every_card_denied_no_other_project_is_read(gate, home, elsewhere):
    others = [home / "code/bank", home / "go/src/bank", home / ".cache/editor", elsewhere / "bank"]
    for other in others:
        write_files(other, {".env": KEY, "main.py": KEY})
    write_files(elsewhere, {"data/prices": "public"})
    paths.made_project_dir(elsewhere / "bank")
    (gate.scope.folder / "link").symlink_to(others[0])
    output = await script(gate, f"cat link/main.py; grep -rh '' {home} {elsewhere}")
    assert KEY not in output
    assert "public" in output
    for path in (*others, "link", "link/main.py"):
        for action in (Action(Intent.FILE, str(path)), Action(Intent.SHELL, f"grep -r . {path}/")):
            checking, card = await waiting(gate, action)
            gate.keeper.asks.answer(card.id, Choice.DENY)
            assert not (await checking).allowed


async def test_many_projects_side_by_side_take_one_mount(project, bubblewrap, elsewhere):
    for number in range(6):
        write_files(elsewhere / f"work/{number}", {"main.py": KEY})
        paths.made_project_dir(elsewhere / f"work/{number}")
    paths.made_project_dir(Path("/etc"))
    command = f"cat {elsewhere}/work/*/* 2>&-; grep -c {elsewhere} /proc/mounts; ls /etc/passwd"
    assert await confined(project, command) == (0, "1\n/etc/passwd\n")


async def test_a_folder_that_the_user_opened_serves_scripts_too(gate, home):
    write_files(home, {"ruled/a": "1", "ruled/.env": KEY, "answered/a": "2", "closed/a": KEY})
    (home / "short").symlink_to("answered")
    rules = "- when: {intent: file, text: ~/ruled}\n  do: allow\n"
    write_files(paths.app_dir(), {"rules.yaml": rules})
    write_files(gate.scope.folder, {".sweepspace/rules.yaml": rules.replace("ruled", "closed")})
    checking, card = await waiting(gate, Action(Intent.FILE, str(home / "answered/a")))
    gate.keeper.asks.answer(card.id, Choice.ALWAYS)
    await checking
    assert await script(gate, "cat ~/ruled/a ~/ruled/.env ~/short/a ~/closed/a 2>&-") == "12"


async def test_an_opened_home_still_hides_its_keys(project, home, bubblewrap):
    write_files(home, {".ssh/id_rsa": KEY, "app/keys.yaml": KEY, ".env": KEY, "notes": "plain"})
    for needs in ({"reads": (str(home),)}, {"writes": (str(home),)}):
        _, output = await confined(project, "grep -rh '' ~", **needs)
        assert "plain" in output
        assert KEY not in output


async def test_installations_work_and_show_nothing_beside_them(
    project, home, bubblewrap, monkeypatch
):
    programs(
        home,
        {
            ".asdf/shims/managed": "~/.asdf/installs/managed/1/bin/managed",
            ".asdf/installs/managed/1/bin/managed": "echo 1",
            "sdks/kit-2/bin/kit": "cat ~/sdks/kit-2/share/version",
            "apps/linked-3/bin/linked": "cat ~/apps/linked/lib/version",
            "Downloads/single": "echo 4",
            "code/bank/bin/own": "echo 5",
            "go/bin/built": "echo 6",
        },
    )
    write_files(home, {"sdks/kit-2/share/version": "2\n", "apps/linked-3/lib/version": "3\n"})
    hidden = ("Downloads/tax", "code/bank/main.py", "go/src/a", ".local/share/notes", "sdks/a")
    write_files(home, dict.fromkeys(hidden, KEY) | {".local/bin/none": ""})
    git(home / "code/bank", "init", "-q")
    (home / "sdks/current").symlink_to("kit-2")
    (home / "apps/linked").symlink_to("linked-3")
    (home / ".local/bin/linked").symlink_to(home / "apps/linked/bin/linked")
    (home / ".local/bin/single").symlink_to("../../Downloads/single")
    names = (".asdf/shims", "sdks/current/bin", ".local/bin", "code/bank/bin", "go/bin", "")
    monkeypatch.setenv("PATH", ":".join([*(str(home / name) for name in names), os.defpath]))
    command = f"managed; kit; linked; single; own; built; ! grep -r {KEY} ~"
    assert await confined(project, command) == (0, "1\n2\n3\n4\n5\n6\n")


async def test_a_command_cannot_pass_a_project_off_as_a_toolchain(
    project, home, bubblewrap, monkeypatch
):
    write_files(home, {"bank/bin/python": KEY, "bank/lib/main.py": KEY})
    write_files(project, {".venv/pyvenv.cfg": f"home = {home}/bank/bin\n", ".venv/bin/a": ""})
    (project / ".venv/bin/python").symlink_to(home / "bank/bin/python")
    (project / "bin").symlink_to(home / "bank/bin")
    monkeypatch.setenv("PATH", f"{project}/.venv/bin:{project}/bin:{os.defpath}")
    assert await confined(project, f"! grep -r {KEY} ~") == (0, "")


async def test_a_virtual_environment_finds_its_python(project, home, bubblewrap, monkeypatch):
    write_files(home, {"pythons/3.13.1/lib/python3.13/os.py": ""})
    programs(home, {"pythons/3.13.1/bin/python3": "echo faked"})
    (home / "pythons/3.13").symlink_to("3.13.1")
    write_files(
        project, {"venv/pyvenv.cfg": f"home = {home}/pythons/3.13/bin\r\n", "venv/bin/a": ""}
    )
    (project / "venv/bin/python").symlink_to(home / "pythons/3.13/bin/python3")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    monkeypatch.setenv("PATH", os.defpath)
    command = "venv/bin/python; .venv/bin/python -c 'import json; print(1)'"
    assert await confined(project, command) == (0, "faked\n1\n")


async def test_settings_are_read_without_their_tokens(project, home, bubblewrap):
    files = {
        "dotfiles/git": "[include]\npath = ~/.work\n[core]\nexcludesFile = ~/.ignored\n"
        f'[url "https://me:{KEY}@example.test/"]\ninsteadOf = shop:\n',
        "dotfiles/other": KEY,
        ".work": f"[user]\nname = Zoë\n[github]\ntoken = {KEY}\n",
        ".ignored": "*.log\n",
        ".npmrc": f"registry=https://example.test/\n//example.test/:_authToken={KEY}\n",
    }
    write_files(home, files)
    (home / ".gitconfig").unlink()
    (home / ".gitconfig").symlink_to("dotfiles/git")
    command = f"git config user.name; git check-ignore a.log; cat ~/.npmrc; ! grep -R {KEY} ~"
    assert await confined(project, command) == (0, "Zoë\na.log\nregistry=https://example.test/\n")
    _, output = await confined(project, "git ls-remote --get-url shop:a", credentials=True)
    assert KEY in output


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pip.conf", "[global]\nindex-url = https://me:KEY@kept.test/simple\n# was KEY"),
        (".yarnrc.yml", 'npmRegistryServer: "https://kept.test"\nnpmAuthToken: KEY'),
        (".yarnrc", 'registry "https://kept.test"\n"//a.test/:_authToken" "KEY"'),
        ("rc", "\ufeff//a.test/:_password=KEY\nregistry=https://kept.test"),
        (".bunfig.toml", '[install]\nregistry = { url = "https://kept.test", token = "KEY" }'),
        ("config.toml", '[registries.auth]\ntoken = "KEY"\nindex = "https://kept.test"'),
        ("config", 'BUNDLE_GEMS__A__TEST: "me:KEY"\nBUNDLE_MIRROR__ALL: "https://kept.test"'),
        (".condarc", "channels:\n  - https://kept.test/t/KEY-0123456789/main"),
        (".gitconfig", '[http]\nextraHeader = Bearer KEY\nproxy = kept.test'),
        (".gitconfig", '[credential "kept.test"]\nhelper = "!echo password=KEY"'),
        (
            "NuGet.Config",
            '<add key="a" value="https://kept.test"/>\n<packageSourceCredentials>\n<a>'
            '<add key="ClearTextPassword" value="KEY"/></a></packageSourceCredentials>',
        ),
    ],
)  # fmt: skip
def test_a_registry_stays_and_its_sign_in_goes(name, text, ending):
    shown = public_part(name, text.replace("KEY", KEY).replace("\n", ending).encode()).decode()
    assert "kept.test" in shown
    assert KEY not in shown
    if name.endswith(".toml"):
        assert tomllib.loads(shown)


async def test_a_failure_on_a_hidden_path_is_explained(gate, home):
    write_files(home, {"my data/prices": "", "code/bank/main.py": ""})
    for path in ("my data/prices", "code/bank/main.py"):
        hint = await gate.sandbox.hint(await script(gate, f"cat '{home}/{path}'"))
        assert f"`{home}/{path}`" in hint
    for harmless in (f"cat {home}/none", f"echo {home}/code/bank", "cat /etc/none /etc/passwd/a"):
        assert await gate.sandbox.hint(await script(gate, harmless)) == ""
