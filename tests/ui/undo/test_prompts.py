"""Custom Prompts on the diff of the undo dialog."""

from sweepspace_tui.workspace import open_workspace
from tests.support.bots import researcher_with_a_turn
from tests.support.snapshots import attached
from tests.support.turns import turn
from tests.support.window import DOWN, ENTER, ESCAPE, TAB


async def test_selected_lines_or_the_whole_turn_reach_a_message_box(project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        bots = workspace.loaded.bots
        await researcher_with_a_turn(bots, project, "Count.")
        async with turn(workspace.loaded.checkpoints, project, "Count.") as write:
            await write("count.txt", "one\ntwo\nthree\n")

        async with attached(workspace) as terminal:

            async def use(name):
                await terminal.sees("Custom Prompts: ")
                terminal.press(name, ENTER)
                await terminal.sees("who gets it?")
                terminal.press(ENTER)

            terminal.press("3")
            await terminal.sees("u Undo")
            terminal.press("u")
            await terminal.sees("+ three")
            terminal.press(TAB, DOWN, "v", DOWN, ".")
            await use("Explain Code")
            await terminal.sees("Enter Send")
            assert await terminal.until(
                lambda: "+two\n+three" in bots.view_state.drafts["researcher"]
            )
            draft = bots.view_state.drafts["researcher"]
            assert "The change to count.txt, lines 2" in draft and "+one" not in draft

            terminal.press(ESCAPE, "u")
            await terminal.sees("+ three")
            terminal.press("\x1b[<2;20;10M\x1b[<2;20;10m")
            await use("AI Code Review")
            assert await terminal.until(lambda: "+one" in bots.view_state.drafts["researcher"])
    assert (project / "count.txt").exists()
