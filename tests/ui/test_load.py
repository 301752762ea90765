"""What a window keeps, reads and draws does not grow with the attaches, the tasks or the log."""

import asyncio
import gc
import logging
import re
import weakref

import pytest
from textual._styles_cache import StylesCache
from textual.widgets import OptionList

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.sessions.headless.transcript import EntryKind, EntryState, TranscriptEntry
from sweepspace_tui.ui.app import WorkspaceApp
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.board.column import Column
from sweepspace_tui.ui.board.tab import TaskTab
from sweepspace_tui.ui.cards import what_it_did
from sweepspace_tui.ui.map.file_tree import FileTree
from sweepspace_tui.ui.map.view import MapView
from sweepspace_tui.ui.transcript import view as transcript
from sweepspace_tui.ui.transcript.items import ToolCallItem
from sweepspace_tui.work.crew.tasks import Task
from sweepspace_tui.workspace import open_workspace
from tests.support.projects import eventually
from tests.support.screens import window_on
from tests.support.widgets import WidgetApp, screen_text

VIEWS = {
    "2": "To do",
    "3": "Bug Hunter",
    "4": "shop/",
    "5": "Nothing saved",
    "6": "Getting ready",
    "1": "No panes",
}


def sees(app, text):
    return eventually(lambda: text in screen_text(app), 30)


@pytest.fixture
def counted(monkeypatch):
    def count(owner, name):
        calls, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or real(*given))
        return calls

    return count


async def test_a_window_that_has_closed_leaves_nothing_behind(project, tool_server):
    def alive():
        # asyncio keeps a cancelled timer's context until it is due, which takes up to 30 seconds.
        for timer in asyncio.get_running_loop()._scheduled:
            if timer.cancelled():
                timer._context = None
        gc.collect()
        return [it for it in gc.get_objects() if type(it) in (WorkspaceApp, StylesCache)]

    async def look_round():
        async with window_on(workspace) as window:
            await window.sees("1 Agents")
            for key, text in VIEWS.items():
                window.press(key)
                await window.sees(text)
            # As a library does when it is imported.
            return logging.StreamHandler()

    earlier = weakref.WeakSet(alive())
    async with open_workspace(project, tool_server) as workspace:
        await workspace.loaded.crew.add("Tax")
        await workspace.loaded.bots.library.hire("bug-hunter", "personal")
        handler = await asyncio.create_task(look_round())
        await eventually(lambda: all(it in earlier for it in alive()), 30)
        handler.close()


async def test_windows_with_one_theme_share_what_was_drawn_with_it():
    first, second = WidgetApp(), WidgetApp()
    for app in (first, second):
        async with app.run_test():
            assert app.paint.theme.name == "dark"
    assert first.paint is second.paint


async def test_a_column_draws_only_the_cards_on_screen(counted):
    tasks = [
        Task(n, f"Job {n} has a title that is too long for one row", "") for n in range(1, 1001)
    ]
    column, drawn = Column("To do"), counted(words, "state_of")
    app = WidgetApp(column)
    async with app.run_test(size=(30, 20)):
        for selected in (1, 1000, 500):
            column.show(tasks, selected)
            await sees(app, f"▸ {selected}  ○ todo")
            assert f"Job {selected} has a title" in screen_text(app)
        assert len(drawn) < 100


async def log_of_5000_actions(database, events):
    await database.execute(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)"
        " INSERT INTO actions (run_id, at, who, intent, writes, tool, text, verdict, rule, reason)"
        " SELECT i / 7, 0, 'Forge', 'file', 0, '', 'file' || i || '.py', 'allow', '', '' FROM n"
    )
    return ActionLog(database, events)


async def test_what_it_did_holds_a_page_and_reads_earlier_ones_on_request(
    database, events, monkeypatch
):
    monkeypatch.setattr(what_it_did, "NEXT_PAGE", 5)
    page, log = what_it_did.PAGE, await log_of_5000_actions(database, events)
    widget = what_it_did.WhatItDid(log, events)
    app = WidgetApp(widget)
    async with app.run_test() as pilot:
        rows = widget.query_one(OptionList)
        await widget.show(range(1000))
        await sees(app, "file5000.py")
        assert rows.option_count == page
        await pilot.press("home")
        await eventually(lambda: rows.option_count > page)
        await pilot.press("up")
        await sees(app, f"file{5000 - page}.py")
        assert (rows.option_count, rows.highlighted) == (page + 5, 4)
        await pilot.press("end")
        await log.add(999, "Forge", Action(Intent.FILE, "new.py"), Decision(Do.ALLOW, "Reading"))
        await sees(app, "new.py")
        assert rows.option_count == page


