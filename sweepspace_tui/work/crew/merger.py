"""Diffs a task's branch, finds its conflicts with the base, and merges it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice, Progress
from sweepspace_tui.git import diffs, fast_forward, merging, programs
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.merging import Merged, Method
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.work.crew import commit_messages
from sweepspace_tui.work.crew.agent_panes import AgentPanes
from sweepspace_tui.work.crew.pipeline import all_flags, current_fork, merge_base_in
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.task_locks import TaskLocks, locked, require
from sweepspace_tui.work.crew.tasks import Task
from sweepspace_tui.work.evidence.model import Status
from sweepspace_tui.work.evidence.tester import NO_COMMAND, Tester

_DONE = {Method.MERGE: "Merged into", Method.SQUASH: "Squashed into", Method.REBASE: "Rebased onto"}


class NotPassed(UserError):
    """The task can be merged or pushed only if the user overrules the review."""

    def __init__(self, why: str, *, rewritten: bool = False) -> None:
        super().__init__(f"{why} Read the diff. To take it as it is, add --anyway.")
        self.why = why
        self.rewritten = rewritten
        """Whether the base was rewritten, which the task's state does not show."""


class TestsFail(UserError):
    """The result of a merge fails its tests. The task is now blocked, and has the log."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"{why} Nothing was merged. Continue sends it to Forge, and --anyway now takes it as "
            "it is."
        )
        self.why = why


@dataclass(frozen=True)
class Journal:
    """Records a merge's result first, so that a retry after a crash can see that it landed."""

    earlier: str
    """The commit that an earlier try was about to move the base to, if any."""
    write: Callable[[str], Awaitable[None]]


