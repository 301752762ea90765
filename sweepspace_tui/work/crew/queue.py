"""Lets a set number of tasks be worked on at once. The others wait, in the Board's order."""

import asyncio

from sweepspace_tui.core.events import Events
from sweepspace_tui.store.settings import SettingsChanged, SettingsFile
from sweepspace_tui.work.crew.board import Board


class Queue:
    def __init__(self, board: Board, settings: SettingsFile, events: Events) -> None:
        self._board = board
        self._settings = settings
        self._working: set[int] = set()
        self._waiting: dict[int, asyncio.Event] = {}
        events.subscribe(SettingsChanged, lambda _: self._admit())

    def join(self, task_id: int) -> asyncio.Event:
        """The event is set when the task has a place."""
        turn = self._waiting[task_id] = asyncio.Event()
        self._admit()
        self._board.show_queued(task_id, not turn.is_set())
        return turn

    def leave(self, task_id: int) -> None:
        self._working.discard(task_id)
        self._waiting.pop(task_id, None)
        self._board.show_queued(task_id, False)
        self._admit()

    def _admit(self) -> None:
        for task in self._board.all():
            free = len(self._working) < self._settings.current.crew.at_once
            if free and task.id in self._waiting:
                self._working.add(task.id)
                self._waiting.pop(task.id).set()
                self._board.show_queued(task.id, False)
