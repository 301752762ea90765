"""The Board's actions on a task, and what they ask the user first."""

from collections.abc import Callable, Coroutine
from typing import Any

from textual.dom import DOMNode

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line, paragraphs, visible
from sweepspace_tui.git.merging import Conflict, can_rebase
from sweepspace_tui.git.saved_work import KEPT_DAYS, SavedWork
from sweepspace_tui.git.worktrees import UnmergedWork
from sweepspace_tui.ui.board.merge_dialog import MergeDialog, extent
from sweepspace_tui.ui.board.task_form import TaskForm
from sweepspace_tui.ui.board.whisper_box import WhisperBox
from sweepspace_tui.ui.first_commit import with_first_commit
from sweepspace_tui.ui.kit.commands import key_of, with_keys
from sweepspace_tui.ui.kit.dialog import ask_text, confirm, show
from sweepspace_tui.ui.kit.form import TextForm
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.work.crew.crew import Crew
from sweepspace_tui.work.crew.merger import NotPassed, TestsFail
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Planning, Task

_PLANNINGS = [
    PickerItem(Planning.APPROVE, "Approve the plan first", "Forge waits until you have read it"),
    PickerItem(Planning.SKIP, "Skip Scout", "For a small job. Forge starts at once"),
    PickerItem(Planning.SCOUT, "As usual", "Scout plans, and Forge builds"),
]


class PlanForm(TextForm):
    DEFAULT_CSS = "PlanForm > #box { width: 110; }"

    def __init__(self, task: Task, text: str) -> None:
        super().__init__(f"Plan of task {task.id}", visible(text), numbered=False)
        self.first = visible(task.plan)


