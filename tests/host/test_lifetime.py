import concurrent.futures
import contextlib
import os
import sqlite3
import stat
import sys

import psutil
import pytest

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import connect
from sweepspace_tui.system.paths import project_dir
from sweepspace_tui.system.trees import is_alive
from tests.support.projects import until, write_files
from tests.support.sealing import posix_only
from tests.support.terminals import start_as_agent


def test_status_never_starts_a_host(sweepspace, project):
    for _ in range(2):
        assert sweepspace.json(project, "status") == {"running": False, "pid": None}
    assert sweepspace.json(project, "stop") == {"stopped": False}


def test_without_a_terminal_it_says_so(sweepspace, project):
    assert "needs a terminal" in sweepspace.run(project, status=1).stderr


def test_a_misspelt_command_is_wrong_usage(sweepspace, project):
    assert "Did you mean `status`?" in sweepspace.run(project, "staus", status=2).stderr


def test_a_second_attach_takes_the_window_over(sweepspace, project):
    first = sweepspace.open(project)
    first.sees("? Help")
    pid = sweepspace.json(project / "shop", "status")["pid"]
    second = sweepspace.open(project / "shop", size=(200, 50))
    second.sees("? Help")
    assert first.exit_status() == 0
    first.sees("opened in another terminal")
    assert sweepspace.json(project, "status") == {"running": True, "pid": pid}

    sweepspace.run(project, "stop")
    assert second.exit_status() == 0
    second.sees("Sweepspace has stopped")
    assert not psutil.pid_exists(pid)


SLOW_TO_CLOSE = """import asyncio, sys
if "sweepspace_tui.host" in sys.orig_argv:
    from textual.app import App

    async def slowly(app, run=App.run_async, **options):
        result = await run(app, **options)
        await asyncio.sleep(1.5)
        return result

    App.run_async = slowly
"""


@posix_only
def test_a_stop_is_no_error_for_a_window_that_is_slow_to_close(
    sweepspace, project, tmp_path, monkeypatch
):
    write_files(tmp_path, {"site/sitecustomize.py": SLOW_TO_CLOSE})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    window = sweepspace.open(project)
    window.sees("? Help")
    sweepspace.run(project, "stop")
    assert window.exit_status() == 0


def test_commands_started_at_once_share_one_host(sweepspace, project):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: sweepspace.run(project, "pane", "new"), range(3)))
    assert len(sweepspace.json(project, "pane", "list")) == 3


def test_a_detached_host_with_nothing_running_ends(sweepspace, project):
    # Without a caller it could end before a slow `status` has asked.
    with contextlib.closing(connect(project)):
        assert sweepspace.json(project, "pane", "list") == []
        host = psutil.Process(sweepspace.json(project, "status")["pid"])
    until(lambda: not is_alive(host))


def test_why_a_workspace_cannot_open_reaches_the_user(sweepspace, project):
    project_dir(project).mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(project_dir(project) / "project.db")) as newer:
        newer.execute("PRAGMA user_version = 999")
    assert "newer Sweepspace" in sweepspace.run(project, "pane", "list", status=1).stderr


def test_a_project_cannot_stand_in_for_a_module_of_the_host(sweepspace, project):
    (project / "asyncio.py").write_text("raise SystemExit('from the project')")
    assert sweepspace.json(project, "pane", "list") == []


@posix_only
def test_the_app_folder_and_the_socket_are_the_owners_alone(sweepspace, project, home):
    sweepspace.run(project, "pane", "list")
    for path in (home / "app", HostFiles(project).address.read_text()):
        assert stat.S_IMODE(os.stat(path).st_mode) & 0o077 == 0


STUBBORN = """
import os, signal, time
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("pid", os.getpid(), "end", flush=True)
time.sleep(600)
"""


@posix_only
def test_a_killed_host_leaves_no_process_and_a_whole_terminal(sweepspace, project):
    pane = start_as_agent(sweepspace, project, [sys.executable, "-c", f"exec({STUBBORN!r})"])
    sweepspace.run(project, "pane", "wait", pane, "--text", "end")
    stubborn = psutil.Process(int(sweepspace.run(project, "pane", "read", pane).stdout.split()[1]))
    window = sweepspace.open(project)
    window.sees("? Help")
    psutil.Process(sweepspace.json(project, "status")["pid"]).kill()
    assert window.exit_status() == 1
    window.sees("The host ended unexpectedly")
    assert b"\x1b[?1006l" in window.output.rpartition(b"\x1b[?1006h")[2]
    until(lambda: not is_alive(stubborn))


# As `code .` does. Like Chromium, what it leaves behind shows none of its variables.
OPENER = """
import os, subprocess as s, sys, time
apart = {"creationflags": s.DETACHED_PROCESS} if os.name == "nt" else {"start_new_session": True}
env = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
sleep = [sys._base_executable, "-c", "import time; time.sleep(600)"]
nowhere = dict.fromkeys(["stdin", "stdout", "stderr"], s.DEVNULL)
editor = s.Popen(sleep, env=env, cwd=os.sep, **nowhere, **apart)
print(os.getpid(), s.Popen(sleep).pid, editor.pid, "opened", flush=True)
time.sleep(600)
"""


@pytest.mark.parametrize("ending", ["close, then stop", "kill"])
def test_an_editor_opened_from_the_users_pane_outlives_it_and_the_host(sweepspace, project, ending):
    sweepspace.run(project, "pane", "new", "--", sys.executable, "-c", OPENER)
    sweepspace.run(project, "pane", "wait", "1", "--text", "opened")
    pids = sweepspace.run(project, "pane", "read", "1").stdout.split()[:3]
    *on_the_terminal, editor = (psutil.Process(int(pid)) for pid in pids)
    host = psutil.Process(sweepspace.json(project, "status")["pid"])
    keeper = host.parent()
    try:
        if ending == "kill":
            host.kill()
        else:
            sweepspace.run(project, "pane", "close", "1")
            assert not any(map(is_alive, on_the_terminal))
            sweepspace.run(project, "stop")
        until(lambda: not any(map(is_alive, [host, keeper, *on_the_terminal])))
        assert is_alive(editor)
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            editor.kill()
