"""When a computer starts, waits and stops."""

import subprocess
import sys

import psutil
import pytest

from sweepspace_tui.computer import machine
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.workspace import open_workspace
from tests.support.computers import hire, notes, run
from tests.support.model import Hold, read, shell
from tests.support.projects import eventually, git, until, write_files

# With an empty cache, the first one waits for a root filesystem to be made.
pytestmark = pytest.mark.timeout(900)


async def test_a_third_waits_for_an_idle_one_and_memory_comes_first(
    scripted_brain, engine, image, project, tool_server, model, monkeypatch, tmp_path
):
    write_files(tmp_path, {"other/README.md": ""})
    holds = {name: Hold() for name in ("Ann", "Bob", "Cy")}
    async with (
        open_workspace(project, tool_server) as first,
        open_workspace(tmp_path / "other", tool_server) as second,
    ):
        for name, workspace in zip(holds, (first, first, second), strict=True):
            hire(name, "shell")
            model.script(f"You are {name}", holds[name])
            await workspace.loaded.bots.send(name, "Go.")
            await eventually(lambda name=name: name == "Cy" or holds[name].reached.is_set(), 120)
        waiting = second.loaded.bots.runner.live("cy")
        await eventually(lambda: len(waiting.entries) > 1)
        assert await notes(second, "cy") == [
            "Waiting for a computer. Two run at most, and Ann in shop and Bob in shop have them. "
            "It starts when one of them is done."
        ]
        assert second.loaded.bots.status("cy") == "waiting"
        assert len(engine.containers()) == 2

        monkeypatch.setattr(machine, "NEEDED_MB", 10**9)
        holds["Ann"].release()
        assert "MB of free memory" in (await waiting.wait()).problem
        assert not holds["Cy"].reached.is_set()
        [left] = engine.containers()
        assert "-bob-" in left["Names"][0]


HOST = """
import asyncio, sys
from sweepspace_tui.computer import machine
from sweepspace_tui.sandbox.containers import link
from sweepspace_tui.sandbox.containers.engine import Engine

async def main():
    link.SILENCE_SECONDS = 4
    async with machine.running(Engine.find(), sys.argv[1], "orphan"):
        print("running", flush=True)
        await asyncio.sleep(600)

asyncio.run(main())
"""


async def test_none_outlives_a_host_that_falls_silent(engine, image):
    with subprocess.Popen([sys.executable, "-c", HOST, image], stdout=subprocess.PIPE) as host:
        try:
            assert host.stdout.readline() == b"running\n"
            assert engine.containers()
            psutil.Process(host.pid).suspend()
            await eventually(lambda: not engine.containers(all=True))
        finally:
            host.kill()


KILLED_AT_THE_START = """
import docker, os
docker.APIClient.start = lambda *_: os._exit(3)
"""


async def test_one_that_was_made_and_never_started_goes_when_the_next_starts(engine, image):
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_START + HOST, image]).returncode == 3
    assert [each["State"] for each in engine.containers(all=True)] == ["created"]
    async with machine.running(Engine(engine), image, "next"):
        assert [each["Names"] for each in engine.containers(all=True)] == [["/next"]]


def test_a_killed_host_takes_the_computer_with_it_and_loses_no_work(
    engine, image, sweepspace, project, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    hire("Ann", "shell, files")
    assert [it["ok"] for it in sweepspace.json(project, "doctor") if it["name"] == "docker"] == [1]

    def begin(name, *words):
        model.script("You are Ann", run(f"echo x > {name}; sleep 600"))
        sweepspace.run(project, "bot", *words)
        until(lambda: any("'sleep 600'" in str(engine.top(it)) for it in engine.containers()), 120)

    begin("before.txt", "run", "ann", "Go.")
    psutil.Process(sweepspace.json(project, "status")["pid"]).kill()
    until(lambda: not engine.containers(all=True), 30)

    begin("after.txt", "continue", "ann")
    assert "Stop it first" in sweepspace.run(project, "bot", "reset", "ann", status=1).stderr
    sweepspace.run(project, "bot", "stop", "ann")
    assert git(project, "diff", "--name-only", "main", "sweep/ann") == "after.txt\nbefore.txt"
    homes = len(engine.volumes()["Volumes"])
    sweepspace.run(project, "bot", "reset", "ann")
    assert len(engine.volumes()["Volumes"] or ()) == homes - 1


async def test_without_docker_it_says_so_and_asks_on_this_pc(
    project, tool_server, model, claude, monkeypatch
):
    model.serve_claude(monkeypatch)
    hire("Ann", "shell, files, desktop")
    model.script("You are Ann", shell("touch made"), read(project / "README.md"), "Done.")
    async with open_workspace(project, tool_server) as workspace:
        await workspace.loaded.bots.send("ann", "Go.")
        for asked in ("touch made", "README.md"):
            [card] = await eventually(lambda: workspace.asks.open)
            assert (card.action.text, bool(card.why_not_always)) == (asked, True)
            assert "this is on your PC" in card.decision.reason
            workspace.asks.answer(card.id, Choice.ONCE)
        await workspace.loaded.bots.wait("ann")
        assert (await notes(workspace, "ann"))[0].startswith("Docker is not running")
    assert (project / "made").exists()
    assert not [tool for tool in model.turns()[0].tools if "computer_" in tool or "desktop" in tool]
