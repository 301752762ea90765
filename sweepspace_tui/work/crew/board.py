"""The tasks: read from memory, and written to SQLite before anybody hears of a change."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.sessions.headless.runs import Runs
from sweepspace_tui.sessions.headless.spec import RunChanged, RunRecord
from sweepspace_tui.sessions.headless.transcript import storable
from sweepspace_tui.store.database import Database
from sweepspace_tui.work.crew import states
from sweepspace_tui.work.crew.ledger import Pick
from sweepspace_tui.work.crew.review import Review
from sweepspace_tui.work.crew.states import Move, Role, State
from sweepspace_tui.work.crew.tasks import Hold, Planning, Reason, Step, Task, TaskChanged, Whisper

_READERS: dict[str, Callable[[Any], Any]] = {
    "state": State,
    "paused_in": lambda name: name and State(name),
    "planning": Planning,
    "hold": Hold,
    "archived": bool,
    "taken_over": bool,
    "flags": lambda text: tuple(json.loads(text)),
    "conflicts": lambda text: tuple(json.loads(text)),
}


class Board:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._tasks: dict[int, Task] = {}
        events.subscribe(RunChanged, lambda event: self.show_run(event.run))

    async def load(self, runs: Runs) -> None:
        for row in await self._database.rows("SELECT * FROM tasks ORDER BY id"):
            typed = {name: read(row[name]) for name, read in _READERS.items()}
            self._tasks[row["id"]] = Task(**dict(row) | typed)
        for row in await self._database.rows("SELECT * FROM task_steps ORDER BY id"):
            review = Review.model_validate_json(row["review"]) if row["review"] else None
            run = await runs.record(row["run_id"])
            role, reason, usual = Role(row["role"]), Reason(row["reason"]), bool(row["usual_model"])
            step = Step(row["id"], role, reason, run, row["note"], review, row["why"], usual)
            self._set(row["task_id"], steps=(*self.get(row["task_id"]).steps, step))
        for row in await self._database.rows("SELECT * FROM task_whispers ORDER BY id"):
            whisper = Whisper(row["id"], row["text"], row["step_id"])
            self._set(row["task_id"], whispers=(*self.get(row["task_id"]).whispers, whisper))

    def all(self) -> list[Task]:
        return sorted(self._tasks.values(), key=lambda task: (task.position, task.id))

    def find(self, task_id: int) -> Task | None:
        return self._tasks.get(task_id)

    def get(self, task_id: int) -> Task:
        if task := self.find(task_id):
            return task
        raise UserError(f"There is no task {task_id}. `sweepspace task list` shows them all.")

    async def add(self, title: str, body: str) -> Task:
        task_id = await self._write("INSERT INTO tasks (title, body) VALUES (?, ?)", title, body)
        self._tasks[task_id] = Task(task_id, title, body, position=task_id)
        return await self.update(task_id, position=task_id)

    async def put_beside(self, task_id: int, other_id: int, *, after: bool) -> None:
        order = [task.id for task in self.all()]
        self.get(task_id), self.get(other_id)
        if task_id != other_id:
            order.remove(task_id)
            order.insert(order.index(other_id) + after, task_id)
        async with self._database.transaction() as database:
            for values in enumerate(order):
                await database.execute("UPDATE tasks SET position = ? WHERE id = ?", values)
        for position, each in enumerate(order):
            if each in self._tasks:
                self._tasks[each] = replace(self._tasks[each], position=position)
        self._events.emit(TaskChanged(task_id))

    def show(self, task_id: int, **fields: Any) -> None:
        """For what is not stored."""
        task = self.find(task_id)
        if task and replace(task, **fields) != task:
            self._set(task_id, **fields)

    async def delete(self, task_id: int) -> None:
        await self._write("DELETE FROM tasks WHERE id = ?", task_id)
        del self._tasks[task_id]
        self._events.emit(TaskChanged(task_id))

    async def update(self, task_id: int, **fields: Any) -> Task:
        columns = ", ".join(f"{name} = ?" for name in fields)
        await self._write(f"UPDATE tasks SET {columns} WHERE id = ?", *fields.values(), task_id)
        return self._set(task_id, **fields)

    async def move(self, task_id: int, move: Move, note: str = "", **fields: Any) -> Task:
        task = self.get(task_id)
        return await self.update(
            task_id,
            state=states.after(task.state, move, task.paused_in),
            paused_in=states.picks_up_in(task.state, move),
            note=note,
            **{"hold": Hold.NONE, "archived": False, **fields},
        )

    async def pause(self, task_id: int, note: str) -> None:
        """Even if that cannot be stored, as on a full disk: the next start would pause it too."""
        try:
            await self.move(task_id, Move.PAUSE, note)
        except UserError:
            self.show(task_id, state=State.PAUSED, paused_in=self.get(task_id).state, note=note)

    async def add_step(
        self, task_id: int, role: Role, reason: Reason, run: RunRecord, pick: Pick
    ) -> Step:
        step_id = await self._write(
            "INSERT INTO task_steps (task_id, role, reason, run_id, why, usual_model)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *(task_id, role, reason, run.id, pick.why, not pick.model),
        )
        step = Step(step_id, role, reason, run, why=pick.why, usual_model=not pick.model)
        self._set(task_id, steps=(*self.get(task_id).steps, step))
        return step

    async def close_step(self, task_id: int, note: str, review: Review | None = None) -> None:
        """Record what came of the latest step."""
        stored = review.model_dump_json() if review else None
        step_id = self.get(task_id).steps[-1].id
        await self._write(
            "UPDATE task_steps SET note = ?, review = ? WHERE id = ?", note, stored, step_id
        )
        *earlier, last = self.get(task_id).steps
        self._set(task_id, steps=(*earlier, replace(last, note=note, review=review)))

    def show_run(self, run: RunRecord) -> None:
        for task in list(self._tasks.values()):
            if task.steps and task.steps[-1].run.id == run.id:
                self._set(task.id, steps=(*task.steps[:-1], replace(task.steps[-1], run=run)))

    async def add_whisper(self, task_id: int, text: str) -> None:
        whisper_id = await self._write(
            "INSERT INTO task_whispers (task_id, text) VALUES (?, ?)", task_id, text
        )
        self._set(task_id, whispers=(*self.get(task_id).whispers, Whisper(whisper_id, text)))

    async def assign_whisper(self, task_id: int, whisper: Whisper, step_id: int | None) -> None:
        await self._write("UPDATE task_whispers SET step_id = ? WHERE id = ?", step_id, whisper.id)
        changed = replace(whisper, step_id=step_id)
        whispers = (changed if it.id == whisper.id else it for it in self.get(task_id).whispers)
        self._set(task_id, whispers=tuple(whispers))

    async def _write(self, sql: str, *values: object) -> int:
        plain = (json.dumps(value) if isinstance(value, tuple) else value for value in values)
        return await self._database.execute(sql, [storable(value) for value in plain])

    def _set(self, task_id: int, **fields: Any) -> Task:
        task = self._tasks[task_id] = replace(self._tasks[task_id], **fields)
        self._events.emit(TaskChanged(task_id))
        return task
