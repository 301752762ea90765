"""What is ready, what is stuck, what was refused, and what it cost. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sweepspace_tui.core.text import one_line
from sweepspace_tui.git.listing import listing
from sweepspace_tui.sessions.headless.spending import dollars, short_count
from sweepspace_tui.work.crew import order
from sweepspace_tui.work.crew.nights import Night
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Hold, Task


class Step(StrEnum):
    """What the user does next."""

    DIFF = "diff"
    CONTINUE = "continue"
    RESOLVE = "resolve"
    ANSWER = "answer"
    SHOW = "show"
    TAKE_OVER = "take-over"


@dataclass(frozen=True)
class DigestRow:
    task: Task
    why: str
    step: Step
    target: int
    """The task that the step acts on. For one that waits for another, it is the other."""
    refused: str = ""


@dataclass(frozen=True)
class Digest:
    night: Night | None
    tasks: list[Task]
    ready: list[DigestRow]
    stuck: list[DigestRow]
    working: list[DigestRow]
    merged: list[DigestRow]
    refused: list[DigestRow]

    @property
    def sections(self) -> dict[str, list[DigestRow]]:
        return {
            "Ready": self.ready,
            "Stuck": self.stuck,
            "Refused": self.refused,
            "With the crew": self.working,
            "Merged": self.merged,
        }

    @property
    def tokens(self) -> int:
        return sum(task.tokens for task in self.tasks)

    @property
    def cost(self) -> float:
        return sum(task.cost for task in self.tasks)

    @property
    def summary(self) -> str:
        counts = [f"{len(rows)} {name.lower()}" for name, rows in self.sections.items() if rows]
        if not counts:
            return "No task is with the crew, or waiting for you."
        text = (
            f"{', '.join(counts)}. Cost: {dollars(self.cost)}, {short_count(self.tokens)} tokens."
        )
        if self.night:
            going = " It is still going." if self.night.ended_at is None else ""
            text += f" The night's budget: {dollars(self.night.usd_cap)}.{going}"
        return text


def make_digest(board: Sequence[Task], night: Night | None) -> Digest:
    """Covers each open task that was handed over, and the merged ones of the latest night."""
    by_id = {task.id: task for task in board}
    tonight = {task.id for task in board if night and task.night == night.id}
    tasks = [
        task
        for task in order.predecessors_first(board)
        if task.state is not State.TODO
        and not task.archived
        and not (task.agent and task.hold is Hold.PANE)
        and (task.state is not State.MERGED or task.id in tonight)
    ]
    digest = Digest(night if tonight else None, tasks, [], [], [], [], [])
    for task in tasks:
        section, why, step, target = _place(digest, task, by_id)
        section.append(DigestRow(task, one_line(why), step, target))
        step = Step.TAKE_OVER if task.branch.name and task.state is not State.MERGED else Step.SHOW
        for each in task.refusals:
            digest.refused.append(DigestRow(task, one_line(each.why), step, task.id, each.what))
    return digest


def _place(
    digest: Digest, task: Task, by_id: dict[int, Task]
) -> tuple[list[DigestRow], str, Step, int]:
    if task.state is State.MERGED:
        return digest.merged, task.note, Step.DIFF, task.id
    if task.live.asking:
        return digest.stuck, "It waits for your answer on a card.", Step.ANSWER, task.id
    if task.at_work:
        doing = "Queued" if task.live.queued else f"{task.at_work} is at work"
        return digest.working, f"{task.live.doing or doing}.", Step.SHOW, task.id
    if task.live.conflicts and task.built:
        why = f"It conflicts with {task.branch.base} in {listing(task.live.conflicts, 3)}."
        return digest.stuck, why, Step.RESOLVE, task.id
    earlier = [by_id[each] for each in task.after if by_id[each].state is not State.MERGED]
    if unready := [each for each in earlier if each.state is not State.READY]:
        why = f"It comes after task {unready[0].id}, which is {_in_words(unready[0])}."
        if task.state is State.READY or task.hold is Hold.AFTER:
            return digest.stuck, why, Step.SHOW, unready[0].id
    if task.state is State.READY:
        after = f" After {order.named(each.id for each in earlier)}." if earlier else ""
        if task.evidence.commit not in ("", task.branch.head):
            after = f" That was before it was rebased.{after}"
        why = f"{task.evidence.summary}{after} {task.note}".rstrip()
        return digest.ready, why, Step.DIFF, task.id
    # A judgement on the work is to be read first. A pause only needs picking up.
    paused = task.state is State.PAUSED and task.hold is not Hold.PLAN
    return digest.stuck, task.note, Step.CONTINUE if paused else Step.SHOW, task.id


def _in_words(task: Task) -> str:
    return "still to do" if task.state is State.TODO else task.state
