"""Editing a plan loses nothing unasked."""

from sweepspace_tui.ui.board.actions import PlanForm
from sweepspace_tui.work.crew.tasks import Task
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text


async def test_text_that_differs_from_the_saved_plan_is_saved_or_asked_about():
    app, answers, task = WidgetApp(), [], Task(1, "Tax", "", plan="Old")
    async with app.run_test() as pilot:
        await app.push_screen(PlanForm(task, "Old"), answers.append)
        await pilot.press("escape")
        await eventually(lambda: answers == [None])
        await app.push_screen(PlanForm(task, "ew"), answers.append)
        await pilot.press("escape")
        await eventually(lambda: "Discard your edits?" in screen_text(app))
        await pilot.press("n", "N", "ctrl+s")
        await eventually(lambda: answers == [None, "New"])
