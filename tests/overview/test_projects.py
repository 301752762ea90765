"""Several projects on one machine: the sidebar, `ls`, `inbox`, and who may read them."""

import base64
import json
import os
import shlex
import zlib

import psutil

from sweepspace_tui.client.environment import without_project
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.host.publisher import publishing
from sweepspace_tui.system.locks import is_locked
from sweepspace_tui.workspace import open_workspace
from tests.api.test_events import following
from tests.support.crew import ready_task
from tests.support.projects import git, until
from tests.support.sealing import posix_only
from tests.support.terminals import start_as_agent
from tests.support.window import DOWN, ENTER, ESCAPE, PREFIX, SWEEPSPACE

ASKS = ["sh", "-c", r"printf 'which one?\n\033]7501;state=blocked\033\\'; cat"]


def test_looking_starts_no_host_and_watching_keeps_none_alive(sweepspace, project):
    assert sweepspace.json(project, "ls") == sweepspace.json(project, "inbox") == []
    with following(project, "--all") as (_, everywhere):
        assert not HostFiles(project).lock.exists()
        with following(project) as (_, here):
            first = next(everywhere)
            assert (first["project"], first["machine"]) == (str(project), None)
            assert first["type"] == next(here)["type"] == "resync"
            until(lambda: not is_locked(HostFiles(project).lock))
            sweepspace.run(project, "task", "add", "Tax")
            for lines in (here, everywhere):
                assert any("Tax" in json.dumps(event) for event in lines)
    until(lambda: sweepspace.json(project, "ls"))
    [row] = sweepspace.json(project, "ls")
    expected = {"project": str(project), "machine": None, "id": 1, "kind": "task", "name": "Tax"}
    unknown = {"branch": None, "tokens": None, "cost": None}
    assert row.items() >= (expected | unknown | {"state": "todo"}).items()
    assert "task 1  Tax   todo" in sweepspace.run(project, "ls").stdout


@posix_only
def test_the_sidebar_goes_to_a_pane_of_another_project(sweepspace, new_project):
    shop, blog = new_project("shop"), new_project("blog")
    git(blog, "switch", "-qc", "drafts")
    sweepspace.run(shop, "pane", "new", "--", "sh", "-c", "echo in the shop; cat")
    window = sweepspace.open(shop, (140, 30))
    window.sees("in the shop")
    assert "▸ shop" not in window.text
    sweepspace.run(blog, "pane", "new", "--focus", "--", "cat")
    sweepspace.run(blog, "pane", "new", "--", *ASKS)
    window.sees("▸ shop", "drafts", "waiting <1m", "◆ 1")
    assert window.text.index("blog") < window.text.index("waiting") < window.text.index("▸ shop")
    assert [it["kind"] for it in sweepspace.json(shop, "inbox")] == ["question"]

    window.press(PREFIX, "O")
    window.sees("Fold")
    window.press("f")
    window.stops_seeing("drafts")
    window.sees("bl◆")

    window.resize(80, 24)
    window.stops_seeing("bl◆")
    window.press(PREFIX, "O")
    window.sees("drafts")
    window.press(DOWN, ENTER)
    window.sees("which one?")
    window.press("the second", ENTER)
    window.until(lambda: "the second" in sweepspace.run(blog, "pane", "read", 2).stdout)

    psutil.Process(sweepspace.json(shop, "status")["pid"]).kill()
    window.press(PREFIX, "O")
    window.sees("not running")
    assert {it["project"] for it in sweepspace.json(blog, "ls")} == {str(blog)}
    window.click("not running")
    window.sees("not run again")


@posix_only
def test_one_projects_environment_does_not_follow_to_another(sweepspace, new_project, monkeypatch):
    shop, blog = new_project("shop"), new_project("blog")
    monkeypatch.setenv("VIRTUAL_ENV", str(shop / ".venv"))
    monkeypatch.setenv("PATH", f"{shop}/.venv/bin:{os.environ['PATH']}")
    monkeypatch.setenv("EDITOR", "ed")
    window = sweepspace.open(shop)
    window.sees("Start an agent")
    window.press("o")
    window.sees("Open a folder")
    window.press("blog", ENTER)
    window.until(lambda: is_locked(HostFiles(blog).lock), "the other host")
    variables = {
        root: psutil.Process(
            until(lambda root=root: sweepspace.json(root, "status")["pid"])
        ).environ()
        for root in (shop, blog)
    }
    assert variables[shop]["VIRTUAL_ENV"] == str(shop / ".venv")
    assert variables[blog]["EDITOR"] == "ed"
    assert [name for name, value in variables[blog].items() if str(shop) in value] == []