class TaskActions(View):
    """The half of `BoardView` that changes the selected task."""

    def __init__(self, crew: Crew) -> None:
        super().__init__()
        self._crew, self._view_state = crew, crew.view_state

    @flow
    async def action_hand_over(self) -> None:
        await self._hand_over(self._current)

    @flow
    async def action_approve(self) -> None:
        await attempt(self._crew.resume(self._current.id))

    @flow
    async def action_stop(self) -> None:
        await attempt(self._crew.stop(self._current.id))

    @flow
    async def action_resolve(self) -> None:
        await attempt(self._crew.resolve(self._current.id))

    @flow
    async def action_take_over(self) -> None:
        await attempt(self._crew.take_over(self._current.id))
        self.notify(
            with_keys(
                "This shell is in the task's worktree. "
                "When done, press {board.resume} or {board.merge} on the Board."
            )
        )
        self.screen.call_later(self.screen.run_action, "show_view('Agents')")

    @flow
    async def action_finish(self) -> None:
        await self._finish(self._current, review=False)

    @flow
    async def action_review(self) -> None:
        await self._finish(self._current, review=True)

    @flow
    async def action_actions(self) -> None:
        self.notify(await attempt(self._crew.pull_requests.look_at_actions(self._current.id)))

    @flow
    async def action_edit(self) -> None:
        task = self._current
        if written := await show(self, TaskForm(self._crew, task)):
            await attempt(self._crew.edit(task.id, written.title, written.body, written.after))

    @flow
    async def action_archive(self) -> None:
        task = await attempt(self._crew.archive(self._current.id))
        key = key_of("board.turn_to_archive")
        self.notify(f"Task {task.id} is archived. {key} shows the archive.")

    @flow
    async def action_bring_back(self) -> None:
        await attempt(self._crew.archive(self._current.id, False))

    @flow
    async def action_hand_over_with_options(self) -> None:
        task = self._current
        if planning := await choose(self, f"Hand task {task.id} to the crew", _PLANNINGS):
            await self._hand_over(task, planning)

    @flow
    async def action_edit_plan(self) -> None:
        crew, task = self._crew, self._current
        text: str | None = task.plan
        while text is not None and (text := await show(self, PlanForm(task, text))) is not None:
            try:
                await attempt(crew.edit_plan(task.id, text))
                return
            except UserError as error:
                self.notify(str(error))

    @flow
    async def action_whisper(self) -> None:
        context, task = self._crew.context, self._current
        title = f"Whisper to {task.at_work or task.agent or 'the crew'}"
        await attempt(context.refresh())
        box = WhisperBox(title, context.usable_skills, context.check_message)
        if text := await show(self, box):
            self.notify(await attempt(self._crew.whisper(task.id, text)))

    @flow
    async def action_resume(self) -> None:
        crew, task = self._crew, self._current
        if task.state is State.READY and not (task.waiting_whispers or task.keeps_edits):
            text = await ask_text(self, "Send it back to Forge", placeholder="What should change?")
            if not text:
                return
            await attempt(crew.whisper(task.id, text))
        await attempt(crew.resume(task.id))

    @flow
    async def action_merge(self) -> None:
        crew, task = self._crew, self._current
        if not (task.branch.base and task.branch.name):
            raise UserError("Forge has not finished this task. Continue it first.")
        crew.agent_panes.require_idle(task.branch.worktree)
        await attempt(crew.merger.find_conflicts())
        # Uncommitted edits in the worktree may have resolved them.
        if not task.keeps_edits and (conflicts := crew.board.get(task.id).live.conflicts):
            await self._offer_to_resolve(
                task, Conflict(task.branch.base, task.branch.name, list(conflicts))
            )
            return
        anyway = task.state is not State.READY and not task.agent
        lines = ["This change has not passed. Merging overrules that." if anyway else "", task.note]
        lines.append(task.evidence.summary if task.evidence.commit else "")
        lines += (f"Flagged: {flag}" for flag in task.flags if flag not in task.note)
        text = paragraphs(*lines, extent(task.branch.name, await crew.merger.diff(task.id)))
        linear = await can_rebase(crew.repository, task.branch.base, task.branch.name)
        method = await show(self, MergeDialog(task.branch.base, text, linear))
        if not method:
            return
        try:
            try:
                task = await attempt(crew.merger.merge(task.id, method=method))
            except NotPassed as doubt:
                title, news = f"Merge into {task.branch.base}?", doubt.rewritten or not anyway
                if news and not await confirm(self, title, doubt.why, "Merge anyway"):
                    return
                task = await attempt(crew.merger.merge(task.id, anyway=True, method=method))
        except Conflict as conflict:
            await self._offer_to_resolve(task, conflict)
            return
        except TestsFail as failure:
            who = self._builder(task)
            text = f"{failure.why} Nothing was merged.\n\n{who} gets the base and the log."
            if await confirm(self, f"Send the failure to {who}?", text, f"Send to {who}"):
                await attempt(crew.resume(task.id))
            return
        self.notify(task.note)

    @flow
    async def action_merge_all(self) -> None:
        crew = self._crew
        tasks = crew.merge_queue.ready()
        rows = (f"{it.id:>3}  {it.evidence.status:<8}  {one_line(it.title)}" for it in tasks)
        how = "Each is tested on top of those before it. A conflict or a failure goes to Forge."
        bases = ", ".join(dict.fromkeys(it.branch.base for it in tasks))
        dialog = MergeDialog(bases, paragraphs("\n".join(rows), how), can_rebase=True)
        if method := await show(self, dialog):
            await attempt(crew.merge_queue.start(method, [task.id for task in tasks]))

    @flow
    async def action_pull_request(self) -> None:
        crew, task = self._crew, self._current
        try:
            proposal = await attempt(crew.pull_requests.propose(task.id))
        except NotPassed as doubt:
            if not await confirm(self, "It has not passed", doubt.why, "Go on anyway"):
                return
            proposal = await attempt(crew.pull_requests.propose(task.id, anyway=True))
        title = "Update the pull request?" if task.branch.pull_request else "Open a pull request?"
        if await confirm(self, title, proposal.text, "Push"):
            task = await attempt(crew.pull_requests.open(task.id, proposal))
            self.notify(task.branch.pull_request)

    @flow
    async def action_delete(self) -> None:
        crew, task = self._crew, self._current
        text = task.title + (
            f"\n\nIts branch {task.branch.name} goes with it." if task.branch.name else ""
        )
        if not await confirm(self, f"Delete task {task.id}?", text, "Delete"):
            return
        await remove_worktree(self, lambda discard: crew.delete(task.id, discard=discard))

    @property
    def _current(self) -> Task:
        return self._crew.board.get(self._view_state.selected or 0)

    async def _hand_over(self, task: Task, planning: Planning = Planning.SCOUT) -> None:
        crew = self._crew
        await with_first_commit(self, crew.repository, lambda: crew.hand_over(task.id, planning))

    async def _finish(self, task: Task, *, review: bool) -> None:
        message = await self._crew.by_hand.next_message(task.id)
        if message is not None:
            form = TextForm(f"Commit the work of {task.agent}", visible(message), numbered=False)
            if (message := await show(self, form)) is None:
                return
        await attempt(self._crew.by_hand.finish(task.id, message or "", review=review))

    def _builder(self, task: Task) -> str:
        """Who would get the task back."""
        is_open = task.agent and self._crew.agent_panes.at(task.branch.worktree)
        return task.agent if is_open else "Forge"

    async def _offer_to_resolve(self, task: Task, conflict: Conflict) -> None:
        who = self._builder(task)
        text = f"{conflict}\n\nOr {who} can resolve it on the task's branch."
        if await confirm(self, f"Send the conflict to {who}?", text, f"Send to {who}"):
            await attempt(self._crew.resolve(task.id))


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
        node.app.notify(f"{saved.message}\n`sweepspace task saved` shows this again.")
    return True
