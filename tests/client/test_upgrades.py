"""A command and a host that come from different code."""

import os
import shutil
from pathlib import Path

import pytest

import sweepspace_tui


def drafts(folder, names):
    """What other tests' processes are about to rename, among the bytecode."""
    is_cache = Path(folder).name == "__pycache__"
    return [name for name in names if is_cache and not name.endswith(".pyc")]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A copy of the package, which the commands run from."""
    package = tmp_path / "site" / "sweepspace_tui"
    shutil.copytree(Path(sweepspace_tui.__file__).parent, package, ignore=drafts)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    return package


def upgrade(package):
    """As pip, uv and git do it."""
    file = package / "core" / "limits.py"
    text = file.read_text("utf-8")
    file.unlink()
    file.write_text(f"{text}# Newer.\n", "utf-8")


def test_an_upgrade_replaces_an_idle_host_and_spares_a_busy_one(installed, sweepspace, project):
    def pid():
        return sweepspace.json(project, "status")["pid"]

    sweepspace.run(project, "pane", "list")
    first = pid()
    upgrade(installed)
    sweepspace.run(project, "pane", "new")
    assert (second := pid()) != first

    os.utime(installed / "core", (1, 1))
    assert len(sweepspace.json(project, "pane", "list")) == 1

    upgrade(installed)
    assert "run `sweepspace stop`" in sweepspace.run(project, "pane", "list", status=1).stderr
    assert pid() == second
    assert sweepspace.json(project, "stop") == {"stopped": True}
    assert len(sweepspace.json(project, "pane", "list")) == 1
