"""Runs the user's actions on a task one at a time, and explains those that are refused."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.work.crew import states
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.tasks import Task

T = TypeVar("T")
P = ParamSpec("P")
Owner = TypeVar("Owner", bound="HasLocks")

_WHAT_NEXT = {
    State.TODO: "has not been handed to the crew. Run it first.",
    State.PLANNING: "is with Scout. Wait for the crew, or stop it.",
    State.BUILDING: "is with Forge. Wait for the crew, or stop it.",
    State.REVIEWING: "is with Warden. Wait for the crew, or stop it.",
    State.READY: "is ready. Merge it, or whisper what to change and continue it.",
    State.BLOCKED: "is blocked. Continue sends it back to Forge.",
    State.PAUSED: "is paused. Continue picks it up.",
    State.MERGED: "is merged. Add a new task for further work.",
}


class TaskLocks:
    def __init__(self, board: Board) -> None:
        self.board = board
        self._unfinished: set[asyncio.Future[Any]] = set()
        self._locks: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def task_ids(self) -> set[int]:
        return {key for key, lock in self._locks.items() if lock.locked()}

    async def run(self, task_id: int, work: Callable[[Task], Awaitable[T]]) -> T:
        """Runs `work` under the task's lock, to its end even if the caller is cancelled."""

        async def in_turn() -> T:
            async with self._locks[task_id]:
                return await work(self.board.get(task_id))

        action = asyncio.ensure_future(in_turn())
        self._unfinished.add(action)
        action.add_done_callback(self._unfinished.discard)
        return await asyncio.shield(action)

    async def finish(self) -> None:
        await asyncio.gather(*self._unfinished, return_exceptions=True)


class HasLocks(Protocol):
    locks: TaskLocks


def locked(
    method: Callable[Concatenate[Owner, Task, P], Awaitable[T]],
) -> Callable[Concatenate[Owner, int, P], Coroutine[Any, Any, T]]:
    """The method is called with a task's id, and gets the task under `TaskLocks.run`."""

    async def by_id(self: Owner, task_id: int, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.locks.run(task_id, lambda task: method(self, task, *args, **kwargs))

    return by_id


def require(task: Task, move: Move) -> None:
    if not states.allows(task.state, move):
        raise refusal(task)


def refusal(task: Task) -> UserError:
    why = "is in the queue. Wait for the crew, or stop it." if task.live.queued else ""
    return UserError(f"Task {task.id} {why or _WHAT_NEXT[task.state]}")
