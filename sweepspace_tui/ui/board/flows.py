"""The actions on a task that may have to ask the user something first."""

from collections.abc import Callable, Coroutine
from typing import Any

from textual.dom import DOMNode

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.git.merging import Conflict, can_rebase
from sweepspace_tui.git.saved_work import KEPT_DAYS, SavedWork
from sweepspace_tui.git.worktrees import UnmergedWork
from sweepspace_tui.ui.board.merge_dialog import MergeDialog, extent
from sweepspace_tui.ui.board.plan_form import PlanForm
from sweepspace_tui.ui.board.whisper_box import WhisperBox
from sweepspace_tui.ui.first_commit import with_first_commit
from sweepspace_tui.ui.kit.dialog import ask_text, confirm, show
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.work import attempt
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.merger import NotPassed
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Planning, Task

_PLANNINGS = [
    PickerItem(Planning.APPROVE, "Approve the plan first", "Forge waits until you have read it"),
    PickerItem(Planning.SKIP, "Skip Scout", "For a small job. Forge starts at once"),
    PickerItem(Planning.SCOUT, "As usual", "Scout plans, and Forge builds"),
]


async def hand_over_with_options(node: DOMNode, crew: Crew, task: Task) -> None:
    if planning := await choose(node, f"Hand task {task.id} to the crew", _PLANNINGS):
        await hand_over(node, crew, task, planning)


async def edit_plan(node: DOMNode, crew: Crew, task: Task) -> None:
    text: str | None = task.plan
    while text is not None and (text := await show(node, PlanForm(task, text))) is not None:
        try:
            await attempt(crew.edit_plan(task.id, text))
            return
        except UserError as error:
            tell(node, str(error))


async def hand_over(
    node: DOMNode, crew: Crew, task: Task, planning: Planning = Planning.SCOUT
) -> None:
    await with_first_commit(node, crew.repository, lambda: crew.hand_over(task.id, planning))


async def whisper(node: DOMNode, crew: Crew, task: Task) -> None:
    title = f"Whisper to {task.at_work or 'the crew'}"
    context = crew.context
    await attempt(context.refresh())
    if text := await show(node, WhisperBox(title, context.usable_skills, context.check_message)):
        tell(node, await attempt(crew.whisper(task.id, text)))


async def resume(node: DOMNode, crew: Crew, task: Task) -> None:
    if task.state is State.READY and not (task.waiting_whispers or task.keeps_edits):
        text = await ask_text(node, "Send it back to Forge", placeholder="What should change?")
        if not text:
            return
        await attempt(crew.whisper(task.id, text))
    await attempt(crew.resume(task.id))


async def merge(node: DOMNode, crew: Crew, task: Task) -> None:
    if not (task.branch.base and task.branch.name):
        raise UserError("Forge has not finished this task. Continue it first.")
    await attempt(crew.find_conflicts())
    # Uncommitted edits in the worktree may have resolved them.
    if not task.keeps_edits and (conflicts := crew.board.get(task.id).live.conflicts):
        await _offer_to_resolve(
            node, crew, task, Conflict(task.branch.base, task.branch.name, list(conflicts))
        )
        return
    anyway = task.state is not State.READY
    lines = ["This change has not passed. Merging overrules that." if anyway else "", task.note]
    lines += (f"Flagged: {flag}" for flag in task.flags if flag not in task.note)
    text = "\n\n".join(filter(None, [*lines, extent(task.branch.name, await crew.diff(task.id))]))
    linear = await can_rebase(crew.repository, task.branch.base, task.branch.name)
    method = await show(node, MergeDialog(task.branch.base, text, linear))
    if not method:
        return
    try:
        try:
            task = await attempt(crew.merge(task.id, method=method))
        except NotPassed as doubt:
            title, news = f"Merge into {task.branch.base}?", doubt.rewritten or not anyway
            if news and not await confirm(node, title, doubt.why, "Merge anyway"):
                return
            task = await attempt(crew.merge(task.id, anyway=True, method=method))
    except Conflict as conflict:
        await _offer_to_resolve(node, crew, task, conflict)
        return
    tell(node, task.note)


async def _offer_to_resolve(node: DOMNode, crew: Crew, task: Task, conflict: Conflict) -> None:
    text = f"{conflict}\n\nOr Forge can resolve it on the task's branch, for a new review."
    if await confirm(node, "Send the conflict to Forge?", text, "Send to Forge"):
        await attempt(crew.resolve(task.id))


async def pull_request(node: DOMNode, crew: Crew, task: Task) -> None:
    try:
        proposal = await attempt(crew.pull_requests.propose(task.id))
    except NotPassed as doubt:
        if not await confirm(node, "It has not passed", doubt.why, "Go on anyway"):
            return
        proposal = await attempt(crew.pull_requests.propose(task.id, anyway=True))
    title = "Update the pull request?" if task.branch.pull_request else "Open a pull request?"
    if await confirm(node, title, proposal.text, "Push"):
        task = await attempt(crew.pull_requests.open(task.id, proposal))
        tell(node, task.branch.pull_request)


async def delete(node: DOMNode, crew: Crew, task: Task) -> None:
    text = task.title + (
        f"\n\nIts branch {task.branch.name} goes with it." if task.branch.name else ""
    )
    if not await confirm(node, f"Delete task {task.id}?", text, "Delete"):
        return
    await remove_worktree(node, lambda discard: crew.delete(task.id, discard=discard))


async def remove_worktree(
    node: DOMNode, remove: Callable[[bool], Coroutine[Any, Any, SavedWork | None]]
) -> bool:
    """Calls `remove(discard)`, and asks before it discards. Returns False if the user declines."""
    try:
        saved = await attempt(remove(False))
    except UnmergedWork as work:
        text = f"{work} A copy is saved for {KEPT_DAYS} days."
        if not await confirm(node, "Delete unmerged work?", text, "Delete it all"):
            return False
        saved = await attempt(remove(True))
    if saved:
        tell(node, f"{saved.message}\n`sweepspace task saved` shows this again.")
    return True


def tell(node: DOMNode, text: str) -> None:
    node.app.notify(visible(text), markup=False)
