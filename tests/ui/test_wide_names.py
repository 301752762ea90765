"""A name in a script of wide characters is shown whole, or shortened by its width on screen."""

from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from sweepspace_tui.cli.frame import table
from sweepspace_tui.ui.board.column import Column
from sweepspace_tui.ui.bots.roster import Roster
from sweepspace_tui.ui.panes.decorations import _line
from sweepspace_tui.work.crew.tasks import Task
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text

NAME = "1 登录页面修复"


@pytest.mark.parametrize(
    ("width", "shown"), [(16, f"{NAME} ●"), (9, "1 登录… ●"), (10, "1 登录…  ●")]
)
def test_a_pane(width, shown):
    assert "".join(_line(((NAME, ""),), ((" ●", ""),), width, (" ", "")).cells) == shown


async def test_a_card():
    column = Column("To do")
    app = WidgetApp(column)
    async with app.run_test(size=(14, 20)):
        column.show([Task(1, NAME, "")], 1)
        await eventually(
            lambda: "登录页面修复" in "".join(screen_text(app).replace("┃", "").split())
        )


async def test_a_bot(monkeypatch):
    monkeypatch.setattr("sweepspace_tui.ui.bots.words.state", lambda status: "idle")
    titles = {"a": SimpleNamespace(title=NAME), "b": SimpleNamespace(title=NAME * 2)}
    library, place = SimpleNamespace(bots=titles), SimpleNamespace(selected="a")
    bots = SimpleNamespace(library=library, view_state=place, at_work=(), status=str)
    bots.routines = SimpleNamespace(unread=lambda name: [])
    roster = Roster(bots)
    app = WidgetApp(roster)
    async with app.run_test(size=(80, 10)):
        roster.show({})
        await eventually(lambda: screen_text(app).count(NAME) == 2 and "…" in screen_text(app))


def test_a_table_for_the_command_line():
    rows = table([(NAME, "idle"), ("sh", "idle")]).splitlines()
    assert [cell_len(row) for row in rows] == [20, 20]
