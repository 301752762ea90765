import asyncio
import contextvars
import gc
import sys
import weakref
from dataclasses import replace

import psutil
import pytest

from sweepspace_tui.agents.catalog import load_catalog
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention
from sweepspace_tui.system.trees import is_alive
from sweepspace_tui.terminal.events import PaneClosed
from sweepspace_tui.terminal.keys import ALT, SHIFT, Key
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.layout import Rect
from sweepspace_tui.terminal.panes import Panes
from tests.support.projects import eventually
from tests.support.sealing import posix_only
from tests.support.terminals import dumper

pytestmark = posix_only

# Reports each line that it is sent as its status.
REPORTER = r"stty -echo; echo on; while read state; do printf '\033]7501;state=%s\a' $state; done"


def sh(script, folder, **options):
    return Launch(["sh", "-c", script], folder, **options)


async def shows(pane, text):
    await eventually(lambda: text in pane.text())


async def test_a_command_that_exits_keeps_all_of_its_last_screen(panes, folder):
    ended = []
    pane = await panes.open(sh("seq 30000; exit 3", folder, on_end=lambda: ended.append(1)))
    await eventually(lambda: pane.state == "exited")
    assert (pane.exit_code, pane.pid, pane.text().split()[-1]) == (3, None, "30000")
    assert panes.all() == [pane] and pane.state == "exited"
    with pytest.raises(UserError, match="has exited"):
        pane.send("x")
    await panes.close_pane(pane.id)
    assert ended == [1]


async def test_leaving_a_shell_closes_its_pane_whatever_the_last_command_did(panes, events):
    closed = []
    events.subscribe(PaneClosed, closed.append)
    (await panes.open_shell()).send("false; exit", enter=True)
    await eventually(lambda: closed)
    assert panes.all() == [] and panes.was_closed("1")


async def test_a_shell_that_fails_by_itself_stays_to_be_read(panes, monkeypatch):
    monkeypatch.setenv("SHELL", "false")
    pane = await panes.open_shell()
    await eventually(lambda: pane.state == "exited")
    assert panes.all() == [pane]


async def test_what_cannot_start_says_why_and_leaves_no_pane(panes, folder):
    with pytest.raises(UserError, match="no-such-program was not found"):
        await panes.open(Launch(["no-such-program"], folder))
    with pytest.raises(UserError, match="is gone"):
        await panes.open(Launch(["sh"], folder / "deleted"))
    with pytest.raises(UserError, match="Permission denied"):
        await panes.open(Launch(["./README.md"], folder))
    (folder / "garbage").write_bytes(b"\x00\x01")
    (folder / "garbage").chmod(0o755)
    with pytest.raises(UserError, match="Exec format error"):
        await panes.open(Launch(["./garbage"], folder))
    with pytest.raises(UserError, match="null byte"):
        await panes.open(Launch(["sh"], folder, {"NAME": "a\0b"}))
    with pytest.raises(UserError, match="size is from"):
        await panes.open_shell(size=(80, 70_000))
    assert panes.all() == []


async def test_the_program_gets_a_terminal_and_our_environment(
    folder, events, database, monkeypatch
):
    monkeypatch.setenv("TMUX", "outer")
    panes = Panes(folder, events, database, lambda: "/tools:/usr/bin:/bin")
    script = 'stty size </dev/tty; echo "$PATH $TERM [$TMUX] $SWEEPSPACE_AGENT $X"; yes | head -1'
    pane = await panes.open(sh(script, folder, agent="a", env={"X": "x"}), size=(70, 9))
    await eventually(lambda: pane.state == "exited")
    assert pane.text() == "9 70\n/tools:/usr/bin:/bin xterm-256color [] 1 x\ny"
    await panes.close()


async def test_its_own_size_holds_while_no_window_is_attached(panes):
    pane = await panes.open_shell(size=(50, 7))
    panes.set_area(Rect(0, 0, 100, 31))
    pane.send("stty size", enter=True)
    await shows(pane, "29 98")
    panes.set_area(None)
    assert pane.emulator.size == (50, 7)


