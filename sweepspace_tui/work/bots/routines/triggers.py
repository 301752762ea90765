"""Decides whether a routine is due. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sweepspace_tui.work.bots.routines.records import RoutineProgress
from sweepspace_tui.work.bots.routines.routine import Routine, next_time


@dataclass(frozen=True)
class TriggerState:
    """The time, the base branch and the merged tasks, which triggers compare with."""

    now: float
    base: str
    tip: str
    merged: Mapping[int, str]
    """The merged tasks' titles."""

    @property
    def as_progress(self) -> dict[str, Any]:
        """The fields of a routine for which nothing is due."""
        merged = tuple(sorted(self.merged))
        return {"since": self.now, "base": self.base, "tip": self.tip, "merged": merged}


def cause(
    routine: Routine, progress: RoutineProgress, present: TriggerState, told: str = ""
) -> str:
    """Returns why the routine is due, for the model, or "" if it is not.

    `told` is the base branch's commit at its last run.
    """
    if progress.since is None:
        return ""
    if routine.cron:
        due = next_time(routine.cron, progress.since) <= present.now
        return f"Its schedule is `{routine.cron}`." if due else ""
    if routine.when == "task-merges":
        new = sorted(present.merged.keys() - progress.merged)
        tasks = "; ".join(f"task {number}, {present.merged[number]}" for number in new)
        return tasks and f"These were merged: {tasks}."
    if progress.base == present.base and progress.tip != present.tip:
        return f"`{present.base}` has moved from {told or progress.tip} to {present.tip}."
    return ""
