"""How widgets watch the workspace and ask things of it, without its work depending on them."""

import asyncio
import contextvars
import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from textual.dom import DOMNode
from textual.message import Message

from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.ui.kit.commands import declared

E = TypeVar("E", bound=Event)
N = TypeVar("N", bound=DOMNode)
P = ParamSpec("P")
T = TypeVar("T")

workspace_background: contextvars.ContextVar[Background] = contextvars.ContextVar("heir")
"""Adopts each `attempt` whose window has closed, so that the next window shows its failure."""


FLOWS = "flows"
"""The worker group of `@flow` methods. A worker's description names its command."""


class FlowStarted(Message):
    pass


def listen(
    node: DOMNode, events: Events, kind: type[E], listener: Callable[[E], Awaitable[None] | None]
) -> None:
    """Call in `on_mount`. The listener runs in the widget's own turn, until it is removed.

    Of equal events that wait for that turn, it hears one.
    """
    waiting: list[E] = []

    async def deliver(event: E) -> None:
        waiting.remove(event)
        if node.is_attached and (result := listener(event)) is not None:
            await result

    def post(event: E) -> None:
        if event not in waiting:
            waiting.append(event)
            node.call_later(deliver, event)

    unsubscribe = events.subscribe(kind, post)
    widget_task = asyncio.current_task()
    assert widget_task
    widget_task.add_done_callback(lambda _: unsubscribe())


def flow(
    method: Callable[Concatenate[N, P], Coroutine[Any, Any, object]],
) -> Callable[Concatenate[N, P], None]:
    """For an action that waits for dialogs or work. A `UserError` ends it with a message."""

    @functools.wraps(method, assigned=("__name__", "__qualname__", "__doc__"))
    def start(node: N, /, *args: P.args, **kwargs: P.kwargs) -> None:
        async def run() -> None:
            try:
                await method(node, *args, **kwargs)
            except (UserError, OSError) as error:
                node.app.notify(in_words(error), severity="error", timeout=15)

        commands = (command for _, command in declared(type(node)))
        own = (it.title for it in commands if f"action_{it.action}" == method.__name__)
        node.run_worker(run(), group=FLOWS, description=next(own, "Working"))
        node.post_message(FlowStarted())

    return start


async def attempt(work: Coroutine[Any, Any, T]) -> T:
    """Await a change to the workspace. It runs to its end even if the window goes meanwhile."""
    # In a context of its own, so that what it starts does not keep this app alive.
    task = asyncio.create_task(work, context=contextvars.Context())
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        if (background := workspace_background.get(None)) is not None:
            background.start(asyncio.wait_for(task, None), "What you last asked for")
        raise
