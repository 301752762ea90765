"""The inbox's items and their notifications, from a real workspace."""

import asyncio
import json
import shlex
import subprocess
import sys
import threading
import time
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sweepspace_tui.api.events import EventStream
from sweepspace_tui.api.monitor import Dismissed
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.summaries import SummaryReader
from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.summary import inbox
from sweepspace_tui.host import notifier, publisher
from sweepspace_tui.host.publisher import publishing
from sweepspace_tui.policy.asks import ActionCard, Question
from sweepspace_tui.system.desktop import has_desktop
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.work.crew.states import Move
from sweepspace_tui.work.crew.tasks import Hold, Planning
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import on_script, ready_task
from tests.support.projects import eventually, write_files
from tests.support.sealing import needs, posix_only

TOKEN = "ghp_" + "a1B2" * 9
PUSH = Action(Intent.SHELL, f"git push https://{TOKEN}@example.com/shop")


def configure(**notify):
    write_files(app_dir(), {"settings.yaml": json.dumps({"notify": notify})})


def raise_card(workspace, card=None):
    card = card or ActionCard("Forge", PUSH, Decision(Do.ASK, "Pushing"), "/shop")
    workspace.background.start(workspace.asks.ask(card), "Asking")
    return card


@pytest.fixture
def host(project, tool_server):
    @asynccontextmanager
    async def running(with_services=False):
        async with (
            open_workspace(project, tool_server, with_services=with_services) as workspace,
            publishing(workspace, HostFiles(project).summary) as monitor,
        ):
            await eventually(lambda: monitor.memory.complete or not with_services)
            yield workspace, monitor

    return running


@pytest.fixture
def sent(home):
    """Returns what the user's command has been given."""
    log = home / "sent"
    log.touch()
    configure(command=f"cat >> {shlex.quote(str(log))}")
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


@posix_only
async def test_a_ready_task_is_told_once_and_waits_after_its_host_has_ended(host, sent, project):
    def listed():
        return [item.kind for it in SummaryReader().read().values() for item in it.waiting]

    async with host(with_services=True) as (workspace, monitor):
        await ready_task(workspace.loaded.crew, {"tax.py": "1"})
        raise_card(workspace)
        await eventually(lambda: len(sent()) == 2)
    assert listed() == ["ready"]
    since = monitor.summary.waiting[-1].since
    async with host() as (workspace, monitor):
        pass
    assert listed() == ["ready"]
    async with host(with_services=True) as (workspace, monitor):
        pass
    assert [it.since for it in monitor.summary.waiting] == [since]
    async with host() as (workspace, monitor):
        workspace.events.emit(Dismissed(monitor.summary.waiting[0].key))
    async with host(with_services=True):
        pass
    assert listed() == []
    assert sorted((it["project"], it["kind"], it["text"]) for it in sent()) == [
        (str(project), "card", "Forge wants to run a command"),
        (str(project), "ready", "Task 1 is ready: Tax"),
    ]


@posix_only
async def test_items_that_arrive_together_are_saved_once(host, sent, monkeypatch):
    saved, write = [], publisher._write
    monkeypatch.setattr(
        publisher, "_write", lambda *given: saved.append(given[1].summary) or write(*given)
    )
    async with host() as (workspace, _):
        for number in range(8):
            raise_card(workspace, Question("Ann", f"Number {number}?", ""))
        await eventually(lambda: len(sent()) == 8)
        assert [len(it.waiting) for it in saved].count(8) == 1


@posix_only
async def test_what_is_in_view_is_told_only_if_nobody_is_there(host, sent, monkeypatch):
    monkeypatch.setattr(notifier, "AWAY_SECONDS", 0)
    async with host() as (workspace, monitor):
        monitor.window_has_focus, monitor.last_input = lambda: True, lambda: float("inf")
        raise_card(workspace, Question("Ann", "Seen?", ""))
        await eventually(lambda: monitor.summary.waiting)
        await asyncio.sleep(0.1)
        monitor.last_input = float
        raise_card(workspace, Question("Ann", "Left?", ""))
        await eventually(sent)
    assert [it["text"] for it in sent()] == ["Left?"]