async def test_what_it_did_lets_far_actions_go_and_reads_them_again(database, events, monkeypatch):
    monkeypatch.setattr(what_it_did, "NEXT_PAGE", 30)
    monkeypatch.setattr(what_it_did, "MOST_LISTED", 90)
    log = await log_of_5000_actions(database, events)
    widget = what_it_did.WhatItDid(log, events)
    app = WidgetApp(widget)

    async def lists(first, last):
        def numbers():
            return [int(re.search(r"file(\d+)", str(it.prompt))[1]) for it in rows.options]

        await eventually(lambda: numbers() == list(range(first, last + 1)))

    async with app.run_test() as pilot:
        rows = widget.query_one(OptionList)
        await widget.show(range(1000))
        await sees(app, "file5000.py")
        for first in (4911, 4881, 4851):
            await pilot.press("home")
            await lists(first, first + 89)
            await sees(app, f"file{first + 30}.py")
        await log.add(999, "Forge", Action(Intent.FILE, "file5001"), Decision(Do.ALLOW, "Reading"))
        rows.highlighted = 89
        await lists(4881, 4970)
        await sees(app, "file4940.py")
        assert rows.highlighted == 59
        await pilot.press("end")
        await lists(4942, 5001)
        await sees(app, "file5001")

        # A full list, scrolled to its end with the mouse, cannot scroll to ask for more.
        await pilot.press("home")
        await lists(4912, 5001)
        await sees(app, "file4942.py")
        rows.scroll_end(animate=False, immediate=True)
        await sees(app, "file5001")
        await log.add(999, "Forge", Action(Intent.FILE, "file5002"), Decision(Do.ALLOW, "Reading"))
        await lists(4913, 5002)

        # End goes to the latest, even if the scroll that it causes has just read that.
        await pilot.press("home")
        await lists(4883, 4972)
        monkeypatch.setattr(what_it_did, "NEXT_PAGE", 40)
        await pilot.press("end")
        await sees(app, "file5002")
        await eventually(lambda: rows.highlighted == rows.option_count - 1)


async def test_a_long_step_is_drawn_from_its_end(counted):
    entries = [
        TranscriptEntry(n, EntryKind.TOOL, EntryState.DONE, f"<{n}>", "read") for n in range(500)
    ]
    view, drawn = transcript.TranscriptView("reader"), counted(transcript, "call_text")
    app = WidgetApp(TaskTab(view))
    async with app.run_test() as pilot:
        view.show([ToolCallItem(1, entry) for entry in entries], follow=True)
        await sees(app, "<499>")
        assert len(drawn) <= 2 * view.size.height
        await pilot.press("pageup", "up")
        await sees(app, f"<{499 - 2 * view.size.height}>")
        assert screen_text(app).startswith(f"▸ ✓ read <{499 - 2 * view.size.height}>")
        await pilot.press("home")
        await sees(app, "<0>")


async def test_the_map_opens_on_the_files_that_it_last_saw(code_map, events):
    await code_map.files()
    app = WidgetApp(MapView(code_map, events))
    async with app.run_test():
        await sees(app, "shop/")


async def test_a_folder_is_listed_without_a_walk_through_all_files():
    class Paths(list):
        looks = 0

        def __getitem__(self, at):
            self.looks += 1
            return super().__getitem__(at)

    deep = (f"a/{n // 10_000}/{n}.py" for n in range(30_000))
    paths, tree = Paths(sorted([*deep, "a.py", "a0.py", "a-b/c.py", "a/z.py"])), FileTree()
    app = WidgetApp(tree)
    async with app.run_test():
        tree.show(paths)
        tree.reveal("a/z.py")
        await sees(app, "z.py")
        names = [line.strip(" ▸▾") for line in screen_text(app).strip().split("\n")]
        assert names == ["a-b/", "a/", "0/", "1/", "2/", "z.py", "a.py", "a0.py"]
        assert paths.looks < 200
