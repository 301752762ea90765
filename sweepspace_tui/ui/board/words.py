"""How states, steps and figures read on screen. Each has a mark or a word as well as a colour."""

import time

from textual.content import Content

from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.git.listing import listing
from sweepspace_tui.sessions.headless.spending import dollars
from sweepspace_tui.ui.kit.commands import key_of, with_keys
from sweepspace_tui.ui.kit.states import Mark, state_label
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.work.crew.comparing import ComparedTask
from sweepspace_tui.work.crew.states import AT_WORK, State
from sweepspace_tui.work.crew.tasks import UNCHECKED, Hold, Task, TaskStep
from sweepspace_tui.work.evidence.model import Status

VERDICTS = {"pass": Mark.DONE, "changes": Mark.WARNING, "block": Mark.FAILED}
_EVIDENCE = {
    Status.PROVEN: Mark.DONE,
    Status.TESTED: Mark.DONE,
    Status.UNTESTED: Mark.WARNING,
    Status.FAILING: Mark.FAILED,
}
_NEXT = {
    State.TODO: "Press {board.hand_over} to hand it to the crew, "
    "or {board.hand_over_with_options} to approve its plan or skip Scout.",
    **dict.fromkeys(
        AT_WORK,
        "Press {board.whisper} to whisper, {board.stop} to stop, "
        "or {board.take_over} to take over.",
    ),
    State.READY: "Warden passed it. Press {board.diff} to read the diff, "
    "and {board.merge} to merge.",
    State.BLOCKED: "Press {board.whisper} to whisper, {board.resume} to send it back to Forge, "
    "or {board.merge} to merge anyway.",
    State.PAUSED: "Press {board.resume} to continue.",
}
_BY_HAND = {
    State.BLOCKED: "Press {board.finish} to test and commit, {board.review} for Warden's review, "
    "or {board.merge} to merge.",
    State.READY: "Press {board.merge} to merge, {board.review} for Warden's review, "
    "or {board.pull_request} for a pull request.",
}
_HOLD_MARKS = {Hold.CHECKS: Mark.FAILED, Hold.PLAN: Mark.NEEDS_YOU}
_HOLDS = {
    Hold.PLAN: (
        "plan ready",
        "Press {board.approve} to approve the plan, or {board.edit_plan} to edit it.",
    ),
    Hold.CHECKS: (
        "failing",
        "Press {board.resume} for Forge to try again, or {board.take_over} to take over.",
    ),
    Hold.AFTER: (
        "waiting",
        "Press {board.edit} to change which tasks it comes after.",
    ),
    Hold.PANE: (
        "taken over",
        "Press {board.resume} to hand it back to Forge, or {board.merge} to merge it.",
    ),
}


def state_of(task: Task) -> Content:
    if task.live.asking:
        return Mark.NEEDS_YOU.label("needs you")
    if task.live.queued:
        return state_label("queued")
    if task.live.conflicts and not task.at_work:
        return state_label("conflict")
    if task.agent and task.hold is Hold.PANE:
        return (Mark.WORKING if task.live.doing else Mark.IDLE).label(task.agent)
    if task.hold:
        return _HOLD_MARKS.get(task.hold, Mark.PAUSED).label(_HOLDS[task.hold][0])
    failing = task.state is State.BLOCKED and task.evidence.status is Status.FAILING
    if failing or (task.state is State.READY and task.evidence.commit):
        return evidence_status(task)
    return state_label(task.state)


def evidence_status(task: Task) -> Content:
    return _EVIDENCE[task.evidence.status].label(task.evidence.status.value)


def evidence_line(task: Task) -> Content:
    """The evidence and the number of refusals. Empty while the crew works, or with neither."""
    parts = []
    if task.evidence.commit and not task.at_work:
        parts.append(evidence_status(task) + Content(f"  {one_line(task.evidence.reason)}"))
    if task.denied and not task.at_work:
        parts.insert(0, Mark.WARNING.label(f"{len(task.denied)} refused"))
    return Content.styled(" · ", MUTED).join(parts)


def outcome_of(step: TaskStep, *, asking: bool = False) -> Content:
    if asking and not step.run.state.ended:
        return state_label("asking")
    if step.review:
        return VERDICTS[step.review.verdict].label(step.review.verdict)
    return state_label(step.run.state)


