"""Lets a set number of tasks be worked on at once. The others wait, in the Board's order."""

import asyncio

from sweepspace_tui.core.events import Events
from sweepspace_tui.store.settings import SettingsChanged, SettingsFile
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.tasks import TaskChanged


class Queue:
    def __init__(self, board: Board, settings: SettingsFile, events: Events) -> None:
        self._board = board
        self._settings = settings
        self._turns: dict[int, asyncio.Event] = {}
        self._working: set[int] = set()
        self._waiting: dict[int, asyncio.Event] = {}
        events.subscribe(SettingsChanged, lambda _: self._admit())
        events.subscribe(TaskChanged, self._task_changed)

    def join(self, task_id: int) -> asyncio.Event:
        """The event is set when the task has a place. Joining twice keeps the first place."""
        if task_id in self._turns:
            return self._turns[task_id]
        turn = self._turns[task_id] = self._waiting[task_id] = asyncio.Event()
        self._admit()
        self._board.show_queued(task_id, not turn.is_set())
        return turn

    def leave(self, task_id: int) -> None:
        self._turns.pop(task_id, None)
        self._working.discard(task_id)
        self._waiting.pop(task_id, None)
        self._board.show_queued(task_id, False)
        self._admit()

    def _task_changed(self, event: TaskChanged) -> None:
        if self._waiting and self._asking(event.task_id):
            self._admit()

    def _asking(self, task_id: int) -> bool:
        return bool((task := self._board.find(task_id)) and task.live.asking)

    def _places_taken(self) -> int:
        return sum(not self._asking(task_id) for task_id in self._working)

    def _admit(self) -> None:
        """Gives the free places to waiting tasks. One that waits on a card takes up none."""
        at_once = self._settings.current.crew.at_once
        for task in self._board.all():
            if task.id in self._waiting and self._places_taken() < at_once:
                self._working.add(task.id)
                self._waiting.pop(task.id).set()
                self._board.show_queued(task.id, False)
