"""When a run tries again after a usage limit or an outage."""

import asyncio
import time

from sweepspace_tui.brains.failures import BrainFailure
from sweepspace_tui.sessions.headless.spec import RunSpec

FIRST_PAUSE_SECONDS = 60.0
LONGEST_PAUSE_SECONDS = 1800.0
MOST_LIMIT_PAUSES = 28
"""About twelve hours, which outlasts a plan's five-hour limit."""
MOST_OUTAGE_PAUSES = 6
"""About an hour."""
_CLOCK_SECONDS = 30


class Retries:
    def __init__(self, spec: RunSpec) -> None:
        self._spec = spec
        self._pauses = 0
        self._tokens = 0

    def next_try(self, failure: BrainFailure, tokens: int) -> float | None:
        """Returns when to try again, in Unix seconds, or None to give up.

        `tokens` is what the run has used. Progress since the last failure starts the count anew.
        """
        spec, now = self._spec, time.time()
        if not (
            failure.may_pass if spec.unattended else failure.is_limit and spec.waits_for_limits
        ):
            return None
        if tokens > self._tokens:
            self._pauses, self._tokens = 0, tokens
        if self._pauses >= (MOST_LIMIT_PAUSES if failure.is_limit else MOST_OUTAGE_PAUSES):
            return None
        self._pauses += 1
        if failure.resets_at and failure.resets_at > now:
            return failure.resets_at + 1
        return now + min(FIRST_PAUSE_SECONDS * 2.0 ** (self._pauses - 1), LONGEST_PAUSE_SECONDS)


async def sleep_until(moment: float) -> None:
    """Goes by the wall clock, since the loop's own stands still while the machine sleeps."""
    while (left := moment - time.time()) > 0:  # noqa: ASYNC110
        await asyncio.sleep(min(left, _CLOCK_SECONDS))
