"""The event stream, through `sweepspace events` and directly."""

import asyncio
import json
import subprocess
from contextlib import closing, contextmanager

from sweepspace_tui.api.events import BUFFERED_EVENTS, EventStream
from sweepspace_tui.client.hosts import connect
from sweepspace_tui.core.events import Notice
from sweepspace_tui.policy.asks import Choice, Question
from sweepspace_tui.terminal.events import Copied
from sweepspace_tui.workspace import open_workspace
from tests.support.window import SWEEPSPACE


@contextmanager
def following(project, *options):
    argv = [*SWEEPSPACE, "events", *options]
    with subprocess.Popen(argv, cwd=project, stdout=subprocess.PIPE) as process:
        try:
            yield process, map(json.loads, process.stdout)
        finally:
            process.kill()


def test_a_script_sees_each_change_once_and_can_pick_up_again(sweepspace, project):
    pane = sweepspace.json(project, "pane", "new")
    # With no pane and no caller, the host would end before a slow command could reach it.
    with closing(connect(project)), following(project) as (process, lines):
        first = next(lines)
        assert (first["type"], first["project"]) == ("resync", str(project))
        assert ([it["id"] for it in first["data"]["panes"]], first["data"]["tasks"]) == (
            [pane],
            None,
        )
        sweepspace.run(project, "task", "add", "Tax")
        sweepspace.run(project, "task", "edit", "1", "--title", "VAT")
        sweepspace.run(project, "task", "delete", "1")
        sweepspace.run(project, "bot", "hire", "ci-doctor")
        sweepspace.run(project, "pane", "close", pane)
        with following(project, "--after", str(first["seq"])) as (_, late):
            again = [next(late)]
            sweepspace.run(project, "stop")
            again += late
        events = list(lines)
        assert process.wait() == 0
    assert again == events
    assert [it["seq"] - first["seq"] for it in events] == list(range(1, len(events) + 1))
    loaded, *changes = (it for it in events if it["type"] != "pane")
    assert (loaded["type"], loaded["data"]["tasks"]) == ("resync", [])
    assert [(it["type"], *it["data"].values()) for it in changes] == [
        ("task", 1, "Tax", "todo"),
        ("task", 1, "VAT", "todo"),
        ("task", 1, "VAT", "gone"),
        ("bot", "ci-doctor", "CI Doctor", "idle"),
    ]
    assert (events[-1]["data"]["id"], events[-1]["data"]["state"]) == (pane, "gone")

    with following(project, "--after", str(events[-1]["seq"])) as (_, from_another_host):
        assert next(from_another_host)["type"] == "resync"


async def test_cards_are_told_the_clipboard_is_not_and_a_slow_reader_resyncs(folder, tool_server):
    async with open_workspace(folder, tool_server, with_services=False) as workspace:
        reader = EventStream(workspace).follow(None)
        await anext(reader)
        workspace.events.emit(Copied("1", "a password"))
        card = Question("Ann", "May I?", "The whole command")
        asking = asyncio.create_task(workspace.asks.ask(card))
        told = [await anext(reader), await anext(reader)]
        workspace.asks.answer(card.id, Choice.ONCE)
        await asking
        told.append(await anext(reader))
        assert [(it.type, *vars(it.data).values()) for it in told] == [
            ("card", card.id, "May I?", "waiting"),
            ("attention", "May I?"),
            ("card", card.id, "May I?", "gone"),
        ]

        for number in range(BUFFERED_EVENTS):
            workspace.events.emit(Notice(str(number)))
        assert (await anext(reader)).data.text == "0"
        workspace.events.emit(Notice("One more"))
        workspace.events.emit(Notice("And another"))
        assert (await anext(reader)).type == "resync"
        assert workspace.loaded is None
