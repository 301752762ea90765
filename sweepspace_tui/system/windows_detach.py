"""Gets a process out of the job that an SSH login or a terminal ends when it closes.

Where jobs are nested, leaving one can succeed and still leave a process in the next. Only the
process itself can ask, so a small starter goes first, looks, and starts the real one.
"""

import _winapi
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

assert sys.platform == "win32"

_PATIENCE_SECONDS = 15
_WAIT_AND_QUERY = 0x00101000
_STARTER = str(Path(__file__).with_name("windows_starter.py"))

# WMI's service starts it, outside every job of ours: with no console, and if it can be done,
# outside that service's job as well.
_THROUGH_WMI = """
foreach ($flags in 0x01000008, 8) {
  $startup = New-CimInstance -ClassName Win32_ProcessStartup -ClientOnly -Property @{
    CreateFlags = [uint32]$flags; ShowWindow = [uint16]0 };
  $made = Invoke-CimMethod -ClassName Win32_Process -MethodName Create -Arguments @{
    CommandLine = [string]$env:SWEEPSPACE_START; ProcessStartupInformation = $startup };
  if ($made.ReturnValue -eq 0) { $made.ProcessId; break }
}
"""


class DetachedProcess:
    def __init__(self, pid: int, tied: bool = False) -> None:
        self.tied = tied
        """It will end with the job that it could not leave."""
        self._handle = _winapi.NULL
        with contextlib.suppress(OSError):  # It has ended already.
            self._handle = _winapi.OpenProcess(_WAIT_AND_QUERY, False, pid)

    def poll(self, seconds: int = 0) -> int | None:
        if not self._handle:
            return 0
        if _winapi.WaitForSingleObject(self._handle, seconds * 1000) == _winapi.WAIT_TIMEOUT:
            return None
        return _winapi.GetExitCodeProcess(self._handle)

    def __del__(self) -> None:
        if self._handle:
            _winapi.CloseHandle(self._handle)


def start_free(
    argv: list[str], cwd: Path, env: Mapping[str, str], errors: Path, tied_mark: str
) -> DetachedProcess:
    """Starts `argv` outside our job or, failing that, inside it with `tied_mark` set."""
    for way, tied in ((_break_away, False), (_through_wmi, False), (_in_place, True)):
        variables = {**env, tied_mark: "1"} if tied else dict(env)
        order = {"argv": argv, "cwd": str(cwd), "env": variables, "errors": str(errors)}
        # The environment holds keys. Windows deletes this file even if we are killed.
        with tempfile.NamedTemporaryFile(dir=cwd, buffering=0) as file:
            file.write(json.dumps({**order, "tied": tied}).encode())
            # A virtual environment's python.exe would put the starter into a job of its own.
            python = getattr(sys, "_base_executable", sys.executable)
            with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
                way([python, "-I", "-S", _STARTER, file.name])
            if pid := file.read():
                return DetachedProcess(int(pid), tied)
    raise OSError(f"{argv[0]} could not be started. The cause may be in {errors}.")


def _break_away(starter: list[str]) -> None:
    _in_place(starter, subprocess.CREATE_BREAKAWAY_FROM_JOB)


def _in_place(starter: list[str], flags: int = 0) -> None:
    subprocess.run(starter, creationflags=flags | subprocess.DETACHED_PROCESS)


def _through_wmi(starter: list[str]) -> None:
    powershell = Path(os.environ["SYSTEMROOT"], "System32/WindowsPowerShell/v1.0/powershell.exe")
    # PowerShell 7's module path would keep this older one from loading its own modules.
    env = {name: value for name, value in os.environ.items() if name != "PSMODULEPATH"}
    pid = subprocess.check_output(
        [powershell, "-NoProfile", "-NonInteractive", "-Command", " ".join(_THROUGH_WMI.split())],
        env={**env, "SWEEPSPACE_START": subprocess.list2cmdline(starter)},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=subprocess.CREATE_NO_WINDOW,
        timeout=_PATIENCE_SECONDS,
    )
    DetachedProcess(int(pid)).poll(_PATIENCE_SECONDS)