@on_script
async def test_a_bot_and_its_answer_are_still_listed_after_a_restart(host, brain, model):
    write_files(app_dir(), {"bots/ann.md": "---\nname: Ann\n---\nYou are Ann.\n"})
    async with host(with_services=True) as (workspace, monitor):
        await workspace.loaded.bots.send("ann", "What is it?")
        await eventually(lambda: monitor.summary.waiting)
    [before] = monitor.summary.waiting
    async with host(with_services=True) as (_, monitor):
        await monitor.update()
        assert monitor.summary.waiting == (before,)
        assert [row.name for row in monitor.summary.rows] == ["Ann"]


@on_script
async def test_plans_stuck_tasks_and_bots_answers_wait_in_order(host, brain, model, project):
    write_files(app_dir(), {"bots/ann.md": "---\nname: Ann\n---\nYou are Ann.\n"})
    model.script("You are Ann", "It is 42.")
    model.script("You are Scout", "1. Add it.")
    async with host(with_services=True) as (workspace, monitor):
        crew, bots = workspace.loaded.crew, workspace.loaded.bots
        await bots.send("ann", "What is it?")
        await bots.wait("ann")
        await ready_task(crew, {"a.py": "1"}, "Ready")
        for title, move, hold in (
            ("Stuck", Move.BLOCK, Hold.NONE),
            ("Mine", Move.PAUSE, Hold.PANE),
        ):
            task = await ready_task(crew, {"a.py": "1"}, title)
            await crew.board.move(task.id, Move.CONTINUE)
            await crew.board.move(task.id, move, hold=hold)
        await crew.hand_over((await crew.add("Planned")).id, planning=Planning.APPROVE)
        later = await crew.add("Later", after=(2,))
        await crew.hand_over(later.id)
        await eventually(lambda: crew.board.find(later.id).hold is Hold.AFTER)
        await eventually(lambda: any(it.kind == "plan" for it in monitor.summary.waiting))
    assert [(it.kind, it.title) for _, it in inbox([monitor.summary])] == [
        ("blocked", "Task 2 is blocked: Stuck"),
        ("plan", "Task 4 has a plan for you to approve: Planned"),
        ("ready", "Task 1 is ready: Ready"),
        ("finished", "Ann has answered"),
    ]
    [ann] = [row for row in monitor.summary.rows if row.kind == "bot"]
    assert (ann.message, ann.waits) == ("It is 42.", True)
    assert ann.tokens and ann.cost


async def test_scripts_get_the_same_item_and_news_goes_once_seen(host):
    async with host() as (workspace, monitor):
        await monitor.update()
        reader = EventStream(workspace).follow(None)
        await anext(reader)
        await workspace.team.chat.post("claude", "user", "Is $5 right?", [])
        event = await anext(reader)
        assert (event.type, event.data.kind, event.data.text) == (
            "inbox",
            "message",
            "claude wrote to you",
        )
        assert [it.text for it in monitor.summary.waiting] == ["claude wrote to you: Is $5 right?"]
        monitor.window_has_focus, workspace.view = lambda: True, "Agents"
        monitor.refresh()
        await eventually(lambda: not monitor.summary.waiting)


async def test_apprise_gets_details_when_asked_but_no_secret_and_a_failure_is_told(host):
    posted, notices = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        urls = [f"json://127.0.0.1:{server.server_port}", "nonsense://me:hunter2@x"]
        configure(urls=urls, details=True, command="exit 3", desktop=False)
        async with host() as (workspace, _):
            workspace.events.subscribe(Notice, lambda notice: notices.append(notice.text))
            raise_card(workspace)
            await eventually(lambda: len(notices) == 2)
    [message] = posted
    assert message["title"] == "Sweepspace: shop"
    assert "git push https://" in message["message"] and TOKEN not in message["message"]
    assert sorted(notices) == [
        "Address 2 of `notify.urls` is not one that Apprise knows.",
        "`notify.command` exited with status 3.",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="the desktop here is a D-Bus service")
