"""Reads an agent's state from its pane, by the rules of its data file."""

import functools
import re
import time
from collections.abc import Callable, Sequence

from sweepspace_tui.agents.definition import State, StateRule
from sweepspace_tui.terminal.pane import Pane

# A release that draws itself differently must not seem to be starting for ever.
STARTING_SECONDS = 120


class StateReader:
    """For one launch. None leaves the state to what the agent reports with OSC 7501."""

    def __init__(self, rules: Sequence[StateRule]) -> None:
        self._rules = rules
        self._starting_until = time.monotonic() + STARTING_SECONDS

    def __call__(self, pane: Pane) -> State | None:
        starting = time.monotonic() < self._starting_until
        screen = functools.cache(pane.text)
        rules = (rule for rule in self._rules if starting or rule.state != "starting")
        state = next((rule.state for rule in rules if _applies(rule, pane, screen)), None)
        if (state or pane.reports.status or "idle") == "idle" and pane.bytes_printed:
            self._starting_until = 0
        # Loading is not work, and its end is no news.
        return "starting" if starting and state == "working" and not pane.used else state


def _applies(rule: StateRule, pane: Pane, screen: Callable[[], str]) -> bool:
    return bool(
        rule.reported in (None, pane.reports.status is not None)
        and rule.printing in (None, pane.printing)
        and rule.takes_paste in (None, pane.emulator.brackets_pastes)
        and (rule.title is None or re.search(rule.title, pane.reports.title))
        and (rule.message is None or re.search(rule.message, pane.reports.message))
        and (rule.screen is None or re.search(rule.screen, screen(), re.MULTILINE))
    )
