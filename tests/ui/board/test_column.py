from sweepspace_tui.ui.board.column import Column
from sweepspace_tui.work.crew.tasks import Task
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text


async def test_cards_may_come_and_go_while_a_tasks_page_hides_the_column():
    column = Column("With the crew")
    app = WidgetApp(column)
    async with app.run_test(size=(30, 20)):
        column.show([Task(1, "Tax", ""), Task(2, "Coupons", "")], 1)
        await eventually(lambda: "Coupons" in screen_text(app))
        for titles in (["Euros"], [], ["Tax", "Euros", "Refunds"]):
            column.display = False
            await eventually(lambda: not column.size)
            column.show([Task(n, title, "") for n, title in enumerate(titles, 1)], None)
            column.display = True
            await eventually(lambda: column.size)
            assert screen_text(app).count("○ todo") == len(titles)
