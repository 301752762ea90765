"""Routines and notes in the window, by keyboard."""

from sweepspace_tui.system import autostart
from sweepspace_tui.workspace import open_workspace
from tests.support.model import Call
from tests.support.projects import write_files
from tests.support.snapshots import attached
from tests.support.window import DOWN, ENTER, ESCAPE, TAB

CTRL_S = "\x13"


async def test_a_routine_is_set_run_and_read_and_its_note_forgotten(
    scripted_brain, project, tool_server, model
):
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        services = workspace.loaded

        async def go(*keys, then):
            terminal.press(*keys)
            await terminal.sees(then)

        for name in ("ann", "bob"):
            await services.bots.library.create(name, "personal", "You look round.")
        await go("3", then="Message ann")
        await go("r", then="A routine is a job")
        await go("n", then="Monday through Friday")
        await go("Check the [b]build.", TAB, TAB, "0 25 * * *", CTRL_S, then="That is no schedule")
        await go("\x15", "0 9 1 1 *", then="At 09:00 on January 1")
        await go(CTRL_S, then="Start routines when you log in?")
        await go("n", then="It has not run yet")
        assert autostart.entry() is None
        model.script("You are ann", Call("remember", text="Use [b]make."), "It builds.", "Again.")
        await go("r", then="✓ done")
        await go("p", then="You paused it")
        await go("c", then="○ next")
        await go(ESCAPE, then="Remembered: Use [b]make.")

        await go(DOWN, then="Message bob")
        await services.scheduler.run_now(1)
        await terminal.sees("1 unread")
        await go("\x1b[A", then="Again.")
        assert await terminal.until(lambda: "unread" not in terminal.text, 60)

        await go("M", then="12 of 8,000 characters")
        await go("x", then="Forget this note?")
        await go("y", then="No notes yet")
        await go(ESCAPE, then="Message ann")

        shared = "{bot: ann, job: Theirs., when: task-merges}"
        write_files(project, {".sweepspace/routines.yaml": shared})
        await terminal.sees("needs your trust")
        await go("e", then="2 routines")
        await go("\x1b[Z", ENTER, then="ann's routines")
        await go(DOWN, then="It came with the project")
        await go("t", then="Trust .sweepspace/routines.yaml?")
