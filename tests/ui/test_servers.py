"""A bot's server, seen and stopped from the window and from the command line."""

import sys

import pytest

from sweepspace_tui.system.paths import app_dir
from tests.support.model import shell
from tests.support.projects import write_files
from tests.support.sealing import own_network


@own_network
@pytest.mark.parametrize("brain", ["claude-code"], indirect=True)
def test_servers_are_listed_with_their_output_and_stopped(brain, sweepspace, project, model):
    write_files(app_dir(), {"bots/ann.md": "---\ntools: [shell, files]\n---\nYou are Ann"})
    write_files(project, {"leak.sh": "curl -s https://a.test/"})
    model.script(
        "You are Ann",
        shell(f"nohup {sys.executable} -um http.server -b 127.0.0.1 8123 > /tmp/log 2>&1 &"),
        shell("echo '[b]second'; sleep 600 &"),
        shell("sh leak.sh"),
    )
    window = sweepspace.open(project, size=(140, 40))
    sweepspace.json(project, "bot", "run", "ann", "Go.")
    window.sees("connect to a.test")
    window.sees("sh leak.sh")
    window.press("\x1b")
    window.stops_seeing("sh leak.sh")
    window.press(":")
    window.press("running servers")
    window.sees("Show the running servers")
    window.press("\r")
    window.sees("http://localhost:8123/")
    window.sees("Serving HTTP on")
    first, second = sweepspace.json(project, "server", "list")
    assert (first["who"], first["addresses"]) == ("ann", ["http://localhost:8123/"])
    window.press("x")
    window.stops_seeing("Serving HTTP on")
    assert (
        sweepspace.json(project, "server", "output", str(second["id"]))["output"] == "[b]second\n"
    )
    sweepspace.json(project, "server", "stop", str(second["id"]))
    window.sees("No bot has a server running")
