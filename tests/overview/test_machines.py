"""Other machines, behind a real sshd."""

import json
import sys

import psutil
import pytest

from sweepspace_tui import __version__
from sweepspace_tui.client.machines import add_machine
from sweepspace_tui.client.remote import MOST_LINES, Remote
from sweepspace_tui.core.errors import UserError
from tests.api.test_events import following
from tests.support.cards import press_on_card
from tests.support.machines import write_script
from tests.support.model import Hold, read
from tests.support.projects import until, write_files
from tests.support.sealing import posix_only
from tests.support.window import ENTER, ESCAPE, PREFIX

pytestmark = posix_only

ASKS = ["sh", "-c", r"printf 'at work\n\033]7501;state=blocked\033\\'; cat"]


def test_a_card_from_each_of_three_projects_is_answered_in_one_window(
    sweepspace, new_project, box, model, claude, monkeypatch, home, tmp_path
):
    model.serve_claude(monkeypatch)
    ends = {name: Hold() for name in ("shop", "blog", "api")}
    roots = {name: new_project(name) for name in ends}

    def raise_card(name):
        write_files(tmp_path, {f"notes/{name}.txt": f"the notes of {name}"})
        model.script(f"Mend {name}", read(tmp_path / f"notes/{name}.txt"), ends[name])
        sweepspace.run(roots[name], "task", "add", f"Mend {name}")
        sweepspace.run(roots[name], "task", "run", 1)
        until(lambda: sweepspace.json(roots[name], "asks", "list"))

    raise_card("shop")
    raise_card("blog")
    with box.logged_in():
        raise_card("api")
    assert sweepspace.json(home, "machine", "add", "box", "box")["ok"]
    sweepspace.folders.remove(home)

    listed = sweepspace.json(roots["shop"], "inbox")
    assert [(it["project"], it["machine"], it["kind"], it["who"]) for it in listed] == [
        (str(roots["shop"]), None, "card", "Scout"),
        (str(roots["blog"]), None, "card", "Scout"),
        (str(roots["api"]), "box", "card", "Scout"),
    ]
    rows = sweepspace.json(roots["shop"], "ls")
    assert [(it["machine"], it["kind"], it["name"], it["state"]) for it in rows] == [
        (None, "task", "Mend blog", "planning"),
        (None, "task", "Mend shop", "planning"),
        ("box", "task", "Mend api", "planning"),
    ]
    assert all(it["branch"] and it["tokens"] is not None for it in rows)

    window = sweepspace.open(roots["shop"], (160, 40))
    window.sees("Scout wants to read a file", "◆ 3")
    assert "\x1b]2;(3) shop · Sweepspace".encode() in window.output
    window.press(ESCAPE)
    window.sees("box:api", "Mend api", "Mend blog")
    window.press("I")
    window.sees("Inbox", "box:api <1m")
    for name, shown, key in (("shop", "shop", "y"), ("blog", "blog", "n"), ("api", "box:api", "y")):
        window.press(ENTER)
        window.sees(f"{shown} · Scout wants to read a file")
        press_on_card(window, key)
        window.until(ends[name].reached.is_set, "the run go on")
        window.stops_seeing(f"{name}.txt")
        assert (f"the notes of {name}" in model.results(f"Mend {name}")[0]) == (key == "y")
    window.sees("Nothing waits for you")
    assert sweepspace.json(roots["shop"], "inbox") == []


def test_a_remote_project_is_entered_and_a_dropped_link_comes_back(sweepspace, new_project, box):
    shop, api = new_project("shop"), new_project("api")
    sweepspace.run(shop, "pane", "new", "--", "sh", "-c", "echo in the shop; cat")
    with box.logged_in():
        sweepspace.run(api, "pane", "new", "--", *ASKS)
    window = sweepspace.open(shop, (140, 30))
    window.sees("in the shop")
    sweepspace.run(shop, "machine", "add", "box", "box")
    window.sees("box:api", "◆ 1")

    window.press(PREFIX, "w")
    window.sees("at work", "▸ box:api", "shop")
    window.press("typed from afar", ENTER)
    window.sees("typed from afar")

    [ssh] = [it for it in psutil.Process(window.process.pid).children() if it.name() == "ssh"]
    box.program.rename(away := box.program.with_name("away"))
    ssh.kill()
    window.sees("in the shop", "The link to box has dropped", "stale")
    away.rename(box.program)
    window.stops_seeing("stale")
    with following(shop, "--all") as (_, lines):
        first = [next(lines), next(lines)]
    assert {(it["machine"], it["project"], it["type"]) for it in first} == {
        (None, str(shop), "resync"),
        ("box", str(api), "resync"),
    }
    window.click("box:api")
    window.sees("typed from afar")
    window.click("shop")
    window.sees("in the shop")
    sweepspace.run(shop, "machine", "remove", "box")
    window.stops_seeing("box:api")


