"""A key acts on what its user sees, or is about to see."""

import asyncio

from sweepspace_tui.ui.console import router
from sweepspace_tui.workspace import open_workspace
from tests.support.snapshots import attached


async def test_a_hidden_view_cannot_take_the_keys(project, tool_server):
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        terminal.press("2")
        await terminal.sees("No tasks yet")
        on_the_board = terminal.app.focused
        terminal.press("5")
        await terminal.sees("Nothing saved yet")
        terminal.app.main.set_focus(on_the_board)
        assert terminal.app.main.view in terminal.app.focused.ancestors_with_self


async def test_a_burst_of_keys_waits_for_a_slow_dialog(project, tool_server, monkeypatch):
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        library = workspace.loaded.bots.library
        catalog = library.catalog

        async def slow_catalog():
            await asyncio.sleep(0.2)
            return await catalog()

        terminal.press("3")
        await terminal.sees("Hire")
        monkeypatch.setattr(library, "catalog", slow_catalog)
        monkeypatch.setattr(router, "_WORK_SECONDS", 0)
        for limit in ("_LONGEST_WORK_SECONDS", "_BURST_SECONDS"):
            monkeypatch.setattr(router, limit, 60)
        terminal.press("h25")
        await terminal.sees("25", "Nothing matches")
        assert workspace.view == "Bots"


async def test_a_view_that_is_asked_for_twice_is_entered_only_once_it_is_whole(
    project, tool_server, monkeypatch
):
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        main, entries = terminal.app.main, workspace.savings.entries
        go_on = asyncio.Event()

        async def held():
            await go_on.wait()
            return await entries()

        async def show(title):
            await main.action_show_view(title)
            return type(main.view).__name__, main.view.is_mounted

        monkeypatch.setattr(workspace.savings, "entries", held)
        asked = [main.run_worker(show("Savings"))]
        assert await terminal.until(lambda: main.query("SavingsView"))
        asked += [main.run_worker(show(title)) for title in ("Savings", "Board")]
        await terminal.until(lambda: all(it.state.name != "PENDING" for it in asked))
        go_on.set()
        shown = [await each.wait() for each in asked]
        assert shown == [("SavingsView", True), ("SavingsView", True), ("BoardView", True)]
        await terminal.sees("No tasks yet")
        assert [view for view in main.query("View") if view.display] == [main.view]
