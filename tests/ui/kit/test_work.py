import asyncio

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.notice_log import NoticeLog
from sweepspace_tui.ui.kit.work import attempt, workspace_background
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text


async def test_a_failure_after_the_window_has_gone_is_kept_for_the_next(events):
    notice_log, began, window_gone = NoticeLog(events), asyncio.Event(), asyncio.Event()
    workspace_background.set(Background(events))

    async def merge():
        began.set()
        await window_gone.wait()
        raise UserError("The merge has a conflict.")

    flow = asyncio.create_task(attempt(merge()))
    await began.wait()
    flow.cancel()
    await asyncio.wait([flow])
    window_gone.set()
    told = []
    await eventually(lambda: told.extend(notice_log.take_notices()) or told)
    assert told == [Notice("The merge has a conflict.", "error")]


async def test_a_notice_is_never_markup_or_an_escape_sequence():
    app = WidgetApp()
    async with app.run_test(notifications=True):
        app.screen.notify("[b]\x1b[2J")
        await eventually(lambda: r"[b]\x1b[2J" in screen_text(app))