def verdicts(task: Task) -> Content:
    """The review, the evidence, the flags and the checks in a line."""
    parts = []
    if task.steps and task.steps[-1].review:
        parts.append(Content("Warden ") + outcome_of(task.steps[-1]))
    if task.evidence.commit and not task.at_work:
        parts.append(evidence_status(task))
    if task.denied:
        parts.append(Mark.WARNING.label(f"{len(task.denied)} refused"))
    if task.flags and task.built:
        parts.append(Content.styled(f"! {count(len(task.flags), 'flag')}", "$error"))
    if task.checks:
        summary = task.checks.partition("\n")[0]
        parts.append(Content("Unchecked" if summary.startswith(UNCHECKED) else one_line(summary)))
    return Content.styled(" · ", MUTED).join(parts)


def compared(outcome: ComparedTask) -> tuple[str, str]:
    """A label and a detail: who did it and the evidence, then what it changes."""
    task, files = outcome.task, outcome.diff.files
    state = evidence_status(task) if task.evidence.commit else Content("not tested")
    state = Mark.WORKING.label("working") if task.live.doing or task.at_work else state
    added, removed = sum(it.added for it in files), sum(it.removed for it in files)
    parts = (
        f"+{added:,} -{removed:,}",
        count(len(task.flags), "flag") if task.flags else "",
        f"same as {outcome.same_as}" if outcome.same_as else listing([it.path for it in files], 3),
    )
    return f"{task.id} {task.agent or 'the crew'}: {state.plain}", " · ".join(filter(None, parts))


def next_step(task: Task, *, in_diff: bool = False) -> Content:
    """What to press next. It has the accent colour only when it is the user's turn."""
    text = _next_step(task)
    if in_diff and text == with_keys(_NEXT[State.READY]):
        text = with_keys(
            "Press {board.merge} to merge, {board.pull_request} for a pull request, "
            "or {board.next_ready_diff} for the next ready diff."
        )
    busy = (task.at_work or task.live.doing) and not task.live.asking
    return Content.styled(one_line(text), MUTED if busy else "$accent")


def _next_step(task: Task) -> str:
    if task.live.asking:
        return with_keys("It waits for your answer on a card. Press {everywhere.cards} to show it.")
    if task.live.queued:
        return with_keys(
            "Waiting for a free place. {columns.move_the_task_up} and "
            "{columns.move_the_task_down} move it in the queue, and {board.stop} takes it out."
        )
    if task.live.doing:
        return f"{task.live.doing}…"
    if task.live.conflicts and task.built and not task.at_work:
        clash = f"It conflicts with {task.branch.base} in {listing(task.live.conflicts, 2)}."
        who = task.agent or "Forge"
        return f"{clash} Press {key_of('board.resolve')} for {who} to resolve that."
    if task.agent and task.state in (State.READY, State.BLOCKED):
        return with_keys(_BY_HAND[task.state])
    if task.state in (State.READY, State.BLOCKED) and task.waiting_whispers:
        notes = count(len(task.waiting_whispers), "note")
        return f"{notes} waiting. Press {key_of('board.resume')} to send to Forge."
    if task.hold:
        return with_keys(_HOLDS[task.hold][1])
    if task.state is State.BLOCKED and task.branch.head == task.branch.fork:
        return with_keys(
            "Press {board.whisper} to whisper, and {board.resume} to send it back to Forge."
        )
    return with_keys(_NEXT.get(task.state, ""))


def time_taken(step: TaskStep) -> str:
    minutes, seconds = divmod(int((step.run.ended_at or time.time()) - step.run.started_at), 60)
    return f"{minutes}:{seconds:02}"


def tokens(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1_000_000:.1f}M tokens"
    return f"{number / 1000:.1f}k tokens" if number >= 1000 else f"{number} tokens"


def cost(usd: float) -> str:
    """Empty for no cost, as free models and subscriptions report."""
    return dollars(usd) if usd else ""


def fitted(content: Content, width: int) -> Content:
    return content.truncate(max(width, 1), ellipsis=True, pad=True)
