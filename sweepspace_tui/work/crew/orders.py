"""The user's orders for tasks, and the words for one that cannot be carried out."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.work.crew import states
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.states import Move, State
from sweepspace_tui.work.crew.tasks import Task

T = TypeVar("T")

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


class Orders:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._unfinished: set[asyncio.Future[Any]] = set()
        self._turns: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def task_ids(self) -> set[int]:
        return {key for key, turn in self._turns.items() if turn.locked()}

    async def carry_out(self, task_id: int, work: Callable[[Task], Awaitable[T]]) -> T:
        """One at a time for a task, and to its end even if the window that asked goes away."""

        async def in_turn() -> T:
            async with self._turns[task_id]:
                return await work(self._board.get(task_id))

        order = asyncio.ensure_future(in_turn())
        self._unfinished.add(order)
        order.add_done_callback(self._unfinished.discard)
        return await asyncio.shield(order)

    async def finish(self) -> None:
        await asyncio.gather(*self._unfinished, return_exceptions=True)


def require(task: Task, move: Move) -> None:
    if not states.allows(task.state, move):
        raise refusal(task)


def refusal(task: Task) -> UserError:
    why = "is in the queue. Wait for the crew, or stop it." if task.live.queued else ""
    return UserError(f"Task {task.id} {why or _WHAT_NEXT[task.state]}")
