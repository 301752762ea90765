"""What a project gets when it is started from another project's window."""

import json
import os
import subprocess
import sys

import pytest

from sweepspace_tui.client.environment import for_other_projects
from tests.support.projects import write_files
from tests.support.sealing import posix_only

_PRINT = """
import json, pathlib
from sweepspace_tui.client.environment import for_other_projects
from sweepspace_tui.system import new_terminal
new_terminal.SHELL_SECONDS = {}
print(json.dumps(for_other_projects(pathlib.Path.cwd())))
"""


@posix_only
@pytest.mark.parametrize(
    ("start_up", "seconds", "editor"),
    [("echo Hello; export EDITOR=ed", 60, "ed"), ("export EDITOR=ed; sleep 600", 0.2, None)],
    ids=["its files run", "its files hang"],
)
def test_what_was_exported_by_hand_stays_behind(project, home, start_up, seconds, editor):
    write_files(home, {".shrc": start_up})
    terminal = {**os.environ, "SHELL": "/bin/sh", "ENV": str(home / ".shrc"), "REGION": "eu"}
    terminal.pop("EDITOR", None)
    typed = 'export DATABASE_URL=shop REGION=us EDITOR=vi SWEEPSPACE_HOME=/app; "$@"; true'
    argv = ["sh", "-c", typed, "sh", sys.executable, "-c", _PRINT.format(seconds)]
    printed = subprocess.check_output(argv, cwd=project, env=terminal, start_new_session=True)
    found = json.loads(printed)
    names = ("DATABASE_URL", "REGION", "EDITOR", "SWEEPSPACE_HOME")
    assert [found.get(name) for name in names] == [None, "eu", editor, "/app"]


@pytest.mark.skipif(sys.platform != "win32", reason="the account's variables are Windows' own")
def test_windows_gives_the_accounts_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "shop")
    found = for_other_projects(tmp_path)
    assert "DATABASE_URL" not in found
    for name in ("SWEEPSPACE_HOME", "SYSTEMROOT"):
        assert found[name].lower() == os.environ[name].lower()
    assert "system32" in found["PATH"].lower()