def test_what_direnv_and_an_environment_elsewhere_set_is_undone(tmp_path):
    shop, venv, tools = (str(tmp_path.resolve() / name) for name in ("shop", "venvs", "tools"))
    changed = {"p": {"REGION": "eu"}, "n": {"REGION": "us", "DATABASE_URL": "postgres://shop"}}
    given = {
        "DIRENV_DIFF": base64.urlsafe_b64encode(
            zlib.compress(json.dumps(changed).encode())
        ).decode(),
        **changed["n"],
        "VIRTUAL_ENV": venv,
        "VIRTUAL_ENV_PROMPT": "shop",
        "PATH": os.pathsep.join([os.path.join(venv, "bin"), os.path.join(shop, "bin"), tools]),
        "PYTHONPATH": shop,
        "CONDA_DEFAULT_ENV": "base",
        "CONDA_PREFIX": tools,
        "PROXY": "http://proxy:3128",
        "EMPTY": "",
    }
    kept = ("CONDA_DEFAULT_ENV", "CONDA_PREFIX", "PROXY", "EMPTY")
    expected = {"REGION": "eu", "PATH": tools, **{name: given[name] for name in kept}}
    assert without_project(given, tmp_path.resolve() / "shop") == expected


@posix_only
def test_an_agent_reads_its_own_project_and_no_other(sweepspace, new_project, tmp_path):
    shop, blog, log = new_project("shop"), new_project("blog"), tmp_path / "log"
    sweepspace.run(blog, "pane", "new")
    program = f"env -u SWEEPSPACE_AGENT {shlex.join(SWEEPSPACE)}"
    tries = [
        f"{program} pane list",
        *(f"{program} {words}" for words in ("ls", "inbox", "events --all", "machine serve")),
        f"cd {blog}; {program} pane list",
        f"{program} chat log",
    ]
    script = "".join(f"{line} >/dev/null; echo $? >>{log}; " for line in tries)
    start_as_agent(sweepspace, shop, ["sh", "-c", f"{script}cat"])
    until(lambda: log.exists() and len(log.read_text().split()) == len(tries))
    assert log.read_text().split() == ["0", *"111111"]


async def test_a_ready_task_of_a_stopped_project_is_reached_from_the_inbox(
    sweepspace, new_project, tool_server
):
    shop, blog = new_project("shop"), new_project("blog")
    async with (
        open_workspace(blog, tool_server) as workspace,
        publishing(workspace, HostFiles(blog).summary),
    ):
        for title in ("Old", "Tax"):
            await ready_task(workspace.loaded.crew, {"tax.py": "RATE = 20\n"}, title)
    sweepspace.folders.add(blog)
    window = sweepspace.open(shop)
    window.click("◆ 2")
    window.sees("Task 1 is ready: Old", "x Dismiss")
    window.press("x")
    window.stops_seeing("Old")
    window.press(ENTER)
    window.sees("blog", "Tax", "RATE = 20", "◆ 1")
    window.press("M")
    window.sees("Merge into main?", "Old")
    window.press(ESCAPE)
    window.stops_seeing("Merge into main?")


@posix_only
async def test_the_inbox_is_walked_from_a_task_where_w_whispers(sweepspace, project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        for name in ("tax", "ship"):
            await ready_task(workspace.loaded.crew, {f"{name}.py": f"{name} = 20\n"}, name)
    window = sweepspace.open(project, (260, 30))
    window.click("Board")
    window.sees("◆ 2", "w Whisper", "Ctrl+W Waiting")
    for line in ("tax = 20", "ship = 20"):
        window.press("\x17")
        window.sees(line)