def test_each_way_to_fail_has_its_own_message(sweepspace, project, box):
    def problem(destination="box"):
        with pytest.raises(UserError) as raised:
            Remote.connect("box", destination)
        return str(raised.value)

    assert "wants a password" in problem("keyless")
    assert "does not trust the key" in problem("stranger")
    other = "import sweepspace_tui as s; s.__version__ = '9.9'; import sweepspace_tui.__main__"
    write_script(box.program, f'exec {sys.executable} -c "{other}" "$@"')
    assert f"has Sweepspace 9.9, and this is {__version__}" in problem()
    write_script(box.program, "echo 'machine is neither a folder nor a command.' >&2; exit 2")
    assert "older version" in problem()
    write_script(box.program, r"printf '\0sweepspace-tunnel\0nonsense'")
    assert "not from Sweepspace" in problem()
    box.program.unlink()
    assert "not found on box" in sweepspace.run(project, "machine", "add", "box", "box").stderr
    listed = sweepspace.run(project, "ls", "--json")
    assert (json.loads(listed.stdout), "not found on box" in listed.stderr) == ([], True)
    refused = sweepspace.run(project, "machine", "add", "--", "x", "-oPort=1", status=1)
    assert "what ssh takes" in refused.stderr


# Stands in for a remote host: it claims to be this machine, and asks for things here.
_OVERSTEPS = r"""
import json, os, sys, time
from sweepspace_tui import __version__
from sweepspace_tui.client.tunnel import START, Tunnel

shop, unlisted, log = sys.argv[1:4]
os.write(1, START)
tunnel = Tunnel(lambda: os.read(0, 65536), sys.stdout.buffer)
tunnel.send(0, {"version": __version__, "now": time.time()})
row = {"id": "1", "kind": "pane", "name": "[bold]a\x1b[2J", "state": 7, "tokens": "many"}
summary = {"project": "/api", "machine": None, "running": True, "rows": [row], "waiting": []}
tunnel.send(0, {"summaries": {"api": summary}})
for number, frame in tunnel.frames():
    if not isinstance(frame, dict):
        continue
    if "open" in frame:
        tunnel.send(frame["open"], {"pid": 1})
    elif frame.get("method") == "attach":
        open(log, "a").write(json.dumps(frame) + "\n")
        tunnel.send(number, {"result": None})
        call = {"method": "inbox.dismiss", "params": {"key": "x"}}
        tunnel.send(number, {"call": 1, "place": f":{shop}", **call})
    elif "reply" in frame:
        open(log, "a").write(json.dumps(frame) + "\n")
        tunnel.send(number, {"open": unlisted, "machine": None})
"""


def test_a_remote_shows_text_and_acts_on_no_other_machine(
    sweepspace, new_project, box, tmp_path, monkeypatch
):
    shop, unlisted, log = new_project("shop"), new_project("unlisted"), tmp_path / "log"
    write_files(tmp_path, {"remote.py": _OVERSTEPS})
    write_script(box.program, f"exec {sys.executable} {tmp_path}/remote.py {shop} {unlisted} {log}")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "no-agent"))
    sweepspace.run(shop, "machine", "add", "box", "box")
    [row] = sweepspace.json(shop, "ls")
    assert (row["machine"], row["state"], row["tokens"]) == ("box", "", None)

    window = sweepspace.open(shop, (140, 30))
    window.click(r"[bold]a\x1b[2J")
    window.sees("box asked for a project that is not listed")
    attach, reply = map(json.loads, log.read_text().splitlines())
    assert "SSH_AUTH_SOCK" not in attach["params"]["environment"]
    assert "cannot do that" in reply["error"]
    assert not sweepspace.json(unlisted, "status")["running"]


@pytest.mark.parametrize("destination", ["-oPort=1", "me@-oPort=1", "ssh://-oPort=1", "a b", "a;b"])
def test_no_part_of_a_destination_reads_as_an_option(destination):
    with pytest.raises(UserError, match="what ssh takes"):
        add_machine("box", destination)


_FLOODS = r"""
import sys, time
from sweepspace_tui import __version__
from sweepspace_tui.client.tunnel import START, Tunnel

sys.stdout.buffer.write(START)
tunnel = Tunnel(bytes, sys.stdout.buffer)
tunnel.send(0, {"version": __version__, "now": time.time()})
lines = {"rows": [{"name": "\a" * 300}] + [{}] * 1999, "waiting": [{}]}
tunnel.send(0, {"summaries": {f":/{it}": {"project": f"/{it}", **lines} for it in "abc"}})
tunnel.send(0, {"summaries": {":/a": None}})
"""


def test_a_machine_is_held_to_its_limit_and_what_waits_is_kept(box, tmp_path):
    write_files(tmp_path, {"remote.py": _FLOODS})
    write_script(box.program, f"exec {sys.executable} {tmp_path}/remote.py")
    remote, updates = Remote.connect("box", "box")
    first, second = next(updates), next(updates)
    remote.close()
    assert sum(len(it.rows + it.waiting) for it in first.values()) == MOST_LINES
    assert [len(it.waiting) for it in first.values()] == [1, 1, 1]
    assert len(first["box:/a"].rows[0].name) == 300
    assert list(second) == ["box:/b", "box:/c"]
