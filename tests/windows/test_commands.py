"""Commands that Sweepspace starts itself, and what it prints."""

import os
import shlex
import subprocess
import sys

from sweepspace_tui.sandbox.base import NO_NEEDS
from sweepspace_tui.sandbox.launch import for_powershell
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from tests.support.clis import offer_windows_tools
from tests.support.projects import until, write_files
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


def test_no_new_process_can_pass_for_the_hosts_parent(tmp_path):
    import _winapi

    from sweepspace_tui.system.windows_detach import start_free

    script = (
        "import os, time; open('id', 'w').write(f'{os.getpid()} {os.getppid()}'); time.sleep(600)"
    )
    start_free([sys._base_executable, "-c", script], tmp_path, os.environ, tmp_path / "log", "TIED")
    file = tmp_path / "id"
    pid, parent = map(int, until(lambda: file.exists() and file.read_text()).split())
    try:
        ended = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        assert _winapi.WaitForSingleObject(ended, 0) == _winapi.WAIT_OBJECT_0
    finally:
        os.kill(pid, 9)
