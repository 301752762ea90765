"""Commands that Sweepspace starts itself, and what it prints."""

import shlex
import subprocess

from sweepspace_tui.sandbox.base import NO_NEEDS
from sweepspace_tui.sandbox.launch import for_powershell
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from tests.support.clis import offer_windows_tools
from tests.support.projects import write_files
from tests.support.sealing import windows_only
from tests.support.window import SWEEPSPACE

pytestmark = windows_only


async def test_powershell_runs_scripts_and_writes_utf8(project, monkeypatch):
    offer_windows_tools(monkeypatch)
    write_files(project, {"serve.ps1": "\ufeff'Zoë 鍵 €'"})
    async with open_sandbox(SandboxSpec(project, project)) as sandbox:
        async with sandbox.spawn("./serve.ps1", cwd=project, language="powershell") as process:
            assert (await process.wait(), await process.output(1000)) == (0, "Zoë 鍵 €\r\n")

        monkeypatch.setenv("PSExecutionPolicyPreference", "AllSigned")
        assert (await sandbox.wrap(NO_NEEDS)).env["PSEXECUTIONPOLICYPREFERENCE"] == "AllSigned"


def test_an_install_is_worded_for_windows_powershell():
    line = "python -m venv .venv && " + shlex.join(["pip", "-e", ".[a,b]", "c; os_name == 'nt'"])
    assert for_powershell(line) == "python -m venv .venv; pip -e '.[a,b]' 'c; os_name == ''nt'''"


def test_a_script_for_git_bash_is_printed_without_crlf():
    script = subprocess.check_output([*SWEEPSPACE, "completion", "bash"])
    assert b"\n" in script and b"\r" not in script
