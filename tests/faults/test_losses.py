"""Parts that are killed, deleted or damaged. Each is told of, and the rest goes on."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import ask, stop_host
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.store import damage
from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import app_dir, project_dir, worktrees_dir
from sweepspace_tui.system.trees import is_alive
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import FORGE, WARDEN, on_claude, verdict
from tests.support.model import Call, Hold, write
from tests.support.projects import until, write_files
from tests.support.sealing import posix_only
from tests.support.window import ENTER, PREFIX, SWEEPSPACE

pytestmark = posix_only


def rested(project):
    return ask(project, "task.wait", task=1)


def test_a_second_start_and_a_killed_client_leave_the_work_running(sweepspace, project):
    both = [sweepspace.open(project), sweepspace.open(project)]
    both[0].until(lambda: [it.text for it in both] and any(it.process.poll() == 0 for it in both))
    [window] = [it for it in both if it.process.poll() is None]
    window.sees("? Help")
    window.press(PREFIX, "n")
    [pane] = until(lambda: window.text and ask(project, "pane.list"))
    window.press("echo $((6 * 7))x", ENTER)
    window.sees("42x")
    window.process.kill()
    sweepspace.open(project).sees("42x")
    assert ask(project, "pane.list")[0]["pid"] == pane["pid"]


def test_a_newer_client_leaves_an_older_host_at_work(sweepspace, project, monkeypatch):
    sweepspace.run(project, "pane", "new")
    before = ask(project, "pane.list")
    newer = "import runpy, sweepspace_tui; sweepspace_tui.__version__ = '99.0'; "
    newer += "runpy.run_module('sweepspace_tui', run_name='__main__')"
    with monkeypatch.context() as patch:
        patch.setattr("tests.support.window.SWEEPSPACE", [sys.executable, "-c", newer])
        window = sweepspace.open(project, size=(200, 24))
    assert window.exit_status() == 1
    window.sees("this command is 99.0", "`sweepspace stop`")
    assert [pane["pid"] for pane in ask(project, "pane.list")] == [before[0]["pid"]]


def test_a_command_after_a_stop_resumes_no_agent(sweepspace, project, home):
    program = home / "agent"
    program.write_text("#!/bin/sh\necho up >> ~/starts; echo ready; cat")
    program.chmod(0o755)
    write_files(app_dir(), {"agents/mine.yaml": f"title: Mine\ncommand: {program}\n"})
    one, two = (ask(project, "agent.start", name="mine", branch=None, focus=False) for _ in "12")
    until(lambda: (home / "starts").exists() and (home / "starts").read_text() == "up\nup\n")
    sweepspace.run(project, "stop")

    sweepspace.run(project, "task", "list")
    sweepspace.run(project, "pane", "wait", two, "--text", "ready")
    assert {it["id"]: bool(it["pid"]) for it in ask(project, "pane.list")} == {
        one: False,
        two: True,
    }
    window = sweepspace.open(project)
    window.until(lambda: (home / "starts").read_text() == "up\n" * 4)


async def test_panes_that_nobody_has_looked_at_keep_no_host_alive(project, tool_server):
    async with open_workspace(project, tool_server, with_services=False) as workspace:
        await workspace.panes.open_shell()
    async with open_workspace(project, tool_server, with_services=False) as workspace:
        assert workspace.running == []
        workspace.panes.all()[0].send("true")
        assert workspace.running == ["1 pane"]


@on_claude
def test_a_killed_brain_and_a_deleted_map_worktree_and_project(brain, sweepspace, project, model):
    first, second = Hold(), Hold(write("b.py", "2"))
    search = Call("search", query="discount")
    model.script(FORGE, search, first, search, write("a.py", "1"), second)
    sweepspace.run(project, "pane", "new")
    ask(project, "task.add", title="Tax", body="")
    ask(project, "task.run", task=1, planning="skip")
    until(first.reached.is_set)
    host = psutil.Process(sweepspace.json(project, "status")["pid"])
    for child in host.children():
        with suppress(psutil.NoSuchProcess):
            if "stream-json" in " ".join(child.cmdline()) or child.name().startswith("claude"):
                child.kill()
    assert "ended unexpectedly" in rested(project)["note"]

    shutil.rmtree(project_dir(project) / "map")
    shutil.rmtree(worktrees_dir(project) / "task-1")
    ask(project, "task.continue", task=1)
    until(second.reached.is_set)
    assert "coupons.py" in model.results(FORGE)[-2]

    away = project.rename(project.with_name("away"))
    second.release()
    assert f"{project} is gone" in rested(project)["note"]
    with pytest.raises(UserError, match=r"is gone\. Put it back"):
        ask(project, "task.diff", task=1)
    assert ask(project, "pane.list")[0]["pid"]

    away.rename(project)
    model.script(WARDEN, verdict("pass"))
    ask(project, "task.continue", task=1)
    assert rested(project)["state"] == "ready"
    ask(project, "task.merge", task=1, anyway=False, how="merge")
    assert (project / "a.py").read_text() == "1"

    window = sweepspace.open(project, size=(200, 50))
    window.sees("? Help")
    inside = ["sh", "-c", 'rm -rf "$PWD"; "$@" task list; "$@" stop --all', "sh", *SWEEPSPACE]
    said = subprocess.run(inside, cwd=project, capture_output=True, text=True)
    assert "The current folder has been deleted" in said.stderr
    assert said.stdout == f"Stopped {project}.\n"
    assert not is_alive(host)


@pytest.fixture
def small_disk(project):
    """The app folder, on 24 MB that only the tests' commands see. Gives a path to it from here."""
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("a small disk needs root on Linux")
    app_dir().mkdir()
    script = 'mount -t tmpfs -o size=24m,mode=700 none "$0" && echo && exec cat'
    holding = ["unshare", "--mount", "sh", "-c", script, app_dir()]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        inside = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt", "sh", "-c"]
        inside += ['cd "$0" && exec "$@"', project]
        yield inside, Path(f"/proc/{holder.pid}/root{app_dir()}")
        subprocess.run([*inside, *SWEEPSPACE, "stop", "--all"], check=True)