async def test_the_desktop_gets_text_and_no_markup(host, tmp_path, monkeypatch):
    from dbus_fast import Message
    from dbus_fast.aio import MessageBus

    name, shown = "org.freedesktop.Notifications", []
    methods = (
        '<method name="Notify">'
        + "".join(f'<arg type="{it}" direction="in"/>' for it in [*"susss", "as", "a{sv}", "i"])
        + '<arg type="u" direction="out"/></method>'
        '<signal name="NotificationClosed"><arg type="u"/><arg type="u"/></signal>'
        '<signal name="ActionInvoked"><arg type="u"/><arg type="s"/></signal>'
        '<method name="GetCapabilities"><arg type="as" direction="out"/></method>'
        '<method name="GetServerInformation">' + '<arg type="s" direction="out"/>' * 4 + "</method>"
    )

    def answer(call):
        if call.member == "Introspect":
            interface = f'<node><interface name="{name}">{methods}</interface></node>'
            return Message.new_method_return(call, "s", [interface])
        if call.member == "GetCapabilities":
            return Message.new_method_return(call, "as", [["body", "body-markup"]])
        if call.member == "GetServerInformation":
            return Message.new_method_return(call, "ssss", ["desktop", "tests", "1", "1.2"])
        if call.member == "Notify":
            shown.append(call.body[3:5])
            return Message.new_method_return(call, "u", [1])
        return None

    address = f"unix:path={tmp_path}/bus"
    argv = [needs("dbus-daemon", "install dbus-daemon"), "--session", f"--address={address}"]
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    with subprocess.Popen([*argv, "--print-address"], stdout=subprocess.PIPE) as daemon:
        try:
            daemon.stdout.readline()
            bus = await MessageBus(address).connect()
            bus.add_message_handler(answer)
            await bus.request_name(name)
            async with host() as (workspace, _):
                raise_card(workspace, Question("Ann", "Use <b>?", "rm -rf x"))
                await eventually(lambda: shown, 20)
            bus.disconnect()
        finally:
            daemon.kill()
    assert shown == [["Sweepspace: shop", "Use &lt;b&gt;?"]]


@posix_only
@pytest.mark.parametrize("is_there", [True, False])
async def test_news_in_view_is_told_only_if_nothing_is_pressed_after_it(host, sent, is_there):
    async with host() as (workspace, monitor):
        await monitor.update()
        monitor.window_has_focus, workspace.view = lambda: True, "Agents"
        await workspace.team.chat.post("claude", "user", "Is $5 right?", [])
        await monitor.update()
        assert not monitor.summary.waiting
        monitor.last_input = time.monotonic if is_there else float
    assert [it["text"] for it in sent()] == ([] if is_there else ["claude wrote to you"])


def test_a_display_forwarded_by_ssh_is_no_desktop():
    desktop = {"DISPLAY": ":0", "DBUS_SESSION_BUS_ADDRESS": "unix:path=bus"}
    assert has_desktop(desktop)
    assert not has_desktop(desktop | {"SSH_CONNECTION": "::1 1 ::1 22"})


@posix_only
@pytest.mark.parametrize(
    ("watched", "is_there", "times"), [(True, True, 0), (True, False, 1), (False, True, 1)]
)
async def test_a_turn_is_told_once_unless_somebody_saw_it_end(host, sent, watched, is_there, times):
    report = r"printf '\033]7501;state=%s\a'"
    script = f"{report} working; read line; {report} idle; cat"
    async with host() as (workspace, monitor):
        pane = await workspace.panes.open(Launch(["sh", "-c", script], workspace.root), name="api")
        pane.set_watched(watched)
        await eventually(lambda: pane.state == "working")
        pane.send("", enter=True)
        await eventually(lambda: pane.state == "idle")
        monitor.last_input = time.monotonic if is_there else float
    assert [(it["kind"], it["text"]) for it in sent()] == [("finished", "api is done")] * times


@posix_only
async def test_the_end_of_a_night_is_told_once(host, sent):
    async with host(with_services=True) as (workspace, _):
        crew = workspace.loaded.crew
        async with crew.nights.adding(await crew.preflight.caps(None)):
            pass
        await crew.nights.end_if_done(lambda task: False)
    async with host(with_services=True):
        pass
    assert [it["text"] for it in sent()] == ["The night is over: 0 ready, 0 stuck."]
