"""The start at login, in a scratch home."""

import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sweepspace_tui.cli.commands import uninstall
from sweepspace_tui.system import autostart
from tests.support.sealing import posix_only

ODD = '/opt/my "tools" 100%/$HOME\\bin'


@pytest.fixture(autouse=True)
def scratch(home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    monkeypatch.setattr(autostart, "RUN_KEY", r"Software\Sweepspace tests")
    monkeypatch.setattr(autostart, "SYSTEMD", home / "no-systemd")


def test_uninstall_undoes_it():
    assert (autostart.entry(), list(uninstall._at_login())) == (None, [])
    autostart.turn_on()
    autostart.turn_on()
    [(what, remove)] = uninstall._at_login()
    assert autostart.entry() in what
    remove()
    assert autostart.entry() is None


def test_the_command_runs_and_holds_no_key():
    assert "dummy-key" not in " ".join(command := autostart.command())
    assert subprocess.check_output(command, text=True).strip() == "No project has routines."


@posix_only
def test_each_system_gets_its_own_kind_of_entry(home, monkeypatch):
    verify = shutil.which("systemd-analyze")
    monkeypatch.setenv("PATH", ODD)
    monkeypatch.setattr(sys, "platform", "linux")
    autostart.turn_on()
    desktop = Path(autostart.entry())
    assert r'"--env=PATH=/opt/my \\"tools\\" 100%%/\\$HOME\\\\bin"' in desktop.read_text()

    monkeypatch.setattr(autostart, "SYSTEMD", home)
    autostart.turn_on()
    unit = Path(autostart.entry())
    assert r'"--env=PATH=/opt/my \"tools\" 100%%/$HOME\\bin"' in unit.read_text()
    assert (unit.parent / "default.target.wants" / unit.name).resolve() == unit.resolve()
    if verify:
        subprocess.run([verify, "verify", unit], check=True)

    monkeypatch.setattr(sys, "platform", "darwin")
    autostart.turn_on()
    agent = plistlib.loads(Path(autostart.entry()).read_bytes())
    assert (agent["RunAtLoad"], agent["ProgramArguments"]) == (True, autostart.command())
    assert not [*desktop.parent.iterdir(), *unit.parent.rglob("*.service")]