class TaskMerger:
    def __init__(
        self,
        locks: TaskLocks,
        worktrees: Worktrees,
        tester: Tester,
        agents: AgentPanes,
        actions: ActionLog,
        background: Background,
        events: Events,
    ) -> None:
        self._agents, self._actions = agents, actions
        self._tester = tester
        self.locks, self._board, self._background = locks, locks.board, background
        self._repository = worktrees.repository
        self._worktrees = worktrees
        self._tried: dict[int, tuple[str, str]] = {}
        self._events = events
        self._merging = asyncio.Lock()

    async def recover(self) -> None:
        """Rolls back any merge that was interrupted, and tells the user."""
        async for news in fast_forward.recover(self._repository.root):
            self._events.emit(Notice(news, "warning"))

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        """Lets one merge run at a time, after rolling back any that was interrupted."""
        async with self._merging:
            await self.recover()
            yield

    async def diff(self, task_id: int) -> diffs.Diff | None:
        """Returns what a merge would change. While Forge works, that is its edits so far.

        None before the task has a branch.
        """
        task = self._board.get(task_id)
        if not (task.branch.worktree and task.branch.fork and task.branch.head):
            return None
        if task.state is State.MERGED:
            return await diffs.compare(self._repository, task.branch.fork, task.branch.head)
        unfinished = State.BUILDING in (task.state, task.paused_in)
        tip = new = task.branch.head if unfinished else await self._tip(task)
        if (unfinished or task.keeps_edits) and (
            worktree := await self._worktrees.find(task.branch.worktree)
        ):
            new = (await worktree.snapshot(tip)).tree
        return await diffs.compare(
            self._repository, await current_fork(self._repository, task, tip), new
        )

    async def approved_tip(self, task: Task, anyway: bool) -> tuple[str, bool]:
        """Returns the commit to merge or push, and whether that overrules the review.

        Edits from a pane, or ones that failed the checks, are in that commit. It joins the branch
        only at `accept`, so that a merge or push that fails has changed nothing.
        """
        if not task.branch.name or task.paused_in in (State.PLANNING, State.BUILDING):
            raise UserError("Forge has not finished this task. Continue it first.")
        self._agents.require_idle(task.branch.worktree)
        tip = await self.work(task)
        edited = tip != await self._tip(task)
        if tip == task.branch.fork:
            raise UserError(f"There is nothing to merge: {task.branch.name} has no changes.")
        base = await self._repository.tip(task.branch.base)
        merged_by_hand = base and not edited and await self._repository.contains(base, tip)
        if task.agent:
            await self._require_resolved(task)
            objection = await self._assess(task, tip)
        else:
            objection = _objection(task, tip != task.branch.head)
        rewritten = not task.branch.stack and not await self._has(task, task.branch.fork)
        rewritten &= base is not None
        if rewritten:
            objection = (
                f"{task.branch.base} was rewritten after the task began, so a merge brings back "
                f"the commits that you dropped or amended. {objection}"
            ).strip()
        if objection and not (anyway or merged_by_hand):
            raise NotPassed(objection, rewritten=rewritten)
        await self._require_resolved(task)
        if worktree := await self._record(task):
            await worktree.require_fetchable(await current_fork(self._repository, task, tip), tip)
        return tip, bool(objection)

    async def work(self, task: Task) -> str:
        """Returns the branch's commit, or a prepared one on top that has the edits too."""
        tip = await self._tip(task)
        if not (worktree := await self._edited(task, tip)):
            return tip
        message = commit_messages.for_round(task)
        return await worktree.prepare_commit(tip, message, amend=tip == task.branch.draft)

    async def accept(self, task: Task, commit: str) -> None:
        """Puts a commit that `work` prepared on the task's branch."""
        worktree = await self._worktrees.find(task.branch.worktree) if task.keeps_edits else None
        amend = await self._tip(task) == task.branch.draft
        if worktree and await worktree.accept(commit, amend=amend):
            await self._board.clear_failures(task.id)

    @locked
    async def merge(
        self,
        task: Task,
        *,
        anyway: bool = False,
        method: Method = Method.MERGE,
        journal: Journal | None = None,
    ) -> Task:
        """Merges the task. Raises `NotPassed` if Warden has not passed it, unless `anyway`."""
        require(task, Move.OVERRULE)
        progress = Progress(f"merge-{task.id}", f"Merging task {task.id}")
        self._events.emit(progress)
        try:
            async with self.exclusive():
                task = await self._land(task, anyway, method, journal)
            await self.find_conflicts()
            self._events.emit(replace(progress, label=f"Removing task {task.id}'s worktree"))
            task = await self.remove_worktree(task, in_use=task.taken_over)
            self._background.start(self._worktrees.saved.expire(), "Deleting a worktree's files")
            return task
        finally:
            self._events.emit(replace(progress, finished=True))

    async def find_conflicts(self) -> None:
        """Checks each open task against its base, and warns once of a new conflict."""
        tasks = [
            task
            for task in self._board.all()
            if task.branch.name and task.state is not State.MERGED and not task.archived
        ]
        try:
            branches = await self._repository.tips() if tasks else {}
        except UserError:
            return
        for task in tasks:
            with suppress(UserError):
                conflicts = await self._conflicts(task, branches)
                if conflicts and not task.live.conflicts:
                    files = listing(conflicts, 3)
                    text = f"Task {task.id} now conflicts with {task.branch.base} in {files}."
                    self._events.emit(Notice(text, "warning"))

    async def _land(
        self, task: Task, anyway: bool, method: Method, journal: Journal | None
    ) -> Task:
        """The base moves only to a result that passed its tests, or has none."""
        for earlier in filter(None, map(self._board.find, task.after)):
            if earlier.state is not State.MERGED:
                raise UserError(f"It comes after task {earlier.id}, which is not merged yet.")
        tip, overruled = await self.approved_tip(task, anyway)
        task = self._board.get(task.id)
        fork = await current_fork(self._repository, task, tip)
        base, branch, trusted = task.branch.base, task.branch.name, await self._trusted(task)

        async def approve(old: str, new: str) -> None:
            await self._test(task, anyway, old, new, queued=bool(journal))
            if journal:
                await journal.write(new)

        if journal and journal.earlier and await self._has(task, journal.earlier):
            merged = Merged(journal.earlier, await merging.checkout_of(self._repository, base))
        else:
            message = await commit_messages.for_branch(self._repository, task, fork, tip)
            since = await self._since(task, fork, tip)
            merged = await merging.merge(
                self._repository, base, tip, branch, trusted, method, message,
                since=since, approve=approve,
            )  # fmt: skip
        note = outcome(merged, method, base, self._repository)
        await self.accept(task, tip)
        move = Move.OVERRULE if overruled or task.state is not State.READY else Move.MERGE
        self._board.show_conflicts(task.id, ())
        return await self._board.finish_merge(task.id, move, note, fork, tip)

    async def _conflicts(self, task: Task, branches: Mapping[str, str]) -> tuple[str, ...]:
        """Returns the files that conflict with the base. Cached until either branch moves."""
        if not (task.branch.base and task.branch.name) or task.state is State.MERGED:
            return ()
        tips = (
            branches.get(task.branch.base, ""),
            branches.get(task.branch.name) or task.branch.head or "",
        )
        if self._tried.get(task.id) == tips:
            return task.live.conflicts
        conflicts: list[str] = []
        if tips[0] and await self._repository.fork_point(*tips) not in (None, *tips):
            git = await self._repository.restricted(await self._trusted(task))
            since = await self._since(task, task.branch.fork, tips[1])
            _, conflicts = await merging.merge_trees(git, *tips, since)
        self._tried[task.id] = tips
        self._board.show_conflicts(task.id, tuple(conflicts))
        return tuple(conflicts)

    async def merge_base_in(self, task: Task) -> Task:
        """Merges the base into the task's worktree, with conflict markers for Forge."""
        if task.branch.draft:
            return task
        base, tips = await self._repository.tip(task.branch.base), await self._repository.tips()
        if task.agent:
            self._agents.require_idle(task.branch.worktree)
            tips[task.branch.name] = await self.work(task)
        if not base or not await self._conflicts(task, tips):
            raise UserError(f"Task {task.id} has no conflict with {task.branch.base}.")
        if task.agent:
            await self.accept(task, tips[task.branch.name])
        worktree = await self._worktrees.open(task.branch.worktree)
        return await merge_base_in(self._board, task, worktree, await self._tip(task), base)

    async def is_unchanged_since(self, task: Task, commit: str | None) -> bool:
        """Whether the task is ready or blocked, with no commit or edit after `commit`."""
        if task.state not in (State.READY, State.BLOCKED) or task.archived:
            return False
        tip = await self._tip(task)
        return tip == commit and not await self._edited(task, tip)

    async def remove_worktree(self, task: Task, *, in_use: bool = False) -> Task:
        """Removes a merged task's worktree, unless it is `in_use`, and notes the result."""
        news = "You worked in its worktree, so that stays until you delete the task."
        if pane := self._agents.at(task.branch.worktree):
            news = f"Its worktree stays while {pane.title} is open."
        elif not in_use:
            try:
                saved = await self._worktrees.remove_folder(task.branch.worktree)
                news = saved.message if saved else ""
            except UserError as error:
                news = f"Its worktree is kept: {error}"
        return await self._board.set_note(task.id, f"{task.note} {news}") if news else task

    async def _assess(self, task: Task, tip: str) -> str:
        """Gathers the evidence and flags of an agent's work. Returns what speaks against it."""
        repository = self._repository
        fork = await current_fork(repository, task, tip)
        self._board.show_doing(task.id, "Running the tests")
        try:
            evidence = await self._tester.gather(fork, tip)
        finally:
            self._board.show_doing(task.id, "")
        tree, had = await repository.tree(tip), task.evidence
        # A failure on top of the base stands until the work changes.
        if had.on_top_of and had.on_top_of == await repository.tip(task.branch.base):
            merged_tree = await self._merged_tree(task, had.on_top_of, tip)
            evidence = had if merged_tree == await repository.tree(had.commit) else evidence
        task = await self._board.set_evidence(task.id, evidence)
        worktree = await self._worktrees.open(task.branch.worktree)
        diff = await diffs.compare(repository, fork, tip)
        flags = await all_flags(worktree, task, diff, self._actions)
        task = await self._board.set_flags(task.id, flags)
        if evidence.status is Status.FAILING:
            await self._board.set_failures(task.id, evidence.for_forge)
        if task.open_review and tree == await repository.tree(task.branch.reviewed):
            return _risk(task) or f"Warden has not passed task {task.id}."
        if (pane := self._agents.at(task.branch.worktree)) and pane.interrupted:
            return f"{pane.title} was interrupted in a turn, so its work may be half done."
        return _risk(task)

    async def _merged_tree(self, task: Task, base: str, tip: str) -> str:
        git = await self._repository.restricted(await self._trusted(task))
        return (await merging.merge_trees(git, base, tip))[0]

    async def _require_resolved(self, task: Task) -> None:
        if task.branch.draft:
            worktree = await self._worktrees.open(task.branch.worktree)
            if marked := await worktree.with_markers(await self._tip(task), task.branch.conflicts):
                raise UserError(
                    f"Conflict markers are still in {listing(marked)}. Continue the task, or take "
                    "it over and remove them."
                )

    async def _test(self, task: Task, anyway: bool, old: str, new: str, *, queued: bool) -> None:
        """Raises unless the base's tests are no worse at `new` than at `old`."""
        had, base = task.evidence, task.branch.base
        if anyway and had.status is Status.FAILING:
            return
        self._board.show_doing(task.id, f"Testing it on top of {base}")
        try:
            found = await self._tester.check(old, new, may_lose_tests=bool(had.flags))
        finally:
            self._board.show_doing(task.id, "")
        if found.status is Status.FAILING:
            why = f"It fails on top of {base}. {found.reason}"
            found = found.replace(reason=why, on_top_of=old, asked_for_test=had.asked_for_test)
            await self._board.set_evidence(task.id, found)
            await self._board.set_failures(task.id, found.for_forge)
            if task.state is State.READY:
                await self._board.move(task.id, Move.BLOCK, why)
            raise TestsFail(why)
        # Whoever merges one task has its status in view. The queue takes all, unseen, and an
        # agent's own branch may have been tested only just now.
        seen = not (queued or task.agent)
        expected = had.status is Status.UNTESTED and (seen or found.reason == NO_COMMAND)
        if found.status is Status.UNTESTED and not (expected or anyway):
            raise NotPassed(f"It could not be tested on top of {base}. {found.reason}")

    async def _since(self, task: Task, fork: str, tip: str) -> str:
        """Its fork, if the tasks that it started from reached the base as other commits."""
        if not task.branch.stack or await self._has(task, fork):
            return ""
        merges = await self._repository.git.text("rev-list", "--merges", "-1", f"{fork}..{tip}")
        return "" if merges else fork

    async def _has(self, task: Task, commit: str) -> bool:
        """Whether the task's base contains the commit."""
        base = await self._repository.tip(task.branch.base)
        return base is not None and await self._repository.contains(base, commit)

    async def _edited(self, task: Task, tip: str) -> Worktree | None:
        """Returns the worktree if it has uncommitted edits that belong to the task."""
        name = task.branch.worktree
        if task.keeps_edits and name and (worktree := await self._worktrees.find(name)):
            same = (await worktree.snapshot(tip)).tree == await self._repository.tree(tip)
            return None if same else worktree
        return None

    async def _record(self, task: Task) -> Worktree | None:
        return await self._worktrees.record(task.branch.worktree) if task.branch.worktree else None

    async def _trusted(self, task: Task) -> Mapping[str, str]:
        if worktree := await self._record(task):
            return worktree.trusted_programs
        return await programs.configured(self._repository.git)

    async def _tip(self, task: Task) -> str:
        """Returns the branch's commit, or Sweepspace's last one if the branch was deleted."""
        return await self._repository.tip(task.branch.name) or task.branch.head


def outcome(merged: Merged, method: Method, base: str, repository: Repository) -> str:
    note = f"{_DONE[method]} {base}"
    if not merged.checkout:
        note += ", which is not checked out, so none of your files changed"
    elif merged.checkout != repository.root:
        note += f" in {merged.checkout}, where it is checked out"
    return f"{note}."


def _objection(task: Task, changed: bool) -> str:
    if task.state is not State.READY:
        return _risk(task) or f"Warden has not passed task {task.id}."
    return f"{task.branch.name} has changed since Warden passed it." if changed else ""


def _risk(task: Task) -> str:
    if task.evidence.status is Status.FAILING:
        return task.evidence.reason
    return f"Sweepspace flags this: {'; '.join(task.flags[:3])}." if task.flags else ""
