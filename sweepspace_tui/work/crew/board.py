"""Holds the tasks in memory, and stores each change in SQLite before announcing it."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from sweepspace_tui.brains.failures import local_time
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import RunChanged, RunRecord
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.rows import from_row, to_row
from sweepspace_tui.work.crew import order, states
from sweepspace_tui.work.crew.ledger import Pick
from sweepspace_tui.work.crew.review import Review
from sweepspace_tui.work.crew.start import Start
from sweepspace_tui.work.crew.states import Move, Role, State
from sweepspace_tui.work.crew.tasks import (
    Hold,
    LiveStatus,
    Planning,
    Reason,
    Task,
    TaskBranch,
    TaskChanged,
    TaskStep,
    Whisper,
)
from sweepspace_tui.work.evidence.model import Evidence

Change = Callable[[Task], Task]

_LIMIT = "The model is at its limit or down. Waiting until"


class Board:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._tasks: dict[int, Task] = {}
        self._writing = asyncio.Lock()
        events.subscribe(RunChanged, lambda event: self.show_run(event.run))

    async def load(self, runs: Runs) -> None:
        for row in await self._database.rows("SELECT * FROM tasks ORDER BY id"):
            self._tasks[row["id"]] = from_row(Task, row, branch=from_row(TaskBranch, row))
        for row in await self._database.rows("SELECT * FROM task_steps ORDER BY id"):
            step = from_row(TaskStep, row, run=await runs.record(row["run_id"]))
            self._set_steps(row["task_id"], (*self.get(row["task_id"]).steps, step))
        for row in await self._database.rows("SELECT * FROM task_whispers ORDER BY id"):
            whisper = from_row(Whisper, row)
            self._set_whispers(row["task_id"], (*self.get(row["task_id"]).whispers, whisper))

    def all(self) -> list[Task]:
        return sorted(self._tasks.values(), key=lambda task: (task.position, task.id))

    def find(self, task_id: int) -> Task | None:
        return self._tasks.get(task_id)

    def get(self, task_id: int) -> Task:
        if task := self.find(task_id):
            return task
        raise UserError(f"There is no task {task_id}. `sweepspace task list` shows them all.")

    async def add(self, title: str, body: str, after: tuple[int, ...] = ()) -> Task:
        task_id = await self._database.insert("tasks", title=title, body=body)
        self._tasks[task_id] = Task(task_id, title, body, position=task_id, after=after)
        return await self._store(task_id)

    async def put_beside(self, task_id: int, other_id: int, *, after: bool) -> None:
        ids = [task.id for task in self.all()]
        self.get(task_id), self.get(other_id)
        if task_id != other_id:
            ids.remove(task_id)
            ids.insert(ids.index(other_id) + after, task_id)
        async with self._writing:
            async with self._database.transaction() as database:
                for values in enumerate(ids):
                    await database.execute("UPDATE tasks SET position = ? WHERE id = ?", values)
            for position, each in enumerate(ids):
                if each in self._tasks:
                    self._tasks[each] = replace(self._tasks[each], position=position)
        self._events.emit(TaskChanged(task_id))

    async def delete(self, task_id: int) -> None:
        """Those that came after it now come after what it did."""
        for task in self.all():
            if task_id in task.after:
                await self.set_after(task.id, {*task.after, *self.get(task_id).after} - {task_id})
        async with self._writing:
            await self._database.execute("DELETE FROM tasks WHERE id = ?", (task_id,))
            del self._tasks[task_id]
        self._events.emit(TaskChanged(task_id))

    def show_queued(self, task_id: int, queued: bool) -> None:
        self._show(task_id, lambda live: replace(live, queued=queued))

    def show_asking(self, task_id: int, asking: bool) -> None:
        self._show(task_id, lambda live: replace(live, asking=asking))

    def show_doing(self, task_id: int, doing: str) -> None:
        self._show(task_id, lambda live: replace(live, doing=doing))

    def show_conflicts(self, task_id: int, files: tuple[str, ...]) -> None:
        self._show(task_id, lambda live: replace(live, conflicts=files))

    async def set_text(self, task_id: int, title: str, body: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, title=title, body=body))

    async def set_after(self, task_id: int, after: Iterable[int]) -> Task:
        """Raises `UserError` for an unknown task or a cycle."""
        return await self._store(
            task_id, lambda task: replace(task, after=order.checked(self._tasks, task_id, after))
        )

    def checked_after(self, task_id: int, after: Iterable[int]) -> tuple[int, ...]:
        """Returns what `set_after` would store. A task that is not added yet has the id 0."""
        return order.checked(self._tasks, task_id, after)

    async def set_night(self, task_id: int, night: int) -> Task:
        return await self._store(task_id, lambda task: replace(task, night=night, unattended=True))

    async def set_attended(self, task_id: int) -> Task:
        return await self._store(task_id, lambda task: replace(task, unattended=False))

    async def add_refusal(self, task_id: int, refusal: Refusal) -> Task:
        def add(task: Task) -> Task:
            refused = dict.fromkeys((*task.refused_between_steps, refusal))
            return replace(task, refused_between_steps=tuple(refused))

        return await self._store(task_id, add)

    async def change(self, task_id: int, change: Change, move: Move | None = None) -> Task:
        """Stores a change to several fields, and a move if there is one, as one write."""
        return await self._store(task_id, change, *([_moved(move)] if move else []))

    async def set_plan(self, task_id: int, plan: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, plan=plan))

    async def set_message(self, task_id: int, message: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, message=message))

    async def set_note(self, task_id: int, note: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, note=note))

    async def set_archived(self, task_id: int, archived: bool) -> Task:
        return await self._store(task_id, lambda task: replace(task, archived=archived))

    async def set_setup(self, task_id: int, setup: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, setup=setup))

    async def set_failures(self, task_id: int, text: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, failures=text))

    async def set_flags(self, task_id: int, flags: tuple[str, ...]) -> Task:
        return await self._store(task_id, lambda task: replace(task, flags=flags))

    async def set_evidence(self, task_id: int, evidence: Evidence) -> Task:
        return await self._store(task_id, lambda task: replace(task, evidence=evidence))

    async def set_checks(self, task_id: int, report: str) -> Task:
        return await self._store(task_id, lambda task: replace(task, checks=report))

    async def pass_checks(self, task_id: int, report: str, flags: tuple[str, ...]) -> Task:
        return await self._store(task_id, lambda task: replace(task, checks=report, flags=flags))

    async def fail_checks(self, task_id: int, report: str, for_forge: str) -> Task:
        return await self._store(task_id, lambda it: replace(it, checks=report, failures=for_forge))

    async def set_worktree(self, task_id: int, worktree: str, branch: str) -> Task:
        return await self._store(
            task_id, _on_branch(lambda it: replace(it, worktree=worktree, name=branch))
        )

    async def set_reviewed(self, task_id: int, commit: str) -> Task:
        return await self._store(task_id, _on_branch(lambda it: replace(it, reviewed=commit)))

    async def set_pushed(self, task_id: int, commit: str, pull_request: str) -> Task:
        return await self._store(
            task_id, _on_branch(lambda it: replace(it, pushed=commit, pull_request=pull_request))
        )

    async def set_conflicts(self, task_id: int, draft: str, files: tuple[str, ...]) -> Task:
        """Records the commit `draft`, whose `files` hold conflict markers."""
        return await self._store(
            task_id, _on_branch(lambda it: replace(it, head=draft, draft=draft, conflicts=files))
        )

    async def clear_failures(self, task_id: int) -> Task:
        """Forgets what Forge had to fix or resolve, once the user has had the edits committed."""
        return await self._store(task_id, _without_failures)

    async def move(self, task_id: int, move: Move, note: str = "", hold: Hold = Hold.NONE) -> Task:
        """Changes the state alone. The methods below change it along with other fields."""
        return await self._store(task_id, _moved(move, note, hold))

    async def hand_over(self, task_id: int, planning: Planning, start: Start) -> Task:
        move = Move.SKIP_SCOUT if planning is Planning.SKIP else Move.HAND_OVER
        branch = TaskBranch(base=start.base, fork=start.commit, head=start.commit)
        return await self._store(
            task_id,
            _moved(move, start.note),
            lambda it: replace(it, planning=planning, branch=branch),
        )

    async def finish_plan(self, task_id: int, plan: str) -> Task:
        """Sends the task on to Forge, or pauses it if the user asked to approve the plan."""
        moved = _moved(Move.FINISH)
        if (task := self.get(task_id)).planning is Planning.APPROVE and not task.unattended:
            moved = _moved(Move.OFFER_PLAN, "Scout's plan waits for your approval.", Hold.PLAN)
        return await self._store(task_id, moved, lambda task: replace(task, plan=plan))

    async def finish_build(self, task_id: int, move: Move, head: str, note: str = "") -> Task:
        return await self._store(task_id, _moved(move, note), _at(head), _without_failures)

    async def request_changes(self, task_id: int) -> Task:
        """Sends the task back to Forge, and counts the round."""
        return await self._store(
            task_id, _moved(Move.SEND_BACK), lambda task: replace(task, rounds=task.rounds + 1)
        )

    async def resume(self, task_id: int, head: str, rounds: int) -> Task:
        return await self._store(
            task_id, _moved(Move.CONTINUE), _at(head), lambda task: replace(task, rounds=rounds)
        )

    async def take_over(self, task_id: int, note: str) -> Task:
        return await self._store(
            task_id,
            _moved(Move.TAKE_OVER, note, Hold.PANE),
            lambda it: replace(it, taken_over=True),
        )

    async def finish_merge(self, task_id: int, move: Move, note: str, fork: str, head: str) -> Task:
        return await self._store(
            task_id, _moved(move, note), _on_branch(lambda it: replace(it, fork=fork, head=head))
        )

    async def pause(self, task_id: int, note: str) -> None:
        """Pauses it even if that cannot be stored, as on a full disk. The next start would too."""
        try:
            await self.move(task_id, Move.PAUSE, note)
        except UserError:
            if task := self.find(task_id):
                self._put(replace(task, state=State.PAUSED, paused_in=task.state, note=note))

    async def add_step(
        self, task_id: int, role: Role, reason: Reason, run: RunRecord, pick: Pick
    ) -> TaskStep:
        step = TaskStep(0, role, reason, run, why=pick.why, usual_model=not pick.model)
        row: dict[str, Any] = dict(to_row(step, "id", "run"), task_id=task_id, run_id=run.id)
        step = replace(step, id=await self._database.insert("task_steps", **row))
        self._set_steps(task_id, (*self.get(task_id).steps, step))
        return step

    async def close_step(self, task_id: int, note: str, review: Review | None = None) -> None:
        """Records the outcome of the latest step."""
        step_id = self.get(task_id).steps[-1].id
        await self._database.update("task_steps", step_id, note=note, review=review)
        *earlier, last = self.get(task_id).steps
        self._set_steps(task_id, (*earlier, replace(last, note=note, review=review)))

    def show_run(self, run: RunRecord) -> None:
        for task in list(self._tasks.values()):
            if task.steps and task.steps[-1].run.id == run.id:
                self._set_steps(task.id, (*task.steps[:-1], replace(task.steps[-1], run=run)))
                if run.resets_at and not run.state.ended:
                    self.show_doing(task.id, f"{_LIMIT} {local_time(run.resets_at)}")
                elif task.live.doing.startswith(_LIMIT):
                    self.show_doing(task.id, "")

    async def add_whisper(self, task_id: int, text: str) -> None:
        whisper_id = await self._database.insert("task_whispers", task_id=task_id, text=text)
        self._set_whispers(task_id, (*self.get(task_id).whispers, Whisper(whisper_id, text)))

    async def assign_whisper(self, task_id: int, whisper: Whisper, step_id: int | None) -> None:
        await self._database.update("task_whispers", whisper.id, step_id=step_id)
        changed = replace(whisper, step_id=step_id)
        whispers = (changed if it.id == whisper.id else it for it in self.get(task_id).whispers)
        self._set_whispers(task_id, tuple(whispers))

    async def _store(self, task_id: int, *changes: Change) -> Task:
        """Writes the changed task in one statement, and then announces it."""
        async with self._writing:
            task = self.get(task_id)
            for change in changes:
                task = change(task)
            row = to_row(task, "branch", "live", "steps", "whispers") | to_row(task.branch)
            await self._database.update("tasks", task_id, **row)
            # These may have changed during the write, and are not in the row.
            now = self.get(task_id)
            return self._put(replace(task, live=now.live, steps=now.steps, whispers=now.whispers))

    def _show(self, task_id: int, change: Callable[[LiveStatus], LiveStatus]) -> None:
        task = self.find(task_id)
        if task and (live := change(task.live)) != task.live:
            self._put(replace(task, live=live))

    def _set_steps(self, task_id: int, steps: tuple[TaskStep, ...]) -> None:
        self._put(replace(self.get(task_id), steps=steps))

    def _set_whispers(self, task_id: int, whispers: tuple[Whisper, ...]) -> None:
        self._put(replace(self.get(task_id), whispers=whispers))

    def _put(self, task: Task) -> Task:
        self._tasks[task.id] = task
        self._events.emit(TaskChanged(task.id))
        return task


def _moved(move: Move, note: str = "", hold: Hold = Hold.NONE) -> Change:
    return lambda task: replace(
        task,
        state=states.after(task.state, move, task.paused_in),
        paused_in=states.picks_up_in(task.state, move),
        note=note,
        hold=Hold.PANE if move is Move.WORK_ON else hold,
        archived=False,
    )


def _on_branch(change: Callable[[TaskBranch], TaskBranch]) -> Change:
    return lambda task: replace(task, branch=change(task.branch))


def _at(head: str) -> Change:
    return _on_branch(lambda branch: replace(branch, head=head))


def _without_failures(task: Task) -> Task:
    branch = replace(task.branch, conflicts=(), draft="")
    return replace(task, failures="", message="", branch=branch)
