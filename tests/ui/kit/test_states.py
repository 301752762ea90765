from typing import get_args

from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.terminal.reports import Activity
from sweepspace_tui.ui.kit.states import Mark, mark_of
from sweepspace_tui.work.bots.bots import BotStatus
from sweepspace_tui.work.crew.states import State


def test_no_state_needs_colour_or_has_that_of_focus():
    assert len({mark.symbol for mark in Mark}) == len(Mark)
    assert "primary" not in {mark.role for mark in Mark}


def test_every_state_of_a_pane_task_run_or_bot_has_its_mark():
    states = {*get_args(Activity), *State, *RunState, *BotStatus}
    assert {state for state in states if mark_of(state) is Mark.IDLE} == {"idle", "todo"}
    assert (mark_of("waiting"), mark_of("waiting", "bot")) == (Mark.NEEDS_YOU, Mark.QUEUED)
