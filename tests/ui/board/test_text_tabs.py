import re

from textual.widgets import Static

from sweepspace_tui.ui.board.text_tabs import PlanTab
from sweepspace_tui.work.crew.tasks import Task
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text


async def test_a_long_plan_is_drawn_as_far_as_it_is_read():
    tab, steps = PlanTab(), [f"Step {n} {'and so on ' * 5}end" for n in range(400)]
    app = WidgetApp(tab)

    def drawn():
        return re.findall(r"Step \d+ .*end", str(tab.query_one(Static).content))

    async with app.run_test(size=(80, 24)) as pilot:
        tab.front.focus()
        tab.show(Task(1, "Tax", "", plan="".join(f"- {it}\n" for it in steps)))
        await eventually(lambda: "Step 0 " in screen_text(app))
        at_first = len(drawn())
        assert at_first < 150
        await pilot.press(*["pagedown"] * 4)
        await eventually(lambda: at_first < len(drawn()) < 400)
        await pilot.press("end")
        await eventually(lambda: "Step 399 " in screen_text(app))
        assert drawn() == steps
