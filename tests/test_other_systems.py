"""What can be checked from here about the systems that only GitHub's runners have."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.support import sealing
from tests.support.sealing import CANNOT_HAVE, posix_only

CHECKOUT = Path(__file__).parents[1]
ON_THE_RUNNERS = {"git", "git-lfs", "node", "npm", "openssl", "ssh-keygen"}
PACKAGES = {"rg": "ripgrep"}


@pytest.mark.parametrize(("runner", "system"), [("windows", "win32"), ("macos", "darwin")])
def test_a_job_installs_all_that_its_tests_need_and_its_system_can_have(runner, system):
    job = yaml.safe_load((CHECKOUT / ".github/workflows/tests.yml").read_bytes())["jobs"]["desktop"]
    [row] = (it for it in job["strategy"]["matrix"]["include"] if it["os"].startswith(runner))
    folders = re.findall(r"tests/\w+", f"{row['tests']} {job['steps'][-1]['run']}")
    assert ("tests/windows" in folders) == (runner == "windows")
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*.py")]
    calls = (re.findall(r'needs\("([\w-]+)", ', file.read_text("utf-8")) for file in files)
    wanted = set().union(*calls) - ON_THE_RUNNERS - CANNOT_HAVE[system]
    assert {PACKAGES.get(name, name) for name in wanted} <= set(row["install"].split())


@pytest.mark.parametrize(
    ("system", "what", "outcome"),
    [
        ("linux", "A private Docker engine", pytest.fail),
        ("darwin", "A private Docker engine", pytest.skip),
        ("win32", "bwrap", pytest.skip),
        ("win32", "rg", pytest.fail),
    ],
)
def test_ci_skips_only_what_a_system_cannot_have(monkeypatch, system, what, outcome):
    monkeypatch.setattr(sealing, "IN_CI", True)
    monkeypatch.setattr(sealing, "sys", SimpleNamespace(platform=system))
    with pytest.raises(BaseException, match=what) as raised:
        sealing.missing(what, "install it")
    assert raised.type is outcome.Exception


@posix_only
@pytest.mark.parametrize(
    "system", ["x86_64-pc-windows-msvc", "x86_64-apple-darwin", "aarch64-apple-darwin"]
)
def test_each_system_gets_a_wheel_of_every_dependency(online_uv, tmp_path, system):
    resolve = ["uv", "pip", "compile", "-q", "--python", sys.executable]
    resolve += ["--python-platform", system, "--python-version", "3.13"]
    # As an install chooses them. Asked for wheels at once, uv would go back to older releases.
    chosen = subprocess.check_output([*resolve, CHECKOUT / "pyproject.toml"], cwd=tmp_path)
    subprocess.run([*resolve, "--only-binary=:all:", "-"], input=chosen, cwd=tmp_path, check=True)
