"""Whatever is slow says that it is under way."""

import asyncio

from sweepspace_tui.workspace import open_workspace
from tests.support.snapshots import attached
from tests.support.window import ENTER, ESCAPE, TAB


async def test_a_view_a_tab_a_list_and_a_command_each_explain_their_wait(
    project, tool_server, monkeypatch
):
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:

        async def slowly(part, method, keys, meanwhile, then):
            real, go_on = getattr(part, method), asyncio.Event()

            async def held(*arguments):
                await go_on.wait()
                return await real(*arguments)

            monkeypatch.setattr(part, method, held)
            terminal.press(*keys)
            try:
                assert await terminal.until(lambda: meanwhile in terminal.text), terminal.text
            finally:
                go_on.set()
            await terminal.sees(then)
            await terminal.stops_seeing(meanwhile)

        await slowly(workspace.savings, "entries", "5", "Opening Savings…", "Nothing saved yet")
        await slowly(workspace, "services", "6", "Opening Settings…", "Getting ready")
        await slowly(workspace.context, "refresh", TAB, "Reading…", "no rules file")
        answers = workspace.loaded.gatekeeper.answers
        await slowly(answers, "all", [TAB] * 3, "Reading…", "Remembered answers")

        library = workspace.loaded.bots.library
        await slowly(library, "catalog", "3h", "Hire a bot, or write your own…", "Write your own")
        await library.hire("researcher", "personal")
        terminal.press(ESCAPE)
        await terminal.sees("Message Researcher")
        await slowly(workspace.code_map, "files", [ENTER, "@"], "Listing the files…", "shop/")


async def test_a_window_may_close_while_a_view_is_opening(project, tool_server, monkeypatch):
    async def closed_meanwhile():
        terminal.app.exit()
        return workspace.loaded

    async with open_workspace(project, tool_server) as workspace:
        async with attached(workspace) as terminal:
            monkeypatch.setattr(workspace, "services", closed_meanwhile)
            terminal.press("2")
            assert await terminal.until(lambda: not terminal.app.is_running)
        assert terminal.app.failure is None