@on_claude
def test_a_full_disk_is_named_and_the_work_goes_on_once_there_is_room(
    brain, small_disk, project, model
):
    inside, disk = small_disk

    def run(*words, status=0):
        done = subprocess.run([*inside, *SWEEPSPACE, *words], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def fill():
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(32 << 20))

    fill()
    assert "is full. Free some space" in run("task", "list", status=1)
    (disk / "filler").unlink()

    hold = Hold(write("b.py", "2"))
    model.script(FORGE, write("a.py", "1"), hold)
    model.script(WARDEN, verdict("pass"))
    run("pane", "new", "--", "cat")
    run("task", "add", "Tax")
    run("task", "run", "1", "--skip-scout")
    until(hold.reached.is_set)
    fill()
    hold.release()
    until(lambda: "paused" in run("task", "list"))
    assert "is full. Free some space" in run("task", "show", "1")
    assert "is full. Free some space" in run("task", "add", "Another", status=1)
    run("pane", "send", "1", "still here")
    run("pane", "wait", "1", "--text", "still here")

    (disk / "filler").unlink()
    assert "is ready" in run("task", "continue", "1", "--wait")
    run("task", "merge", "1")
    assert (project / "a.py").read_text() == "1"


def spoil(path, table):
    with closing(sqlite3.connect(path)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,))
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    return path.read_bytes()


def test_a_damaged_database_is_kept_and_what_can_be_read_goes_on(sweepspace, project):
    sweepspace.run(project, "task", "add", "Tax")
    ask(project, "team.send", text="Lost", to="")
    stop_host(HostFiles(project))
    spoilt = spoil(project_dir(project) / "project.db", "chat_messages")
    (app_dir() / "shared.db").write_bytes(b"\0rubbish" * 1000)

    listed = sweepspace.run(project, "task", "list")
    [kept] = project_dir(project).glob("project.db.damaged-*[0-9]")
    assert kept.read_bytes() == spoilt
    assert f"project.db was damaged. It is kept as {kept}" in listed.stderr
    assert "shared.db was damaged" in listed.stderr
    assert "Tax" in listed.stdout
    assert ask(project, "team.log", limit=10) == []
    assert ask(project, "task.add", title="Next", body="")["id"] == 2


async def test_damage_in_a_large_database_is_mended_at_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setattr(damage, "CHECKED_BYTES", 0)
    path = tmp_path / "project.db"
    database = await Database.open(path, "project")
    await database.execute(
        "INSERT INTO runs VALUES (1, 'Forge', '', 0, 0" + ", ''" * 9 + ", 0, NULL, '', NULL, '[]')"
    )
    await database.execute("INSERT INTO tasks (title, body) VALUES ('Tax', '')")
    await database.execute("INSERT INTO task_steps VALUES (1, 1, '', '', 1, '', NULL, '', 1)")
    await database.execute("INSERT INTO task_whispers VALUES (1, 1, 'Mind the tax', 1)")
    await database.execute("INSERT INTO bot_turns VALUES (1, '', '', '', NULL, 0)")
    await database.close()
    spoil(path, "runs")

    database = await Database.open(path, "project")
    with pytest.raises(UserError, match=r"is damaged\. Run `sweepspace stop`"):
        await database.rows("SELECT * FROM runs")
    await database.close()
    database = await Database.open(path, "project")
    left = {
        table: len(await database.rows(f"SELECT * FROM {table}"))
        for table in ("runs", "tasks", "task_steps", "task_whispers", "bot_turns")
    }
    await database.close()
    assert left == {"runs": 0, "tasks": 1, "task_steps": 0, "task_whispers": 1, "bot_turns": 0}


@pytest.mark.parametrize("name", ["shared.db", "project.db"])
async def test_a_newer_database_is_never_taken_for_a_damaged_one(project, tool_server, name):
    async with open_workspace(project, tool_server, with_services=False):
        pass
    [path] = app_dir().rglob(name)
    with closing(sqlite3.connect(path)) as newer:
        newer.executescript(
            "PRAGMA user_version = 999; PRAGMA writable_schema = ON;"
            "INSERT INTO sqlite_schema VALUES ('table', 'x', 'x', 0, 'CREATE FUTURE TABLE x')"
        )
    before = {file: file.read_bytes() for file in app_dir().rglob("*") if file.is_file()}
    with pytest.raises(UserError, match=f"{name} was written by a newer Sweepspace"):
        async with open_workspace(project, tool_server):
            pass
    assert {file: file.read_bytes() for file in app_dir().rglob("*") if file.is_file()} == before
