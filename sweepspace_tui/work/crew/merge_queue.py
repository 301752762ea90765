"""Merges the ready tasks in order. What is left to do is stored, so the next host goes on."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.events import Attention, Notice
from sweepspace_tui.core.text import count
from sweepspace_tui.git.merging import Conflict, Method
from sweepspace_tui.store.database import Database
from sweepspace_tui.work.crew.merger import Journal, NotPassed, TestsFail
from sweepspace_tui.work.crew.order import predecessors_first
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Task

if TYPE_CHECKING:
    from sweepspace_tui.work.crew.crew import Crew

_LEFT = "The merge queue left it."


class MergeQueue:
    def __init__(self, crew: "Crew", database: Database) -> None:
        self._crew, self._board = crew, crew.board
        self._database = database
        self._background = Background(crew.events)
        self._work: asyncio.Task[None] | None = None
        self._waiting: dict[int, tuple[Method, str]] = {}
        """For each task, how it merges, and the commit that an earlier try moved the base to."""
        self.outcomes: dict[int, str] = {}
        """What became of each task that this host took from the queue."""

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    @property
    def task_ids(self) -> set[int]:
        return set(self._waiting)

    def ready(self) -> list[Task]:
        """What `start` would merge, in the order of merging."""
        tasks = [it for it in self._board.all() if it.state is State.READY and not it.archived]
        return predecessors_first(tasks)

    async def load(self) -> None:
        for row in await self._database.rows("SELECT * FROM merge_queue"):
            self._waiting[row["task_id"]] = Method(row["method"]), row["result"]
        self._go_on()

    async def close(self) -> None:
        await self._background.close()

    async def start(
        self, method: Method = Method.MERGE, only: Sequence[int] | None = None
    ) -> list[int]:
        """Queues the ready tasks, or `only` those of them, and returns their ids in order."""
        task_ids = [task.id for task in self.ready() if only is None or task.id in only]
        async with self._database.transaction() as database:
            for task_id in task_ids:
                await database.execute(
                    "INSERT OR IGNORE INTO merge_queue (task_id, method) VALUES (?, ?)",
                    (task_id, method),
                )
        for task_id in task_ids:
            self._waiting.setdefault(task_id, (method, ""))
            self.outcomes.pop(task_id, None)
        self._go_on()
        return task_ids

    async def wait(self) -> None:
        if self._work:
            await asyncio.wait([self._work])

    def _go_on(self) -> None:
        for task_id in self._waiting:
            if (task := self._board.find(task_id)) and not task.live.doing:
                self._board.show_doing(task_id, "Waiting in the merge queue")
        if self._waiting and (not self._work or self._work.done()):
            self._work = self._background.start(self._run(), "The merge queue")

    async def _run(self) -> None:
        taken: list[int] = []
        try:
            while tasks := predecessors_first(
                [it for it in self._board.all() if it.id in self._waiting]
            ):
                # One that was cut off comes first, wherever it has been moved to since.
                task = next((it for it in tasks if self._waiting[it.id][1]), tasks[0])
                self._board.show_doing(task.id, "")
                outcome = await self._land(task)
                await self._note_if_left(task.id, outcome)
                await self._database.execute(
                    "DELETE FROM merge_queue WHERE task_id = ?", (task.id,)
                )
                # With no pause between these, or `start` could clear the outcome for good.
                self.outcomes[task.id] = outcome
                del self._waiting[task.id]
                taken.append(task.id)
        finally:
            for task_id in self._waiting:
                self._board.show_doing(task_id, "")
            self._waiting.clear()
        self._tell(taken)

    async def _land(self, task: Task) -> str:
        """Returns what became of the task. The queue goes on whatever that is."""
        method, earlier = self._waiting[task.id]

        async def write(result: str) -> None:
            await self._database.execute(
                "UPDATE merge_queue SET result = ? WHERE task_id = ?", (result, task.id)
            )

        back = f"It is back with {task.agent or 'Forge'}."
        if task.state is State.MERGED:
            return task.note
        if task.waiting_whispers and not earlier:
            return "Your notes wait for Forge. Continue the task, or merge it by itself."
        try:
            try:
                journal = Journal(earlier, write)
                return (await self._crew.merger.merge(task.id, method=method, journal=journal)).note
            except Conflict as conflict:
                await self._crew.resolve(task.id)
                return f"{conflict.summary} {back}"
            except TestsFail as failure:
                await self._crew.resume(task.id)
                return f"{failure.why} {back}"
        except NotPassed as doubt:
            return doubt.why
        except (UserError, OSError) as error:
            return in_words(error)

    async def _note_if_left(self, task_id: int, why: str) -> None:
        """A task that stays ready would otherwise give no sign of why it was not merged."""
        with suppress(UserError):  # It has been deleted.
            if (task := self._board.get(task_id)).state is State.READY:
                earlier = task.note.partition(_LEFT)[0].strip()
                await self._board.set_note(task_id, f"{earlier} {_LEFT} {why}".strip())

    def _tell(self, taken: list[int]) -> None:
        tasks = filter(None, map(self._board.find, taken))
        left = [task.id for task in tasks if task.state is not State.MERGED]
        summary = f"The merge queue landed {len(taken) - len(left)} of {count(len(taken), 'task')}."
        lines = [summary, *(f"Task {it}: {self.outcomes.get(it, '')}" for it in left)]
        self._crew.events.emit(Attention(summary))
        self._crew.events.emit(Notice("\n".join(lines), "warning" if left else "information"))