async def test_input_larger_than_the_kernels_buffer_arrives_whole(panes, folder):
    pane = await panes.open(Launch(dumper(folder / "got"), folder))
    await shows(pane, "listening")
    text = "".join(f"{number} é\n" for number in range(100_000))
    pane.send(text)
    await eventually(lambda: (folder / "got").stat().st_size >= len(text.encode()))
    assert (folder / "got").read_text("utf-8") == text


async def test_closing_an_agents_pane_ends_what_ignores_signals_or_left_its_parent(panes, folder):
    orphan = (
        f"{sys.executable} -c 'import os, time; os.setsid(); print(os.getpid()); time.sleep(600)'"
    )
    script = f"trap '' HUP TERM; ({orphan} &); exec sleep 600"
    pane = await panes.open(sh(script, folder, agent="mine"))
    processes = [psutil.Process(pane.pid), psutil.Process(int(await eventually(pane.text)))]
    await panes.close_pane(pane.id)
    assert not any(map(is_alive, processes))


async def test_closing_the_users_pane_ends_its_jobs_and_spares_what_it_opened(panes, folder):
    (folder / "editor.py").write_text(
        "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    )
    script = f"""
        set -m
        (trap '' HUP TERM; exec sleep 600) & echo $! >job
        (sleep 600 & echo $! >browser)
        sh -c '{sys.executable} editor.py >editor & wait' &
        until [ -s editor ]; do sleep 0.01; done; echo ready; read line
    """
    pane = await panes.open(sh(script, folder))
    await shows(pane, "ready")
    started = {
        name: psutil.Process(int((folder / name).read_text()))
        for name in ("job", "browser", "editor")
    }
    await panes.close_pane(pane.id)
    alive = [name for name, process in started.items() if is_alive(process)]
    for name in alive:
        started[name].kill()
    assert alive == ["browser", "editor"]


@pytest.mark.parametrize(
    ("agent", "wanted"),
    [
        ("claude", "\x1b\n\x1b\x1b[\x1bb"),
        (
            "codex",
            "\x1b\x1b[13;28;13;1;16;1_\x1b[13;28;13;0;16;1_\x1b[27;1;27;1;0;1_\x1b[27;1;27;0;0;1_"
            "\x1b[0;0;91;1;2;1_\x1b[0;0;91;0;2;1_\x1bb",
        ),
    ],
    ids=["claude", "codex"],
)
async def test_under_conpty_shift_enter_suits_the_agent_and_esc_still_works(
    panes, folder, agent, wanted
):
    choice = load_catalog().agents[agent].windows_shift_enter
    argv = dumper(folder / "got", "\x1b[?9001h")
    pane = await panes.open(Launch(argv, folder, windows_shift_enter=choice))
    await shows(pane, "listening")
    escape = Key("escape")
    for key in (escape, Key("enter", SHIFT), escape, Key.typing("[", ALT), Key.typing("b", ALT)):
        pane.type(pane.emulator.encode_key(key))
    await eventually(lambda: (folder / "got").read_bytes().endswith(b"b"))
    assert (folder / "got").read_bytes() == wanted.encode()


async def test_a_closed_pane_gives_its_scrollback_back_without_the_collector(panes):
    emulator = weakref.ref((await panes.open_shell()).emulator)
    gc.disable()
    try:
        await panes.close_pane("1")
        await eventually(lambda: emulator() is None, 20)
    finally:
        gc.enable()


async def test_a_pane_that_a_window_paused_does_not_keep_that_window(panes, folder):
    pane = await panes.open(sh("cat", folder))
    context, window = contextvars.Context(), asyncio.Event()
    context.run(contextvars.ContextVar("window").set, window)
    context.run(pane.pause, 0)
    kept = weakref.ref(window)
    del context, window
    pane.send("read again")
    await eventually(lambda: "read again" in pane.text() and kept() is None, 20)


async def test_a_shell_is_running_something_only_while_it_has_a_child(panes):
    pane = await panes.open_shell()
    assert pane.running() is None
    pane.send("sleep 600", enter=True)
    await eventually(lambda: pane.running() == "sleep")
    pane.type(b"\x03")
    await eventually(lambda: pane.running() is None)


async def test_states_and_news_reach_a_user_who_looks_elsewhere(panes, folder, events):
    news = []
    events.subscribe(Attention, lambda event: news.append(event.text))
    pane = await panes.open(sh(REPORTER, folder, title="Agent"))
    await panes.open_shell()

    async def becomes(report, state):
        pane.send(report, enter=True)
        await eventually(lambda: pane.state == state)

    await becomes("working", "working")
    await becomes("blocked:msg=cnVuIGxz", "waiting")
    await becomes("done", "idle")
    assert pane.unseen
    pane.set_watched(True)
    await becomes("working", "working")
    await becomes("done", "idle")
    assert not pane.unseen
    assert news == ["Agent is waiting for you: run ls", "Agent is done"]


async def test_enter_waits_until_a_busy_agent_has_read_the_prompt(panes, folder):
    busy = (
        "import os, time, tty; tty.setraw(0); print('on', flush=True); time.sleep(0.5)\n"
        "while True: print(os.read(0, 99), flush=True)"
    )
    pane = await panes.open(Launch([sys.executable, "-c", busy], folder, agent="busy"))
    await shows(pane, "on")
    pane.send("fix it", enter=True)
    await pane.sent()
    await shows(pane, r"\r'")
    assert pane.text().split()[1:] == ["b'fix", "it'", r"b'\r'"]


async def test_a_judge_decides_the_state_and_starting_up_is_no_news(panes, folder):
    launch = sh("read x; echo ready; read x", folder)
    judged = replace(launch, judge=lambda pane: None if "ready" in pane.text() else "starting")
    pane = await panes.open(judged)
    assert pane.state == "working"
    pane.send("", enter=True)
    await eventually(lambda: pane.state == "idle")
    assert not pane.unseen


async def test_panes_opened_at_once_get_their_own_ids(panes):
    opened = await asyncio.gather(*(panes.open_shell() for _ in range(4)))
    assert sorted(pane.id for pane in opened) == sorted(panes.tab_set.ids()) == list("1234")


async def test_the_layout_returns_and_only_shells_run_again(panes, folder, events, database):
    shell = await panes.open_shell()
    shell.send("cd shop; echo mo''ved", enter=True)
    await shows(shell, "moved")
    command = await panes.open(sh("echo ran >> runs; echo up; sleep 600", folder), split="down")
    await shows(command, "up")
    await panes.open(sh("sleep 600 # token", folder, agent="claude", title="Claude"), split="tab")
    await panes.close_pane((await panes.open_shell(focus=False)).id)
    panes.rename(shell.id, "登录\x1b")
    tab_set = panes.tab_set
    await panes.close()
    assert "token" not in (await database.row("SELECT saved FROM pane_desk"))[0]

    again = Panes(folder, events, database)
    await again.load()
    assert again.tab_set == tab_set
    assert [(pane.title, pane.agent, pane.state) for pane in again.all()] == [
        ("登录\\x1b", None, "idle"),
        ("sh", None, "exited"),
        ("claude-3", "claude", "exited"),
    ]
    assert again.get("1").folder() == folder / "shop"
    assert "not run again" in again.get("2").text()
    assert (folder / "runs").read_text() == "ran\n"
    await again.run_again("2")
    await shows(again.get("2"), "up")
    assert again.tab_set.ids() == ["1", "2", "3"]
    assert (await again.open_shell()).id == "5"
    await again.close()


async def test_stopping_reads_the_process_table_no_more_often_for_many_panes(
    panes, folder, monkeypatch
):
    opened = [
        await panes.open(Launch(["cat"], folder, agent=agent)) for agent in ("plain", None) * 4
    ]
    processes = [psutil.Process(pane.pid) for pane in opened]
    readings, pids = [], psutil.pids
    monkeypatch.setattr(psutil, "pids", lambda: readings.append(1) or pids())
    await panes.close()
    assert not any(map(is_alive, processes))
    assert len(readings) <= 3
