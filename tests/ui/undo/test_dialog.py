from textual.widgets import Static

from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.ui.kit.work import flow
from sweepspace_tui.ui.undo.dialog import undo
from tests.support.projects import eventually, write_files
from tests.support.turns import turn
from tests.support.widgets import WidgetApp, screen_text


class Opener(Static):
    @flow
    async def open(self, checkpoints):
        await undo(self, checkpoints, [1])


async def sees(app, *texts):
    await eventually(lambda: all(text in screen_text(app) for text in texts))


async def test_pick_restore_meet_a_clash_and_take_it_back(project, tmp_path, database):
    checkpoints = Checkpoints(project, tmp_path / "store", database)
    readme = (project / "README.md").read_text()
    async with turn(checkpoints, project, "Fix [b]it") as write:
        await write("README.md", "by the bot\n")
        await write("[b]kept.txt", "wanted\n")
        write_files(project, {"users.txt": "by the user\n"})
    write_files(project, {"README.md": "by the user, since\n"})

    app = WidgetApp(opener := Opener())
    async with app.run_test() as pilot:
        opener.open(checkpoints)
        await sees(app, "Fix [b]it", "[x] M README.md", "[x] A [b]kept.txt", "[ ] A users.txt")
        await sees(app, "+ by the bot", "Not covered: commits", "2 ticked")
        await pilot.press("down", "space")
        await sees(app, "[ ] A [b]kept.txt", "+ wanted")
        await pilot.press("r")
        await sees(app, "README.md: another edit touches the same lines")
        assert (project / "README.md").read_text() == "by the user, since\n"
        await pilot.press("y")
        await app.workers.wait_for_complete()
        assert (project / "README.md").read_text() == readme

        opener.open(checkpoints)
        await sees(app, "Undo which turn?", "Undo of: Fix [b]it")
        await pilot.press("enter")
        await sees(app, "by the undo", "- by the user, since")
        await pilot.press("r")
        await eventually(lambda: (project / "README.md").read_text() == "by the user, since\n")
        await eventually(lambda: not app.workers)
    titles = {it.title for it in await checkpoints.all()}
    assert titles == {"Fix [b]it", "Undo of: Fix [b]it", "Redo of: Fix [b]it"}
    assert (project / "[b]kept.txt").exists()
    assert (project / "users.txt").exists()
