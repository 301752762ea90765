"""Detects a tool call that fails again and again."""

from collections import Counter

from sweepspace_tui.brains.brain import CallSummary

WARN_AT_FAILURES = 3
STOP_AT_FAILURES = 5


class Repeats:
    """Counts failures since the last call that worked, so edit, test, edit, test is no loop."""

    def __init__(self) -> None:
        self._failures: Counter[CallSummary] = Counter()

    def count(self, request: CallSummary, failed: bool) -> None:
        if failed:
            self._failures[request] += 1
        else:
            self._failures.clear()

    @property
    def most(self) -> int:
        return max(self._failures.values(), default=0)
