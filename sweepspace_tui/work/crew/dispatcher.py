"""Starts each task when it may run, and rebases it when the tasks before it change."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.core.background import Background, CoalescedJob
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Attention, Events, Notice
from sweepspace_tui.core.text import one_line
from sweepspace_tui.git.listing import listing
from sweepspace_tui.policy.asks import CardsChanged
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import TeamBudget
from sweepspace_tui.work.crew import order
from sweepspace_tui.work.crew.nights import NightChanged, Nights
from sweepspace_tui.work.crew.overlap import shared_functions
from sweepspace_tui.work.crew.queue import Queue
from sweepspace_tui.work.crew.runner import TaskRunner
from sweepspace_tui.work.crew.stacking import Stacker
from sweepspace_tui.work.crew.states import Move, Role, State
from sweepspace_tui.work.crew.task_locks import TaskLocks
from sweepspace_tui.work.crew.tasks import Hold, Task, TaskChanged

Turn = Callable[[], Awaitable[None]]
"""Awaited before each role. It returns once the task may go on, or has been paused."""


class Dispatcher:
    def __init__(
        self,
        locks: TaskLocks,
        runs: Runs,
        code_map: CodeMap,
        stacker: Stacker,
        nights: Nights,
        events: Events,
        work: Callable[[TaskRunner, Turn], Awaitable[Task]],
        merges_done: Callable[[], Awaitable[object]],
    ) -> None:
        """`work` takes a task through its roles. No branch is rebased before `merges_done`."""
        self.runners: dict[int, tuple[TaskRunner, asyncio.Task[None]]] = {}
        self.shared_budgets: dict[int, TeamBudget] = {}
        self.closing = False
        self._board, self._runs, self._code_map = locks.board, runs, code_map
        self._stacker, self._nights, self._locks = stacker, nights, locks
        self._settings, self._events = runs.brains.settings, events
        self._work, self._merges_done = work, merges_done
        self._queue = Queue(self._board, self._settings, events)
        self._background = Background(events)
        self._following = CoalescedJob(self._background, self._follow_all, "Following changes")
        self._seen: dict[int, object] = {}
        self._behind: dict[int, int] = {}
        """For each task whose plan overlaps another's, the one that it waits for."""
        self._comparing = asyncio.Lock()
        self._compared: set[int] = set()
        events.subscribe(CardsChanged, self._cards_changed)

    def watch(self) -> None:
        """Starts following changes. Call it once the tasks are loaded."""
        self._events.subscribe(TaskChanged, self._task_changed)
        # A night whose hand-over failed has no task whose end would close it.
        self._events.subscribe(NightChanged, lambda _: self._follow_soon())
        self._follow_soon()

    async def close(self) -> None:
        await self._background.close()

    def start(self, task: Task, *, by_continue: bool = False, after_crash: bool = False) -> Task:
        if not self.closing:
            team = self._nights.budget if task.unattended else self.shared_budgets.get(task.id)
            runner = TaskRunner(
                task, self._board, self._runs, self._settings, team, by_continue, after_crash
            )
            if self._stacker.unready(task):
                self._board.show_queued(task.id, True)
            else:
                self._queue.join(task.id)
            self.runners[task.id] = runner, self._background.start(self._run(runner), "The crew")
        return self._board.get(task.id)

    async def _run(self, runner: TaskRunner) -> None:
        task_id, unattended = runner.task_id, runner.task.unattended
        record = partial(self._board.add_refusal, task_id)
        first = True

        async def turn() -> None:
            nonlocal first
            if first:
                first = False
                await self._begin(task_id)
            if runner.task.state is State.BUILDING and not runner.task.last_step(Role.FORGE):
                await self._wait_for_overlap(task_id)
            if runner.task.state is State.REVIEWING and runner.task.branch.draft:
                await self._board.move(task_id, Move.SEND_BACK)

        try:
            asks = self._runs.asks
            with asks.unattended(("task", task_id), record) if unattended else nullcontext():
                task = await self._work(runner, turn)
        finally:
            del self.runners[task_id]
            self._compared.discard(task_id)
            self._queue.leave(task_id)
            self._board.show_asking(task_id, False)
        self._follow_soon()
        # A night gives one piece of news, at its end.
        if not (runner.stopping or unattended or task.hold is Hold.AFTER):
            news = "waiting for your word on its plan" if task.hold is Hold.PLAN else task.state
            news = f"back with {task.agent}" if task.agent and task.hold is Hold.PANE else news
            text = f"Task {task.id} is {news}: {one_line(task.title)}"
            self._events.emit(Attention(text))
            self._events.emit(Notice(text))

    async def _begin(self, task_id: int) -> None:
        """Waits for the tasks before it and for a place, and puts its branch on top of theirs."""
        board = self._board

        def unready() -> list[Task]:
            return self._stacker.unready(board.get(task_id))

        while True:
            if waited_for := [each.id for each in unready()]:
                self._queue.leave(task_id)
                board.show_queued(task_id, True)
                board.show_doing(task_id, f"Waiting for {order.named(waited_for)}")
                await self._events.until(
                    TaskChanged, lambda: not any(each.at_work for each in unready())
                )
                board.show_doing(task_id, "")
            if stuck := unready():
                note = f"It starts by itself once {order.named(it.id for it in stuck)} "
                note += "are ready." if len(stuck) > 1 else "is ready."
                await board.move(task_id, Move.PAUSE, note, Hold.AFTER)
                return
            await self._queue.join(task_id).wait()
            if board.get(task_id).after or board.get(task_id).branch.stack:
                await self._merges_done()
            if await self._locks.run(task_id, self._follow_if_ready):
                return

    async def _follow_if_ready(self, task: Task) -> Task | None:
        return None if self._stacker.unready(task) else await self._stacker.follow(task)

    async def _wait_for_overlap(self, task_id: int) -> None:
        """Puts the task after each other one whose plan names the same functions.

        One that does not end up ready holds nothing up.
        """
        board, passed = self._board, set[int]()
        while found := await self._next_overlap(task_id, passed):
            other, functions = found
            passed.add(other)
            why = f"Its plan and task {other}'s both name {listing(functions, 3)}"
            self._queue.leave(task_id)
            board.show_queued(task_id, True)
            board.show_doing(task_id, f"{why}. Waiting for that one")
            try:
                await self._events.until(TaskChanged, partial(self._rests, other))
            finally:
                del self._behind[task_id]
                board.show_doing(task_id, "")
            if (it := board.find(other)) and it.state in (State.READY, State.MERGED):
                await board.set_after(task_id, (*board.get(task_id).after, other))
                await board.set_note(task_id, f"{why}, so it comes after that one.")
            await self._begin(task_id)
            if not board.get(task_id).at_work:
                return

    def _rests(self, task_id: int) -> bool:
        return not ((task := self._board.find(task_id)) and task.at_work)

    async def _next_overlap(self, task_id: int, passed: set[int]) -> tuple[int, list[str]] | None:
        async with self._comparing:
            task = self._board.get(task_id)
            self._compared.add(task_id)
            for other in self._board.all() if task.plan else ():
                begun = other.id in self._compared or other.last_step(Role.FORGE)
                live = other.at_work or (other.state is State.READY and not other.archived)
                if not (begun and live and other.branch.base == task.branch.base):
                    continue
                if (
                    other.id in passed
                    or self._waits(other.id, task_id)
                    or self._waits(task_id, other.id)
                ):
                    continue
                # Without the map they run side by side, and the merge queue finds any clash.
                with suppress(UserError):
                    if functions := await shared_functions(self._code_map, task.plan, other.plan):
                        self._behind[task_id] = other.id
                        return other.id, functions
        return None

    def _waits(self, task_id: int, other: int) -> bool:
        """Whether the task is `other`, or comes after it at any distance."""
        reached = [task_id]
        for each in reached:
            task = self._board.find(each)
            before = (*(task.after if task else ()), self._behind.get(each, each))
            reached += [it for it in dict.fromkeys(before) if it not in reached]
        return other in reached

    def _cards_changed(self, _: CardsChanged) -> None:
        for runner, _work in list(self.runners.values()):
            runner.show_asking()

    def _task_changed(self, event: TaskChanged) -> None:
        task = self._board.find(event.task_id)
        now = task and (task.state, task.branch.head, task.after)
        if now != self._seen.get(event.task_id):
            self._seen[event.task_id] = now
            self._follow_soon()

    def _follow_soon(self) -> None:
        if not self.closing:
            self._following.wanted()

    async def _follow_all(self) -> None:
        for task in order.predecessors_first(self._board.all()):
            if self._may_follow(task):
                await self._merges_done()
                with suppress(UserError):  # It was deleted meanwhile.
                    await self._locks.run(task.id, self._follow)
        await self._nights.end_if_done(self._has_work)

    def _has_work(self, task: Task) -> bool:
        """Also true if it is about to start, since the last of those before it is now ready."""
        return task.id in self.runners or (task.hold is Hold.AFTER and self._may_follow(task))

    def _may_follow(self, task: Task) -> bool:
        resting = task.state not in (State.TODO, State.MERGED) and task.id not in self.runners
        stacked = task.after or task.branch.stack or task.hold is Hold.AFTER
        mine = task.archived or task.hold is Hold.PANE
        return bool(resting and stacked) and not (
            task.at_work or mine or self._stacker.unready(task)
        )

    async def _follow(self, task: Task) -> None:
        if not self._may_follow(task):
            return
        if task.hold is Hold.AFTER:
            self.start(await self._board.move(task.id, Move.CONTINUE))
            return
        try:
            task = await self._stacker.follow(task)
        except UserError as error:
            if task.state is State.READY:
                await self._board.move(task.id, Move.FOLLOW)
                await self._board.pause(task.id, str(error))
            return
        if task.at_work:
            self.start(task)
