"""Tasks that an agent in a pane does on its own branch, in place of Scout and Forge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.text import one_line
from sweepspace_tui.core.typed_tools import method_tool
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.git.worktrees import UnmergedWork, Worktrees
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.terminal.driver import TerminalDriver
from sweepspace_tui.terminal.events import PaneChanged
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.work.crew import commit_messages, dependencies, prompts
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.pipeline import with_failing_base
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.task_locks import locked, require
from sweepspace_tui.work.crew.tasks import Hold, Task, TaskBranch
from sweepspace_tui.work.evidence.model import Evidence, Status

if TYPE_CHECKING:
    from sweepspace_tui.work.crew.crew import Crew


@dataclass(frozen=True)
class _CommitMessage:
    board: Board
    task_id: int

    async def set(self, message: str) -> str:
        """Sets the message for the commit that the user will make of your uncommitted work."""
        await self.board.set_message(self.task_id, commit_messages.cleaned(message))
        return "Kept. Nothing was committed."


class OwnBranchTasks:
    def __init__(self, crew: "Crew", worktrees: Worktrees, background: Background) -> None:
        self._crew, self._board, self._panes = crew, crew.board, crew.agent_panes
        self._worktrees, self._merger = worktrees, crew.merger
        self.locks, self._background = crew.locks, background
        self._in_turn: set[int] = set()
        crew.events.subscribe(PaneChanged, self._pane_changed)

    def task_at(self, worktree: str) -> Task | None:
        return next((it for it in self._board.all() if it.branch.worktree == worktree), None)

    @asynccontextmanager
    async def attach(self, driver: TerminalDriver) -> AsyncIterator[Attachment]:
        """Gives an agent on its own branch a task, and the worktree its dependencies."""
        worktree = driver.saved.worktree and await self._worktrees.open(driver.saved.worktree)
        task = worktree and (self.task_at(worktree.name) or await self._add(worktree, driver))
        if not (worktree and task):
            yield Attachment()
            return
        if task.setup is None:
            label = "Installing the worktree's dependencies"
            with self._crew.events.progress(f"install-{task.id}", label):
                setup = await dependencies.prepare(worktree, self._crew.runs.gatekeeper)
            task = await self._board.set_setup(task.id, setup)
        subjects = await commit_messages.examples(worktree.repository, task.branch.fork)
        keep = _CommitMessage(self._board, task.id).set
        yield Attachment(
            [method_tool("set_commit_message", keep, read_only=True)],
            prompts.for_own_branch(task, subjects),
        )

    async def release(self, worktree: str) -> bool:
        """Tidies up once the agent's pane is closed. False if the worktree is no task's."""
        if not (task := self.task_at(worktree)):
            return False
        tell = self._crew.events.emit
        if task.state is State.MERGED:
            await self.locks.run(task.id, self._merger.remove_worktree)
        elif not task.at_work:
            with suppress(UnmergedWork):
                if not ((diff := await self._merger.diff(task.id)) and diff.files):
                    if saved := await self._crew.delete(task.id):
                        tell(Notice(saved.message))
                    return True
                if (record := await self._worktrees.record(worktree)) and record.borrowed:
                    # While a worktree has the user's branch, they cannot switch to it.
                    await self._worktrees.remove_folder(worktree)
            tell(Notice(f"The work on {task.branch.name} is kept as task {task.id} on the Board."))
        return True

    async def give_back(self, task: Task) -> None:
        """Sends the task's open points to its agent, where the crew would start Forge."""
        if not (task.agent and task.state is State.BUILDING):
            return
        try:
            if not (pane := self._panes.at(task.branch.worktree)):
                raise UserError(f"{task.agent} is closed. Continue hands the task to Forge.")
            self._panes.require_idle(task.branch.worktree)
            worktree = await self._worktrees.open(task.branch.worktree)
            task = await with_failing_base(self._board, task, worktree)
            text = prompts.for_agent(task)
            note = _tell(pane, text, send=bool(task.branch.conflicts)) if text else ""
        except UserError as error:
            note = str(error)
        else:
            await self._board.set_failures(task.id, "")
        if task.open_review:
            note = f"Warden asks for changes. {note}"
        await self._board.move(task.id, Move.BLOCK, note, Hold.PANE)

    def comment(self, task: Task, text: str) -> str | None:
        """Returns a note for the user, or None if the task is not with an agent in a pane."""
        pane = self._panes.at(task.branch.worktree) if task.agent and not task.at_work else None
        return _tell(pane, text, send=False) if pane else None

    @locked
    async def test(self, task: Task) -> Task:
        """Gathers the evidence for an agent's work as it stands. Commits nothing."""
        _require_by_hand(task)
        await self._merger.approved_tip(task, anyway=True)
        return self._board.get(task.id)

    async def next_message(self, task_id: int) -> str | None:
        """The message that `finish` would use. None if everything is committed."""
        _require_by_hand(task := self._board.get(task_id))
        self._panes.require_idle(task.branch.worktree)
        committed = await self._merger.work(task) == await self._crew.repository.tip(
            task.branch.name
        )
        return None if committed else commit_messages.for_round(task).strip()

    async def finish(self, task_id: int, message: str = "", *, review: bool = False) -> Task:
        """Commits an agent's work unless its tests fail. It is then ready, or goes to Warden."""
        if review:
            await self._crew.runs.brains.check_ready()

        async def work(task: Task) -> Task:
            _require_by_hand(task)
            if message.strip():
                task = await self._board.set_message(task_id, commit_messages.cleaned(message))
            tip, doubted = await self._merger.approved_tip(task, anyway=True)
            task = self._board.get(task_id)
            if task.evidence.status is Status.FAILING:
                note = f"{task.evidence.reason} Nothing was committed."
                await self._board.move(task_id, Move.WORK_ON, note)
                raise UserError(f"{note} Continue gives {task.agent} the log.")
            await self._merger.accept(task, tip)
            if review:
                await self._board.change(task_id, lambda it: replace(it, rounds=0))
                task = await self._board.finish_build(task_id, Move.ASK_FOR_REVIEW, tip)
                return self._crew.dispatcher.start(task, by_continue=True)
            if doubted:
                why = f"Sweepspace flags this: {'; '.join(task.flags[:3])}." if task.flags else ""
                note = f"Committed, but not ready. {why or 'Merging it will say why.'}"
                return await self._board.finish_build(task_id, Move.WORK_ON, tip, note)
            return await self._board.finish_build(task_id, Move.FINISH_BY_HAND, tip)

        return await self.locks.run(task_id, work)

    async def _add(self, worktree: Worktree, driver: TerminalDriver) -> Task | None:
        """None if it has no branch to merge into, as when it began at a detached HEAD."""
        repository, saved = worktree.repository, driver.saved
        base = worktree.base and await repository.tip(worktree.base)
        tip = await repository.tip(worktree.branch)
        if not (
            worktree.base and base and tip and (fork := await repository.fork_point(base, tip))
        ):
            return None
        branch = TaskBranch(worktree.base, worktree.branch, worktree.name, fork, tip)
        # These end up in its commit message and its pull request.
        title, body = mask(saved.title or worktree.branch), mask(saved.prompt)
        task = await self._board.add(one_line(title), body)
        return await self._board.change(
            task.id, lambda it: replace(it, agent=saved.agent, branch=branch), Move.WORK_ON
        )

    def _pane_changed(self, event: PaneChanged) -> None:
        pane = next((it for it in self._panes.panes.all() if it.id == event.id), None)
        if not (pane and pane.agent and pane.launch.cwd.parent == self._worktrees.home):
            return
        if not ((task := self.task_at(pane.launch.cwd.name)) and task.agent):
            return
        working = bool(pane.pid and pane.in_turn)
        turned = working != (task.id in self._in_turn)
        (self._in_turn.add if working else self._in_turn.discard)(task.id)
        if turned:
            self._board.show_doing(task.id, f"{pane.title} is at work" if working else "")
        if turned or task.agent != pane.title:
            self._background.start(self._follow(task.id, pane.title, turned), "Following an agent")

    async def _follow(self, task_id: int, name: str, turned: bool) -> None:
        """A turn that changed the files outdates the evidence, and reopens a merged task."""

        async def work(task: Task) -> None:
            task = await self._board.change(task_id, lambda it: replace(it, agent=name))
            merged = task.state is State.MERGED
            known = task.branch.head if merged else task.evidence.commit
            if not (turned and known) or task.at_work or task_id in self._in_turn:
                return
            repository, branch = self._crew.repository, task.branch
            if await repository.tree(await self._merger.work(task)) == await repository.tree(known):
                return
            base = await repository.tip(branch.base)
            if merged and base and await repository.contains(base, branch.head):
                branch = replace(branch, fork=branch.head)
            await self._board.change(
                task_id,
                lambda it: replace(it, evidence=Evidence(), flags=(), failures="", branch=branch),
                Move.WORK_ON,
            )

        with suppress(UserError):  # The task or its worktree was deleted meanwhile.
            await self.locks.run(task_id, work)


def _tell(pane: Pane, text: str, *, send: bool) -> str:
    """Types at the agent's prompt. It is not confined, so the user sends all but a conflict."""
    if send and pane.state == "idle" and not pane.may_have_draft:
        pane.send(text, enter=True)
        return f"{pane.title} has been asked to resolve the conflict."
    pane.prefill(text)
    return f"It is at {pane.title}'s prompt. Press Enter there to send it."


def _require_by_hand(task: Task) -> None:
    if not task.agent:
        raise UserError(f"Task {task.id} is the crew's, which tests and commits it by itself.")
    require(task, Move.FINISH_BY_HAND)
