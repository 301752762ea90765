"""The life of a task: written, handed over, stopped, continued and deleted."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.checks.checks import Checks
from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.context.context import Context
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.git.command import OLDEST_GIT
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.saved_work import SavedWork
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.store.database import Database
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.panes import Panes
from sweepspace_tui.work.crew import states
from sweepspace_tui.work.crew.agent_branches import AgentBranches
from sweepspace_tui.work.crew.agent_panes import AgentPanes
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.by_hand import OwnBranchTasks
from sweepspace_tui.work.crew.dispatcher import Dispatcher, Turn
from sweepspace_tui.work.crew.merge_queue import MergeQueue
from sweepspace_tui.work.crew.merger import TaskMerger
from sweepspace_tui.work.crew.nights import Nights
from sweepspace_tui.work.crew.pipeline import Pipeline
from sweepspace_tui.work.crew.preflight import Preflight
from sweepspace_tui.work.crew.pull_requests import PullRequests
from sweepspace_tui.work.crew.runner import TaskRunner
from sweepspace_tui.work.crew.stacking import Stacker
from sweepspace_tui.work.crew.start import Start, starting_point
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.task_locks import TaskLocks, locked, refusal, require
from sweepspace_tui.work.crew.tasks import Hold, Planning, Task
from sweepspace_tui.work.crew.texts import MAX_BODY, MAX_WHISPER, checked, within
from sweepspace_tui.work.crew.view_state import BoardViewState
from sweepspace_tui.work.evidence.tester import Tester


class Crew:
    def __init__(
        self,
        runs: Runs,
        checks: Checks,
        tester: Tester,
        database: Database,
        context: Context,
        panes: Panes,
        code_map: CodeMap,
        events: Events,
    ) -> None:
        self.board = board = Board(database, events)
        self.runs, self.context, self.events = runs, context, events
        self._checks, self._panes = checks, panes
        self.repository = repository = Repository(runs.root)
        self.view_state = BoardViewState()
        self._worktrees = Worktrees(repository)
        self.saved_work = self._worktrees.saved
        self.agent_panes = agents = AgentPanes(panes, self._worktrees.home)
        self.locks = TaskLocks(board)
        self._background = Background(events)
        self.merger = TaskMerger(
            self.locks,
            self._worktrees,
            tester,
            agents,
            runs.gatekeeper.log,
            self._background,
            events,
        )
        self.tester, self.merge_queue = tester, MergeQueue(self, database)
        self.nights = Nights(board, database, events)
        self.preflight = Preflight(runs, checks, tester, self.nights, runs.brains.settings)
        self._stacker = Stacker(board, repository, self._worktrees)
        self.dispatcher = Dispatcher(
            self.locks,
            runs,
            code_map,
            self._stacker,
            self.nights,
            events,
            self._work,
            self.merge_queue.wait,
        )
        self.shared_budgets = self.dispatcher.shared_budgets
        """For each task that a team of bots asked for, that team's budget."""
        self.agent_branches = AgentBranches(board, self._worktrees, self.merger, agents)
        self.by_hand = OwnBranchTasks(self, self._worktrees, self._background)
        self.pull_requests = PullRequests(self, checks)

    @property
    def at_work(self) -> int:
        """How many tasks are queued, or being worked on, merged or deleted."""
        return len(self.dispatcher.runners.keys() | self.locks.task_ids | self.merge_queue.task_ids)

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
            await self.merger.recover()
        except UserError as error:
            text = f"A merge that was cut off could not be undone. {error}"
            self.events.emit(Notice(text, "error"))
        await self.merge_queue.load()
        for task in self.board.all():
            if task.at_work:
                self.dispatcher.start(task, after_crash=True)
        self.dispatcher.watch()
        if night := self.nights.latest:
            left = (it for it in self.board.all() if it.state is not State.MERGED)
            self.view_state.digest = any(it.night == night.id and not it.archived for it in left)
        self._background.start(self.saved_work.expire(), "Removing old saved work")

    async def close(self) -> None:
        """Stops the crew, but lets a running merge finish. Call it before the runs are closed."""
        self.dispatcher.closing = True
        await self.pull_requests.close()
        await self.merge_queue.close()
        await self.tester.close()
        await self.locks.finish()
        await self.dispatcher.close()
        await self._background.close()
        await self.nights.close()

    async def add(self, title: str, body: str = "", after: Sequence[int] = ()) -> Task:
        return await self.board.add(*checked(title, body), self.board.checked_after(0, after))

    @locked
    async def edit(
        self, task: Task, title: str, body: str, after: Sequence[int] | None = None
    ) -> Task:
        title, body = checked(title, body)
        if task.at_work or task.state is State.MERGED:
            raise refusal(task)
        if after is not None:
            await self.board.set_after(task.id, after)
        return await self.board.set_text(task.id, title, body)

    @locked
    async def delete(self, task: Task, *, discard: bool = False) -> SavedWork | None:
        """Deletes the task, its worktree and its branch. Returns what was saved from those.

        Raises `UnmergedWork`, unless told to `discard` that.
        """
        saved = None
        if task.at_work:
            raise refusal(task)
        if task.branch.worktree and task.branch.base:
            self.agent_panes.require_closed(task.branch.worktree)
            landed = task.branch.head if task.state is State.MERGED else None
            saved = await self._worktrees.remove(
                task.branch.worktree, task.branch.base, discard=discard, landed=landed
            )
        await self.board.delete(task.id)
        return saved

    @locked
    async def edit_plan(self, task: Task, plan: str) -> Task:
        plan = within("A plan", plan, MAX_BODY)
        if task.at_work or task.state in (State.TODO, State.MERGED):
            raise refusal(task)
        return await self.board.set_plan(task.id, plan)

    @locked
    async def archive(self, task: Task, archived: bool = True) -> Task:
        """Hides the task from the Board, or brings it back. Its branch and worktree stay."""
        if task.at_work:
            raise refusal(task)
        return await self.board.set_archived(task.id, archived)

    async def hand_over(self, task_id: int, planning: Planning = Planning.SCOUT) -> Task:
        """Checks for git, a commit and a brain, then queues the task. Does not wait for it."""
        require(self.board.get(task_id), Move.HAND_OVER)
        await self.starting_point()
        await self._check_brain(task_id)
        return await self.queue(task_id, planning)

    @locked
    async def queue(self, task: Task, planning: Planning, night: int = 0) -> Task:
        """Hands the task over, once the brain has been checked. In a night, it is unattended."""
        require(task, Move.HAND_OVER)
        start = await self.starting_point()
        if night:
            await self.board.set_night(task.id, night)
        return self.dispatcher.start(await self.board.hand_over(task.id, planning, start))

    @locked
    async def resume(self, task: Task) -> Task:
        require(task, Move.CONTINUE)
        if task.state is State.READY and not (task.waiting_whispers or task.keeps_edits):
            raise refusal(task)
        return await self.go_on(task)

    @locked
    async def resolve(self, task: Task) -> Task:
        """Send a conflict with the base to Forge. The user's checkout has no part in it."""
        require(task, Move.CONTINUE)
        if not task.built:
            raise refusal(task)
        if not task.branch.stack:
            task = await self.merger.merge_base_in(task)
        elif unready := self._stacker.unready(task):
            raise UserError(f"Task {unready[0].id} comes before it, and is not ready.")
        # Merging the base in would put the base's changes into its diff.
        elif (task := await self._stacker.follow(task, with_base=True)).at_work:
            return self.dispatcher.start(task)
        if task.state is State.PAUSED:
            task = await self.board.move(task.id, Move.TAKE_OVER)
        return await self.go_on(task)

    async def take_over(self, task_id: int) -> Pane:
        """Stops the crew, and opens the user's shell in the worktree."""
        if task_id in self.dispatcher.runners:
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

        return await self.locks.run(task_id, work)

    async def stop(self, task_id: int) -> Task:
        """Pauses the task, and returns once its step has ended."""
        task = self.board.get(task_id)
        if task_id not in self.dispatcher.runners:
            raise refusal(task)
        await self.dispatcher.runners[task_id][0].stop()
        return await self.wait(task_id)

    async def wait(self, task_id: int) -> Task:
        if task_id in self.dispatcher.runners:
            await asyncio.wait([self.dispatcher.runners[task_id][1]])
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
            if task_id in self.dispatcher.runners:
                await self.dispatcher.runners[task_id][0].pass_on_whispers()
            task = self.board.get(task_id)
            if task.live.queued:
                return f"Kept for {task.at_work}."
            if task.at_work:
                return f"Whispered to {task.at_work}."
            if task.state is State.TODO:
                return "Kept for Scout, once you hand the task over."
            role = states.AT_WORK[states.after(task.state, Move.CONTINUE, task.paused_in)]
            return f"Kept for {role}. Continue the task to send it."

        return await self.locks.run(task_id, work)

    def folder_of(self, task: Task) -> Path | None:
        """Where its worktree is, or was."""
        return self._worktrees.home / task.branch.worktree if task.branch.worktree else None

    async def starting_point(self) -> Start:
        await self.runs.brains.installs.runtime("git", OLDEST_GIT)
        return await starting_point(self.repository, await self._checks.config())

    async def go_on(self, task: Task, *, by_user: bool = True) -> Task:
        """Starts the next role of a resting task. The caller holds the task's lock."""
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
        return self.dispatcher.start(task, by_continue=by_user)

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
        self._background.start(self.merger.find_conflicts(), "Trying the merges")
        return task
