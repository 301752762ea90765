"""Everything that the user can do with a task."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.context.context import Context
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice, Progress
from sweepspace_tui.git.command import OLDEST_GIT
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.merging import Method
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.saved_work import SavedWork
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.installs import Installs
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes
from sweepspace_tui.work.crew import commit_messages, states
from sweepspace_tui.work.crew.agent_branches import AgentBranches
from sweepspace_tui.work.crew.agent_panes import AgentPanes
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.by_hand import HandTasks
from sweepspace_tui.work.crew.dispatcher import Dispatcher, Turn
from sweepspace_tui.work.crew.merge_queue import MergeQueue
from sweepspace_tui.work.crew.merger import Journal, TaskMerger
from sweepspace_tui.work.crew.nights import Nights
from sweepspace_tui.work.crew.pipeline import Pipeline
from sweepspace_tui.work.crew.preflight import Preflight
from sweepspace_tui.work.crew.pull_requests import PullRequests
from sweepspace_tui.work.crew.runner import TaskRunner
from sweepspace_tui.work.crew.stacking import Stacker
from sweepspace_tui.work.crew.start import Start, starting_point
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.task_locks import TaskLocks, refusal, require
from sweepspace_tui.work.crew.tasks import Hold, Planning, Task
from sweepspace_tui.work.crew.texts import MAX_BODY, MAX_WHISPER, checked, within
from sweepspace_tui.work.crew.view_state import BoardViewState
from sweepspace_tui.work.evidence.model import Status
from sweepspace_tui.work.evidence.tester import Tester


class Crew:
    def __init__(
        self,
        board: Board,
        runs: Runs,
        checks: Checks,
        tester: Tester,
        database: Database,
        context: Context,
        installs: Installs,
        panes: Panes,
        settings: SettingsFile,
        events: Events,
        code_map: CodeMap,
    ) -> None:
        self.board, self.context = board, context
        self.repository = repository = Repository(runs.root)
        self.view_state = BoardViewState()
        self.runs = runs
        self.events = events
        self._checks, self._installs = checks, installs
        self._panes, self._settings = panes, settings
        self._worktrees = Worktrees(repository)
        self.saved_work = self._worktrees.saved
        self.agent_panes = agents = AgentPanes(panes, self._worktrees.home)
        self._merger = TaskMerger(
            board, repository, self._worktrees, tester, agents, runs.gatekeeper.log, events
        )
        self.tester, self.merge_queue = tester, MergeQueue(self, database)
        self._locks = TaskLocks(board)
        self._locked = self._locks.run
        self._background = Background(events)
        self.nights = Nights(board, database, events)
        self.preflight = Preflight(runs, checks, tester, self.nights, settings)
        self._stacker = Stacker(board, repository, self._worktrees)
        self._dispatcher = Dispatcher(
            board, runs, code_map, self._stacker, self.nights, self._locks, settings, events,
            self._work, self.merge_queue.wait,
        )  # fmt: skip
        self.shared_budgets = self._dispatcher.shared_budgets
        """For each task that a team of bots asked for, that team's budget."""
        self.agent_branches = AgentBranches(
            board, repository, self._worktrees, self._merger, agents
        )
        self.by_hand = HandTasks(self, self._worktrees, self._merger, self._locks, self._background)
        self.pull_requests = PullRequests(
            board, repository, self._merger, self._locks, checks, events, self._send_log
        )

    @property
    def at_work(self) -> int:
        """How many tasks are queued, or being worked on, merged or deleted."""
        return len(
            self._dispatcher.runners.keys() | self._locks.task_ids | self.merge_queue.task_ids
        )

    async def load(self) -> None:
        """Loads the tasks. Of those that were running, a night's go on, and the others pause.

        Call it once the runs are loaded.
        """
        await self.board.load(self.runs)
        await self.nights.load()
        for task in self.board.all():
            if (role := task.at_work) and not task.unattended:
                when = (
                    f"while {role} was working" if task.branch.worktree else "before the crew began"
                )
                note = f"Sweepspace closed {when}. Continue picks it up."
                await self.board.pause(task.id, note)
                self.events.emit(Notice(f"Task {task.id} is paused. {note}", "warning"))
        try:
            await self._merger.recover()
        except UserError as error:
            text = f"A merge that was cut off could not be undone. {error}"
            self.events.emit(Notice(text, "error"))
        await self.merge_queue.load()
        for task in self.board.all():
            if task.at_work:
                self._dispatcher.start(task, after_crash=True)
        self._dispatcher.watch()
        if night := self.nights.latest:
            left = (it for it in self.board.all() if it.state is not State.MERGED)
            self.view_state.digest = any(it.night == night.id and not it.archived for it in left)
        self._background.start(self.saved_work.expire(), "Removing old saved work")

    async def close(self) -> None:
        """Stops the crew, but lets a running merge finish. Call it before the runs are closed."""
        self._dispatcher.closing = True
        await self.pull_requests.close()
        await self.merge_queue.close()
        await self.tester.close()
        await self._locks.finish()
        await self._dispatcher.close()
        await self._background.close()
        await self.nights.close()

    async def add(self, title: str, body: str = "", after: Sequence[int] = ()) -> Task:
        return await self.board.add(*checked(title, body), self.board.checked_after(0, after))

    async def edit(
        self, task_id: int, title: str, body: str, after: Sequence[int] | None = None
    ) -> Task:
        title, body = checked(title, body)

        async def work(task: Task) -> Task:
            if task.at_work or task.state is State.MERGED:
                raise refusal(task)
            if after is not None:
                await self.board.set_after(task_id, after)
            return await self.board.set_text(task_id, title, body)

        return await self._locked(task_id, work)

    async def delete(self, task_id: int, *, discard: bool = False) -> SavedWork | None:
        """Deletes the task, its worktree and its branch. Returns what was saved from those.

        Raises `UnmergedWork`, unless told to `discard` that.
        """

        async def work(task: Task) -> SavedWork | None:
            saved = None
            if task.at_work:
                raise refusal(task)
            if task.branch.worktree and task.branch.base:
                self.agent_panes.require_closed(task.branch.worktree)
                landed = task.branch.head if task.state is State.MERGED else None
                saved = await self._worktrees.remove(
                    task.branch.worktree, task.branch.base, discard=discard, landed=landed
                )
            await self.board.delete(task_id)
            return saved

        return await self._locked(task_id, work)

    async def edit_plan(self, task_id: int, plan: str) -> Task:
        plan = within("A plan", plan, MAX_BODY)

        async def work(task: Task) -> Task:
            if task.at_work or task.state in (State.TODO, State.MERGED):
                raise refusal(task)
            return await self.board.set_plan(task_id, plan)

        return await self._locked(task_id, work)

    async def archive(self, task_id: int, archived: bool = True) -> Task:
        """Hides the task from the Board, or brings it back. Its branch and worktree stay."""

        async def work(task: Task) -> Task:
            if task.at_work:
                raise refusal(task)
            return await self.board.set_archived(task_id, archived)

        return await self._locked(task_id, work)

    async def hand_over(self, task_id: int, planning: Planning = Planning.SCOUT) -> Task:
        """Checks for git, a commit and a brain, then queues the task. Does not wait for it."""
        require(self.board.get(task_id), Move.HAND_OVER)
        await self.starting_point()
        await self._check_brain(task_id)
        return await self.queue(task_id, planning)

    async def queue(self, task_id: int, planning: Planning, night: int = 0) -> Task:
        """Hands the task over, once the brain has been checked. In a night, it is unattended."""

        async def work(task: Task) -> Task:
            require(task, Move.HAND_OVER)
            start = await self.starting_point()
            if night:
                await self.board.set_night(task_id, night)
            return self._dispatcher.start(await self.board.hand_over(task_id, planning, start))

        return await self._locked(task_id, work)

    async def resume(self, task_id: int) -> Task:
        async def work(task: Task) -> Task:
            require(task, Move.CONTINUE)
            if task.state is State.READY and not (task.waiting_whispers or task.keeps_edits):
                raise refusal(task)
            return await self._continue(task)

        return await self._locked(task_id, work)

    async def resolve(self, task_id: int) -> Task:
        """Send a conflict with the base to Forge. The user's checkout has no part in it."""

        async def work(task: Task) -> Task:
            require(task, Move.CONTINUE)
            if not task.built:
                raise refusal(task)
            if not task.branch.stack:
                task = await self._merger.merge_base_in(task)
            elif unready := self._stacker.unready(task):
                raise UserError(f"Task {unready[0].id} comes before it, and is not ready.")
            # Merging the base in would put the base's changes into its diff.
            elif (task := await self._stacker.follow(task, with_base=True)).at_work:
                return self._dispatcher.start(task)
            if task.state is State.PAUSED:
                task = await self.board.move(task_id, Move.TAKE_OVER)
            return await self._continue(task)

        return await self._locked(task_id, work)

    async def test(self, task_id: int) -> Task:
        """Gathers the evidence for an agent's work as it stands. Commits nothing."""

        async def work(task: Task) -> Task:
            _require_by_hand(task)
            await self._merger.approved_tip(task, anyway=True)
            return self.board.get(task_id)

        return await self._locked(task_id, work)

    async def next_message(self, task_id: int) -> str | None:
        """The message that `finish` would use. None if everything is committed."""
        _require_by_hand(task := self.board.get(task_id))
        self.agent_panes.require_idle(task.branch.worktree)
        committed = await self._merger.work(task) == await self.repository.tip(task.branch.name)
        return None if committed else commit_messages.for_round(task).strip()

    async def finish(self, task_id: int, message: str = "", *, review: bool = False) -> Task:
        """Commits an agent's work unless its tests fail. It is then ready, or goes to Warden."""
        if review:
            await self.runs.brains.check_ready()

        async def work(task: Task) -> Task:
            _require_by_hand(task)
            if message.strip():
                task = await self.board.set_message(task_id, commit_messages.cleaned(message))
            tip, doubted = await self._merger.approved_tip(task, anyway=True)
            task = self.board.get(task_id)
            if task.evidence.status is Status.FAILING:
                note = f"{task.evidence.reason} Nothing was committed."
                await self.board.move(task_id, Move.WORK_ON, note)
                raise UserError(f"{note} Continue gives {task.agent} the log.")
            await self._merger.accept(task, tip)
            if review:
                await self.board.change(task_id, lambda it: replace(it, rounds=0))
                task = await self.board.finish_build(task_id, Move.ASK_FOR_REVIEW, tip)
                return self._dispatcher.start(task, by_continue=True)
            if doubted:
                why = f"Sweepspace flags this: {'; '.join(task.flags[:3])}." if task.flags else ""
                note = f"Committed, but not ready. {why or 'Merging it will say why.'}"
                return await self.board.finish_build(task_id, Move.WORK_ON, tip, note)
            return await self.board.finish_build(task_id, Move.FINISH_BY_HAND, tip)

        return await self._locked(task_id, work)

    async def take_over(self, task_id: int) -> Pane:
        """Stops the crew, and opens the user's shell in the worktree."""
        if task_id in self._dispatcher.runners:
            await self.stop(task_id)

        async def work(task: Task) -> Pane:
            require(task, Move.TAKE_OVER)
            if not (task.branch.worktree and task.branch.head):
                raise UserError(f"Task {task_id} has no branch yet. Continue it first.")
            worktree = await self._worktrees.open(task.branch.worktree)
            if task.paused_in is State.BUILDING:
                await worktree.rewind(task.branch.head)
            pane = await self._panes.open_shell(cwd=worktree.folder)
            self._panes.rename(pane.id, f"Task {task_id}")
            note = f"You took it over, in {worktree.folder}. What you change there counts."
            await self.board.take_over(task_id, note)
            return pane

        return await self._locked(task_id, work)

    async def find_conflicts(self) -> None:
        """Checks each open task against its base, and warns once of a new conflict."""
        tasks = [
            task
            for task in self.board.all()
            if task.branch.name and task.state is not State.MERGED and not task.archived
        ]
        try:
            branches = await self.repository.tips() if tasks else {}
        except UserError:
            return
        for task in tasks:
            with suppress(UserError):
                conflicts = await self._merger.find_conflicts(task, branches)
                if conflicts and not task.live.conflicts:
                    files = listing(conflicts, 3)
                    text = f"Task {task.id} now conflicts with {task.branch.base} in {files}."
                    self.events.emit(Notice(text, "warning"))

    async def stop(self, task_id: int) -> Task:
        """Pauses the task, and returns once its step has ended."""
        task = self.board.get(task_id)
        if task_id not in self._dispatcher.runners:
            raise refusal(task)
        await self._dispatcher.runners[task_id][0].stop()
        return await self.wait(task_id)

    async def wait(self, task_id: int) -> Task:
        if task_id in self._dispatcher.runners:
            await asyncio.wait([self._dispatcher.runners[task_id][1]])
        return self.board.get(task_id)

    async def whisper(self, task_id: int, text: str) -> str:
        """Stores a whisper and passes it on. Returns a note on who gets it, and when."""
        text = within("A whisper", text, MAX_WHISPER)
        if not text:
            raise UserError("The whisper is empty.")
        await self.context.check_message(text)

        async def work(task: Task) -> str:
            if task.state is State.MERGED:
                raise refusal(task)
            if note := self.by_hand.comment(task, text):
                return note
            await self.board.add_whisper(task_id, text)
            if task_id in self._dispatcher.runners:
                await self._dispatcher.runners[task_id][0].pass_on_whispers()
            task = self.board.get(task_id)
            if task.live.queued:
                return f"Kept for {task.at_work}."
            if task.at_work:
                return f"Whispered to {task.at_work}."
            if task.state is State.TODO:
                return "Kept for Scout, once you hand the task over."
            role = states.AT_WORK[states.after(task.state, Move.CONTINUE, task.paused_in)]
            return f"Kept for {role}. Continue the task to send it."

        return await self._locked(task_id, work)

    async def diff(self, task_id: int) -> Diff | None:
        """Returns the task's changes, or None before it has a branch."""
        return await self._merger.diff(self.board.get(task_id))

    def folder_of(self, task: Task) -> Path | None:
        """Where its worktree is, or was."""
        return self._worktrees.home / task.branch.worktree if task.branch.worktree else None

    async def merge(
        self,
        task_id: int,
        *,
        anyway: bool = False,
        method: Method = Method.MERGE,
        journal: Journal | None = None,
    ) -> Task:
        """Merges the task. Raises `NotPassed` if Warden has not passed it, unless `anyway`."""

        async def work(task: Task) -> Task:
            require(task, Move.OVERRULE)
            progress = Progress(f"merge-{task_id}", f"Merging task {task_id}")
            self.events.emit(progress)
            try:
                async with self._merger.exclusive():
                    task = await self._merger.merge(task, anyway, method, journal)
                await self.find_conflicts()
                self.events.emit(replace(progress, label=f"Removing task {task_id}'s worktree"))
                task = await self._merger.remove_worktree(task, in_use=task.taken_over)
                self._background.start(self.saved_work.expire(), "Deleting a worktree's files")
                return task
            finally:
                self.events.emit(replace(progress, finished=True))

        return await self._locked(task_id, work)

    async def starting_point(self) -> Start:
        await self._installs.runtime("git", OLDEST_GIT)
        return await starting_point(self.repository, await self._checks.config())

    async def _continue(self, task: Task, *, by_user: bool = True) -> Task:
        head = task.branch.head
        # The user may have committed meanwhile. Mid-build, new commits would be Forge's own.
        if task.branch.name and (task.paused_in is not State.BUILDING or task.hold is Hold.PLAN):
            head = await self.repository.tip(task.branch.name) or head
        rounds = task.rounds if task.state is State.PAUSED else 0
        gone = task.agent and not self.agent_panes.at(task.branch.worktree)
        if by_user and gone and task.state is not State.PAUSED:
            await self.board.change(task.id, lambda it: replace(it, agent=""))
        if by_user and task.unattended:
            await self.board.set_attended(task.id)
        task = await self.board.resume(task.id, head, rounds)
        return self._dispatcher.start(task, by_continue=by_user)

    async def _send_log(self, task: Task, log: str) -> Task:
        return await self._continue(await self.board.set_failures(task.id, log), by_user=False)

    async def _check_brain(self, task_id: int) -> None:
        self.board.show_doing(task_id, "Getting a brain ready")
        try:
            await self.runs.brains.check_ready()
        except UserError as error:
            if self.board.find(task_id):
                await self.board.set_note(task_id, f"Not handed over. {error}")
            raise
        finally:
            self.board.show_doing(task_id, "")

    async def _work(self, runner: TaskRunner, turn: Turn) -> Task:
        pipeline = Pipeline(
            runner, self.board, self._checks, self.tester, self._worktrees, self._background
        )

        async def next_turn() -> None:
            # An agent in a pane needs no place in the queue.
            await self.by_hand.give_back(runner.task)
            if runner.task.at_work:
                await turn()
                await self.by_hand.give_back(runner.task)

        task = await pipeline.run(next_turn)
        self._background.start(self.find_conflicts(), "Trying the merges")
        return task


def _require_by_hand(task: Task) -> None:
    if not task.agent:
        raise UserError(f"Task {task.id} is the crew's, which tests and commits it by itself.")
    require(task, Move.FINISH_BY_HAND)
