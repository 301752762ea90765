"""Jobs: nothing is left behind, nothing passes for the user, and the host outlives a logout."""

import json
import subprocess
import sys

import psutil
import pytest

from sweepspace_tui.system import processes
from sweepspace_tui.system.detach import TIED_MARK, start_detached
from sweepspace_tui.system.marks import AGENT_MARK
from sweepspace_tui.system.terminal_processes import on_terminals
from sweepspace_tui.system.trees import is_alive
from tests.support.projects import until
from tests.support.sealing import WINE, not_under_wine, windows_only
from tests.support.terminals import start_as_agent
from tests.support.window import SWEEPSPACE

pytestmark = windows_only

# Leaves a process that has no parent, no variables of ours, and has asked to leave its job.
ESCAPE = """
import os, subprocess as s, sys, time
if sys.argv[1] == "first":
    s.run([sys.executable, __file__, "second", *sys.argv[2:]], check=True)
    open("parent gone", "w").close()
    time.sleep(600)
elif sys.argv[1] == "second":
    env = {k: v for k, v in os.environ.items() if k not in ("SWEEPSPACE_AGENT", "SWEEPSPACE_OWNER")}
    flags = s.CREATE_BREAKAWAY_FROM_JOB | s.DETACHED_PROCESS
    s.Popen([sys.executable, __file__, "third", *sys.argv[2:]], env=env, creationflags=flags)
else:
    while not os.path.exists("parent gone"):
        time.sleep(0.05)
    said = s.run(sys.argv[2:], capture_output=True, text=True).stderr if sys.argv[2:] else ""
    with open("orphan", "w") as file:
        file.write(f"{os.getpid()} {said}")
    os.mkdir("written")
    time.sleep(600)
"""


@pytest.fixture
def escape(folder):
    (folder / "escape.py").write_text(ESCAPE)
    return [sys.executable, str(folder / "escape.py"), "first"]


def orphan_in(folder):
    # Not by a rename: Windows refuses a reader until the renaming call has closed the file.
    until((folder / "written").exists)
    pid, _, said = (folder / "orphan").read_text().partition(" ")
    return psutil.Process(int(pid)), said


async def test_a_child_takes_its_orphans_with_it(folder, escape):
    async with processes.spawn(escape, cwd=folder):
        orphan, _ = orphan_in(folder)
    assert not is_alive(orphan)


@pytest.mark.parametrize("words", [("pane", "close", "1"), ("stop",)], ids=" ".join)
def test_an_agents_pane_takes_its_orphans_with_it(sweepspace, folder, escape, words):
    start_as_agent(sweepspace, folder, escape)
    orphan, _ = orphan_in(folder)
    sweepspace.run(folder, *words)
    assert not is_alive(orphan)


def test_the_processes_on_several_consoles_are_told_apart_in_one_look():
    child = "import os; print(os.getpid(), flush=True); input()"
    parent = f"import subprocess as s, sys; s.run([sys.executable, '-c', {child!r}])"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options["creationflags"] = subprocess.CREATE_NO_WINDOW
    with (
        subprocess.Popen([sys.executable, "-c", parent], **options) as one,
        subprocess.Popen([sys.executable, "-c", parent], **options) as other,
    ):
        children = {root.pid: int(root.stdout.readline()) for root in (one, other)}
        found = on_terminals(list(map(psutil.Process, children)))
    for root, pid in children.items():
        assert {process.pid for process in found[root]} & set(children.values()) == {pid}


def test_a_killed_host_leaves_nothing_and_another_can_start(sweepspace, folder, escape):
    start_as_agent(sweepspace, folder, escape)
    orphan, _ = orphan_in(folder)
    host = psutil.Process(sweepspace.json(folder, "status")["pid"])
    started = [orphan, *host.children(recursive=True)]
    host.kill()
    until(lambda: not any(map(is_alive, started)))
    assert len(sweepspace.json(folder, "pane", "list")) == 1


def test_an_orphan_without_the_mark_does_not_pass_for_the_user(sweepspace, folder, escape):
    start_as_agent(sweepspace, folder, [*escape, *SWEEPSPACE, "pane", "new"])
    orphan, said = orphan_in(folder)
    assert AGENT_MARK not in orphan.environ()
    assert "Only the user can do this" in said
    assert len(sweepspace.json(folder, "pane", "list")) == 1


def log_in(may_leave, folder, argv):
    """Runs a command as sshd does, in a job. Returns that job and what the command said."""
    from sweepspace_tui.system.windows_jobs import JobObject

    job = JobObject(may_leave=may_leave)
    suspended = 0x4
    login = subprocess.Popen(
        argv, cwd=folder, stderr=subprocess.PIPE, text=True, creationflags=suspended
    )
    job.add(login.pid)
    psutil.Process(login.pid).resume()
    _, said = login.communicate()
    assert login.returncode == 0, said
    return job, said


@pytest.mark.parametrize(
    "may_leave", [True, pytest.param(False, marks=not_under_wine("PowerShell and WMI"))]
)
def test_the_host_outlives_a_logout(sweepspace, folder, may_leave):
    sweepspace.folders.add(folder)
    job, said = log_in(may_leave, folder, [*SWEEPSPACE, "pane", "new"])
    host = sweepspace.json(folder, "status")["pid"]
    assert host not in job.pids()
    job.close()
    assert sweepspace.json(folder, "status")["pid"] == host
    assert [pane["state"] for pane in sweepspace.json(folder, "pane", "list")] == ["idle"]
    assert not said


@pytest.mark.skipif(not WINE, reason="on Windows, WMI is a way out")
def test_a_host_with_no_way_out_says_so(sweepspace, folder, monkeypatch):
    sweepspace.folders.add(folder)
    with monkeypatch.context() as patch:
        # Without the launcher's job between: Wine cannot tell a process of its job's limits.
        patch.setenv("__PYVENV_LAUNCHER__", sys.executable)
        job, said = log_in(False, folder, [sys._base_executable, *SWEEPSPACE[1:], "pane", "new"])
    assert "logging out will stop your work" in said
    assert sweepspace.json(folder, "status")["pid"] in job.pids()
    window = sweepspace.open(folder, size=(200, 50))
    window.sees("Windows would not let")


def test_a_start_by_another_process_keeps_the_environment(tmp_path, monkeypatch):
    from sweepspace_tui.system import windows_detach

    def refused(starter):
        raise PermissionError

    def as_wmi_does(starter):
        subprocess.run(starter, env={"SYSTEMROOT": "C:\\Windows"}, cwd="C:\\")

    monkeypatch.setattr(windows_detach, "_break_away", refused)
    monkeypatch.setattr(windows_detach, "_through_wmi", as_wmi_does)
    monkeypatch.setenv("SECRET", 'a "key" & 100% 鍵')
    monkeypatch.setenv(TIED_MARK, "1")
    script = (
        "import json, os, time; json.dump(dict(os.environ), open('seen', 'w'))\n"
        "while 'wait' in os.listdir(): time.sleep(0.05)\n"
        "os._exit(7)"
    )
    # The status of a process that ends before it has been opened is lost.
    (tmp_path / "wait").touch()
    started = start_detached([sys.executable, "-c", script], tmp_path, tmp_path / "errors")
    (tmp_path / "wait").unlink()
    assert until(started.poll) == 7
    seen = json.loads((tmp_path / "seen").read_text())
    assert seen["SECRET"] == 'a "key" & 100% 鍵'
    assert (TIED_MARK in seen) == started.tied
    assert sorted(file.name for file in tmp_path.iterdir()) == ["errors", "seen"]
